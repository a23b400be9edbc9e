"""A run that the user's own test bench judges, as Vitis's csim_design and cosim_design do."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from attnsim import _simulate
from attnsim._compiler import Kernel
from attnsim._core import (
    Argument,
    Call,
    Diagnostic,
    KernelError,
    MemoryModel,
    Outcome,
    Progress,
    Rtl,
    Sources,
    Testbench,
    UsageError,
    abridged,
)
from attnsim._evaluate import figures
from attnsim._evaluate.checking import cycle_limit, first_difference
from attnsim._evaluate.session import Session
from attnsim._toolchain import current_job

#: Of the files that a test bench writes, those that reach `out`.
_MOST_KEPT_BYTES, _MOST_KEPT_FILES = 64 << 20, 200
_ESTIMATED_CALLS = 32
_ONLY_THE_RTL = (
    "It passes on the kernel's C++. Look for a false pragma, undefined behaviour, code under "
    "`__SYNTHESIS__`, or a global that it shares with the kernel: only arguments reach the RTL."
)


class TestbenchChecker:
    """Runs `main` on the kernel's C++, and then again on its RTL."""

    def __init__(
        self, session: Session, kernel: Kernel, sources: Sources, testbench: Testbench
    ) -> None:
        if session.options.root and not current_job().sandbox:
            message = "a test bench may run any command, so a submitted one needs the sandbox"
            raise UsageError("usage", message)
        self._session, self._kernel, self._sources = session, kernel, sources
        self._testbench = testbench
        names = [kernel.places.show(str(file.absolute())) for file in testbench.files]
        session.report.testbench, session.report.benchmark = names, None

    def run_natively(self) -> list[Call]:
        """Build the test bench and run it. Returns its first calls, for the estimate to follow."""
        with self._session.stage("csim") as folder:
            self._build(folder)
            self._native = self._run_natively("csim", folder)
        first = self._native.turns[:_ESTIMATED_CALLS]
        return [self._call(turn) for turn in first if turn.before is not None]

    def _call(self, turn: "_simulate.Turn") -> Call:
        """An array that is shorter than its declaration is filled up, as it is for the RTL."""
        buffers, shares = self._by_name(turn.before), {}
        for index, each in enumerate(self._kernel.arguments):
            if each.streams:
                shares[each.name] = turn.shares(index)
            size = sum(shares[each.name]) if each.streams else _declared_bytes(each)
            buffers[each.name] = buffers[each.name].ljust(size, b"\0")
        return Call(buffers, shares=shares)

    def judge_native(self) -> None:
        """Record the verdict of the native run, which cosim needs even where csim is not asked."""
        self._judge("csim", self._native)

    def cosimulate(self, rtl: Rtl, memory: MemoryModel, expected: int | None) -> None:
        """Run `main` again, with the RTL in the place of the top, and record its verdict."""
        session, options, report = self._session, self._session.options, self._session.report
        report.simulator, report.stalls = options.simulator, options.stalls
        with session.stage("cosim") as work_dir:
            native = self._rehearse(work_dir / "rehearsal")
            folder = work_dir / "cosim" / "testbench"
            host = self._prepare("cosim", folder, rtl, native.turns)
            count = len(native.turns)
            # The estimate has followed csim's first calls, and a later one may be far longer.
            is_foreseen = native is self._native and count <= _ESTIMATED_CALLS
            bound = expected if is_foreseen else None
            try:
                outcomes = _simulate.cosimulate(
                    rtl,
                    [Call({})] * count,
                    work_dir,
                    host=host,
                    memory=memory,
                    stalls=options.stalls,
                    seed=options.seed or 0,
                    max_cycles=cycle_limit(options, bound, options.max_cycles),
                    expected_cycles=expected,
                    waves=session.artifacts / "waves.fst" if options.waves else None,
                    simulator=options.simulator,
                    on_progress=session.progress,
                )
            except _simulate.SimulationError as error:
                message = f"cosim stopped in call {error.call + 1} of {count}"
                session.note([Diagnostic("note", "cosim", message)])
                raise
            finally:
                if host.printed.is_file():
                    self._keep_printing("cosim", host.printed.read_text("utf-8", "replace"))
            run = self._read("cosim", folder)
        report.call_cycles = [outcome.cycles or 0 for outcome in outcomes]
        slowest = max(report.call_cycles, default=None)
        figures.record_cosim(session, slowest, is_foreseen=is_foreseen)
        self._compare(run, native)
        self._judge("cosim", run)

    def _build(self, folder: Path, *, for_cosim: bool = False) -> None:
        self._program = _simulate.build_testbench(
            self._kernel, self._sources, self._testbench, folder / "program", for_cosim=for_cosim
        )
        files = sorted(map(Path, self._program.places.user_files))
        self._texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        self._session.protect(files)

    def _rehearse(self, folder: Path) -> "_simulate.TestbenchRun":
        """A native run with the calls that cosim will see, which are usually csim's."""
        argv = self._testbench.argv
        if any(_simulate.COSIM_MACRO in text for text in self._texts):
            self._build(folder, for_cosim=True)
        elif argv.get("cosim", ()) == argv.get("csim", ()):
            return self._native
        self._session.progress(Progress("cosim", detail="running the test bench on the C++"))
        run = self._run_natively("cosim", folder)
        if run.failure:
            hint = "That was on the kernel's C++, with cosim's macro and arguments."
            raise KernelError.of(replace(run.failure.diagnostics[0], hint=hint))
        return run

    def _prepare(
        self,
        stage: str,
        folder: Path,
        rtl: Rtl | None = None,
        native: Sequence["_simulate.Turn"] = (),
    ) -> "_simulate.Host":
        testbench, argv = self._testbench, self._testbench.argv.get(stage, ())
        macros = [value or "" for f in testbench.cflags.values() for value in f.defines.values()]
        words = [*argv, *macros, *self._sources.defines.values()]
        self._data = _simulate.find_data(testbench, self._texts, words, self._session.options.root)
        self._session.protect(self._data.values())
        _simulate.copy_data(self._data, folder)
        return _simulate.prepare_testbench(self._program, self._kernel, folder, argv, rtl, native)

    def _run_natively(self, stage: str, work_dir: Path) -> "_simulate.TestbenchRun":
        folder = work_dir / "run"
        printed = _simulate.run_testbench(self._prepare(stage, folder), folder)
        if stage == "csim":
            self._session.keep_printed(stage, printed)
        return self._read(stage, folder)

    def _keep_printing(self, stage: str, printed: str) -> None:
        self._session.keep_printed(stage, printed)
        if log := current_job().log:
            with log.open("a", encoding="utf-8") as file:
                file.write(f"$ the test bench, on the RTL\n{abridged(printed)}[end]\n\n")

    def _read(self, stage: str, folder: Path) -> "_simulate.TestbenchRun":
        kept = self._session.artifacts / "testbench" / stage
        shutil.rmtree(kept, ignore_errors=True)  # a rehearsal's
        room_bytes = _MOST_KEPT_BYTES
        for name, file in list(_simulate.written_files(self._data, folder))[:_MOST_KEPT_FILES]:
            if (room_bytes := room_bytes - file.stat().st_size) >= 0:
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, kept / name)
        return _simulate.read_testbench_run(self._program, self._kernel, folder, stage)

    def _judge(self, stage: str, run: "_simulate.TestbenchRun") -> None:
        session, report = self._session, self._session.report
        code = run.failure and run.failure.diagnostics[0].code
        if code in (None, "testbench"):
            session.finish(stage)
        if run.failure is None and not session.failed:
            report.status, report.verified_by = "correct", "csim" if stage == "csim" else "cosim"
            report.testbench_calls = run.calls
        elif run.failure:
            if code == "testbench" and report.verified_by:
                run.failure.diagnostics = (replace(run.failure.diagnostics[0], hint=_ONLY_THE_RTL),)
            session.fail(run.failure)

    def _compare(self, run: "_simulate.TestbenchRun", native: "_simulate.TestbenchRun") -> None:
        """Whether the RTL gave the native run's bits, for as long as it was given the same."""
        report = self._session.report
        for number, (ours, theirs) in enumerate(zip(run.turns, native.turns, strict=False), 1):
            if not (ours.before and ours.after and theirs.before and theirs.after):
                return
            if not all(map(bytes.startswith, theirs.before, ours.before)):
                return
            cut = [own[: len(other)] for own, other in zip(theirs.after, ours.after, strict=True)]
            left, right = Outcome(self._by_name(ours.after)), Outcome(self._by_name(cut))
            for argument in self._kernel.arguments:
                if (word := first_difference(_payload(argument), left, right)) is not None:
                    report.rtl_matches_csim = False
                    message = f"the RTL and the native run first differ at {argument.name}[{word}]"
                    message += f", in call {number}"
                    place = argument.file, argument.line
                    self._session.note([Diagnostic("warning", "rtl_differs", message, *place)])
                    return
        report.rtl_matches_csim = True if run.turns else None

    def _by_name(self, data: Sequence[bytes] | None) -> dict[str, bytes]:
        names = (argument.name for argument in self._kernel.arguments)
        return dict(zip(names, data or (), strict=True))


def _declared_bytes(argument: Argument) -> int:
    return argument.word_bytes * math.prod(extent or 1 for extent in argument.shape)


def _payload(argument: Argument) -> Argument:
    """Kernels often leave a packet's side channels unset, and then any value is right."""
    is_packet = (
        argument.kind == "stream" and argument.fields[:1] and argument.fields[0].name == "data"
    )
    return replace(argument, fields=argument.fields[:1]) if is_packet else argument
