"""Running a kernel on its stimuli, and writing the verdicts into the report."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

import numpy as np

from attnsim import _simulate
from attnsim._core import (
    Argument,
    Call,
    Diagnostic,
    KernelError,
    MemoryModel,
    Outcome,
    Rtl,
    UsageError,
)
from attnsim._evaluate import figures
from attnsim._evaluate.diagnosis import Diagnosis
from attnsim._evaluate.heat_map import heat_map
from attnsim._evaluate.options import DEFAULT_MAX_CYCLES, Options
from attnsim._evaluate.report.model import CaseResult
from attnsim._evaluate.session import Session
from attnsim._toolchain import check_cancelled
from attnsim._workloads import Binding, Case, Trial, Verdict, Workload, seed_from, suggest

if TYPE_CHECKING:
    from attnsim._compiler import Kernel

Stage = Literal["csim", "cosim"]
#: Makes some calls again, with no call before them.
Rerun = Callable[[Sequence[Call]], list[Outcome]]

#: With no --max-cycles, a call this far beyond what it should take is taken to be stuck.
_SPARE_CYCLES, _TIMES_THE_PREDICTION, _CYCLES_PER_FLOP = 10_000_000, 20, 200
_WAVE_CYCLES = 200_000
#: Past the failure, with room for the cycles that the bench spends between calls.
_WAVE_MARGIN = 10_000
_ONLY_THE_RTL = "The C++ is right on this stimulus. Look for a false pragma or undefined behaviour."
_KEPT_STATE = (
    "This stimulus passes when it is run alone, so something survives from call to call: look for "
    "a static or global variable, or a register or RAM, that a call reads before it sets it."
)


class Checker:
    """Draws a run's stimuli, and judges what each stage makes of every one of them."""

    def __init__(
        self, session: Session, workload: Workload, binding: Binding, design: Kernel | Rtl
    ) -> None:
        """The design's digest gives the seed. A failure of C++ is traced to its variables."""
        self._session, self._arguments = session, design.arguments
        options, report = session.options, session.report
        if "cosim" in options.stages:
            hint = "Pass `--stages estimate,csim` to check C++, and cosimulate a smaller size."
            workload.require_room_for("cosim", hint)
        self._chosen = () if "all" in options.cases else options.cases
        constants = [e.value for entries in binding.arguments.values() for e in entries if e.value]
        # These, too, could hold answers.
        digest = "".join([design.digest, *(f" {value}" for value in constants)])
        report.seed = seed_from(digest) if options.seed is None else options.seed
        only = self._chosen[0] if len(self._chosen) == 1 else None
        self.trial = Trial(workload, design.arguments, binding, seed=report.seed, case=only)
        report.format = self.trial.format
        self.diagnosis = None if isinstance(design, Rtl) else Diagnosis(session, design, self.trial)

    def prepare(self) -> list[Call]:
        """Draw the stimuli, and start on the golden answers while the kernel runs."""
        known = {case.name: case for case in self.trial.cases}
        for name in self._chosen:
            if name not in known:
                message = f"{self.trial.workload.name} has no case `{name}`."
                raise UsageError("settings", message, hint=suggest(name, known))
        self.cases = [known[name] for name in self._chosen or known]
        self._golden = self._session.pool.start(lambda: [case.expected for case in self.cases])
        self._calls = [
            replace(call, label=f"stimulus {number} of {len(self.cases)} ({case.name})")
            for number, case in enumerate(self.cases, 1)
            for call in self.trial.calls([case])
        ]
        return self._calls

    def judge(self, stage: Stage, outcomes: Sequence[Outcome], rerun: Rerun | None = None) -> bool:
        """Record a stage's verdict on each stimulus, and say whether the stage passed."""
        session, report, cases = self._session, self._session.report, self.cases
        self._golden.result()
        verdicts = self.trial.judge(outcomes, cases)
        remaining = iter(outcomes)
        by_case = [[next(remaining) for _ in case.steps] for case in cases]
        if not report.cases:
            session.note(self.trial.warnings())
        for case, verdict, own in zip(cases, verdicts, by_case, strict=True):
            report.cases.append(_result(verdict, stage, _slowest(own)))
            if not session.failed:
                self._explain(case, verdict, rerun)
        first = report.cases[-len(cases)]
        report.snr_db, report.cosine_per_head = first.snr_db, first.cosine_per_head

        # A stimulus that was asked for by name must not pass merely because it is out of range.
        passed = all(v.accepted for v in verdicts) and any(v.passed for v in verdicts)
        if report.heat_map is None or not (passed or session.failed):
            worst = max(range(len(cases)), key=lambda index: self._badness(verdicts[index]))
            tensor = verdicts[worst].comparison.tensor
            report.heat_map = heat_map(self.trial, cases[worst], tensor, by_case[worst], stage)
        session.finish(stage)
        if not passed:
            session.reject()
        elif not session.failed:
            report.status, report.verified_by = "correct", stage
        return passed

    def _explain(self, case: Case, verdict: Verdict, rerun: Rerun | None) -> None:
        """Note a verdict's diagnostics, with the cause of a failure where one can be shown."""
        session, found = self._session, verdict.diagnostics
        is_wrong = not verdict.accepted and any(each.code == "mismatch" for each in found)
        if session.report.verified_by and not verdict.accepted:
            # csim has passed, so a guess at a mistake in the maths would mislead.
            session.note(replace(each, hint=_ONLY_THE_RTL) for each in found)
        elif is_wrong and rerun and self._passes_alone(case, verdict, rerun):
            session.note(replace(each, hint=_KEPT_STATE) for each in found)
        else:
            session.note(found)
            if is_wrong and self.diagnosis:
                self.diagnosis.explain_mismatch(case, verdict)

    def _passes_alone(self, case: Case, verdict: Verdict, rerun: Rerun) -> bool:
        if case is not self.cases[0] and verdict.comparison.excess > 1:
            with suppress(KernelError):
                return self.trial.compare(case, rerun(self.trial.calls([case]))).excess <= 1
            check_cancelled()
        return False

    def cosimulate(
        self, rtl: Rtl, memory: MemoryModel, expected: int | None, *, is_stateless: bool = False
    ) -> list[Outcome]:
        """Run the RTL and judge it. `expected` is the predicted cycles of a call."""
        session, options, report = self._session, self._session.options, self._session.report
        report.simulator, report.stalls = options.simulator, options.stalls
        flop = self.trial.workload.work().flop
        firsts = list(accumulate(len(case.steps) for case in self.cases[:-1]))
        simulate = partial(
            _simulate.cosimulate,
            rtl,
            memory=memory,
            stalls=options.stalls,
            seed=self.trial.seed,
            max_cycles=cycle_limit(options, expected, _CYCLES_PER_FLOP * flop),
            expected_cycles=expected,
            restarts=firsts if is_stateless else (),
            waves=session.artifacts / "waves.fst" if options.waves else None,
            simulator=options.simulator,
            on_progress=session.progress,
        )

        def record_waves_up_to(call: int, cycle: int) -> None:
            """Waves cover a run's start, so a later failure takes a second run, up to its call."""
            if options.waves and cycle > _WAVE_CYCLES and options.simulator == "verilator":
                window = range(cycle + _WAVE_MARGIN - _WAVE_CYCLES, cycle + _WAVE_MARGIN)
                with session.stage("waves") as folder, suppress(_simulate.SimulationError):
                    simulate(self._calls[: call + 1], folder, wave_cycles=window)
                message = f"waves.fst starts at cycle {window.start:,}, to show the failure"
                session.note([Diagnostic("note", "waves", message)])

        def run_alone(calls: Sequence[Call]) -> list[Outcome]:
            with session.stage("diagnosis", "running the stimulus alone") as folder:
                return simulate(calls, folder, restarts=(), waves=None)

        try:
            with session.stage("cosim") as folder:
                outcomes = simulate(self._calls, folder, wave_cycles=range(_WAVE_CYCLES))
        except _simulate.SimulationError as error:
            message = f"cosim stopped in {self._calls[error.call].label}"
            session.note([Diagnostic("note", "cosim", message)])
            record_waves_up_to(error.call, error.cycle)
            raise
        figures.record_cosim(session, _slowest(outcomes))
        if not self.judge("cosim", outcomes, run_alone):
            last = self._end_of_first_failure()
            record_waves_up_to(last, sum(outcome.cycles or 0 for outcome in outcomes[: last + 1]))
        return outcomes

    def _end_of_first_failure(self) -> int:
        """The number of the last call of the first stimulus that failed."""
        cases, calls = self.cases, 0
        for case, result in zip(cases, self._session.report.cases[-len(cases) :], strict=True):
            calls += len(case.steps)
            if result.required and not result.passed:
                break
        return calls - 1

    def compare_with_native(self, rtl: Sequence[Outcome], native: Sequence[Outcome]) -> None:
        """Record whether the RTL gave csim's bits, and warn of the first word that differs."""
        differences = (
            (call, argument, word)
            for call, (ours, theirs) in enumerate(zip(rtl, native, strict=True))
            for argument in self._arguments
            if (word := first_difference(argument, ours, theirs)) is not None
        )
        difference = next(differences, None)
        self._session.report.rtl_matches_csim = difference is None
        if difference is not None:
            call, argument, word = difference
            message = f"the RTL and the native run first differ at {argument.name}[{word}]"
            found = Diagnostic("warning", "rtl_differs", f"{message}, in call {call + 1}")
            self._session.note([replace(found, file=argument.file, line=argument.line)])

    def _badness(self, verdict: Verdict) -> tuple[bool, bool, float]:
        excess = verdict.comparison.excess
        # Of failures the first is shown, since it is the one that the diagnostic explains.
        return not verdict.accepted, not verdict.advisory, excess if verdict.accepted else 0


def _slowest(outcomes: Sequence[Outcome]) -> int | None:
    return max((each.cycles for each in outcomes if each.cycles is not None), default=None)


def cycle_limit(options: Options, expected: int | None, otherwise: int) -> int:
    """The most cycles for one call in cosim. `otherwise` is a generous guess at them."""
    if options.max_cycles != DEFAULT_MAX_CYCLES:
        return options.max_cycles
    if expected is not None:
        otherwise = int(_TIMES_THE_PREDICTION * expected / (1 - options.stalls))
    return min(otherwise + _SPARE_CYCLES, DEFAULT_MAX_CYCLES)


def _result(verdict: Verdict, stage: Stage, cycles: int | None) -> CaseResult:
    found = verdict.comparison
    return CaseResult(
        name=verdict.case,
        stage=stage,
        passed=verdict.passed,
        required=not verdict.advisory,
        rms_error=_finite(found.rms_error),
        worst_error=_finite(found.worst_error),
        tensor=found.tensor,
        axes=list(found.axes),
        index=list(found.index),
        got=found.got,
        expected=found.expected,
        snr_db=_finite(found.snr_db),
        cosine_per_head=[_finite(round(cosine, 8)) for cosine in found.cosines],
        cycles=cycles,
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def first_difference(argument: Argument, one: Outcome, other: Outcome) -> int | None:
    """The first word that differs in a bit that counts. Padding is neither side's to define."""
    left, right = one.buffers.get(argument.name), other.buffers.get(argument.name)
    if left is None or right is None or left == right:
        return None
    size = argument.word_bytes
    if argument.fields:
        mask = sum(((1 << field.bits) - 1) << 8 * field.offset_bytes for field in argument.fields)
    else:
        mask = (1 << argument.word_bits) - 1
    count = min(len(left), len(right))
    counted = np.resize(np.frombuffer(mask.to_bytes(size, "little"), np.uint8), count)
    changed = np.frombuffer(left, np.uint8, count) ^ np.frombuffer(right, np.uint8, count)
    places = np.flatnonzero(changed & counted)
    if places.size:
        return int(places[0]) // size
    return None if len(left) == len(right) else count // size
