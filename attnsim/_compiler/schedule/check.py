"""Verify a finished schedule from first principles, sharing no logic with the scheduler."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations

from attnsim._compiler.frontend.places import place_of
from attnsim._compiler.ir.logic import excludes
from attnsim._compiler.ir.ops import Op, in_other_banks
from attnsim._compiler.schedule.result import Schedule
from attnsim._core import InternalError

_MOVES = (
    "pop",
    "push",
    "read_request",
    "read_data",
    "write_request",
    "write_data",
    "write_response",
)


def check(schedule: Schedule) -> None:
    """Raise InternalError if the schedule breaks a rule."""
    for op, problem in _problems(schedule):
        file, line = place_of(op.where)
        raise InternalError(
            "internal", f"invalid schedule: `{op.kind}` {problem}", file=file, line=line
        )


def _problems(schedule: Schedule) -> Iterator[tuple[Op, str]]:
    start, ii = schedule.start, schedule.ii or 0
    holders: dict[Hashable, list[Op]] = defaultdict(list)
    for op in schedule.ops:
        if not 0 <= start[op] <= schedule.ready(op) < schedule.length:
            yield op, "lies outside its block"
        if any(
            source in start and schedule.ready(source) > start[op]
            for source in schedule.operands[op]
        ):
            yield op, "starts before an operand is ready"
        if op.kind in ("read", "write", *_MOVES):
            for bank in op.banks or (0,):
                holder = (op.memory.bundle or op.memory, bank, schedule.port.get(op, op.kind))
                holders[holder, schedule.slot(op)].append(op)
    for edge in schedule.edges:
        if start[edge.after] + ii * edge.distance < start[edge.before] + edge.gap:
            yield edge.after, f"overtakes a `{edge.before.kind}` that it depends on"
    for ops in holders.values():
        for a, b in combinations(ops, 2):
            is_same_cell = a in schedule.port and a.args[2] == b.args[2]
            can_share = is_same_cell or in_other_banks(a, b) or excludes(a.predicate, b.predicate)
            if start[a] != start[b] or a.kind != b.kind or not can_share:
                yield b, f"collides with a `{a.kind}` on one port"
