"""What the stages of one run share: its folder, its report so far, its clock and its threads."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from attnsim._core import AttnsimError, Diagnostic, KernelError, OutputFolder, Progress, abridged
from attnsim._evaluate.options import Options
from attnsim._evaluate.pool import Pool
from attnsim._evaluate.report.model import Report
from attnsim._toolchain import Cancelled, check_cancelled

#: A run that ends in one of these has shown the kernel to be wrong, not merely failed to judge it.
_PROOFS_OF_A_FAULT = {"mismatch", "out_of_bounds", "protocol", "testbench", "uninitialised"}


@dataclass
class Session:
    """One run in progress."""

    options: Options
    report: Report
    work_dir: Path
    progress: Callable[[Progress], None]
    #: The folder that the command will write, if any.
    out: OutputFolder | None
    #: Set once the sources are read, if the report may be kept.
    cache_key: str | None = None
    #: The key of a report that holds a patch, which fits only files with the very same bytes.
    exact_cache_key: str | None = None

    def __post_init__(self) -> None:
        #: What is put here reaches `out` and the cache.
        self.artifacts = self.work_dir / "artifacts"
        self.artifacts.mkdir()
        self.pool = Pool(5)

    @contextmanager
    def stage(self, name: str, detail: str | None = None) -> Iterator[Path]:
        """Time a stage and give it a folder. With `detail`, show it as the one in progress."""
        check_cancelled()
        if detail is not None:
            self.progress(Progress(name, detail=detail))
        folder = self.work_dir / name
        folder.mkdir(exist_ok=True)
        began = time.perf_counter()
        try:
            yield folder
        finally:
            seconds = self.report.stage_seconds.get(name, 0) + time.perf_counter() - began
            self.report.stage_seconds[name] = round(seconds, 3)

    def begin(self, stages: Iterable[str]) -> None:
        """Name the stages that must each `finish` for the run to pass."""
        self.report.stages = list(stages)
        self.report.unfinished_stages = list(self.report.stages)

    def finish(self, stage: str) -> None:
        """The stage has run to its result, good or bad."""
        self.report.unfinished_stages = [s for s in self.report.unfinished_stages if s != stage]

    def protect(self, inputs: Iterable[str | Path | None]) -> None:
        """Name files that the run reads, so that no output takes their place."""
        if self.out:
            self.out.protect(inputs)

    def note(self, diagnostics: Iterable[Diagnostic], *, at: int | None = None) -> None:
        """Add those that the report lacks: at its end, or after the first `at` that it has."""
        known = self.report.diagnostics
        at = len(known) if at is None else at
        self.report.diagnostics = list(dict.fromkeys([*known[:at], *diagnostics, *known[at:]]))

    def keep_printed(self, stage: str, printed: str) -> None:
        """Put what the user's code has printed in the report, if it is anything."""
        if printed:
            self.report.printed[stage] = abridged(printed)

    def fail(self, error: AttnsimError) -> None:
        self.note(error.diagnostics)
        report = self.report
        if error.exit_status == 1 and error.diagnostics[0].code in _PROOFS_OF_A_FAULT:
            self.reject()
        elif error.exit_status > report.exit_status:
            report.status, report.exit_status = "error", error.exit_status
            report.error = str(error.diagnostics[0]).partition("\n")[0]

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """A fault of the kernel ends the body and fails the run, but later stages may go on."""
        try:
            yield
        except Cancelled:
            raise
        except KernelError as error:
            self.fail(error)

    def reject(self) -> None:
        if self.report.exit_status == 0:
            self.report.status, self.report.exit_status = "incorrect", 1

    @property
    def failed(self) -> bool:
        return self.report.exit_status != 0
