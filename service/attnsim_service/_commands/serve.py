"""`attnsim serve`."""

import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

import attnsim
from attnsim_service._commands import common
from attnsim_service._commands.worker import require_sandbox
from attnsim_service._errors import SetupError

_log = logging.getLogger("attnsim.serve")
_TOKEN = re.compile(r"[!-~]{16,}")
_MAKE_A_TOKEN = "python3 -c 'import secrets; print(secrets.token_urlsafe())' makes one"


@click.command("serve")
@click.option("--host", default="127.0.0.1", help="The address. Any but loopback needs tokens.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--workers",
    type=click.IntRange(0, 256),
    metavar="N",
    help="Workers to start here; each uses up to two cores.  [default: half the cores, at most 8]",
)
@click.option(
    "--token-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Tokens, one a line, besides those in ATTNSIM_TOKENS.",
)
@common.database_options
@common.worker_options
def command(
    host: str,
    port: int,
    workers: int | None,
    token_file: Path | None,
    data: Path | None,
    database: str | None,
    limits: tuple[str, ...],
    no_sandbox: bool,
) -> None:
    """Start the HTTP service, its dashboard and its workers."""
    from attnsim_service._limits import Limits
    from attnsim_service._queue.lifecycle import JobQueue
    from attnsim_service._store.database import Database
    from attnsim_service._web.context import Service
    from attnsim_service._web.guards import is_loopback
    from attnsim_service._web.server import create_server, listen

    common.start_logging()
    if workers is None:
        workers = min(max((os.cpu_count() or 1) // 2, 1), 8)
    url = common.database_url(data, database)
    checked = Limits.parse(limits)
    tokens = _read_tokens(token_file)
    if not tokens and not is_loopback(host):
        raise SetupError(
            f"others can reach {host}, so it needs tokens: set ATTNSIM_TOKENS or "
            f"--token-file. {_MAKE_A_TOKEN}."
        )
    listener = listen(host, port)
    if workers and not no_sandbox:
        require_sandbox()
    catalogue = attnsim.catalogue()
    queue = JobQueue(Database(url), checked, catalogue.build_id)
    server = create_server(Service(queue, catalogue, tokens), listener)

    worker = [sys.executable, "-P", "-m", "attnsim", "worker", "--supervised"]
    worker += [f"--limit={limit}" for limit in limits] + ["--no-sandbox"] * no_sandbox
    # The URL may hold a password, and anyone on the machine can read a command line.
    environment = {**os.environ, "ATTNSIM_DATABASE": url, "ATTNSIM_TOKENS": ""}
    # waitress takes this for its signal to stop.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        for _ in range(workers):
            stack.enter_context(_kept_running(worker, environment))
        address = f"[{host}]" if ":" in host else host
        click.echo(f"attnsim is at http://{address}:{listener.getsockname()[1]}")
        click.echo(f"  database  {queue.database.url}")
        click.echo(f"  workers   {workers}{', with no sandbox' if no_sandbox else ''}")
        server.run()


def _read_tokens(file: Path | None) -> tuple[str, ...]:
    lines = [os.environ.get("ATTNSIM_TOKENS", "")]
    if file is not None:
        text = attnsim.decode_text(file.read_bytes())
        lines += [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    tokens = tuple(token for line in lines for token in line.replace(",", " ").split())
    if not all(_TOKEN.fullmatch(token) for token in tokens):
        raise SetupError(f"a token is 16 or more ASCII characters; {_MAKE_A_TOKEN}")
    if file is not None and not tokens:
        raise SetupError(f"{file} holds no token; {_MAKE_A_TOKEN}")
    return tokens


@contextmanager
def _kept_running(argv: Sequence[str], environment: Mapping[str, str]) -> Iterator[None]:
    """Restart a worker whenever it dies. It stops when its input closes, so it dies with us."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            with subprocess.Popen(
                argv, stdin=subprocess.PIPE, env=environment, start_new_session=True
            ) as process:
                while process.poll() is None and not stopping.wait(0.2):
                    pass
            if not stopping.wait(1):
                _log.warning("a worker ended with status %d; starting another", process.returncode)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join(15)
