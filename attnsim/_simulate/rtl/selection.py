"""Deciding whether what a user names is Verilog, and which files and binding then make it up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from attnsim._core import UsageError
from attnsim._simulate.rtl.files import ARCHIVES, HEADERS, SOURCES, files_under, unpack, with_suffix
from attnsim._simulate.rtl.manifest import MANIFEST_FILE
from attnsim._workloads import Binding, binding_beside, load_binding

_YAML = (".yaml", ".yml")
_VHDL = (".vhd", ".vhdl")
_C = (".c", ".cc", ".cpp", ".cxx")


@dataclass(frozen=True)
class Selection:
    """The files of a design, and the binding that goes with them."""

    #: Files and folders. Where `is_rtl` is false they are those of an HLS kernel.
    paths: tuple[Path, ...]
    binding: Binding
    #: The folder that all of the design must lie in, if any.
    root: Path | None
    is_rtl: bool


def select(
    named: Sequence[Path], bind: Path | None, work_dir: Path, root: Path | None
) -> Selection:
    """Zips are unpacked in `work_dir`. A folder brings its own binding file, if it has one."""
    stated = {file.resolve(): file for file in (*with_suffix(named, _YAML), *filter(None, [bind]))}
    if len(stated) > 1:
        first, *_, last = stated.values()
        raise UsageError("usage", f"{first} and {last} are both binding files; give one")
    paths = [path for path in named if path.suffix.lower() not in _YAML]
    file = next(iter(stated.values()), None) or next(filter(None, map(binding_beside, paths)), None)
    binding_root = root
    for index, path in enumerate(paths):
        if path.suffix.lower() in ARCHIVES and path.is_file():
            paths[index] = unpack(path, work_dir / f"zip{index}")
            root = root and work_dir / f"zip{index}"
    folders = [path for path in paths if path.is_dir()]
    if file is None and folders:
        file, binding_root = _binding_in(folders[0]), root
    binding = load_binding(file, root=binding_root) if file else Binding()

    if any((folder / MANIFEST_FILE).is_file() for folder in folders):
        return Selection(tuple(paths), binding, root, is_rtl=True)
    verilog = with_suffix(binding.sources, SOURCES + HEADERS)
    listed = {source.resolve() for source in binding.sources}
    # A folder, or one of its files, stands for the binding file that lists the design's sources.
    if not paths or (verilog and all(_is_among(path, listed) for path in paths)):
        paths = list(binding.sources)
    elif verilog and {path.name for path in paths} <= {source.name for source in verilog}:
        instead = {path.name: path for path in paths}
        paths = [instead.get(source.name, source) for source in binding.sources]
    files = [file for path in paths for file in (files_under(path) if path.is_dir() else [path])]
    is_rtl = bool(with_suffix(files, SOURCES))
    if not is_rtl and (vhdl := with_suffix(files, _VHDL)):
        hint = "Vitis writes Verilog too, in syn/verilog."
        raise UsageError("unsupported", "attnsim simulates no VHDL", file=str(vhdl[0]), hint=hint)
    if is_rtl and (code := with_suffix(paths, _C)):
        raise UsageError("usage", "give either C++ or Verilog, not both", file=str(code[0]))
    if not is_rtl and folders:
        paths = _kernel_in(folders[0], files, binding)
    return Selection(tuple(paths), binding, root, is_rtl)


def _is_among(path: Path, listed: set[Path]) -> bool:
    return any(source.is_relative_to(path.resolve()) for source in listed)


def _binding_in(folder: Path) -> Path | None:
    files = with_suffix(sorted(path for path in folder.iterdir() if path.is_file()), _YAML)
    files = [file for file in files if not file.name.startswith(".")]
    if len(files) > 1:
        message = f"the folder holds both {files[0].name} and {files[1].name}"
        raise UsageError("usage", message, file=str(folder), hint="Choose one with --bind.")
    return next(iter(files), None)


def _kernel_in(folder: Path, files: Sequence[Path], binding: Binding) -> list[Path]:
    """The C++ of a folder that holds no Verilog."""
    here = [file for file in files if file.parent == folder]
    found = list(binding.sources) or with_suffix(here, (".tcl", ".cfg")) or with_suffix(files, _C)
    if not found:
        raise UsageError("usage", "there is no Verilog, C or C++ here", file=str(folder))
    return found
