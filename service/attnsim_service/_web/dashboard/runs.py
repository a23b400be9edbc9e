"""A search's progress: its best so far, and which design came from which."""

from collections import Counter
from collections.abc import Mapping, Sequence

from flask import render_template, request

from attnsim import Chart, Series
from attnsim_service._errors import Refusal
from attnsim_service._store import boards, jobs
from attnsim_service._store.database import Row
from attnsim_service._web.context import service
from attnsim_service._web.dashboard import formats
from attnsim_service._web.dashboard.dots import dots
from attnsim_service._web.dashboard.pages import page
from attnsim_service._web.models import Page

_RUNS = 100
#: A longer run is shown a stretch at a time.
_JOBS_IN_VIEW = 2000
_ROWS = 100


@page("/runs", nav="Runs")
def run_list() -> str:
    """The newest runs."""
    with service().queue.database.read() as connection:
        return render_template("runs.html", runs=jobs.newest_runs(connection, _RUNS))


@page("/run")
def run() -> str:
    """One run, on the board that most of its designs are on unless another is asked for."""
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
    def mark(job: Row) -> tuple[float, float, str]:
        tip = f"Iteration {steps[job.id]}\n{formats.latency(job.objective_us)}"
        return steps[job.id], job.objective_us, tip

    def chart(title: str, *series: Series) -> Chart:
        labels = formats.count, formats.latency
        return Chart(title, "Iteration", "Latency", series, *labels, width=560, scales="steps")

    points = {job.id: (steps[job.id], job.objective_us) for job in timed}

    def from_parents(children: Sequence[Row]) -> tuple[tuple[float, float], ...]:
        pairs = [(by_program.get(job.parent_id), job) for job in children if job.id in points]
        return tuple(points[j.id] for a, b in pairs if a and a.id in points for j in (a, b))

    progress = Series("steps", tuple(map(mark, records)), css_class="best")
    every = Series("curves", from_parents(timed), opacity=0.3, size=4, css_class="plain")
    best = Series("curves", from_parents(ancestry), css_class="best")
    return [
        chart("Best so far", progress, *dots(timed, records, mark)),
        chart("Lineage", every, best, *dots(timed, ancestry, mark)),
    ]
