"""The leaderboard: one board's fastest designs, and its latency against size."""

from collections.abc import Sequence

from flask import render_template, request, url_for

from attnsim_service._errors import Refusal
from attnsim_service._store import boards
from attnsim_service._store.database import Row
from attnsim_service._web.context import service
from attnsim_service._web.dashboard import formats
from attnsim_service._web.dashboard.charts import Axis, Chart
from attnsim_service._web.dashboard.pages import page

_ROWS = {"fits": 50, "unsized": 20, "too_big": 20}
#: The chart has the front, the tables' rows, and this many of the newest designs.
_NEWEST_DOTS = 200


@page("/", nav="Leaderboard")
def leaderboard() -> str:
    measure = request.args.get("size", "")
    if measure not in boards.MEASURES:
        measure = boards.MEASURES[0]
    with service().queue.database.read() as connection:
        every = boards.every(connection)
        if not every:
            return render_template("welcome.html")
        wanted = request.args.get("board", every[0].number, type=int)
        board = next((board for board in every if board.number == wanted), None)
        if board is None:
            raise Refusal(404, "not_found", "that leaderboard has no entries")
        tables = {s: boards.fastest(connection, board.number, s, n) for s, n in _ROWS.items()}
        newest = boards.newest(connection, board.number, "fits", _NEWEST_DOTS)
        front = boards.front(connection, board.number, measure)
    return render_template(
        "leaderboard.html",
        boards=every,
        board=board,
        tables=tables,
        measure=measure,
        on_front={job.number for job in front},
        plot=_chart(measure, front, [*tables["too_big"], *tables["fits"], *newest]),
    )


def _chart(measure: str, front: Sequence[Row], others: Sequence[Row]) -> Chart | None:
    best = {job.number: job for job in front}
    rest = {j.number: j for j in others if j.number not in best and getattr(j, measure) is not None}
    points = {
        job.number: (getattr(job, measure), job.objective_us) for job in (rest | best).values()
    }
    if not points:
        return None
    name = formats.SIZE_NAMES[measure]
    is_share = measure == "peak_util_pct"
    chart = Chart(
        f"Latency against {name}",
        Axis(
            "Share of the device's fullest resource" if is_share else name,
            (x for x, _ in points.values()),
            (lambda x: f"{x:g}%") if is_share else formats.compact,
        ),
        Axis("Latency", (y for _, y in points.values()), formats.latency),
    )
    chart.steps([points[number] for number in best], "best")
    for job in (rest | best).values():
        amount, _ = points[job.number]
        shown = formats.percent(amount) if is_share else formats.count(amount)
        kind = "best" if job.number in best else "plain" if job.fits_device else "apart"
        tip = f"{job.name}\n{formats.latency(job.objective_us)}\n{name}: {shown}"
        chart.dot(points[job.number], kind, tip, url_for(".design", job_id=job.id))
    return chart
