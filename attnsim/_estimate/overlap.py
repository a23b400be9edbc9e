"""Which loops and calls Vitis would run side by side, outside any dataflow region.

It turns a pipelined loop into a call, and starts in one state all the calls that are ready and
share no memory or port. Our own hardware runs them in turn, so only csynth's figures use this.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from attnsim._compiler.ir.logic import excludes, implies
from attnsim._compiler.ir.ops import Value, walk
from attnsim._compiler.ir.regions import (
    Block,
    Call,
    Dataflow,
    Loop,
    Node,
    control_values,
    effects,
    loops,
)


@dataclass
class Step:
    """One loop or region, or all those of one call with the blocks between them."""

    nodes: list[Node]
    guard: Value
    is_call: bool
    #: It is a function of the user's, so its guard may be a test inside that function.
    is_function: bool = False
    #: Values, channels and memories. Of a memory, a bit for each bank.
    reads: dict[Hashable, int] = field(default_factory=dict)
    #: What it writes, and the RAMs and ports that it needs to itself.
    holds: dict[Hashable, int] = field(default_factory=dict)

    def use(self, nodes: Sequence[Node]) -> None:
        accesses = list(effects(nodes))
        roots = [value for node in nodes for value in control_values(node)]
        roots += [value for op in accesses for value in op.args]
        self.reads = {op: 1 for op in walk(roots) if op.target is not None}
        self.holds = dict.fromkeys(accesses, 1)
        for op in accesses:
            memory = op.memory
            used = self.reads if op.kind == "get" or memory.is_constant else self.holds
            used[memory] = used.get(memory, 0) | op.bank_mask
            if memory.bundle is not None:
                self.holds[memory.bundle, op.kind.partition("_")[0]] = 1

    def is_beside(self, other: Step) -> bool:
        """Whether the two are calls in one branch."""
        are_functions = self.is_function and other.is_function
        may_meet = are_functions and not excludes(self.guard, other.guard)
        return self.is_call and (self.guard == other.guard or may_meet)

    def follows(self, earlier: Step) -> bool:
        pairs = (
            (self.holds, earlier.holds),
            (self.holds, earlier.reads),
            (self.reads, earlier.holds),
        )
        return any(a[key] & b[key] for a, b in pairs for key in a.keys() & b.keys())


def call_depth(process: Sequence[Node]) -> int:
    return min((len(loop.calls) for loop in loops(process)), default=1)


def in_waves(body: Sequence[Node], depth: int) -> list[list[Step]]:
    """The steps of a body that lies `depth` calls deep, grouped by when they start."""
    waves: list[list[Step]] = []
    #: The first wave that later steps may join, and the blocks seen since, with their waves.
    floor, placed = 0, list[tuple[Step, int]]()
    steps = list(_steps(body, depth))
    may_overlap = sum(step.is_call for step in steps) > 1
    for step in steps:
        is_block = isinstance(step.nodes[0], Block)
        if may_overlap:
            step.use(step.nodes)
        after = [n + (not isinstance(s.nodes[0], Block)) for s, n in placed if step.follows(s)]
        position = max([floor, *after])
        if not is_block:
            if not (waves and step.is_beside(waves[-1][0])):
                position = floor = len(waves)
                placed = []
            waves += [[]] * (position == len(waves))
            waves[position].append(step)
            floor += not step.is_call
        placed.append((step, position))
    return waves


def _steps(body: Sequence[Node], depth: int) -> Iterator[Step]:
    done = 0
    others = [(at, node) for at, node in enumerate(body) if not isinstance(node, Block)]
    for owner, members in groupby(others, lambda each: _callee(each[1], depth) or each[1]):
        positions, nodes = zip(*members, strict=True)
        is_call = isinstance(owner, Call) or not isinstance(owner, Loop) or bool(owner.target_ii)
        if positions[0] > done:
            yield Step(list(body[done : positions[0]]), 1, False)
        done = positions[-1] + 1
        yield Step(
            list(body[positions[0] : done]), _common_guard(nodes), is_call, isinstance(owner, Call)
        )


def _common_guard(nodes: Sequence[Node]) -> Value:
    """A condition without which none of their loops runs."""
    guards = [
        node.guard if isinstance(node, Loop | Dataflow) and node.guard != 1 else _inside(node)
        for node in nodes
        if next(loops([node]), None)
    ]
    return next((guard for guard in guards if all(implies(g, guard) for g in guards)), 1)


def _inside(node: Node) -> Value:
    return 1 if isinstance(node, Loop | Block) else _common_guard(node.body)


def _callee(node: Node, depth: int) -> Call | None:
    return node.calls[depth] if isinstance(node, Loop) and len(node.calls) > depth else None
