"""Verify a finished schedule from first principles, sharing no logic with the scheduler."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator

from attnsim._compiler.frontend.places import place_of
from attnsim._compiler.ir.facts import Alternatives, excludes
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
    for first, *others in dict.fromkeys(tuple(ops) for ops in holders.values() if ops[1:]):
        earlier, predicates = [first], Alternatives()
        for op in others:
            predicates.add(earlier[-1].predicate)
            can_share = predicates.are_excluded_by(op.predicate) or all(
                (op in schedule.port and op.args[2] == other.args[2])
                or in_other_banks(other, op)
                or excludes(other.predicate, op.predicate)
                for other in earlier
            )
            if start[op] != start[first] or op.kind != first.kind or not can_share:
                yield op, f"collides with a `{first.kind}` on one port"
            earlier.append(op)
