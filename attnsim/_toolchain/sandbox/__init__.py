"""Running a tool in bubblewrap, with no network, none of the host's files, and caps on all else.

Nothing writable is bound from the host. The work folder is copied into a sized tmpfs, and
`supervisor` sends back the regular files that changed.
"""

import json
import marshal
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from io import FileIO
from pathlib import Path
from typing import cast

from attnsim._core import AttnsimError, UsageError
from attnsim._toolchain.failures import machine_failure
from attnsim._toolchain.job import Job
from attnsim._toolchain.limits import Exceeded
from attnsim._toolchain.process import ToolResult, supervise
from attnsim._toolchain.sandbox import seccomp, supervisor, view
from attnsim._toolchain.tools import tool, tool_environment

_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--clearenv"),
    *("--as-pid-1", "--hostname", "sandbox", "--cap-drop", "ALL"),
]
_HINT = (
    "The sandbox needs user namespaces: on Ubuntu 24.04 an AppArmor profile that allows them, and "
    "in Docker `seccomp`, `apparmor` and `systempaths` unconfined. See docs/sandbox.md."
)


def run_sandboxed(
    command: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    timeout_s: float,
    job: Job,
    on_line: Callable[[str], None] | None,
    readable: Iterable[Path],
) -> ToolResult:
    """Run `command` on a copy of `cwd`, and bring back the files that it changed."""
    folder = os.path.abspath(cwd)  # noqa: PTH100 (the command spells it with its links)
    environment = {"HOME": "/tmp", **environment}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="attnsim-box-")))
        inbox, outbox, rules = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        entries = supervisor.listing(folder)
        if sum(status.st_size for status in entries.values()) > job.limits.disk_bytes:
            return ToolResult(1, "", "", "disk")
        marshal.dump((list(command), environment, folder, asdict(job.limits)), inbox)
        supervisor.send(inbox, folder, entries, links=True)
        rules.write(seccomp.program())
        inbox.seek(0)
        rules.seek(0)

        lifeline, _ = _pipe(stack)
        argv = [str(tool("bwrap")), *_ISOLATION, "--seccomp", str(rules.fileno())]
        argv += view.mounts(Path(folder), readable, job.limits, scratch)
        handover = _UserHandover(stack)
        supervisor_fds = [inbox.fileno(), outbox.fileno(), lifeline.fileno()]
        argv += [*handover.arguments, "--chdir", "/"]
        argv += [
            sys.executable,
            "-I",
            "-S",
            "-X",
            "utf8",
            supervisor.__file__,
            *map(str, supervisor_fds),
        ]
        fds = [*supervisor_fds, rules.fileno(), *handover.fds]
        result = supervise(argv, scratch, {}, timeout_s, job, on_line, fds, handover.complete)
        if result.exceeded:
            return result

        outbox.seek(0)
        try:
            ending = supervisor.receive(outbox, folder, job.limits.disk_bytes, links=False)
        except OSError as error:
            return replace(result, returncode=1, stderr=str(error), exceeded="disk")
    if not ending:
        if failure := machine_failure("the sandbox", result):
            raise failure
        reason = result.stderr.strip().splitlines()[-1:] or [f"exit status {result.returncode}"]
        raise UsageError("sandbox", f"the sandbox cannot start: {reason[0]}", hint=_HINT)
    returncode, exceeded = ending.split(" ")
    return replace(
        result, returncode=int(returncode), exceeded=cast("Exceeded | None", exceeded or None)
    )


def sandbox_problem() -> AttnsimError | None:
    """Why no sandbox can start on this machine, or None if the compiler runs in one."""
    try:
        with tempfile.TemporaryDirectory(prefix="attnsim-probe-") as folder:
            command = [str(tool("clang++")), "--version"]
            result = run_sandboxed(command, Path(folder), tool_environment(), 60, Job(), None, ())
    except AttnsimError as error:
        return error
    if result.returncode:
        reason = result.stderr.strip() or f"exit status {result.returncode}"
        hint = "Under root, every user must be able to read the files of the tools and of Python."
        return UsageError("sandbox", f"the compiler fails in the sandbox: {reason}", hint=hint)
    return None


class _UserHandover:
    """Lets root's sandbox turn into an ordinary user, since root escapes the cap on processes.

    bubblewrap mounts as root, which alone can reach tools under /root. We map `nobody` into its
    namespace, and the supervisor's first act is to become that user, with no way back.
    """

    def __init__(self, stack: ExitStack) -> None:
        self.arguments: list[str] = []
        self.fds: list[int] = []
        if os.getuid() == 0:
            self._info, self._their_info = _pipe(stack)
            their_gate, self._gate = _pipe(stack)
            self.fds = [self._their_info.fileno(), their_gate.fileno()]
            self.arguments = ["--info-fd", str(self.fds[0]), "--userns-block-fd", str(self.fds[1])]
            self.arguments += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]

    def complete(self) -> None:
        if not self.fds:
            return
        self._their_info.close()
        info = b""
        while b"}" not in info:
            if not (chunk := self._info.read(4096)):
                return  # bubblewrap has failed, and says why itself
            info += chunk
        process = Path("/proc", str(json.loads(info)["child-pid"]))
        try:
            for name in ("uid_map", "gid_map"):
                (process / name).write_text(f"0 0 1\n{supervisor.NOBODY} {supervisor.NOBODY} 1\n")
        except OSError as error:
            raise UsageError(
                "sandbox",
                f"the sandbox cannot start: root cannot become `nobody`: {error.strerror}",
                hint="Run attnsim as an ordinary user.",
            ) from None
        with suppress(BrokenPipeError):
            self._gate.write(b"1")


def _pipe(stack: ExitStack) -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return stack.enter_context(FileIO(reading, "r")), stack.enter_context(FileIO(writing, "w"))
