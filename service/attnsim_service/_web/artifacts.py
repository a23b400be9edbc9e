"""A job's files, by the names under which they are served."""

import io
import json
import zipfile
from pathlib import PurePosixPath

from sqlalchemy import Connection

from attnsim_service._errors import Refusal
from attnsim_service._store import files, results
from attnsim_service._store.database import Row

#: Short names that stand for the files with these endings.
KINDS = {"log": (".log",), "waves": (".fst", ".vcd")}


def by_name(connection: Connection, job: Row) -> dict[str, Row]:
    """A job's files, with its sources under `source/`."""
    return {
        f"source/{file.name}" if file.role == "source" else file.name: file
        for file in files.listing(connection, job.number)
    }


def fetch(connection: Connection, job: Row, name: str) -> tuple[str, bytes]:
    """A file name and its content. A folder or a kind gives its lone file, or else a zip."""
    stored = by_name(connection, job)
    if name in stored:
        return PurePosixPath(name).name, files.read(connection, stored[name].digest)
    if name in ("report", "report.json") and (report := results.report_of(connection, job.number)):
        return "report.json", json.dumps(report, indent=2).encode()

    group = name.removesuffix(".zip")
    members = [n for n in stored if n.startswith(f"{group}/") or n.endswith(KINDS.get(group, ()))]
    if not members:
        have = ", ".join(list(stored)[:20]) or "none"
        raise Refusal(404, "not_found", f"job {job.id} has no {name[:200]!r}; its files: {have}")
    if len(members) == 1 and group == name:
        return fetch(connection, job, members[0])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member in members:
            archive.writestr(member, files.read(connection, stored[member].digest))
    return f"{PurePosixPath(group).name}.zip", buffer.getvalue()
