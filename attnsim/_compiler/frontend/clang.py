"""Run clang, and turn what it says into diagnostics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from attnsim._compiler.frontend.headers import Split, split_headers, vocabulary
from attnsim._compiler.frontend.places import Places
from attnsim._compiler.frontend.tokens import Unit
from attnsim._core.diagnostics import Diagnostic, KernelError, UsageError
from attnsim._core.paths import data_dir
from attnsim._core.project import Sources
from attnsim._toolchain import cached_build, current_job, run_tool, tool

MAX_SOURCE_BYTES = 16 << 20
MAX_OUTPUT_BYTES = 128 << 20
TIME_LIMIT_S = 120

_MESSAGE = re.compile(r"^(.+?):(\d+):\d+: (fatal error|error|note): (.*)$", re.MULTILINE)
_DIALECT = ["-w", "-fno-caret-diagnostics", "-ferror-limit=8", "-fno-exceptions", "-fsigned-char"]
_C = ["-std=gnu17", "-fgnu89-inline", "-Wno-implicit-function-declaration", "-Wno-implicit-int"]
_CXX = ["-std=gnu++17", "-Wno-register", "-Wno-c++11-narrowing", "-fno-threadsafe-statics"]
# -O1 with no passes leaves functions inlinable, and the source's structure whole.
_CODE = [
    *("-S", "-emit-llvm", "-g", "-fstandalone-debug", "-fdebug-compilation-dir=."),
    *("-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
    *("-ffp-contract=off", "-fno-math-errno", "-Xclang", "-ffloat16-excess-precision=none"),
    *("-fno-discard-value-names", "-fno-strict-aliasing", "-fno-strict-return"),
    *("-fno-finite-loops", "-fmerge-all-constants", "-fno-stack-protector", "-fno-use-cxa-atexit"),
]
_KEPT_HEADERS = 32
# Left pending, <cmath>'s special functions would be instantiated again for every kernel.
_PRECOMPILE = [
    *(*_CODE, "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"),
    *("-fpch-instantiate-templates", "-x", "c++-header"),
]


def is_c(file: Path) -> bool:
    return file.suffix == ".c"


def preprocess(file: Path, sources: Sources, work_dir: Path, places: Places) -> str:
    """Preprocessed text that still holds the macros, which clang leaves unexpanded in pragmas."""
    _check_is_text(file, places)
    flags = sources.moved(Path.absolute).flags(file.absolute())
    arguments = [
        "-E",
        "-dD",
        "-x",
        "c" if is_c(file) else "c++",
        "-D__SYNTHESIS__",
        "-D__VITIS_HLS__",
    ]
    # libstdc++ turns its own assertions on when it is preprocessed without -O.
    arguments += ["-D_GLIBCXX_NO_ASSERTIONS"]
    arguments += ["-U_FORTIFY_SOURCE", "-isystem", str(data_dir("hls") / "include")]
    arguments += [*flags.words(), str(file.absolute())]
    return _run(arguments, is_c(file), work_dir, places, flags.include_dirs)


def compile_to_llvm(unit: Unit, text: str, work_dir: Path, places: Places) -> str:
    """`text` is the unit's own, or a rewriting of it."""
    # Shared builds are made outside the sandbox, and a kernel can pass its text off as a header's.
    may_share = not unit.is_c and not current_job().sandbox
    if may_share and (split := split_headers(text, unit.user_files)):
        try:
            if header := _precompiled(split, places):
                return _compile(split.rest, False, work_dir, places, ["-include-pch", str(header)])
        except OSError:
            pass
        except KernelError as error:
            # The whole text says whether the fault is the kernel's or the cache's.
            if error.diagnostics[0].code != "compile":
                raise
    return _compile(text, unit.is_c, work_dir, places)


def _compile(
    text: str, in_c: bool, work_dir: Path, places: Places, flags: Sequence[str] = ()
) -> str:
    marked = work_dir / "marked.src"
    marked.write_text(text, encoding="utf-8", errors="surrogateescape")
    arguments = [*_CODE, *flags, "-x", "c" if in_c else "c++", marked.name]
    return _run(arguments, in_c, work_dir, places, ())


def _precompiled(split: Split, places: Places) -> Path | None:
    """The headers, kept by their text. None if one of the user's macros could touch them."""
    text = split.headers.encode(errors="surrogateescape")

    def build(folder: Path) -> None:
        source = folder / "headers.h"
        source.write_bytes(text)
        _clang([*_PRECOMPILE, str(source)], False, folder, places, ()).rename(folder / "pch")
        (folder / "words").write_text(vocabulary(split.headers), encoding="utf-8")

    key = [text, _DIALECT, _CXX, _PRECOMPILE]
    folder = cached_build("headers", key, build, private=True, most=_KEPT_HEADERS)
    words = (folder / "words").read_text(encoding="utf-8")
    return None if any(f" {name} " in words for name in split.macros) else folder / "pch"


def maths_library() -> str:
    """The part of <cmath> that is written in C on top of the operators, as LLVM IR."""
    source = data_dir("hls") / "lib" / "libm.c"

    def build(folder: Path) -> None:
        text = _run(
            [*_CODE, "-x", "c", "-fno-builtin", str(source)], True, folder, Places(source), ()
        )
        (folder / "libm.ll").write_text(text)

    return (cached_build("libm", [source.read_text(), *_CODE], build) / "libm.ll").read_text()


def _check_is_text(file: Path, places: Places) -> None:
    name = places.show(str(file.absolute()))
    try:
        with file.open("rb") as handle:
            content = handle.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise UsageError(
            "usage", f"cannot read the source: {error.strerror}", file=str(file)
        ) from None
    if len(content) > MAX_SOURCE_BYTES:
        raise KernelError("limit", f"a source file may hold {MAX_SOURCE_BYTES >> 20} MB", file=name)
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise KernelError("compile", "the file is UTF-16", file=name, hint="Save it as UTF-8.")
    if b"\0" in content:
        raise KernelError("compile", "the file is binary, not C or C++ source", file=name)
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise KernelError("compile", "the file is empty", file=name)


def _run(
    arguments: list[str], in_c: bool, work_dir: Path, places: Places, readable: tuple[Path, ...]
) -> str:
    output = _clang(arguments, in_c, work_dir, places, readable)
    text = output.read_text(encoding="utf-8", errors="surrogateescape")
    output.unlink()
    return text


def _clang(
    arguments: list[str], in_c: bool, work_dir: Path, places: Places, readable: tuple[Path, ...]
) -> Path:
    output = work_dir / "clang.out"
    argv = [str(tool("clang++")), *_DIALECT, *(_C if in_c else _CXX), *arguments, "-o", output.name]
    result = run_tool(argv, cwd=work_dir, timeout_s=TIME_LIMIT_S, readable=readable)
    if result.exceeded:
        message = f"the C++ compiler passed its {result.exceeded} limit"
        raise KernelError("limit", message, file=places.main)
    if result.returncode:
        first, *more = _errors(result.stderr, places)
        raise KernelError(
            first.code, first.message, file=first.file, line=first.line, more=tuple(more)
        )
    if output.stat().st_size > MAX_OUTPUT_BYTES:
        message = f"the source expands to more than {MAX_OUTPUT_BYTES >> 20} MB"
        raise KernelError("limit", message, file=places.main)
    return output


def _errors(stderr: str, places: Places) -> list[Diagnostic]:
    """Each error at the user's own line: one inside a library template moves to its use."""
    errors: list[Diagnostic] = []
    in_library = False
    for file, line, kind, message in _MESSAGE.findall(stderr):
        if kind != "note":
            errors.append(Diagnostic("error", "compile", message, places.show(file), int(line)))
            in_library = not places.is_users(file)
        elif in_library and places.is_users(file):
            errors[-1] = Diagnostic(
                "error", "compile", errors[-1].message, places.show(file), int(line)
            )
            in_library = False
    last_words = stderr.strip().splitlines()[0] if stderr.strip() else "the C++ compiler crashed"
    return errors or [Diagnostic("error", "compile", last_words[:300], places.main)]
