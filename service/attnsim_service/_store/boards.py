"""Leaderboards and their Pareto fronts, kept up to date as each result arrives."""

from collections.abc import Sequence

import sqlalchemy as sa

from attnsim_service._store.database import Row, upsert
from attnsim_service._store.schema import RESOURCES, boards, fronts, jobs

MEASURES = ("peak_util_pct", *RESOURCES)
_DEPTHS = {None: 0, "csim": 1, "cosim": 2}
_STANDINGS = {True: "fits", False: "too_big", None: "unsized"}


def enter(connection: sa.Connection, job: Row, name: str, *, ranked: bool) -> None:
    """Put a finished job on its board.

    A design has one place there, held by its deepest check. Once a check has failed it, it has
    none: a kernel that passes csim and then fails cosim does not stay on by its csim pass.
    """
    # The update takes the board's row lock, which orders all changes to the board.
    board = connection.execute(
        upsert(connection, boards)
        .values(name=name, origin=job.origin, entries=0)
        .on_conflict_do_update(index_elements=["name", "origin"], set_={"name": name})
        .returning(boards.c.number)
    ).scalar_one()
    connection.execute(jobs.update().where(jobs.c.number == job.number).values(board=board))
    if job.cached or not (ranked or job.status == "incorrect"):
        return

    same_design = jobs.select().where(jobs.c.design_key == job.design_key, ~jobs.c.cached)
    earlier = [row for row in connection.execute(same_design) if row.board == board]
    holder = next((row for row in earlier if row.standing), None)
    if any(row.status == "incorrect" for row in earlier):
        if holder is not None:
            unseat(connection, holder, heir=None)
    elif job.status == "correct" and job.objective_us is not None:
        if holder is not None and _merit(job) <= _merit(holder):
            return
        _set_standing(connection, board, job, _STANDINGS[job.fits_device])
        if holder is not None:
            unseat(connection, holder, heir=job)
        if job.fits_device:
            _offer_to_fronts(connection, board, job)


def _merit(job: Row) -> tuple[int, bool, float]:
    return _DEPTHS[job.verified_by], job.fits_device is not None, -job.objective_us


def _set_standing(connection: sa.Connection, board: int, job: Row, standing: str | None) -> None:
    connection.execute(jobs.update().where(jobs.c.number == job.number).values(standing=standing))
    entries = boards.c.entries + (1 if standing else -1)
    connection.execute(boards.update().where(boards.c.number == board).values(entries=entries))


def unseat(connection: sa.Connection, job: Row, heir: Row | None) -> None:
    """Take a job's place on its board away. `heir` is the job that has taken it, if any."""
    _set_standing(connection, job.board, job, None)
    own = fronts.delete().where(fronts.c.board == job.board, fronts.c.job == job.number)
    was_on_a_front = connection.execute(own).rowcount > 0
    figures = ("objective_us", "fits_device", *MEASURES)
    replaced = heir is not None and all(getattr(job, k) == getattr(heir, k) for k in figures)
    if was_on_a_front and not replaced:
        rebuild_fronts(connection, job.board)


def _offer_to_fronts(connection: sa.Connection, board: int, job: Row) -> None:
    points = connection.execute(fronts.select().where(fronts.c.board == board)).all()
    for measure in MEASURES:
        amount = getattr(job, measure)
        if amount is None or any(
            p.measure == measure and p.objective_us <= job.objective_us and p.amount <= amount
            for p in points
        ):
            continue
        beaten = (fronts.c.objective_us >= job.objective_us, fronts.c.amount >= amount)
        connection.execute(
            fronts.delete().where(fronts.c.board == board, fronts.c.measure == measure, *beaten)
        )
        _add_to_front(connection, board, measure, job)


def rebuild_fronts(connection: sa.Connection, board: int) -> None:
    """Work out a board's Pareto fronts afresh from its designs that fit."""
    connection.execute(fronts.delete().where(fronts.c.board == board))
    for measure in MEASURES:
        size = jobs.c[measure]
        fastest_first = (
            sa.select(jobs.c.number, jobs.c.objective_us, size)
            .where(jobs.c.board == board, jobs.c.standing == "fits", size.is_not(None))
            .order_by(jobs.c.objective_us, size, jobs.c.number)
        )
        smallest = float("inf")
        for job in connection.execute(fastest_first).all():
            if getattr(job, measure) < smallest:
                smallest = getattr(job, measure)
                _add_to_front(connection, board, measure, job)


def _add_to_front(connection: sa.Connection, board: int, measure: str, job: Row) -> None:
    point = {"objective_us": job.objective_us, "amount": getattr(job, measure)}
    connection.execute(
        fronts.insert().values(board=board, measure=measure, job=job.number, **point)
    )


def every(connection: sa.Connection) -> Sequence[Row]:
    """The boards that have entries: ours before Vitis's, and the fullest first."""
    order = (boards.c.origin, boards.c.entries.desc(), boards.c.name)
    return connection.execute(boards.select().where(boards.c.entries > 0).order_by(*order)).all()


def fastest(connection: sa.Connection, board: int, standing: str, limit: int) -> Sequence[Row]:
    """A board's designs of one standing, fastest first."""
    query = jobs.select().where(jobs.c.board == board, jobs.c.standing == standing)
    return connection.execute(query.order_by(jobs.c.objective_us, jobs.c.number).limit(limit)).all()


def newest(connection: sa.Connection, board: int, standing: str, limit: int) -> Sequence[Row]:
    """A board's designs of one standing, newest first."""
    query = jobs.select().where(jobs.c.board == board, jobs.c.standing == standing)
    return connection.execute(query.order_by(jobs.c.number.desc()).limit(limit)).all()


def front(connection: sa.Connection, board: int, measure: str) -> Sequence[Row]:
    """The designs on the Pareto front of latency against `measure`, smallest first."""
    query = jobs.select().join(fronts, fronts.c.job == jobs.c.number)
    query = query.where(fronts.c.board == board, fronts.c.measure == measure)
    return connection.execute(query.order_by(fronts.c.amount)).all()
