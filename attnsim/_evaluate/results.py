"""Reports of earlier runs, each zipped with its artifacts under a hash of all that decided it."""

import functools
import json
import os
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from attnsim._core.diagnostics import UsageError
from attnsim._core.paths import data_dir
from attnsim._core.project import Target
from attnsim._evaluate.artifacts import REPORT_FILE, files_in
from attnsim._evaluate.report.model import Report
from attnsim._evaluate.session import Session
from attnsim._toolchain import cache_dir, current_job, toolchain_id
from attnsim._toolchain.cache import digest
from attnsim._workloads.spec import Binding, Device, Workload

_MOST_BYTES = 1 << 30
#: Another try on a quieter or larger machine may not end in these.
_PASSING_ERRORS = {"cancelled", "limit", "timeout", "crash"}


def recall(
    session: Session,
    design: Iterable[object],
    binding: Binding,
    workload: Workload,
    device: Device,
    target: Target,
) -> bool:
    """Answer from the cache if it can, and otherwise arrange for the answer to be kept."""
    options = session.options
    # A plug-in may import anything, and waves are too large to keep.
    if not options.cache or options.waves or workload.kind == "plugin":
        return False
    # These only say where things are; what was found there is hashed instead.
    choices = replace(options, kernel=(), include_dirs=(), bind=None, root=None)
    session.cache_key = digest(
        [
            *(own_digest(), toolchain_id(), current_job().sandbox, choices, *design),
            *(binding.arguments, workload.name, workload.digest(), device),
            *(target, Path(target.costs), session.report.diagnostics),
        ]
    )
    entry = _entry(session.cache_key)
    try:
        with zipfile.ZipFile(entry) as archive:
            report = Report.from_dict(json.loads(archive.read(REPORT_FILE)))
            archive.extractall(session.artifacts, set(archive.namelist()) - {REPORT_FILE})
        entry.touch()
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, UsageError):
        return False
    report.cached, report.stage_seconds = True, session.report.stage_seconds
    session.report, session.cache_key = report, None
    return True


def keep(session: Session) -> None:
    report = session.report
    errors = {each.code for each in report.diagnostics if each.severity == "error"}
    if session.cache_key is None or report.exit_status > 1 or errors & _PASSING_ERRORS:
        return
    entry = _entry(session.cache_key)
    # A full or read-only cache must not cost the user the answer.
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=entry.parent) as folder:
            draft = Path(folder, entry.name)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr(REPORT_FILE, report.model_dump_json())
                for name in files_in(session.artifacts):
                    archive.write(session.artifacts / name, name)
            draft.replace(entry)
        _evict(entry.parent)


def _entry(key: str) -> Path:
    return cache_dir() / "results" / key[:2] / f"{key}.zip"


def _evict(shelf: Path) -> None:
    """Each of the 256 folders keeps to its share, dropping what was used longest ago."""
    spent_bytes = 0
    entries = sorted(shelf.glob("*.zip"), key=os.path.getmtime, reverse=True)
    for entry in entries[1:]:
        spent_bytes += entry.stat().st_size
        if spent_bytes > _MOST_BYTES // 256:
            entry.unlink()


@functools.cache
def own_digest() -> str:
    package = Path(__file__).parents[1]
    folders = [package, data_dir("hw"), data_dir("hls"), data_dir("sim"), data_dir("configs")]
    files = []
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = sorted(set(children) - {"__pycache__", "_data", "sim_build"})
            files += [Path(parent, name) for name in sorted(names)]
    return digest(files)
