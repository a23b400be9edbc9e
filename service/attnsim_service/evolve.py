"""An evaluator for OpenEvolve and SkyDiscover, which run it as `evaluate(program_path)`."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import ValidationError

import attnsim
from attnsim import Client, Report
from attnsim_service._options import RunOptions, Word

__all__ = ["Evaluator"]

Framework = Literal["openevolve", "skydiscover"]

_RESULT_MODULES = {
    "openevolve": "openevolve.evaluation_result",
    "skydiscover": "skydiscover.evaluation.evaluation_result",
}
_CHEAP_STAGES = ("estimate", "csim")
_FIGURES = ("objective_us", "latency_cycles", "clock_estimated_ns")
_RESOURCES = ("dsp", "bram_18k", "lut", "ff", "uram")
_DIAGNOSTICS_SHOWN = 12
_LOOPS_SHOWN = 8


class _Settings(RunOptions):
    version: Literal[1] = 1
    url: str | None = None
    run: Word | None = None
    priority: int | None = None
    sandbox: bool = True
    #: The only board that scores, since a program can loosen its tolerance by changing its types.
    leaderboard: str | None = None
    #: The name that the program is given, whatever the search called its file.
    filename: Word = "kernel.cpp"


class Evaluator:
    """Scores a lone kernel file: by its calls per second if it is correct and fits, or else 0.

    Args:
        framework: Whose `EvaluationResult` to return.
        settings: The options of `attnsim.evaluate`, and `url` to go through a service, with its
            `run` and `priority`. Without a `url`, `sandbox=False` turns the sandbox off.
    """

    def __init__(self, framework: Framework, **settings: Any) -> None:
        if framework not in _RESULT_MODULES:
            raise ValueError(f"`framework` is {framework!r}, not {' or '.join(_RESULT_MODULES)}")
        self._result_type = import_module(_RESULT_MODULES[framework]).EvaluationResult
        self._settings = _checked(_with_paths_from(Path.cwd(), settings))
        only_run_options = set(RunOptions.model_fields) - {"kernel", "stages"}
        self._options = self._settings.model_dump(include=only_run_options, exclude_none=True)

    @classmethod
    def from_file(cls, framework: Framework, path: str | os.PathLike[str]) -> Self:
        """Read the settings from YAML, where paths are relative to the file."""
        file = Path(path).absolute()
        try:
            settings = yaml.safe_load(attnsim.decode_text(file.read_bytes())) or {}
            if not isinstance(settings, dict) or not all(isinstance(key, str) for key in settings):
                raise ValueError("the settings must be `key: value` lines")
            return cls(framework, **_with_paths_from(file.parent, settings))
        except (yaml.YAMLError, ValueError) as error:
            raise ValueError(f"{file}: {error}") from None

    def __call__(self, program_path: str | os.PathLike[str]) -> Any:
        stages: Sequence[str] = self._settings.stages or [*_CHEAP_STAGES, "cosim"]
        cheap = [stage for stage in stages if stage in _CHEAP_STAGES]
        with tempfile.TemporaryDirectory(prefix="attnsim-evolve-") as folder:
            kernel = Path(folder, Path(self._settings.filename).name)
            kernel.write_bytes(Path(program_path).read_bytes())
            report = self._judge(kernel, cheap or stages)
            if 0 < len(cheap) < len(stages) and report.exit_status == 0:
                report = self._judge(kernel, stages) if _fits(report) else _spared(report, stages)
            feedback = _feedback(report).replace(folder + os.sep, "")
        metrics = _metrics(report)
        if not self._competes(report):
            metrics["combined_score"] = 0.0
            feedback += (
                f"\nIts argument types put it on the leaderboard {report.leaderboard}, so it "
                "scores 0. Keep the types, or name that board as `leaderboard` in the settings."
            )
        return self._result_type(metrics=metrics, artifacts={"feedback": feedback})

    def _competes(self, report: Report) -> bool:
        if report.leaderboard is None or self._settings.leaderboard is not None:
            return report.leaderboard in (None, self._settings.leaderboard)
        return report.leaderboard.partition("/")[2] in ("", "float32")

    def _judge(self, kernel: Path, stages: Sequence[str]) -> Report:
        settings = self._settings
        if settings.url is None:
            return attnsim.evaluate(
                kernel, stages=stages, sandbox=settings.sandbox, **self._options
            )
        job_options = {
            "stages": list(stages),
            "run": settings.run,
            "priority": settings.priority,
            "program_id": hashlib.sha256(kernel.read_bytes()).hexdigest()[:16],
        }
        with Client(settings.url) as client:
            return client.evaluate(kernel, detached=True, **self._options | job_options)


def _with_paths_from(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Make paths absolute, since a search may run the evaluator from anywhere."""

    def located(key: str, value: object) -> str:
        path = folder / str(value)
        if not path.exists():
            raise ValueError(f"`{key}` names {path}, which does not exist")
        return str(path)

    resolved = dict(settings)
    for key, value in settings.items():
        is_file = isinstance(value, str | os.PathLike) and (
            key == "bind" or str(value).lower().endswith((".yaml", ".yml"))
        )
        if key in ("bind", "workload", "device") and is_file:
            resolved[key] = located(key, value)
        elif key == "include_dirs" and value:
            resolved[key] = [
                located(key, v) for v in (value if isinstance(value, list) else [value])
            ]
    return resolved


def _checked(settings: dict[str, Any]) -> _Settings:
    """A wrong setting must stop the search at its start, and not score every program 0."""
    try:
        checked = _Settings.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"`{fault['loc'][0]}`: {fault['msg']}") from None
    if isinstance(checked.bind, dict) or checked.kernel:
        raise ValueError("`bind` must name a file, and `kernel` is the search's to give")
    if checked.stages and not {"csim", "cosim"} & set(checked.stages):
        raise ValueError("`stages` needs csim or cosim, since only a correct kernel scores")
    workload, shipped = checked.workload, attnsim.catalogue().workloads
    if isinstance(workload, str) and workload not in shipped and not Path(workload).is_absolute():
        raise ValueError(f"there is no workload {workload!r}; there are {', '.join(shipped)}")
    return checked


def _fits(report: Report) -> bool:
    has_black_box = any(found.code == "black_box" for found in report.diagnostics)
    return report.fits_device is not False and not has_black_box


def _spared(report: Report, stages: Sequence[str]) -> Report:
    """A kernel that does not fit is spared the slow stages, and so is not known to be correct."""
    unfinished = [stage for stage in stages if stage not in _CHEAP_STAGES]
    return report.model_copy(update={"status": "unchecked", "unfinished_stages": unfinished})


def _metrics(report: Report) -> dict[str, float]:
    """The same keys for every program, as feature grids need. An unknown figure is 0."""
    correct = report.status == "correct"
    latency_us = report.objective_us if correct and _fits(report) else None
    figures = (*_FIGURES, *(f"{resource}_util_pct" for resource in _RESOURCES))
    return {
        "combined_score": 1e6 / latency_us if latency_us else 0.0,
        "is_correct": float(correct),
        "verified_by_cosim": float(correct and report.verified_by == "cosim"),
        "fits_device": float(bool(report.fits_device)),
        **{key: float(getattr(report, key) or 0) for key in figures},
    }


def _feedback(report: Report) -> str:
    verified = f", verified by {report.verified_by}" if report.status == "correct" else ""
    lines = [f"Verdict: {report.status}{verified}."]
    if report.unfinished_stages and report.verified_by:
        unfinished = ", ".join(report.unfinished_stages)
        lines.append(f"It passed {report.verified_by}. Not run to the end: {unfinished}.")
    if not _fits(report):
        shares = {name: getattr(report, f"{name}_util_pct") or 0 for name in _RESOURCES}
        needs = ", ".join(f"{name} {share:.0f} %" for name, share in shares.items())
        lines.append(f"It does not fit the device, so it scores 0. It needs {needs}.")
    lines += [f"{found.severity}: {found}" for found in report.diagnostics[:_DIAGNOSTICS_SHOWN]]

    if report.loops:
        lines.append("The longest loops:")
    for loop in sorted(report.loops, key=lambda loop: -(loop.cycles or 0))[:_LOOPS_SHOWN]:
        pace = f"II={loop.ii}" if loop.ii else "not pipelined"
        limit = f", since {loop.limited_by}" if loop.limited_by else ""
        cycles = "unknown" if loop.cycles is None else f"{loop.cycles:,}"
        lines.append(f"  line {loop.line}, {loop.name}: {cycles} cycles, {pace}{limit}")
    return "\n".join(lines)
