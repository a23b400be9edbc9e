"""Running one tool to its end, its deadline or its job's cancellation."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from attnsim._core import KernelError
from attnsim._toolchain.job import Job, check_cancelled
from attnsim._toolchain.limits import PAGE_BYTES, Exceeded, Limits, resident_bytes

_POLL_S = 0.05
_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class ToolResult:
    """How a tool ended, and what it printed. Bytes that are not UTF-8 are kept, as in paths."""

    #: Minus the signal's number if one ended the tool.
    returncode: int
    stdout: str
    stderr: str
    exceeded: Exceeded | None = None

    def check_limits(self, doing: str) -> None:
        """Raise if the tool was stopped at one of its limits."""
        if self.exceeded:
            raise KernelError("limit", f"{doing} passed its {self.exceeded} limit")


def supervise(
    command: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    timeout_s: float,
    job: Job,
    on_line: Callable[[str], None] | None,
    pass_fds: Sequence[int] = (),
    on_start: Callable[[], None] = lambda: None,
) -> ToolResult:
    """Run `command` as it is, and kill it and its children if they pass a limit."""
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
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=guard.pid,
                pass_fds=pass_fds,
            )
        except OSError as error:
            return ToolResult(127, "", f"cannot start {command[0]}: {error.strerror}\n")
        with process:
            try:
                assert process.stdin
                process.stdin.close()
                on_start()
                stdout, stderr, exceeded = _collect(process, guard.pid, timeout_s, job, on_line)
            finally:
                process.kill()
                os.killpg(guard.pid, signal.SIGKILL)
    return ToolResult(process.returncode, _text(stdout), _text(stderr), exceeded)


def run_attached(command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str]) -> None:
    """Run a simulator on our own terminal, where a debugger works, under the memory cap alone."""
    limits = Limits()
    with subprocess.Popen(command, cwd=cwd, env=environment) as process:
        try:
            while process.poll() is None:
                if resident_bytes(process.pid) > limits.memory_bytes:
                    raise limits.error(Path(command[0]).name, "memory")
                time.sleep(_POLL_S)
        finally:
            process.kill()


def _collect(
    process: subprocess.Popen[bytes],
    group: int,
    timeout_s: float,
    job: Job,
    on_line: Callable[[str], None] | None,
) -> tuple[bytearray, bytearray, Exceeded | None]:
    assert process.stdout and process.stderr
    deadline = time.monotonic() + timeout_s
    next_look = time.monotonic() + _POLL_S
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
            if time.monotonic() > next_look:
                if exceeded := _exceeded(group, job.limits):
                    return stdout, stderr, exceeded
                next_look = time.monotonic() + _POLL_S


def _exceeded(group: int, limits: Limits) -> Exceeded | None:
    """Weigh a process group. An rlimit would count each process alone, and unused mappings too."""
    pages = ticks = 0
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (20 times a second)
        with suppress(OSError, IndexError):
            if os.getpgid(int(name)) == group:
                fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
                ticks += sum(map(int, fields[11:15]))
                pages += int(fields[21])
    if pages * PAGE_BYTES > limits.memory_bytes:
        return "memory"
    return "time" if ticks / _TICKS_A_SECOND > limits.cpu_s else None


def _text(data: bytearray) -> str:
    return data.decode(errors="surrogateescape")
