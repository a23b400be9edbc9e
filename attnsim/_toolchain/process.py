"""Running one tool to its end, its deadline or its job's cancellation."""

import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from attnsim._diagnostics import UsageError
from attnsim._toolchain.job import Job, check_cancelled, current_job
from attnsim._toolchain.tools import BUNDLES, CORE, own_folders

Exceeded = Literal["time", "memory", "processes", "output", "disk"]

_POLL_S = 0.05
_LOGGED_CHARACTERS = 20_000


@dataclass(frozen=True)
class ToolResult:
    #: Minus the signal's number if one ended the tool.
    returncode: int
    stdout: str
    stderr: str
    exceeded: Exceeded | None = None


def tool_environment() -> dict[str, str]:
    """All that a tool inherits. The caller's CXXFLAGS or VERILATOR_ROOT would change results."""
    folders = [*own_folders(), *(bundle.prefix / "bin" for bundle in BUNDLES), "/usr/bin", "/bin"]
    return {
        "PATH": os.pathsep.join(map(str, folders)),
        "LC_ALL": "C",
        "CPLUS_INCLUDE_PATH": str(CORE.prefix / "include"),
        "LIBRARY_PATH": str(CORE.prefix / "lib"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
    }


def run_tool(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    timeout_s: float,
    readable: Iterable[Path] = (),
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
) -> ToolResult:
    """Run a compiler or simulator, in the sandbox if the current job asks for it.

    `env` adds to `tool_environment()`. `on_line` gets each line of standard output as it comes,
    without its newline. Raises `Cancelled` once the job is cancelled, and the tool killed.
    """
    check_cancelled()
    job = current_job()
    command = [os.fspath(word) for word in argv]
    environment = tool_environment() | dict(env or {})
    if job.sandbox:
        raise UsageError("setup", "this build of attnsim has no sandbox")
    result = supervise(command, Path(cwd), environment, timeout_s, job, on_line)
    if job.log:
        _log(job.log, command, result)
    return result


def supervise(
    command: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    timeout_s: float,
    job: Job,
    on_line: Callable[[str], None] | None,
) -> ToolResult:
    # The guard leads the tool's process group, and kills it when our end of its input closes:
    # so the tool's children die with us too, even if we are killed.
    with subprocess.Popen(
        ["/bin/sh", "-c", "read -r _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
    ) as guard:
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=guard.pid,
            )
        except OSError as error:
            raise UsageError("setup", f"cannot start {command[0]}: {error.strerror}") from None
        with process:
            try:
                stdout, stderr, exceeded = _collect(process, timeout_s, job, on_line)
            finally:
                process.kill()
                os.killpg(guard.pid, signal.SIGKILL)
    return ToolResult(process.returncode, _text(stdout), _text(stderr), exceeded)


def _collect(
    process: subprocess.Popen[bytes],
    timeout_s: float,
    job: Job,
    on_line: Callable[[str], None] | None,
) -> tuple[bytearray, bytearray, Exceeded | None]:
    assert process.stdout and process.stderr
    deadline = time.monotonic() + timeout_s
    stdout, stderr = bytearray(), bytearray()
    delivered = 0
    with selectors.PollSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while True:
            ended = process.poll() is not None
            if selector.get_map():
                ready = selector.select(0 if ended else _POLL_S)
            else:
                ready = []
                time.sleep(0 if ended else 0.0005)
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            if on_line and (end := stdout.rfind(b"\n", delivered)) >= 0:
                for line in _text(stdout[delivered:end]).split("\n"):
                    on_line(line)
                delivered = end + 1
            check_cancelled()
            if len(stdout) + len(stderr) > job.limits.output_bytes:
                return stdout, stderr, "output"
            # A child that outlives the tool may hold the pipes open, so do not wait for their end.
            if ended and not ready:
                if on_line and delivered < len(stdout):
                    on_line(_text(stdout[delivered:]))
                return stdout, stderr, None
            if time.monotonic() > deadline:
                return stdout, stderr, "time"


def _text(data: bytearray) -> str:
    return data.decode(errors="replace")


def _log(log: Path, command: Sequence[str], result: ToolResult) -> None:
    ending = f"{result.exceeded} limit" if result.exceeded else f"exit status {result.returncode}"
    half = _LOGGED_CHARACTERS // 2
    output = "".join(
        text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"
        for text in (result.stdout, result.stderr)
    )
    with log.open("a", encoding="utf-8") as file:
        file.write(f"$ {shlex.join(command)}\n{output}[{ending}]\n\n")
