"""Progress on standard error, and the report on standard output."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

from attnsim import _evaluate

if TYPE_CHECKING:
    import rich.progress

    from attnsim._core import Progress
    from attnsim._evaluate import Report

_QUIET_S = 0.7
_LOG_LINE_EVERY_S = 15


def finish(report: Report, *, as_json: bool, verbose: bool, closing: str = "") -> NoReturn:
    """Print the report, and exit with its status."""
    if as_json:
        click.echo(report.to_json().encode())
    else:
        click.echo("\n".join(filter(None, [_evaluate.render(report, everything=verbose), closing])))
    if report.exit_status >= 2 and (as_json or not sys.stdout.isatty()):
        click.echo(f"attnsim: {report.error}", err=True)
    sys.exit(report.exit_status)


@contextmanager
def progress() -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal, and now and then a line in a log. A quick run shows neither."""
    display = _Display()
    thread = threading.Thread(target=display.draw if sys.stderr.isatty() else display.log)
    thread.start()
    try:
        yield display.update
    finally:
        display.finished.set()
        thread.join()


class _Display:
    def __init__(self) -> None:
        self.finished = threading.Event()
        self._latest: Progress | None = None
        self._began = time.monotonic()

    def update(self, latest: Progress) -> None:
        self._latest = latest

    def log(self) -> None:
        while not self.finished.wait(_LOG_LINE_EVERY_S):
            if latest := self._latest:
                share = "" if latest.fraction is None else f" {latest.fraction:.0%}"
                click.echo(f"attnsim: {latest.stage}{share}: {self._describe(latest)}", err=True)

    def draw(self) -> None:
        # Until the first stage reports, the tools' installer may be drawing its own bars.
        while not self.finished.wait(_QUIET_S):
            if self._latest:
                with _bar() as bar:
                    self._follow(bar)

    def _follow(self, bar: rich.progress.Progress) -> None:
        while self._latest and not self.finished.is_set():
            latest = self._latest
            total, done = (None, 0) if latest.fraction is None else (1000, latest.fraction * 1000)
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(
                latest.stage, total=total, completed=int(done), text=self._describe(latest)
            )
            self.finished.wait(0.1)

    def _describe(self, latest: Progress) -> str:
        parts = [latest.detail, f"{_clock(time.monotonic() - self._began)} so far"]
        if latest.seconds_left is not None:
            parts.append(f"about {_clock(latest.seconds_left)} left")
        return "; ".join(filter(None, parts))


def _bar() -> rich.progress.Progress:
    from rich import console, progress  # 40 ms, which a quick run is spared

    return progress.Progress(
        progress.TextColumn("{task.description:8}", style="bold"),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[text]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
