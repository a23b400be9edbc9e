"""The leaderboard: one board's fastest designs, and its latency against size."""

from collections.abc import Sequence

from flask import render_template, request

from attnsim import Chart, Series
from attnsim_service._errors import Refusal
from attnsim_service._store import boards
from attnsim_service._store.database import Row
from attnsim_service._web.context import service
from attnsim_service._web.dashboard import formats
from attnsim_service._web.dashboard.dots import dots
from attnsim_service._web.dashboard.pages import page

_ROWS = {"fits": 50, "unsized": 20, "too_big": 20}
#: The chart has the front, the tables' rows, and this many of the newest designs.
_NEWEST_DOTS = 200


@page("/", nav="Leaderboard")
def leaderboard() -> str:
    """The board that was asked for, or else the first."""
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
    jobs = {j.id: j for j in (*others, *front) if getattr(j, measure) is not None}.values()
    if not jobs:
        return None
    name, is_share = formats.SIZE_NAMES[measure], measure == "peak_util_pct"

    def mark(job: Row) -> tuple[float, float, str]:
        size = getattr(job, measure)
        shown = formats.percent(size) if is_share else formats.count(size)
        tip = f"{job.name}\n{formats.latency(job.objective_us)}\n{name}: {shown}"
        return size, job.objective_us, tip

    title = "Share of the device's fullest resource" if is_share else name
    labels = "{:g}%".format if is_share else formats.compact, formats.latency
    series = Series("steps", tuple(map(mark, front)), css_class="best"), *dots(jobs, front, mark)
    return Chart(f"Latency against {name}", title, "Latency", series, *labels)
