"""A search's progress: its best so far, and which design came from which."""

from collections import Counter
from collections.abc import Mapping, Sequence

from flask import render_template, request, url_for

from attnsim_service._errors import Refusal
from attnsim_service._store import boards, jobs
from attnsim_service._store.database import Row
from attnsim_service._web.context import service
from attnsim_service._web.dashboard import formats
from attnsim_service._web.dashboard.charts import Axis, Chart
from attnsim_service._web.dashboard.pages import page
from attnsim_service._web.models import Page

_RUNS = 100
#: A longer run is shown a stretch at a time.
_JOBS_IN_VIEW = 2000
_ROWS = 100


@page("/runs", nav="Runs")
def run_list() -> str:
    with service().queue.database.read() as connection:
        return render_template("runs.html", runs=jobs.newest_runs(connection, _RUNS))


@page("/run")
def run() -> str:
    asked = {"run": "", "origin": "attnsim"} | request.args.to_dict()
    query = Page.model_validate({key: asked.get(key) for key in ("run", "origin", "cursor")})
    with service().queue.database.read() as connection:
        found = jobs.page(connection, query.filters(), before=query.cursor, limit=_JOBS_IN_VIEW + 1)
        every_board = boards.every(connection)
    if not found:
        raise Refusal(404, "not_found", f"there is no run {query.run}")

    designs = _designs(found[:_JOBS_IN_VIEW])
    used = Counter(job.board for job in found if job.board is not None)
    board = request.args.get("board", max(used, key=used.__getitem__, default=None), type=int)
    steps = {
        job.id: job.iteration if job.iteration is not None else n
        for n, job in enumerate(designs, 1)
    }
    timed = [
        job
        for job in designs
        if job.board == board and job.status == "correct" and job.objective_us is not None
    ]
    records = _records(timed)
    by_program = {job.program_id: job for job in designs if job.program_id}
    ancestry = _ancestry(records[-1], by_program) if records else []
    return render_template(
        "run.html",
        query=query,
        designs=designs,
        rows=designs[::-1][:_ROWS],
        passed=len(timed),
        records=records,
        ancestry=ancestry,
        boards=[other for other in every_board if other.number in used],
        board=board,
        plots=_charts(timed, steps, records, ancestry, by_program) if timed else [],
        cursor=found[_JOBS_IN_VIEW - 1].number if len(found) > _JOBS_IN_VIEW else None,
    )


def _designs(newest_first: Sequence[Row]) -> list[Row]:
    """The run in order. A program that was checked in steps counts once, by its last report."""
    latest: dict[tuple[object, object], Row] = {}
    for job in reversed(newest_first):
        key = (job.program_id or job.id, job.workload)
        if job.status is not None or key not in latest:
            latest[key] = job
    return sorted(latest.values(), key=lambda job: job.iteration or 0)


def _records(timed: Sequence[Row]) -> list[Row]:
    """Each design that fits and is faster than all before it."""
    records: list[Row] = []
    for job in timed:
        faster = not records or job.objective_us < records[-1].objective_us
        if faster and job.fits_device is not False:
            records.append(job)
    return records


def _ancestry(job: Row, by_program: Mapping[str, Row]) -> list[Row]:
    """From the earliest known ancestor down to `job`. Ids are users' own, and may form a loop."""
    line = {job.id: job}
    while (parent := by_program.get(job.parent_id)) is not None and parent.id not in line:
        line[parent.id] = job = parent
    return list(line.values())[::-1]


def _charts(
    timed: Sequence[Row],
    steps: Mapping[str, int],
    records: Sequence[Row],
    ancestry: Sequence[Row],
    by_program: Mapping[str, Row],
) -> list[Chart]:
    points = {job.id: (steps[job.id], job.objective_us) for job in timed}
    x = Axis("Iteration", (p[0] for p in points.values()), formats.count, counts_steps=True)
    y = Axis("Latency", (p[1] for p in points.values()), formats.latency)
    progress, lineage = Chart("Best so far", x, y, width=560), Chart("Lineage", x, y, width=560)

    progress.steps([points[job.id] for job in records], "best")
    ancestors = {job.id for job in ancestry}
    for job in sorted(timed, key=lambda job: job.id in ancestors):
        parent = by_program.get(job.parent_id)
        if parent is not None and parent.id in points:
            kind = "best" if job.id in ancestors else "plain"
            lineage.curve(points[parent.id], points[job.id], kind)

    for chart, marked in ((progress, {job.id for job in records}), (lineage, ancestors)):
        for job in sorted(timed, key=lambda job: job.id in marked):
            kind = "best" if job.id in marked else "apart" if job.fits_device is False else "plain"
            tip = f"Iteration {steps[job.id]}\n{formats.latency(job.objective_us)}"
            chart.dot(points[job.id], kind, tip, url_for(".design", job_id=job.id))
    return [progress, lineage]
