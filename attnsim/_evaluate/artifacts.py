"""The `out` folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from attnsim._core.diagnostics import UsageError
from attnsim._evaluate.report.model import Report

REPORT_FILE = "report.json"


def files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def prepare(out: Path) -> None:
    """Fail now, and not after an hour of simulation."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError("usage", f"cannot make the folder {out}: {error.strerror}") from None
    if not os.access(out, os.W_OK):
        raise UsageError("usage", f"cannot write to the folder {out}")


def deliver(report: Report, artifacts: Path, out: Path) -> None:
    names = files_in(artifacts)
    try:
        _remove_earlier_run(out)
        for name in names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(artifacts / name, out / name)
        report.artifacts = sorted([REPORT_FILE, *names])
        (out / REPORT_FILE).write_text(report.to_json() + "\n", encoding="utf-8")
    except OSError as error:
        raise UsageError("usage", f"cannot write to {out}: {error.strerror}") from None


def _remove_earlier_run(out: Path) -> None:
    """Stale waves or Verilog would pass for this run's. Only what a report lists is ours."""
    with suppress(UsageError):
        for name in Report.load(out).artifacts:
            file = out / name
            if file.resolve().is_relative_to(out.resolve()) and file.is_file():
                file.unlink()
