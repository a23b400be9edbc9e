"""The live queue, and the list of all jobs."""

from collections import Counter
from typing import Any, get_args

from flask import render_template, request

from attnsim_service._store import jobs, workers
from attnsim_service._web.context import service
from attnsim_service._web.dashboard.pages import page
from attnsim_service._web.models import Origin, Page, State, Status

_QUEUED_ROWS = 20


@page("/jobs", nav="Jobs")
def job_list() -> str:
    """The queue, and the jobs that match the filters."""
    return render_template(
        "jobs.html",
        choices={"state": get_args(State), "status": get_args(Status), "origin": get_args(Origin)},
        **_activity(),
    )


@page("/live/jobs")
def live_job_list() -> str:
    """The tables of the jobs page, which the browser keeps fetching."""
    return render_template("job_tables.html", **_activity())


def _activity() -> dict[str, Any]:
    asked = {
        key: value for key, value in request.args.items() if key in Page.model_fields and value
    }
    query = Page.model_validate(asked)
    with service().queue.database.read() as connection:
        found = jobs.page(connection, query.filters(), before=query.cursor, limit=query.limit + 1)
        running = jobs.in_state(connection, "running")
        queued = jobs.in_state(connection, "queued", _QUEUED_ROWS)
        waiting = jobs.count_queued(connection)
        alive = len(workers.alive(connection))
    ahead: Counter[str] = Counter()
    positions = {}
    for job in queued:
        ahead[job.lane] += 1
        positions[job.id] = ahead[job.lane]
    return {
        "query": query,
        "active": [*running, *queued],
        "positions": positions,
        "tally": {"running": len(running), "queued": waiting, "workers": alive},
        "listed": found[: query.limit],
        "cursor": found[query.limit - 1].number if len(found) > query.limit else None,
    }
