"""Recording a job's one result, and answering an equal request with it."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from attnsim_service._store import boards, files
from attnsim_service._store.database import Now, Row
from attnsim_service._store.schema import RESOURCES, jobs, reports

_LARGEST_INTEGER = 2**63 - 1


def record(
    connection: sa.Connection,
    number: int,
    report: Mapping[str, Any],
    *,
    cache_key: str | None = None,
    cached: bool = False,
) -> None:
    """End a job with its report. A second report for the job breaks the table's key."""
    connection.execute(reports.insert().values(job=number, body=report))
    job = connection.execute(
        jobs.update()
        .where(jobs.c.number == number)
        .values(
            state="failed" if report.get("exit_status") == 3 else "done",
            finished_at=Now(),
            lease=None,
            progress=None,
            cache_key=cache_key,
            cached=cached,
            **summary_columns(report),
        )
        .returning(jobs)
    ).one()
    if report.get("leaderboard"):
        boards.enter(connection, job, _text(report["leaderboard"], 500), ranked=report["ranked"])


def replace(connection: sa.Connection, job: Row, report: Mapping[str, Any]) -> None:
    """Give a finished job another report, and the place on its board that this one earns."""
    if job.standing:
        boards.unseat(connection, job, heir=None)
    connection.execute(reports.delete().where(reports.c.job == job.number))
    record(connection, job.number, report)


def answer_from_cache(connection: sa.Connection, job: Row, cache_key: str) -> bool:
    """Give the job an earlier, equal job's report and outputs, under its own lineage."""
    query = sa.select(jobs.c.number).where(jobs.c.cache_key == cache_key)
    earlier = connection.scalar(query.order_by(jobs.c.number.desc()).limit(1))
    report = None if earlier is None else report_of(connection, earlier)
    if earlier is None or report is None:
        return False
    own = {"cached": True, "program_id": job.program_id, "parent_id": job.parent_id}
    files.share_outputs(connection, earlier, job.number)
    record(connection, job.number, report | own, cached=True)
    return True


def report_of(connection: sa.Connection, number: int) -> dict[str, Any] | None:
    """A job's report, if it has one yet."""
    body = connection.scalar(sa.select(reports.c.body).where(reports.c.job == number))
    return None if body is None else dict(body)


def summary_columns(report: Mapping[str, Any]) -> dict[str, Any]:
    """The figures of a report that are copied to its job, for pages to sort and filter by."""
    summary = {key: report.get(key) for key in ("status", "verified_by", "fits_device")}
    for key in ("objective_us", "clock_estimated_ns"):
        summary[key] = report[key] if isinstance(report.get(key), int | float) else None
    for key in ("latency_cycles", *RESOURCES):
        summary[key] = None if report.get(key) is None else min(report[key], _LARGEST_INTEGER)
    shares = (report.get(f"{resource}_util_pct") for resource in RESOURCES)
    summary["peak_util_pct"] = max((s for s in shares if isinstance(s, int | float)), default=None)
    for column, key, length in (
        ("workload", "benchmark", 200),
        ("device", "device", 200),
        ("error", "error", 2000),
    ):
        if report.get(key):
            summary[column] = _text(report[key], length)
    return summary


def _text(text: str, length: int) -> str:
    """Users' words reach reports, and PostgreSQL takes no NUL and no long index key."""
    return text[:length].replace("\0", "").encode(errors="replace").decode()
