"""The `estimate` stage. Its figures come at once, and its advice while the later stages run."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from attnsim import _estimate
from attnsim._core import Call, Diagnostic, KernelError
from attnsim._evaluate import artifacts, figures
from attnsim._evaluate.conditions import conditions_of
from attnsim._evaluate.session import Session
from attnsim._evaluate.settings import Settings
from attnsim._toolchain import Cancelled, check_cancelled

if TYPE_CHECKING:
    from attnsim._compiler import Design


class Costing:
    """Estimates one design. Leaving it as a context waits for the advice, and notes that."""

    def __init__(self, session: Session, settings: Settings) -> None:
        self._session, self._settings = session, settings
        self._advice: Future[list[Diagnostic]] | None = None
        self._earlier_notes = 0

    def __enter__(self) -> Costing:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._advice and (kind is None or issubclass(kind, KernelError)):
            # Advice alone is cancelled when csim finds that the kernel never ends.
            with suppress(Cancelled), self._session.surviving():
                self._session.note(self._advice.result(), at=self._earlier_notes)
            check_cancelled()

    def estimate(self, design: Design, calls: Sequence[Call] = ()) -> KernelError | None:
        """With calls, the slowest one's real trips count. Returns why it never ends, if so."""
        session = self._session
        with session.stage("estimate", "counting cycles and resources") as folder:
            conditions = conditions_of(session, self._settings, design.kernel, calls)
            estimator = _estimate.Estimator(design, conditions.memory, folder, calls)
            found = estimator.figures()
        figures.record_estimate(session.report, found)
        if found.timeline:
            (session.artifacts / artifacts.TIMELINE_FILE).write_bytes(found.timeline)
        session.note(each for each in found.diagnostics if each.severity != "error")
        self._earlier_notes = len(session.report.diagnostics)
        self._advice = session.pool.start(partial(self._advise, estimator, conditions))
        errors = (each for each in found.diagnostics if each.severity == "error")
        return next(map(KernelError.of, errors), None)

    def _advise(
        self, estimator: _estimate.Estimator, conditions: _estimate.Conditions
    ) -> list[Diagnostic]:
        with self._session.stage("estimate"):
            return estimator.advice(conditions, self._session.options.tries)
