"""Run clang."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from attnsim._compiler.frontend.headers import Split, split_headers, vocabulary
from attnsim._compiler.frontend.messages import errors
from attnsim._compiler.frontend.places import Places
from attnsim._compiler.frontend.tokens import Unit, segments
from attnsim._core import KernelError, Sources, UsageError, data_dir
from attnsim._toolchain import (
    GIB,
    PREPROCESSING,
    Limits,
    ToolResult,
    cached_build,
    current_job,
    explosion,
    optional_build,
    run_tool,
    tool,
)

MAX_SOURCE_BYTES = 16 << 20
MAX_OUTPUT_BYTES = 128 << 20
MAX_EXPANSION_BYTES = 2 << 20
#: By the wall clock. The limits that matter are in processor time.
TIME_LIMIT_S = 600

#: The marker with which the preprocessor enters a file that is not the system's.
_USERS_FILE = re.compile(r'\n# 1 "([^"\n]*)" 1\n')
_AMDS_NOTICE = re.compile(rb"Copyright.{0,40}(Xilinx|Advanced Micro Devices)")
_DIALECT = ["-w", "-fno-caret-diagnostics", "-ferror-limit=8", "-fno-exceptions", "-fsigned-char"]
# Vitis's clang is older, and accepts these with a warning at most.
_C = [
    *("-std=gnu17", "-fgnu89-inline", "-fcommon", "-Wno-implicit-function-declaration"),
    *("-Wno-implicit-int", "-Wno-int-conversion", "-Wno-incompatible-pointer-types"),
    *("-Wno-incompatible-function-pointer-types", "-Wno-return-mismatch"),
]
_CXX = [
    *("-std=gnu++17", "-fno-threadsafe-statics", "-Wno-register", "-Wno-c++11-narrowing"),
    *("-Wno-dynamic-exception-spec", "-Wno-increment-bool", "-Wno-invalid-constexpr"),
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-reserved-user-defined-literal"),
]
_MACROS = [
    *("-D__SYNTHESIS__", "-D__VITIS_HLS__", "-U_FORTIFY_SOURCE"),
    # libstdc++ turns its own assertions on when it is preprocessed without -O.
    "-D_GLIBCXX_NO_ASSERTIONS",
    # std::complex then builds its functions from real ones, and needs no library.
    "-D_GLIBCXX_USE_C99_COMPLEX=0",
]
# -O1 with no passes leaves functions inlinable, and the source's structure whole.
_CODE = [
    *("-S", "-emit-llvm", "-g", "-fstandalone-debug", "-fdebug-compilation-dir=."),
    *("-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
    *("-ffp-contract=off", "-fno-math-errno", "-Xclang", "-ffloat16-excess-precision=none"),
    *("-fno-discard-value-names", "-fno-strict-aliasing", "-fno-strict-return"),
    *("-fno-finite-loops", "-fmerge-all-constants", "-fno-stack-protector", "-fno-use-cxa-atexit"),
    "-fcx-limited-range",
]
_TABLE_ENTRY = re.compile(rb",\s*-?\d")
_KEPT_HEADERS = 32
# Left pending, <cmath>'s special functions would be instantiated again for every kernel.
_PRECOMPILE = [
    *(*_CODE, "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"),
    *("-fpch-instantiate-templates", "-x", "c++-header"),
]


def is_c(file: Path) -> bool:
    """Whether a source is compiled as C, and not as C++."""
    return file.suffix == ".c"


def preprocess(
    file: Path,
    sources: Sources,
    work_dir: Path,
    places: Places,
    fallbacks: Sequence[str] = (),
    mode: Sequence[str] = (),
) -> str:
    """Preprocessed text that still holds the macros, which clang leaves unexpanded in pragmas."""
    _check_is_text(file, places, may_be_empty=len(sources.files) > 1)
    flags = sources.moved(Path.absolute).flags(file.absolute())
    arguments = ["-E", "-dD", *_MACROS, *mode, "-isystem", str(data_dir("hls") / "include")]
    arguments += ["-x", "c"] if is_c(file) else ["-x", "c++", *fallbacks]
    for number, (original, text) in enumerate(sources.edited.items()):
        (work_dir / f"edited{number}.src").write_bytes(text)
        arguments += ["-Xclang", "-remap-file", "-Xclang", f"{original};edited{number}.src"]

    def run(*more: str) -> ToolResult:
        argv = _command([*arguments, *more, *flags.words(), str(file.absolute())], is_c(file))
        readable = flags.include_dirs
        return run_tool(
            argv, cwd=work_dir, timeout_s=TIME_LIMIT_S, readable=readable, **PREPROCESSING
        )

    result = run()
    if replacements := _replace_amds_headers(result.stdout, work_dir):
        result = run(*replacements)
    if result.exceeded:
        raise explosion(result.exceeded, places.main)
    _check(result, places)
    _check_expansion(result.stdout, flags.include_dirs, places)
    return result.stdout


def _replace_amds_headers(text: str, work_dir: Path) -> list[str]:
    """Flags that put our headers in place of a project's copies of AMD's, which need Vitis."""
    ours, flags = data_dir("hls") / "include", []
    folders = {Path(name).parent for name in _USERS_FILE.findall(text) if _is_amds(Path(name))}
    for copy in (folder / header.name for folder in folders for header in ours.glob("*.h")):
        if _is_amds(copy):
            stub = work_dir / f"instead_of_{copy.name}"
            stub.write_text(f'#pragma clang system_header\n#include "{ours / copy.name}"\n')
            flags += ["-Xclang", "-remap-file", "-Xclang", f"{copy};{stub.name}"]
    return flags


def _is_amds(file: Path) -> bool:
    if not ((data_dir("hls") / "include" / file.name).is_file() and file.is_file()):
        return False
    with file.open("rb") as handle:
        return _AMDS_NOTICE.search(handle.read(4096)) is not None


def compile_to_llvm(
    unit: Unit, text: str, work_dir: Path, places: Places, flags: Sequence[str] = ()
) -> str:
    """`text` is the unit's own, or a rewriting of it."""
    # Shared builds are made outside the sandbox, and a kernel can pass its text off as a header's.
    may_share = not unit.is_c and not current_job().sandbox
    if may_share and (split := split_headers(text, unit.user_files)):
        try:
            if header := _precompiled(split, places, flags):
                with_header = [*flags, "-include-pch", str(header)]
                return _compile(split.rest, False, work_dir, places, with_header)
        except OSError:
            pass
        except KernelError as error:
            # The whole text says whether the fault is the kernel's or the cache's.
            if error.diagnostics[0].code != "compile":
                raise
    return _compile(text, unit.is_c, work_dir, places, flags)


def _compile(
    text: str, in_c: bool, work_dir: Path, places: Places, flags: Sequence[str] = ()
) -> str:
    marked = work_dir / "marked.src"
    marked.write_text(text, encoding="utf-8", errors="surrogateescape")
    arguments = [*_CODE, *flags, "-x", "c" if in_c else "c++", marked.name]
    return _run(arguments, in_c, work_dir, places)


def _precompiled(split: Split, places: Places, flags: Sequence[str]) -> Path | None:
    """The headers, kept by their text. None if they are new, or a user's macro could touch them."""
    text = split.headers.encode(errors="surrogateescape")

    def build(folder: Path) -> None:
        source = folder / "headers.h"
        source.write_bytes(text)
        _clang([*_PRECOMPILE, *flags, str(source)], False, folder, places).rename(folder / "pch")
        (folder / "words").write_text(vocabulary(split.headers), encoding="utf-8")

    key = [text, _DIALECT, _CXX, _PRECOMPILE, flags]
    if not (folder := optional_build("headers", key, build, most=_KEPT_HEADERS)):
        return None
    words = (folder / "words").read_text(encoding="utf-8")
    return None if any(f" {name} " in words for name in split.macros) else folder / "pch"


def syntax_tree(headers: str, text: bytes, in_c: bool, work_dir: Path, places: Places) -> str:
    """clang's JSON for `text`, without function bodies. `headers` precede it, and are left out."""
    language = "c" if in_c else "c++"
    (work_dir / "headers.src").write_text(headers, encoding="utf-8", errors="surrogateescape")
    (work_dir / "own.src").write_bytes(text)
    brief = ["-Xclang", "-skip-function-bodies"]
    precompile = [*brief, "-c", "-Xclang", "-fno-pch-timestamp", "-x", f"{language}-header"]
    header = _clang([*precompile, "headers.src"], in_c, work_dir, places)
    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-include-pch", header.name]
    argv = _command([*brief, *dump, "-x", language, "own.src"], in_c)
    result = run_tool(argv, cwd=work_dir, timeout_s=TIME_LIMIT_S)
    header.unlink()
    _check(result, places)
    return result.stdout


def maths_library() -> str:
    """The part of <cmath> that is written in C on top of the operators, as LLVM IR."""
    source = data_dir("hls") / "lib" / "libm.c"

    def build(folder: Path) -> None:
        text = _run([*_CODE, "-x", "c", "-fno-builtin", str(source)], True, folder, Places(source))
        (folder / "libm.ll").write_text(text)

    return (cached_build("libm", [source.read_text(), *_CODE], build) / "libm.ll").read_text()


def standard_library_words() -> str:
    """Every word in the part of the standard library that AMD's headers bring in."""
    source = data_dir("hls") / "include" / "detail" / "standard_library.h"

    def build(folder: Path) -> None:
        text = _run(["-E", "-dD", "-P", "-x", "c++", str(source)], False, folder, Places(source))
        (folder / "words").write_text(vocabulary(text), encoding="utf-8")

    return (cached_build("words", [source.read_text()], build) / "words").read_text("utf-8")


def _check_is_text(file: Path, places: Places, *, may_be_empty: bool) -> None:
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
    if not may_be_empty and not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise KernelError("compile", "the file is empty", file=name)


def _check_expansion(text: str, folders: Sequence[Path], places: Places) -> None:
    """Refuse what the preprocessor managed, but the stages after it would take minutes over."""
    if len(text) <= MAX_EXPANSION_BYTES:
        return
    made: Counter[str] = Counter()
    for segment in segments(text):
        made[segment.file] += segment.end - segment.start
    own = [Path(name) for name in made if any(map(Path(name).is_relative_to, folders))]
    own = [file for file in own if file.is_file()]
    # Twice, since a table in a macro is there as it is defined and as it is used.
    if sum(made[str(file)] - 2 * file.stat().st_size for file in own) > MAX_EXPANSION_BYTES:
        message = f"macros add more than {MAX_EXPANSION_BYTES >> 20} MB to the source"
        raise KernelError("limit", message, file=places.main, hint="Write a loop instead.")


def _run(arguments: list[str], in_c: bool, work_dir: Path, places: Places) -> str:
    output = _clang(arguments, in_c, work_dir, places)
    text = output.read_text(encoding="utf-8", errors="surrogateescape")
    output.unlink()
    return text


def _clang(arguments: list[str], in_c: bool, work_dir: Path, places: Places) -> Path:
    output = work_dir / "clang.out"
    argv = _command([*arguments, "-o", output.name], in_c)
    # Far more than honest code of this size needs, and soon passed by templates that explode.
    source = (work_dir / arguments[-1]).read_bytes()
    cpu_s, memory_bytes = 20 + 4 * (len(source) >> 20), GIB + 256 * len(source)
    # Each number in a table of ap_fixed runs a constructor in the compiler.
    cpu_s += len(_TABLE_ENTRY.findall(source)) // 1000
    result = run_tool(
        argv, cwd=work_dir, timeout_s=TIME_LIMIT_S, cpu_s=cpu_s, memory_bytes=memory_bytes
    )
    if result.exceeded:
        limits = Limits(cpu_s=cpu_s, memory_bytes=memory_bytes)
        message = limits.passed("the C++ compiler", result.exceeded)
        hint = "Look for a template or a constexpr function that expands without end."
        raise KernelError("limit", message, file=places.main, hint=hint)
    _check(result, places)
    if output.stat().st_size > MAX_OUTPUT_BYTES:
        message = f"the source compiles to more than {MAX_OUTPUT_BYTES >> 20} MB"
        raise KernelError("limit", message, file=places.main)
    return output


def _command(arguments: list[str], in_c: bool) -> list[str]:
    return [str(tool("clang++")), *_DIALECT, *(_C if in_c else _CXX), *arguments]


def _check(result: ToolResult, places: Places) -> None:
    if result.returncode:
        raise KernelError.of(*errors(result.stderr, places))
