"""One attempt at a job, in a process and a folder of its own.

The compiler works on untrusted input too. In its own process it can be timed, weighed and killed,
and a crash of it costs one job and not the worker.
"""

import dataclasses
import fcntl
import multiprocessing.forkserver
import multiprocessing.util
import os
import shutil
import signal
import stat
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from attnsim import Report
from attnsim_service._store import files

Evaluator = Callable[..., Report]

#: How long a cancelled evaluation has to kill its tools before it is killed itself.
_GRACE_S = 2.0
_FOLDER_PREFIX = "attnsim-attempt-"

# A fork server starts a process in milliseconds, and shares no threads or sockets with the worker.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__, "attnsim_service._queue.preloaded"])


def prepare() -> None:
    """Start the fork server now, so that the first job does not wait for its imports."""
    multiprocessing.forkserver.ensure_running()


def remove_fork_servers_folder() -> None:
    """Python would do this at exit, but a worker ends with `os._exit`."""
    shutil.rmtree(multiprocessing.util.get_temp_dir(), ignore_errors=True)


@dataclass(frozen=True)
class Task:
    """All that the process of an attempt needs to judge a job."""

    evaluate: Evaluator
    sources: Mapping[str, bytes]
    options: Mapping[str, Any]
    artifact_bytes: int


@dataclass(frozen=True)
class Result:
    """What an attempt hands back: the report, and the outputs that are kept."""

    report: dict[str, Any]
    outputs: dict[str, files.Packed]


class Attempt:
    """The worker's handle on the process. `close` leaves nothing of it running or on disk."""

    def __init__(self, task: Task) -> None:
        self.progress: dict[str, Any] | None = None
        self.result: Result | None = None
        self._folder, self._claim = _claimed_folder()
        self._pipe, far_end = _processes.Pipe()
        self._process = _processes.Process(target=_run, args=(task, self._folder, far_end))
        try:
            self._process.start()
        except BaseException:
            os.close(self._claim)  # which leaves the folder to `remove_abandoned_folders`
            raise
        finally:
            far_end.close()

    def wait(self, seconds: float) -> bool:
        """Follow the process for a while, and say whether it has given its result or died."""
        deadline = time.monotonic() + seconds
        try:
            while (left := deadline - time.monotonic()) > 0 and self._pipe.poll(left):
                message = self._pipe.recv()
                if isinstance(message, Result):
                    self.result = message
                    return True
                self.progress = message
        except (EOFError, OSError):
            self._process.join(_GRACE_S)
            return True
        return False

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    def memory_bytes(self) -> int:
        try:
            pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
        except (OSError, IndexError):
            return 0
        return pages * os.sysconf("SC_PAGE_SIZE")

    def close(self) -> None:
        self._pipe.close()
        self._process.join(_GRACE_S + 1)
        if self._process.is_alive():
            self._process.kill()
            self._process.join()
        self._process.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._claim)


def _claimed_folder() -> tuple[Path, int]:
    """A new folder, and a lock on it that lasts as long as this process does."""
    folder = Path(tempfile.mkdtemp(prefix="attnsim-new-"))
    claim = os.open(folder, os.O_RDONLY)
    fcntl.flock(claim, fcntl.LOCK_EX)
    # Only now does it get a name that `remove_abandoned_folders` looks at.
    return folder.rename(folder.with_name(_FOLDER_PREFIX + uuid.uuid4().hex[:12])), claim


def remove_abandoned_folders() -> None:
    """Remove the folders of this user's attempts whose workers were killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        with suppress(OSError):
            claim = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(claim).st_uid == os.geteuid():
                    shutil.rmtree(folder)
            finally:
                os.close(claim)


def _run(task: Task, folder: Path, pipe: Connection) -> None:
    # A session of its own keeps the terminal's Ctrl-C for the worker, which hands the job back.
    os.setsid()
    root, out, scratch = folder / "source", folder / "out", folder / "tmp"
    scratch.mkdir()
    tempfile.tempdir = str(scratch)
    os.chdir(scratch)
    for name, data in task.sources.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)

    cancel = threading.Event()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending, suppress(OSError):
            pipe.send(message)

    def stop_with_the_worker() -> None:
        # The worker never writes. The pipe wakes when it is closed, or when the worker dies.
        pipe.poll(None)
        cancel.set()
        time.sleep(_GRACE_S)
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=stop_with_the_worker, daemon=True).start()
    report = task.evaluate(
        **task.options,
        root=root,
        out=out,
        cancel=cancel,
        on_progress=lambda progress: send(dataclasses.asdict(progress)),
    )
    if not cancel.is_set():
        send(_collect(report.to_dict(), out, task.artifact_bytes))
    shutil.rmtree(folder, ignore_errors=True)


def _collect(report: dict[str, Any], out: Path, budget_bytes: int) -> Result:
    """Take the regular files of `out`, smallest first, and never follow a link."""
    found = []
    for parent, _, names in os.walk(out):
        for path in (Path(parent, name) for name in names):
            status = path.lstat()
            name = path.relative_to(out).as_posix()
            # The report is served from the database, where each job has its own.
            is_output = name != "report.json" and not name.startswith(".attnsim-")
            if stat.S_ISREG(status.st_mode) and name.isprintable() and is_output:
                found.append((status.st_size, name))

    outputs: dict[str, files.Packed] = {}
    spent_bytes = 0
    for size_bytes, name in sorted(found):
        spent_bytes += size_bytes
        if spent_bytes <= budget_bytes:
            outputs |= files.pack({name: (out / name).read_bytes()})
        else:
            message = f"{name} was not kept: the limit `artifact_bytes` is {budget_bytes:,}"
            warning = {"severity": "warning", "code": "limit", "message": message}
            report["diagnostics"].append(warning | dict.fromkeys(("file", "line", "hint")))
    report["artifacts"] = sorted(["report.json", *outputs])
    return Result(report, outputs)
