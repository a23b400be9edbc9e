"""A run of C or C++: the native run and the schedule side by side, and then the RTL."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from attnsim import _compiler, _simulate, _workloads
from attnsim._compiler import Kernel, parse
from attnsim._core import Call, KernelError, MemoryModel, Outcome, Progress, Rtl, Sources, staged
from attnsim._evaluate import artifacts, figures, ranking, results
from attnsim._evaluate.costing import Costing
from attnsim._evaluate.preload import preload
from attnsim._evaluate.session import Session
from attnsim._evaluate.settings import Settings, binding_text, hls_settings
from attnsim._evaluate.synthesis import synthesising
from attnsim._evaluate.testbench_choice import judging_testbench
from attnsim._toolchain import (
    Cancelled,
    cancelled_when,
    check_cancelled,
    current_job,
    running,
    tool,
)

if TYPE_CHECKING:
    from attnsim._compiler import Design, Watcher
    from attnsim._evaluate.checking import Checker
    from attnsim._evaluate.testbench import TestbenchChecker

#: Runs the RTL and judges it, given the cycles that a call is expected to take.
_Cosimulate = Callable[[Rtl, MemoryModel, int | None], None]


def run(session: Session, sources: Sources | None = None) -> None:
    """Take a kernel through the stages that were asked for. `sources` stand in for its own."""
    session.begin(session.options.stages)
    settings, kernel = read(session, sources)
    if session.out and {"cosim", "synth"} & set(session.options.stages):
        artifacts.claim_verilog(session.out, "rtl", kernel.top)
    costing = Costing(session, settings)
    if testbench := judging_testbench(
        session, settings.testbench, settings.workload, settings.binding, kernel
    ):
        from attnsim._evaluate.testbench import TestbenchChecker

        own_checker = TestbenchChecker(session, kernel, settings.sources, testbench)
        with figures.deriving(session, settings.device, None), costing:
            _Stages(session, settings, kernel, costing).run_testbench(own_checker)
        return
    if results.recall(
        session,
        _content(kernel, settings),
        settings.binding,
        settings.workload,
        settings.device,
        settings.target,
        kernel.places.user_files,
    ):
        return
    checker = None
    if session.options.simulates:
        from attnsim._evaluate.checking import Checker  # numpy takes 0.1 s to import

        checker = Checker(session, settings.workload, settings.binding, kernel)
        ranking.name_board(session, checker.trial, settings.target)
    trial = checker.trial if checker else None
    if trial is None and session.report.benchmark:
        with suppress(KernelError):  # costing needs no binding; only the roofline does
            trial = _workloads.Trial(settings.workload, kernel.arguments, settings.binding)
            session.report.format = trial.format
    with figures.deriving(session, settings.device, trial), costing:
        _Stages(session, settings, kernel, costing).run(checker)


def read(session: Session, sources: Sources | None = None) -> tuple[Settings, Kernel]:
    """Resolve the settings and parse the source."""
    report, options = session.report, session.options
    settings = hls_settings(options)
    settings = replace(settings, sources=sources or settings.sources)
    session.note(settings.diagnostics)
    figures.record_target(report, settings.device, settings.target)
    report.kind, report.stages = "hls", list(options.stages)
    report.policy, report.flow = settings.target.policy, settings.target.flow
    report.vitis_version = settings.target.vitis_version or settings.target.release.name
    shapes = settings.workload.macros()
    report.defines = {k: v for k, v in settings.sources.macros().items() if shapes.get(k) != v}
    if options.simulates or options.workload or "workload" in settings.binding.document.data:
        report.benchmark = settings.workload.name

    tool("clang++")  # an install shows its own progress, and is no part of a stage's time
    _compiler.load_pragmas()  # parsing needs them, and must not import beside `preload`
    loading = session.pool.start(partial(preload, session))
    with session.stage("parse", "compiling the source") as folder:
        kernel = parse(settings.sources, folder)
    loading.result()
    session.protect([*kernel.places.user_files, settings.binding.document.file])
    report.top = kernel.top
    session.note(kernel.diagnostics)
    session.note(_compiler.unbuildable_pragmas(kernel.reached_pragmas, settings.part))
    return settings, kernel


def schedule(
    session: Session, settings: Settings, kernel: Kernel, watch: Watcher | None = None
) -> Design:
    """Compile the kernel as far as a scheduled design."""

    with session.stage("schedule", "unrolling, scheduling and binding"):
        design = _compiler.synthesise(kernel, settings.target, watch=watch)
    session.note(design.diagnostics)
    return design


def write_rtl(session: Session, settings: Settings, design: Design, folder: Path) -> Rtl:
    """The Verilog, and beside it all that `attnsim run` needs to judge the folder."""

    with session.stage("verilog", "writing the RTL"):
        rtl = _compiler.write_verilog(design, folder)
    _simulate.write_manifest(rtl)
    if session.report.benchmark or settings.binding.arguments:
        (folder / "binding.yaml").write_text(binding_text(settings), encoding="utf-8")
    if session.out:  # only now are all of the names known
        session.out.check_contents(staged(session.artifacts, session.out.path))
    return rtl


def _content(kernel: Kernel, settings: Settings) -> list[object]:
    """The IR's line numbers reach the report. The source's folder, also in it, does not."""
    folder = f"{settings.sources.files[0].absolute().parent}/"
    text = re.sub(r'checksum: "\w+"', "", kernel.linked_text.replace(folder, ""))
    places = [pragma.location for pragma in kernel.pragmas]
    return [kernel.digest, text.encode(errors="replace"), places, settings.sources.macros()]


@contextmanager
def _unless_endless(native_run: Future[list[Outcome]] | None) -> Iterator[None]:
    """The estimate would follow such a loop far longer than csim did, and to no end."""

    def is_endless() -> bool:
        error = native_run.exception() if native_run and native_run.done() else None
        return isinstance(error, KernelError) and error.diagnostics[0].code == "timeout"

    with suppress(Cancelled), running(cancelled_when(is_endless, current_job())):
        yield
    check_cancelled()


class _Stages:
    def __init__(
        self, session: Session, settings: Settings, kernel: Kernel, costing: Costing
    ) -> None:
        self.session, self.settings, self.kernel, self.costing = session, settings, kernel, costing
        self.options, self.report = session.options, session.report
        self.memory = settings.device.memory_model(settings.target.clock_ns)

    def run(self, checker: Checker | None) -> None:
        session, stages = self.session, self.options.stages
        calls = checker and session.pool.start(partial(self._prepare, checker))
        native_run = None
        if checker and calls and "csim" in stages:
            native_run = session.pool.start(partial(self._csim, checker.trial.blank_call(), calls))

        design = fault = None
        if stages != ("csim",):
            design = schedule(session, self.settings, self.kernel)
            if checker:
                not_fetched = {port.name for port in design.interface.ports if port.mode != "m_axi"}
                ranking.name_board(session, checker.trial, design.target, not_fetched)
            if {"estimate", "cosim"} & set(stages):
                timed = calls.result() if calls else []
                with _unless_endless(native_run):
                    fault = self._estimate(design, timed)
        native = self._judge_native(checker, native_run) if checker and native_run else None
        cosimulate = partial(self._cosim, checker, design, native) if checker and design else None
        self._finish(design, fault, cosimulate)

    def run_testbench(self, checker: TestbenchChecker) -> None:
        session, stages = self.session, self.options.stages
        native_run = session.pool.start(checker.run_natively)
        design = fault = None
        if stages != ("csim",):
            design = schedule(session, self.settings, self.kernel)
        session.progress(Progress("csim", detail="building and running the test bench"))
        calls = native_run.result()
        checker.judge_native()
        if design and {"estimate", "cosim"} & set(stages):
            fault = self._estimate(design, calls)
        self._finish(design, fault, checker.cosimulate)

    def _finish(
        self, design: Design | None, fault: KernelError | None, cosimulate: _Cosimulate | None
    ) -> None:
        """The stages that follow the native run and the estimate."""
        session, stages = self.session, self.options.stages
        if fault and not session.failed:  # otherwise csim has met it too, and says more
            session.fail(fault)

        cosim = "cosim" in stages and self._may_cosimulate()
        if "estimate" in stages and design:
            self._finish_estimate(counted_later=cosim)
        if design and (cosim or "synth" in stages):
            rtl = write_rtl(session, self.settings, design, session.artifacts / "rtl")
            with synthesising(session, rtl, self.settings.device):
                if cosimulate and cosim:
                    with session.surviving():
                        cosimulate(rtl, self.memory, self.report.latency_cycles)
        if design:
            doubts = design.doubts() if cosimulate else ()
            ranking.settle_doubts(session, [*design.waived_dependences, *doubts])

    def _prepare(self, checker: Checker) -> list[Call]:
        with self.session.stage("stimuli"):
            return checker.prepare()

    def _csim(self, blank: Call, calls: Future[list[Call]]) -> list[Outcome]:

        with self.session.stage("csim") as folder:
            macs = self.settings.workload.work().flop // 2
            try:
                keep = partial(self.session.keep_printed, "csim")
                return _simulate.run_csim(self.kernel, [blank], calls.result, folder, macs, keep)
            finally:
                calls.result()  # a fault in the stimuli is the one to report

    def _estimate(self, design: Design, calls: Sequence[Call]) -> KernelError | None:
        """A kernel that cannot run the call is still costed. Returns what stopped it."""
        try:
            return self.costing.estimate(design, calls)
        except KernelError as error:
            if not calls or isinstance(error, Cancelled):
                raise
            with suppress(KernelError):
                self.costing.estimate(design)
            return error

    def _judge_native(self, checker: Checker, run: Future[list[Outcome]]) -> list[Outcome] | None:
        self.session.progress(Progress("csim", detail="running the C++ on each stimulus"))
        outcomes, diagnosis = None, checker.diagnosis
        assert diagnosis is not None
        with self.session.surviving():
            outcomes = run.result()
        if outcomes is not None:
            checker.judge("csim", outcomes, diagnosis.run_alone)
        elif isinstance(error := run.exception(), KernelError):
            diagnosis.explain_fault(error)
        return outcomes

    def _finish_estimate(self, *, counted_later: bool) -> None:
        """An estimate that gave up on the cycles is no result, unless cosim will count them.

        With no stimulus, a loop that only the data bounds has no count, and that is the answer.
        """
        report = self.report
        stopped = any(each.code == "limit" for each in report.diagnostics)
        gave_up = report.latency_cycles is None and (stopped or self.options.simulates)
        if counted_later or not gave_up:
            self.session.finish("estimate")
        elif not self.session.failed:
            hint = "Estimate a smaller size, or let the `cosim` stage of `attnsim run` count them."
            message = "the estimate could not count this kernel's cycles"
            self.session.fail(KernelError("limit", message, hint=hint))

    def _may_cosimulate(self) -> bool:
        if self.session.failed and not self.options.keep_going:
            return False
        cycles, limit = self.report.latency_cycles, self.options.max_cycles
        if cycles is None or cycles <= limit:
            return True
        message = f"cosim was not run: a call takes {cycles:,} cycles, and the limit is {limit:,}"
        hint = (
            f"Pass `--max-cycles {2 * cycles}`, make the kernel faster, or use a smaller workload. "
            "To check the C++ alone, pass `--stages estimate,csim`."
        )
        self.session.fail(KernelError("limit", message, hint=hint))
        return False

    def _cosim(
        self,
        checker: Checker,
        design: Design,
        native: list[Outcome] | None,
        rtl: Rtl,
        memory: MemoryModel,
        expected: int | None,
    ) -> None:
        outcomes = checker.cosimulate(rtl, memory, expected, is_stateless=not design.keeps_state())
        if native is not None:
            checker.compare_with_native(outcomes, native)
