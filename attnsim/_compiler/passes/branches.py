"""Join neighbouring arms that exclude each other into one `If`, of which only one arm runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from attnsim._compiler.ir.facts import Alternatives
from attnsim._compiler.ir.ops import Op, Value, walk
from attnsim._compiler.ir.regions import (
    Arm,
    Block,
    Dataflow,
    If,
    Invoke,
    Loop,
    Node,
    block_at,
    effects,
    only_region,
    values_in,
)
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values


@dataclass
class _Chain:
    """The arms joined so far, the block before them, and what they do."""

    before: Block
    node: If
    effects: set[Op] = field(default_factory=set)
    written: set[Memory] = field(default_factory=set)
    guards: Alternatives = field(default_factory=Alternatives)
    #: Values that are known to owe nothing to the arms.
    independent: set[Op] = field(default_factory=set)

    def add(self, arm: Arm) -> None:
        self.guards.add(arm.guard)
        self.node.body.append(arm)
        for op in effects(arm.body):
            self.effects.add(op)
            if op.kind != "load":
                self.written.add(op.memory)

    def admits(self, between: Block, arm: Arm) -> bool:
        """Whether the arm excludes these, and all that leads up to it can run before them."""
        needed: list[Value] = [arm.guard, *(x for op in between.effects for x in op.args)]
        needed += values_in(arm.body)
        if not (
            self.guards.are_excluded_by(arm.guard) and all(map(self._may_pass, between.effects))
        ):
            return False
        read = list(walk(needed, self.independent))
        if not self.effects.isdisjoint(read):
            return False
        # What was made before the arm's first effect cannot be made from any of them.
        first = min((op.serial for op in effects(arm.body)), default=0)
        self.independent.update(op for op in read if op.born < first)
        return True

    def _may_pass(self, op: Op) -> bool:
        is_harmless = op.kind == "load" and op.memory not in self.written
        return is_harmless or self.guards.are_excluded_by(op.predicate)


def join_arms(body: Sequence[Node], values: Values) -> list[Node]:
    """An arm that stands alone around one region becomes that region's guard."""
    joined: list[Node] = []
    chain = None
    for node in body:
        if not isinstance(node, Block):
            node.body = join_arms(node.body, values)
        if isinstance(node, Arm):
            if chain and chain.admits(block_at(joined, -1), node):
                chain.before.effects += block_at(joined, -1).effects
                joined.pop()
            else:
                chain = _Chain(block_at(joined, -1), If(node.name, node.where, []))
                joined.append(chain.node)
            chain.add(node)
        else:
            joined.append(node)
            chain = chain if isinstance(node, Block) else None
    return [_simplest(node, values) for node in joined]


def _simplest(node: Node, values: Values) -> Node:
    if isinstance(node, If) and len(node.arms) == 1:
        region = only_region(node.arms[0].body)
        if isinstance(region, Loop | Invoke | Dataflow):
            region.guard = values.both(node.arms[0].guard, region.guard)
            return region
    return node
