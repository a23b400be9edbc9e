"""One design's page, and two designs side by side."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from flask import Response, make_response, render_template, request
from sqlalchemy import Connection

from attnsim_service._errors import Refusal
from attnsim_service._store import files, jobs, results, workers
from attnsim_service._store.database import Row
from attnsim_service._store.schema import RESOURCES, UNFINISHED
from attnsim_service._web import artifacts
from attnsim_service._web.context import job_or_404, service
from attnsim_service._web.dashboard import listings
from attnsim_service._web.dashboard.pages import page
from attnsim_service._web.dashboard.submit import is_editable

_FILES_SHOWN = 8
_LOG_BYTES_SHOWN = 30_000
_CHILDREN_SHOWN = 12
#: The heat map's shades for errors that pass: one for each decade below the tolerance.
_PASSING_SHADES = 5


@page("/jobs/<job_id>")
def design(job_id: str) -> str:
    """A job's verdict, figures, sources, relatives and files."""
    with service().queue.database.read() as connection:
        job = job_or_404(connection, job_id)
        report = results.report_of(connection, job.number) or {}
        stored = artifacts.by_name(connection, job)
        sources = _sources(connection, job, report)
        logs = [file for name, file in stored.items() if name.endswith(artifacts.KINDS["log"])]
        log = files.read(connection, logs[0].digest)[-_LOG_BYTES_SHOWN:] if logs else b""
        parent, children = _relatives(connection, job)
        waiting = _waiting(connection, job)
    listings.annotate(sources, report)
    return render_template(
        "design.html",
        job=job,
        report=report,
        resources=RESOURCES,
        shades=_shades(report["heat_map"]) if report.get("heat_map") else None,
        sources=sources,
        anchor=lambda note: _anchor(note, list(sources)),
        unshown=sum(file.role == "source" for file in stored.values()) - len(sources),
        max_lines=listings.MAX_LINES,
        editable=is_editable(stored.values()) and all(sources.values()),
        downloads=_downloads(stored),
        log=log.decode(errors="replace"),
        parent=parent,
        children=children,
        **waiting,
    )


@page("/live/jobs/<job_id>")
def live_design(job_id: str) -> Response:
    """The part of an unfinished job's page that the browser keeps fetching."""
    with service().queue.database.read() as connection:
        job = job_or_404(connection, job_id)
        if job.state not in UNFINISHED:
            # "Reset Content": the page reloads itself, now with the report.
            return Response(status=205)
        waiting = _waiting(connection, job)
    return make_response(render_template("waiting.html", job=job, **waiting))


def _waiting(connection: Connection, job: Row) -> dict[str, Any]:
    return {"position": jobs.position(connection, job), "workers": len(workers.alive(connection))}


def _relatives(connection: Connection, job: Row) -> tuple[Row | None, list[Row]]:
    def related(column: str, value: str | None, limit: int) -> list[Row]:
        found = jobs.page(connection, {column: value}, limit=4 * limit) if value else ()
        # Ours and Vitis's may share ids. Keep to the job's own kind where there is any.
        own = [other for other in found if other.origin == job.origin] or list(found)
        return list({other.program_id or other.id: other for other in own[::-1]}.values())[:limit]

    parents = related("program_id", job.parent_id, 5)
    return (parents[0] if parents else None), related("parent_id", job.program_id, _CHILDREN_SHOWN)


def _sources(
    connection: Connection, job: Row, report: Mapping[str, Any]
) -> dict[str, list[listings.Line]]:
    """The files most worth showing: the kernel, then those that the report points at."""
    stored = {f.name: f for f in files.listing(connection, job.number) if f.role == "source"}
    notes = [*report.get("diagnostics", ()), *report.get("loops", ())]
    places = {note["file"]: note for note in notes}.values()
    noted = {listings.source_of(note, list(stored)) for note in places}
    names = sorted(stored, key=lambda name: (name not in noted, name != job.name, name))
    return {
        name: listings.lines_of(files.read(connection, stored[name].digest))
        for name in names[:_FILES_SHOWN]
    }


def _anchor(note: Mapping[str, Any], names: list[str]) -> str | None:
    name = listings.source_of(note, names)
    return f"#f{names.index(name)}-{note['line']}" if name and note["line"] else None


def _downloads(stored: Mapping[str, Row]) -> dict[str, int]:
    """The size of each file, with each folder as one zip."""
    sizes: Counter[str] = Counter()
    counts = Counter(name.partition("/")[0] for name in stored)
    for name, file in stored.items():
        folder = name.partition("/")[0]
        sizes[f"{folder}.zip" if counts[folder] > 1 else name] += file.size_bytes
    return sizes


def _shades(heat_map: Mapping[str, Any]) -> list[list[str]]:
    def shade(error: object) -> str:
        if not isinstance(error, int | float):
            return "nan"
        decades = math.log10(max(error, 1e-300) / heat_map["tolerance"])
        if decades > 0:
            return "fail1" if decades < 1 else "fail2"
        return f"pass{max(0, _PASSING_SHADES - 1 + math.ceil(decades))}"

    return [[shade(error) for error in row] for row in heat_map["errors"]]


@page("/compare")
def compare() -> str:
    """Two jobs' figures side by side, with a diff of their sources."""
    ids = request.args.getlist("job")
    if len(ids) != 2:
        raise Refusal(400, "bad_request", "tick two designs in a table to compare them")
    with service().queue.database.read() as connection:
        pair = [job_or_404(connection, job_id) for job_id in ids]
        reports = [results.report_of(connection, job.number) or {} for job in pair]
        left, right = (_sources(connection, *both) for both in zip(pair, reports, strict=True))

    # Files pair up by name, and those left over in the order of their worth.
    names: list[tuple[str | None, str | None]] = [(name, name) for name in left if name in right]
    names += zip_longest((n for n in left if n not in right), (n for n in right if n not in left))
    diffs = [
        (a, b, listings.side_by_side(left.get(a or "", []), right.get(b or "", [])))
        for a, b in names
    ]
    return render_template(
        "compare.html",
        pair=pair,
        reports=reports,
        resources=RESOURCES,
        has_sources=bool(left and right),
        diffs=[diff for diff in diffs if diff[2]],
    )
