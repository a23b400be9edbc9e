"""Running a matrix side by side, and each failure once more for its waves."""

import re
import shlex
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from attnsim._evaluate import (
    WAVES_FILE,
    Pool,
    Report,
    claim_run_folder,
    claim_verilog,
    run_arguments,
    run_in_child,
)
from attnsim._studies.regress.matrix import Run
from attnsim._toolchain import Job

_TIMEOUT_S = 24 * 3600


@dataclass(frozen=True)
class Result:
    """How one run ended."""

    run: Run
    report: Report
    seconds: float
    #: A shell command that repeats the run.
    repeat: str
    #: The file of a failure's waves, or why it could not be written.
    waves: str | None = None

    @property
    def passed(self) -> bool:
        return self.report.exit_status == 0


def claim_folders(runs: Sequence[Run], out: Path, inputs: Collection[str | Path]) -> list[Path]:
    """Where each run's waves go if it fails. Refuses now if they could not be written there."""
    folders = [
        out / re.sub(r"[^\w.=]+", "-", f"{number:03} {run.group} {run.name}")[:120]
        for number, run in enumerate(runs, 1)
    ]
    for folder in filter(Path.exists, folders):
        claim_verilog(claim_run_folder(folder, inputs, waves=True), "rtl")
    return folders


def run_all(
    runs: Sequence[Run],
    folders: Sequence[Path],
    options: Mapping[str, Any],
    *,
    jobs: int,
    on_result: Callable[[Result], None],
) -> list[Result]:
    """`options` apply to every run. Each failure in the RTL leaves its waves in its folder."""
    pool = Pool(jobs)
    with pool.working_for(Job()):
        futures = [
            pool.start(partial(_run_one, run, options, folder))
            for run, folder in zip(runs, folders, strict=True)
        ]
        for future in as_completed(futures):
            on_result(future.result())
    return [future.result() for future in futures]


def _run_one(run: Run, shared: Mapping[str, Any], folder: Path) -> Result:
    options = {**run.options, **shared}
    began = time.monotonic()
    report = run_in_child(run_arguments(run.kernel, options), _TIMEOUT_S)
    seconds = time.monotonic() - began
    # The seed is pinned, since a fix to the source would otherwise draw other stimuli.
    pinned = options | {"seed": report.seed if report.seed is not None else options["seed"]}
    repeat = shlex.join(["attnsim", *run_arguments(run.kernel, pinned)])
    if report.exit_status != 1 or report.simulator is None:
        return Result(run, report, seconds, repeat)
    again = run_in_child(
        run_arguments(run.kernel, pinned | {"waves": True, "out": folder}), _TIMEOUT_S
    )
    waves = str(folder / WAVES_FILE) if WAVES_FILE in again.artifacts else None
    if again.exit_status == 2:
        waves = f"none, since {again.error}"
    return Result(run, report, seconds, repeat, waves)
