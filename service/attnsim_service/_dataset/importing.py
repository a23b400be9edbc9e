"""Storing the data set's rows as finished jobs, whose figures are marked as Vitis's."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from attnsim_service._dataset.columns import COLUMNS, OUR_SPLIT, Cell
from attnsim_service._dataset.table import Record
from attnsim_service._limits import MIB
from attnsim_service._store import files, jobs, results
from attnsim_service._store.database import Database
from attnsim_service._store.schema import RESOURCES

_LINEAGE = ("run", "iteration", "program_id", "parent_id")
#: The role in which each column's file is kept. An output is put in a folder named `vitis`.
_FILE_COLUMNS: dict[str, files.Role] = {
    "program_cpp": "source",
    "report_json": "output",
    "csynth_rpt": "output",
}
_LARGEST_FILE_BYTES = 32 * MIB
#: Rows in one transaction: few enough that a running service is not kept waiting.
_BATCH = 100


@dataclass
class Tally:
    added: int = 0
    known: int = 0
    #: Rows that `attnsim export` wrote from attnsim's own results.
    ours: int = 0
    with_source: int = 0


def store(database: Database, records: Sequence[Record], folder: Path) -> Tally:
    """Add the rows that are new, and any files of theirs in `folder`."""
    theirs = [record.cells for record in records if record.cells["split"] != OUR_SPLIT]
    tally = Tally(ours=len(records) - len(theirs))
    pending = iter(zip(_ids(theirs), theirs, strict=True))
    while batch := list(islice(pending, _BATCH)):
        with database.write() as connection:
            for job_id, cells in batch:
                _store_row(connection, job_id, cells, folder, tally)
    return tally


def _ids(rows: Sequence[Mapping[str, Cell]]) -> list[str]:
    """Ids that are the same whichever way the table was saved, so no row comes in twice."""
    seen: Counter[str] = Counter()
    ids = []
    for cells in rows:
        identity = [cells[key] for key in ("benchmark", *_LINEAGE)]
        if cells["program_id"] is None and cells["iteration"] is None:
            identity += [cells[key] for key in ("latency_cycles", *RESOURCES)]
        key = json.dumps(identity)
        seen[key] += 1
        ids.append("vitis-" + hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest()[:16])
    return ids


def _store_row(
    connection: Connection, job_id: str, cells: Mapping[str, Cell], folder: Path, tally: Tally
) -> None:
    numbered = cells["iteration"] is not None
    job = jobs.add(
        connection,
        id=job_id,
        origin="vitis",
        state="done",
        name=f"iteration {cells['iteration']}" if numbered else cells["program_id"] or "imported",
        options={},
        design_key=job_id,
        **{key: cells[key] for key in _LINEAGE},
    )
    if job is None:
        job = jobs.find(connection, job_id)
        assert job is not None
        tally.known += 1
    else:
        results.record(connection, job.number, _report(cells))
        tally.added += 1
    for column, role in _FILE_COLUMNS.items():
        if path := _file(folder, cells[column]):
            name = path.name if role == "source" else f"vitis/{path.name}"
            files.add(connection, job.number, role, files.pack({name: path.read_bytes()}))
            tally.with_source += role == "source"


def _file(folder: Path, cell: Cell) -> Path | None:
    """A table from elsewhere must not publish this machine's files, so only its own are read."""
    if not isinstance(cell, str) or not cell.isprintable():
        return None
    try:
        path = (folder / cell.replace("\\", "/")).resolve()
        inside = path.is_relative_to((folder / "kernels").resolve())
        return (
            path
            if inside and path.is_file() and path.stat().st_size <= _LARGEST_FILE_BYTES
            else None
        )
    except (OSError, RuntimeError):
        return None


def _report(cells: Mapping[str, Any]) -> dict[str, Any]:
    numeric = [key for key, kind in COLUMNS.items() if kind in (int, float)]
    figures = [key for key in numeric if key not in ("iteration", "attempts_used")]
    shares = [s for r in RESOURCES if (s := cells[f"{r}_util_pct"]) is not None]
    target, estimated = cells["clock_target_ns"], cells["clock_estimated_ns"]
    return {
        "schema_version": 1,
        **cells,
        "leaderboard": cells["benchmark"],
        "ranked": True,
        # csynth states a latency as a range, and the data set keeps its upper end.
        "latency_cycles_max": cells["latency_cycles"],
        "fits_device": max(shares) <= 100 if shares else None,
        "meets_clock": None if None in (target, estimated) else estimated <= target,
        "figure_sources": {key: "vitis" for key in figures if cells[key] is not None},
        "diagnostics": [],
    }
