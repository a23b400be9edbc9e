"""A Vitis solution: where its Verilog is, and a copy of it that open simulators can run."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnsim._compiler import verilog_files
from attnsim._core import KernelError, UsageError, data_dir
from attnsim._simulate import VERILOG_HEADERS, VERILOG_SOURCES, read_latin1, with_suffix
from attnsim._vitis.solution.cores import read_cores, stand_in

_CORES_FILE = "attnsim_cores.sv"
_MARK_WITHIN_BYTES = 4096
_TOP = re.compile(r'CORE_GENERATION_INFO\s*=\s*"[^"]*hls_ip[^"]*"\s*\*\).*?\bmodule\s+(\w+)', re.S)
_SIMULATION_ONLY = re.compile(
    r"//\s*(?:synthesis|synopsys|pragma)\s+translate_off.*?translate_on[^\n]*", re.DOTALL
)


@dataclass(frozen=True)
class Solution:
    """The Verilog that Vitis wrote, and the solution's folder if that is there too."""

    top: str
    verilog_dir: Path
    #: The folder with the reports, logs and vectors, if it is at hand.
    folder: Path | None


def find_solution(files: Sequence[Path], top: str | None, root: Path | None) -> Solution | None:
    """The solution whose top is among `files`. Vitis keeps several copies; `syn` is the first."""
    found: dict[Path, Solution] = {}
    for file in sorted(with_suffix(files, (".v",)), key=lambda f: f.parent.parent.name != "syn"):
        with file.open("rb") as opened:
            marked = _TOP.search(opened.read(_MARK_WITHIN_BYTES).decode("latin-1"))
        if marked and top in (None, marked[1]):
            verilog_dir = file.resolve().parent
            stages = (
                path for path in verilog_dir.parents[:3] if path.name in ("syn", "sim", "impl")
            )
            folder = next((stage.parent for stage in stages), None)
            if folder and root and not folder.is_relative_to(root):
                folder = None
            found.setdefault(folder or verilog_dir, Solution(marked[1], verilog_dir, folder))
    if len(found) > 1:
        names = ", ".join(f"{path.parent.name}/{path.name}" for path in found)
        raise UsageError("usage", f"there are several solutions here: {names}", hint="Name one.")
    return next(iter(found.values()), None)


def stage(solution: Solution, folder: Path) -> tuple[str, ...]:
    """Copy the design to `folder`, with a stand-in for each core. Returns the sources, in order."""
    folder.mkdir(parents=True)
    origin = solution.verilog_dir
    own = [file for file in sorted(origin.iterdir()) if file.is_file() and not file.is_symlink()]
    texts = {}
    for file in with_suffix(own, VERILOG_SOURCES + VERILOG_HEADERS):
        if re.search(r"\.autotb\.|^AESL_", file.name):
            continue
        # Deadlock monitors and the like, which write files and end the simulation.
        text = _SIMULATION_ONLY.sub(lambda block: "\n" * block[0].count("\n"), read_latin1(file))
        (folder / file.name).write_text(text, "latin-1")
        texts[file.name] = text
    for file in with_suffix(own, (".dat", ".mem", ".hex")):
        shutil.copyfile(file, folder / file.name)
    _check_data_files(texts, folder)

    sources = [name for name in texts if Path(name).suffix.lower() in VERILOG_SOURCES]
    # An exported IP keeps its cores' scripts two folders up.
    beside = (
        sorted(origin.parent.parent.glob("subcore/*.tcl")) if origin.parent.name == "hdl" else []
    )
    cores = "\n".join(
        _stand_ins([*with_suffix(own, (".tcl",)), *beside], "\n".join(texts.values()))
    )
    if not cores:
        return tuple(sources)
    library = [*verilog_files(), data_dir("hw") / "vendor" / "attnsim_core_delay.sv"]
    library = [file for file in library if file.stem.endswith(("_pkg", "_core_delay"))]
    for file in library:
        shutil.copyfile(file, folder / file.name)
    (folder / _CORES_FILE).write_text(cores, "utf-8")
    return (*(file.name for file in library), _CORES_FILE, *sources)


def _stand_ins(scripts: Sequence[Path], text: str) -> Iterator[str]:
    defined = set(re.findall(r"\bmodule\s+(\w+)", text))
    for core in (core for script in scripts for core in read_cores(script)):
        instances = re.findall(rf"{core.module}\s+\w+\s*\(([^;]*);", text)
        if instances and core.module not in defined:
            defined.add(core.module)
            yield stand_in(core, set(re.findall(r"\.(\w+)\s*\(", "".join(instances))))


def _check_data_files(texts: Mapping[str, str], folder: Path) -> None:
    """Now, and not after the build."""
    missing = [
        KernelError(
            "missing_file",
            f"the contents of a ROM or RAM, `{found[1]}`, are missing",
            file=name,
            line=text.count("\n", 0, found.start()) + 1,
            hint="Vitis writes each .dat file beside the Verilog. Copy the whole folder.",
        )
        for name, text in texts.items()
        for found in re.finditer(r'\$readmem[hb]\s*\(\s*"(?:\./)?([^"]+)"', text)
        if found[1] not in {file.name for file in folder.iterdir()}
    ]
    if missing:
        missing[0].diagnostics = tuple(error.diagnostics[0] for error in missing[:10])
        raise missing[0]
