"""A run in a process of its own, so that several can share the cores and any can be stopped."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from attnsim._core import Diagnostic
from attnsim._evaluate.report.model import Report
from attnsim._toolchain import GIB, current_job, supervise

_FLAGS = {"include_dirs": "-I", "defines": "-D", "simulator": "--sim"}


def run_arguments(kernel: Sequence[str | Path], options: Mapping[str, Any]) -> list[str]:
    """The words after `attnsim` that do what `evaluate(kernel, **options)` does."""
    words = ["run", *map(_shortest, kernel)]
    for key, value in options.items():
        flag = _FLAGS.get(key, f"--{key.replace('_', '-')}")
        if isinstance(value, Mapping):
            value = [f"{name}={text}" for name, text in value.items()]
        if key == "cache":
            words += [] if value else ["--no-cache"]
        elif isinstance(value, bool):
            words += [flag] if value else []
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [flag, _shortest(each)]
    return words


def run_in_child(arguments: Sequence[str], timeout_s: float) -> Report:
    """The report of `attnsim ARGUMENTS`, or one that says why there is none."""
    job = current_job()
    with tempfile.TemporaryDirectory(prefix="attnsim-", ignore_cleanup_errors=True) as scratch:
        result = supervise(
            [sys.executable, "-P", "-m", "attnsim", *arguments, "--json"],
            Path.cwd(),
            # Our folder, so that a child that is killed leaves nothing behind.
            {**os.environ, "TMPDIR": scratch},
            timeout_s,
            replace(job, limits=replace(job.limits, output_bytes=GIB)),
            None,
        )
    if result.exceeded and result.exceeded != "time":
        return failure(1, "limit", job.limits.passed("attnsim", result.exceeded))
    if result.exceeded:
        return failure(1, "timeout", f"the run was stopped after {timeout_s:.0f} s")
    try:
        return Report.from_dict(json.loads(result.stdout))
    except ValueError:
        said = result.stderr.strip().rpartition("\n")[2]
        return failure(3, "internal", f"the run died with status {result.returncode}: {said}")


def failure(exit_status: int, code: str, message: str) -> Report:
    """A report that holds nothing but one error."""
    return Report(
        status="error",
        is_correct=False,
        exit_status=exit_status,
        error=message,
        diagnostics=[Diagnostic("error", code, message)],
    )


def _shortest(value: object) -> str:
    if not isinstance(value, Path):
        return str(value)
    path = value.resolve()
    inside = path.is_relative_to(Path.cwd()) and not path.name.startswith("-")
    return str(path.relative_to(Path.cwd()) if inside else path)
