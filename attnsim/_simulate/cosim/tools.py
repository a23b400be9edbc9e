"""Running Verilator and its kin, and turning their complaints into diagnostics."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from attnsim._core import Diagnostic, InternalError, KernelError
from attnsim._toolchain import PREPROCESSING, ToolResult, explosion, run_tool, tool

BUILD_TIMEOUT_S = 1800
_MAX_DIAGNOSTICS = 10
_ERROR = re.compile(r"^%Error(?:-(\w+))?: (?:([^\n:]+):(\d+):(?:\d+:)? )?(.*)", re.MULTILINE)

#: Vitis's Verilog and most hand-written RTL is not lint-clean, and lint is not our verdict.
LENIENT = (
    "--no-timing",
    "-Wno-fatal",
    "-Wno-lint",
    "-Wno-style",
    # A design's own $error or $fatal on its parameters is only a warning to Verilator.
    "-Werror-USERERROR",
    "-Werror-USERFATAL",
    "--timescale-override",
    "1ns/1ps",
)


def verilate(arguments: Sequence[str | Path], cwd: Path) -> None:
    """Run Verilator on a design, whose fault any error is."""
    argv: list[str | Path] = [tool("verilator"), *LENIENT, "--quiet", *arguments]
    result = run_tool(argv, cwd=cwd, timeout_s=BUILD_TIMEOUT_S)
    result.check_limits("Verilator")
    if result.returncode != 0:
        raise _verilator_error(result)


def preprocess(arguments: Sequence[str | Path], cwd: Path, readable: Iterable[Path] = ()) -> str:
    """A design's text with its macros expanded, unless they explode."""
    argv: list[str | Path] = [tool("verilator"), *LENIENT, "--quiet", "-E", *arguments]
    result = run_tool(argv, cwd=cwd, timeout_s=BUILD_TIMEOUT_S, readable=readable, **PREPROCESSING)
    if result.exceeded:
        raise explosion(result.exceeded, None)
    if result.returncode != 0:
        raise _verilator_error(result)
    return result.stdout


def run_compiler(argv: Sequence[str | Path], cwd: Path, readable: Iterable[Path] = ()) -> None:
    """Compile or link C++ that attnsim or Verilator wrote, so that any error is our fault."""
    result = run_tool(argv, cwd=cwd, timeout_s=BUILD_TIMEOUT_S, readable=readable)
    result.check_limits("compiling the simulator")
    if result.returncode != 0:
        raise InternalError("internal", f"the simulator did not compile:\n{result.stderr[:4000]}")


def _verilator_error(result: ToolResult) -> KernelError:
    found = [
        _diagnostic(kind, file, line, message)
        for kind, file, line, message in _ERROR.findall(result.stderr)
        if not message.startswith(("Exiting due to", "This may be because", "Command Failed"))
    ]
    if not found:
        return KernelError("compile", f"Verilator failed: {result.stderr.strip()[-2000:]}")
    first, *more = list(dict.fromkeys(found))[:_MAX_DIAGNOSTICS]
    return KernelError(
        first.code, first.message, file=first.file, line=first.line, hint=first.hint, more=(*more,)
    )


def _diagnostic(kind: str, file: str, line: str, message: str) -> Diagnostic:
    code, hint = "compile", None
    if missing := re.match(r"Cannot find file containing (?:module|interface).*?: '(.*)'", message):
        code, message = "missing_module", f"module `{missing[1]}` is used, but no file defines it"
        hint = "Add its source to the design. Vendor primitives and encrypted IP need a model."
    elif missing := re.match(r"Cannot find include file: '?([^']*)", message):
        code, message = "missing_file", f"the included file `{missing[1]}` is missing"
    elif kind == "UNSUPPORTED" or message.startswith("Unsupported"):
        code = "unsupported"
    return Diagnostic("error", code, message, file or None, int(line) if line else None, hint)
