"""`attnsim worker`."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import click

import attnsim
from attnsim_service._commands import common
from attnsim_service._errors import SetupError

_PROOF = "the compiler has read this"


@click.command("worker")
@common.database_options
@common.worker_options
@click.option("--supervised", is_flag=True, hidden=True)
def command(
    data: Path | None,
    database: str | None,
    limits: tuple[str, ...],
    no_sandbox: bool,
    supervised: bool,
) -> None:
    """Run a service's jobs, on this machine or another.

    A worker runs one short job and one long one at a time. It needs only the database.
    """
    common.start_logging()
    if not no_sandbox and not supervised:
        require_sandbox()
    url = common.database_url(data, database)
    work(url, limits, attnsim.evaluate, sandbox=not no_sandbox, supervised=supervised)


def require_sandbox() -> None:
    """See that the compiler starts in the sandbox. On first use this also installs the tools."""
    with tempfile.TemporaryDirectory(prefix="attnsim-probe-") as folder:
        Path(folder, "probe.cpp").write_text(f"#error {_PROOF}\n")
        report = attnsim.evaluate(
            "probe.cpp", stages="estimate", cache=False, sandbox=True, root=folder
        )
    if _PROOF not in str(report.error):
        raise SetupError(
            f"jobs cannot be sandboxed: {report.diagnostics[0]}\n"
            "To run them without a sandbox, if you trust all who can submit, pass --no-sandbox."
        )


def work(
    url: str,
    limits: Sequence[str],
    evaluate: Callable[..., "attnsim.Report"],
    *,
    sandbox: bool,
    supervised: bool = False,
) -> NoReturn:
    """Be a worker until a signal, or if `supervised`, until standard input closes."""
    from attnsim_service._limits import Limits
    from attnsim_service._queue.lifecycle import JobQueue
    from attnsim_service._queue.worker import Worker
    from attnsim_service._store.database import Database

    checked = Limits.parse(limits)
    queue = JobQueue(Database(url), checked, attnsim.catalogue().build_id)
    worker = Worker(queue, evaluate, sandbox=sandbox)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: worker.stop())

    def stop_with_the_server() -> None:
        os.read(sys.stdin.fileno(), 1)
        worker.stop()

    if supervised:
        threading.Thread(target=stop_with_the_server, daemon=True).start()
    worker.run()
    os._exit(0)
