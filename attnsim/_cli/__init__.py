"""The `attnsim` command. Each subcommand is a module, imported only when it is asked for."""

import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from attnsim._core.diagnostics import AttnsimError
from attnsim._core.faults import internal_error
from attnsim._core.version import VERSION

#: Each module has a click command named `command`, unless `:name` follows.
COMMANDS = {
    "run": "attnsim._cli.run",
    "estimate": "attnsim._cli.run:estimate",
    "compile": "attnsim._cli.run:compile_",
    "regress": "attnsim._cli.regress",
    "explore": "attnsim._cli.explore",
    "cocotb": "attnsim._cli.cocotb",
    "replay": "attnsim._cli.replay",
    "serve": "attnsim_service._commands.serve",
    "worker": "attnsim_service._commands.worker",
    "submit": "attnsim._cli.submit",
    "import": "attnsim_service._commands.importing:import_command",
    "export": "attnsim._cli.export",
    "compare": "attnsim._cli.compare",
    "roofline": "attnsim._cli.roofline",
    "workloads": "attnsim._cli.workloads",
    "doctor": "attnsim._cli.doctor",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(module), name or "command")
        # click would cut the summary short, where it could wrap it.
        command.short_help = (command.help or "").partition("\n\n")[0]
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _tidy_on_sigterm():
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            click.echo("attnsim: interrupted", err=True)
            sys.exit(130)
        except Exception as error:
            explained = error if isinstance(error, AttnsimError) else internal_error(error)
            for diagnostic in explained.diagnostics:
                click.echo(f"{diagnostic.severity}: {diagnostic}", err=True)
            sys.exit(explained.exit_status)


@contextmanager
def _tidy_on_sigterm() -> Iterator[None]:
    """`timeout` and CI servers end a run this way, which would leave its work folder behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="attnsim")
def main() -> None:
    """Check, cost and co-simulate FPGA attention kernels with open tools.

    Exit status: 0 passed; 1 the kernel is wrong or cannot be built; 2 bad usage or settings;
    3 attnsim's own fault.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for file names that are not UTF-8
