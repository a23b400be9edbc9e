"""Give each pure operation a block: the first to need it, or one before a loop if invariant."""

from __future__ import annotations

from collections.abc import Sequence

from attnsim._compiler.ir.ops import FENCE, Op, Value, is_pure, is_wiring, sources, walk
from attnsim._compiler.ir.regions import Block, Loop, Node, control_values, values_in
from attnsim._compiler.schedule.result import Schedule


def place(body: Sequence[Node]) -> dict[Block, Schedule]:
    """A schedule for each block, with its operations but no times yet."""
    placer = _Placer()
    placer.body(body, None)
    return placer.schedules


class _Placer:
    def __init__(self) -> None:
        self.schedules: dict[Block, Schedule] = {}
        #: A pure operation is known only for the rest of its body, which is sure to have run it.
        self._homes: dict[Op, Schedule] = {}
        self._effect_homes: dict[Op, Schedule] = {}

    def body(self, body: Sequence[Node], loop: Loop | None) -> None:
        if body[0] in self.schedules:  # calls share it
            return
        known = len(self._homes)
        for position, node in enumerate(body):
            if not isinstance(node, Block):
                self.body(node.body, node if isinstance(node, Loop) else None)
                continue
            following = body[position + 1] if position + 1 < len(body) else None
            if following is not None:
                decides = control_values(following)
            else:
                decides = [loop.again, *control_values(loop)[1:]] if loop is not None else []
            hoisted = _invariants(following) if isinstance(following, Loop) else []
            pipeline = loop if loop is not None and loop.target_ii and len(body) == 1 else None
            self._block(node, pipeline, hoisted, decides)
        while len(self._homes) > known:
            self._homes.popitem()

    def _block(
        self, block: Block, pipeline: Loop | None, hoisted: list[Op], decides: list[Value]
    ) -> None:
        ordered = sorted(block.effects, key=_rank)
        exit_ = Op("exit", tuple(decides))
        schedule = self.schedules[block] = Schedule(block, pipeline, [], {})
        own, homes = {*ordered, exit_}, self._homes

        def is_here(op: Op) -> bool:
            return op in own or (is_pure(op) and op not in homes)

        for op in walk([*ordered, *hoisted, exit_], enter=is_here):
            if is_wiring(op):
                continue
            if is_here(op):
                schedule.ops.append(op)
                schedule.operands[op] = sources(op.args)
                (homes if op.target is None else self._effect_homes)[op] = schedule
            elif is_pure(op) or op.target is not None:
                home = homes.get(op) or self._effect_homes[op]
                schedule.imports[op] = home.block
                home.exports.add(op)


def _invariants(loop: Loop) -> list[Op]:
    if loop.is_endless:  # it outlasts the call, and so must follow the arguments as they change
        return []
    start = loop.levels[0].counter.serial
    found = walk(values_in([loop]), enter=lambda op: op.is_pure and op.born >= start)
    return [op for op in found if op.is_pure and op.born < start]


def _rank(op: Op) -> int:
    """Tokens are taken first. They are given last, as are words that announce writes."""
    if op.kind == "push":
        return int(op.detail == FENCE or bool(op.memory.announces))
    return -int(op.detail == FENCE)
