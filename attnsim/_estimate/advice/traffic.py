"""Cycles lost to m_axi: accesses that are no burst, and loops that wait for memory."""

from __future__ import annotations

from collections.abc import Iterator

from attnsim._compiler import READ_REQUEST_STATES, Loop, Op, Schedule, loops
from attnsim._core import MemoryModel
from attnsim._estimate.advice.finding import Finding
from attnsim._estimate.advice.wording import counted, power_of_two_from, quoted
from attnsim._estimate.profile import Profile

#: A pipeline hides the latency of single accesses here. Real memory serves them less well, so this
#: share of its cycles is taken to be at stake.
_SCATTER_STAKE = 0.05
_WIDEST_WORD_BYTES = 64
_REMEDIES = {
    "it is conditional": "Read it on every iteration, and put the `if` around the value's use.",
    "the loop can end early": "Work out the trip count before the loop.",
    "the loop both reads and writes it": "Work on a local copy, and write it back once.",
}


def broken_bursts(profile: Profile) -> Iterator[Finding]:
    """Loops that make an m_axi request in each iteration."""
    for block, schedule in profile.design.schedules.items():
        if not profile.nests[block]:
            continue
        loop = profile.nests[block][-1]
        totals = profile.totals[loop]
        requests: dict[tuple[str, str], Op] = {}
        for op in schedule.ops:
            if op.kind.endswith("_request"):
                requests.setdefault((op.memory.name, op.kind), op)
        for op in requests.values():
            assert op.memory.bundle is not None
            wait = op.memory.bundle.latency + READ_REQUEST_STATES
            if schedule.loop is None:
                yield _unhidden(op, loop, wait, totals.trips * wait / len(requests))
            elif op.transfer.obstacle and not _is_told_with_ii(op, schedule):
                lost = totals.entries * wait + profile.stalled(loop, "axi")
                yield _scattered(
                    op, loop, max(lost, _SCATTER_STAKE * totals.cycles) / len(requests)
                )


def _is_told_with_ii(request: Op, schedule: Schedule) -> bool:
    return any(op.target is request.memory for op in (schedule.limit.ops if schedule.limit else ()))


def _verb(op: Op) -> str:
    return "read" if op.kind.startswith("read") else "written"


def _scattered(op: Op, loop: Loop, stake: float) -> Finding:
    name, obstacle = f"`{op.memory.name}`", op.transfer.obstacle or ""
    remedy = _REMEDIES.get(obstacle, f"Give {name} a bundle of its own.")
    if "consecutive" in obstacle or ("conditional" in obstacle and _verb(op) == "written"):
        remedy = f"Keep {name} in a local array, and copy that in the order of its addresses."
    message = (
        f"{name} is {_verb(op)} {counted(op.transfer.run_bytes, 'byte')} at a time in loop "
        f"`{loop.name}`, not in a burst: {obstacle}"
    )
    return Finding("warning", "burst", op.where, message, remedy, stake, loop, name + op.kind)


def _unhidden(op: Op, loop: Loop, wait: int, stake: float) -> Finding:
    if op.transfer.obstacle:
        return _scattered(op, loop, stake)
    name = f"`{op.memory.name}`"
    message = (
        f"each iteration of loop `{loop.name}` starts a new burst on {name}, and waits "
        f"{wait} cycles for it"
    )
    remedy = f"Move more of {name} at a time, or give the transfer a dataflow process of its own."
    return Finding("note", "burst", op.where, message, remedy, stake, loop, name + op.kind)


def memory_bound_loops(profile: Profile, memory: MemoryModel) -> Iterator[Finding]:
    """Pipelines whose pace is set by their m_axi ports."""
    useful_bytes = min(_WIDEST_WORD_BYTES, power_of_two_from(int(memory.bytes_per_cycle)))
    for loop in loops(profile.design.body):
        schedule, totals = profile.design.pipeline(loop), profile.totals[loop]
        moves = [op for op in schedule.ops if op.kind.endswith("_data")] if schedule else []
        if not schedule or not moves or not totals.cycles:
            continue
        names, widest = (
            quoted(op.memory for op in moves),
            max(op.transfer.word_bytes for op in moves),
        )
        if _only_copies(schedule, moves) and (lanes := useful_bytes // widest) > 1:
            message = (
                f"loop `{loop.name}` moves {names} at {counted(widest, 'byte')} a cycle, and a "
                f"bundle can carry {memory.bytes_per_cycle:.3g}"
            )
            how = "Write it as a loop, unroll that" if loop.is_copy else "Unroll it"
            remedy = f"{how} by {lanes}, and partition the local array to match."
            stake = totals.trips * (1 - 1 / lanes)
            yield Finding("note", "memory", loop.where, message, remedy, stake, loop)
        elif (waited := profile.stalled(loop, "axi")) and not _is_scattered(moves):
            cause, remedy = _why_it_waits(moves, memory, waited / totals.trips)
            share = f"{100 * waited / totals.cycles:.0f} % of its cycles"
            message = f"loop `{loop.name}` waits for {names} in {share}: {cause}"
            yield Finding("note", "memory", loop.where, message, remedy, waited, loop)


def _is_scattered(moves: list[Op]) -> bool:
    return any(op.transfer.obstacle for op in moves)


def _why_it_waits(
    moves: list[Op], memory: MemoryModel, cycles_an_iteration: float
) -> tuple[str, str]:
    bundles = [op.memory.bundle for op in moves if op.memory.bundle]
    pace = max(bundle.data_bits for bundle in bundles) / 8 / memory.bytes_per_cycle
    allowed = min(bundle.latency for bundle in bundles)
    is_mostly_pace = 2 * (pace - 1) * len(moves) >= cycles_an_iteration
    if is_mostly_pace or allowed >= memory.latency_cycles:
        return (
            f"a bundle carries {memory.bytes_per_cycle:.3g} bytes a cycle",
            "Split the data over more bundles, or keep what is used again on the chip.",
        )
    return (
        f"memory answers after {memory.latency_cycles} cycles, and the schedule allows {allowed}",
        f"Use longer bursts, or put `latency={memory.latency_cycles}` in the INTERFACE pragma.",
    )


def _only_copies(schedule: Schedule, moves: list[Op]) -> bool:
    computes = any(op.kind == "core" or schedule.units[op].dsp for op in schedule.ops)
    streams = any(op.kind in ("push", "pop") for op in schedule.ops)
    return (
        schedule.ii == 1 and not computes and not streams and all(op.transfer.spans for op in moves)
    )
