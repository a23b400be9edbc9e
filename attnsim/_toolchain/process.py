"""Running one tool to its end, its deadline or its job's cancellation."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from attnsim._core.diagnostics import UsageError
from attnsim._toolchain.job import Job, check_cancelled

Exceeded = Literal["time", "memory", "processes", "output", "disk"]

_POLL_S = 0.05


@dataclass(frozen=True)
class ToolResult:
    #: Minus the signal's number if one ended the tool.
    returncode: int
    stdout: str
    stderr: str
    exceeded: Exceeded | None = None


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
            raise UsageError("setup", f"cannot start {command[0]}: {error.strerror}") from None
        with process:
            try:
                assert process.stdin
                process.stdin.close()
                on_start()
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
