"""Give each pure operation a block: the first to need it, or one before a loop if invariant."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence

from attnsim._compiler.ir.ops import FENCE, Op, Value, is_pure, is_wiring, sources, walk
from attnsim._compiler.ir.regions import (
    Block,
    Loop,
    Node,
    control_values,
    decisions,
    effects,
    nodes,
)
from attnsim._compiler.schedule.result import Schedule


def place(body: Sequence[Node]) -> dict[Block, Schedule]:
    placer = _Placer()
    placer.body(body, None, ChainMap())
    return placer.schedules


class _Placer:
    def __init__(self) -> None:
        self.schedules: dict[Block, Schedule] = {}
        self._effect_homes: dict[Op, Schedule] = {}

    def body(self, body: Sequence[Node], loop: Loop | None, homes: ChainMap[Op, Schedule]) -> None:
        for position, node in enumerate(body):
            if not isinstance(node, Block):
                self.body(node.body, node if isinstance(node, Loop) else None, homes.new_child())
                continue
            following = body[position + 1] if position + 1 < len(body) else None
            if following is not None:
                decides = control_values(following)
            else:
                decides = [loop.again, *control_values(loop)[1:]] if loop is not None else []
            hoisted = _invariants(following) if isinstance(following, Loop) else []
            pipeline = loop if loop is not None and loop.target_ii and len(body) == 1 else None
            self._block(node, pipeline, hoisted, decides, homes)

    def _block(
        self,
        block: Block,
        pipeline: Loop | None,
        hoisted: list[Op],
        decides: list[Value],
        homes: ChainMap[Op, Schedule],
    ) -> None:
        ordered = sorted(
            block.effects, key=lambda op: (op.detail == FENCE) * (1 if op.kind == "push" else -1)
        )
        exit_ = Op("exit", tuple(decides))
        schedule = self.schedules[block] = Schedule(block, pipeline, [], {})
        own, placed = {*ordered, exit_}, dict(homes)

        def is_here(op: Op) -> bool:
            return op in own or (is_pure(op) and op not in placed)

        for op in walk([*ordered, *hoisted, exit_], enter=is_here):
            if is_wiring(op):
                continue
            if is_here(op):
                schedule.ops.append(op)
                schedule.operands[op] = sources(op.args)
                (homes if op.target is None else self._effect_homes)[op] = schedule
            elif op.args:
                home = schedule.imports[op] = placed.get(op) or self._effect_homes[op]
                home.exports.add(op)


def _invariants(loop: Loop) -> list[Op]:
    roots: list[Value] = [argument for op in effects(loop.body) for argument in op.args]
    for node in nodes([loop]):
        roots += decisions(node)
    found = walk(roots, enter=lambda op: is_pure(op) and not loop.is_invariant(op))
    return [op for op in found if is_pure(op) and loop.is_invariant(op)]
