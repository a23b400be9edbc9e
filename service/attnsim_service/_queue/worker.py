"""A worker: it runs one job of each lane at a time, and recovers the jobs of silent workers."""

import logging
import signal
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from attnsim_service import _disk
from attnsim_service._queue import durable
from attnsim_service._queue.attempt import (
    Attempt,
    Evaluator,
    Task,
    prepare,
    remove_abandoned_folders,
    remove_fork_servers_folder,
)
from attnsim_service._queue.lifecycle import JobQueue, error_report
from attnsim_service._store import files, workers
from attnsim_service._store.database import Row

T = TypeVar("T")

_log = logging.getLogger("attnsim.worker")
_TOUCH_S = 0.25


class Worker:
    """Takes jobs from the queue, and judges each with `evaluate` in a process of its own."""

    def __init__(self, queue: JobQueue, evaluate: Evaluator, *, sandbox: bool) -> None:
        self._id = uuid.uuid4().hex[:12]
        self._queue = queue
        self._limits = queue.limits
        self._evaluate = evaluate
        self._sandbox = sandbox
        self._stopping = threading.Event()
        self._running = 0
        self._running_changed = threading.Condition()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Work until `stop`, then hand the running jobs back.

        Their threads stay parked, since DBOS would take a return for a finished job. So the
        caller must then end the process with `os._exit`.
        """
        prepare()
        self._beat()
        durable.consume(self._queue.database, self._id, self._take)
        _log.info("worker %s is ready", self._id)
        silence_s = self._limits.silence_seconds
        last_beat = recover_from = tidy_from = time.monotonic()
        while not self._stopping.is_set():
            try:
                self._beat()
                now = time.monotonic()
                if now - last_beat > silence_s:
                    # After an outage all workers look dead. Give the others time to speak.
                    recover_from = now + silence_s
                last_beat = now
                if now >= recover_from:
                    self._recover()
                if now >= tidy_from:
                    remove_abandoned_folders()
                    tidy_from = now if self._queue.tidy() else now + silence_s
            except DBAPIError as error:
                self._warn(error)
            except Exception:
                # Jobs go on in other threads, so the heartbeat must too.
                _log.exception("recovery failed")
            self._stopping.wait(min(silence_s / 5, 2))

        with self._running_changed:
            self._running_changed.wait_for(lambda: self._running == 0, timeout=10)
        with suppress(DBAPIError), self._queue.database.write() as connection:
            workers.forget(connection, self._id)
        remove_fork_servers_folder()

    def _beat(self) -> None:
        disk_full = _disk.is_full(tempfile.gettempdir())
        with self._queue.database.write(in_turn=False) as connection:
            workers.beat(connection, self._id, self._limits.silence_seconds, disk_full=disk_full)

    def _warn(self, error: DBAPIError) -> None:
        _log.warning("waiting for the database: %s", self._queue.database.explain(error))

    def _patiently(self, action: Callable[[], T]) -> T:
        """Wait out a database that is restarting, or whose disk is full."""
        while True:
            try:
                return action()
            except (OperationalError, InterfaceError) as error:
                self._warn(error)
                time.sleep(1)

    def _await_room(self) -> None:
        """A job would fail on a full disk through no fault of its own, so it stays queued."""
        folder = tempfile.gettempdir()
        if _disk.is_full(folder):
            _log.warning("the disk of %s is full, so jobs wait until it has room", folder)
        while _disk.is_full(folder) and not self._stopping.wait(1):
            pass

    def _recover(self) -> None:
        # In this order, as a worker announces itself before it takes a job.
        busy = durable.busy_workers()
        with self._queue.database.read() as connection:
            silent = busy - {worker.id for worker in workers.alive(connection)}
        if silent:
            _log.warning("recovering the jobs of worker %s", ", ".join(sorted(silent)))
            durable.recover(silent)
        self._queue.reclaim_abandoned()

    def _take(self, job_id: str) -> None:
        with self._running_changed:
            self._running += 1
        try:
            self._await_room()
            if not self._stopping.is_set():
                self._run_job(job_id)
        finally:
            with self._running_changed:
                self._running -= 1
                self._running_changed.notify()
        if self._stopping.is_set():
            threading.Event().wait()

    def _run_job(self, job_id: str) -> None:
        job = self._patiently(partial(self._queue.start, job_id, self._id))
        if job is None:
            return
        _log.info("job %s: %s, attempt %d", job.id, job.name, job.attempts)
        try:
            with closing(Attempt(self._patiently(partial(self._task, job)))) as attempt:
                self._patiently(self._follow(job, attempt))
        except (EOFError, OSError) as error:
            # The fork server was killed, or the disk filled. The job may fare better next time.
            _log.warning("job %s could not start: %r", job.id, error)
            counts = not self._stopping.is_set()
            self._patiently(partial(self._queue.requeue, job, job.lane, counts_as_attempt=counts))
        except Exception as error:
            _log.exception("job %s failed", job.id)
            message = f"the worker failed: {type(error).__name__}"
            self._patiently(self._ending(job, "internal", message, our_fault=True))

    def _task(self, job: Row) -> Task:
        with self._queue.database.read() as connection:
            sources = files.sources(connection, job.number)
        options = {**job.options, "sandbox": self._sandbox}
        return Task(self._evaluate, sources, options, self._limits.artifact_bytes)

    def _follow(self, job: Row, attempt: Attempt) -> Callable[[], None]:
        """Watch an attempt until it ends or must be ended, and give what is then to be done."""
        queue, limits = self._queue, self._limits
        started = time.monotonic()
        while not attempt.wait(_TOUCH_S) and not self._stopping.is_set():
            now = time.monotonic()
            if now - started > limits.job_seconds:
                message = limits.explain("job_seconds", "the job took too long")
                return self._ending(job, "timeout", message)
            if attempt.memory_bytes() > limits.job_memory_bytes:
                message = limits.explain("job_memory_bytes", "the job took too much memory")
                return self._ending(job, "limit", message)
            overstays = job.lane == "short" and now - started > limits.short_job_seconds
            # A database that is restarting need not cost a running job its work.
            with suppress(OperationalError, InterfaceError):
                if not queue.touch(job, attempt.progress):
                    return lambda: None
                if overstays and queue.keeps_short_jobs_waiting():
                    return partial(queue.requeue, job, "long", counts_as_attempt=False)

        if self._stopping.is_set():
            return partial(queue.hand_back, job)
        if _was_short_of_room(attempt):
            return partial(queue.requeue, job, job.lane, counts_as_attempt=True)
        if attempt.result is not None:
            return partial(queue.finish, job, attempt.result.report, attempt.result.outputs)
        if attempt.exit_code in (-signal.SIGKILL, -signal.SIGTERM):
            return partial(queue.requeue, job, job.lane, counts_as_attempt=True)
        message = f"attnsim crashed on this job, with exit code {attempt.exit_code}"
        return self._ending(job, "internal", message, our_fault=True)

    def _ending(
        self, job: Row, code: str, message: str, *, our_fault: bool = False
    ) -> Callable[[], None]:
        return partial(
            self._queue.finish, job, error_report(code, message, our_fault=our_fault), {}
        )


def _was_short_of_room(attempt: Attempt) -> bool:
    """Whether an attempt came to no verdict, on a disk that is now full."""
    has_verdict = attempt.result is not None and attempt.result.report["status"] != "error"
    return not has_verdict and _disk.is_full(tempfile.gettempdir())
