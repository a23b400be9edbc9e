"""The loops of a control-flow graph, and an order in which to visit each loop's inside."""

from __future__ import annotations

from dataclasses import dataclass, field

from attnsim._compiler.frontend.llvm import Function


class IrreducibleError(Exception):
    """A jump into the middle of a loop. The argument is a block of that loop."""


@dataclass(eq=False)
class Region:
    """A natural loop, or the whole function. An inner loop appears in `order` as its header."""

    header: str
    latch: str | None
    blocks: set[str]
    inner: dict[str, Region] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    #: Maps a node to an earlier one that runs exactly when it does.
    runs_with: dict[str, str] = field(default_factory=dict)
    #: For each node, a bit for each position in `order` that every path to it passes.
    dominators: dict[str, int] = field(default_factory=dict)


class Graph:
    """A function's blocks, less those that only lead to an abort, and their loops."""

    def __init__(self, function: Function) -> None:
        self.successors = {name: code[-1].labels for name, code in function.blocks.items()}
        self._drop_dead_ends(function)
        self._order = self._reverse_postorder(next(iter(function.blocks)))
        self.whole = Region(self._order[0], None, set(self._order))
        self._find_loops()

    def _drop_dead_ends(self, function: Function) -> None:
        """Hardware has no `assert` or `abort`: assume that no path leads to one."""
        dead = {name for name, code in function.blocks.items() if code[-1].opcode == "unreachable"}
        while more := {n for n, s in self.successors.items() if s and dead.issuperset(s)} - dead:
            dead |= more
        for name, targets in self.successors.items():
            self.successors[name] = tuple(t for t in dict.fromkeys(targets) if t not in dead)

    def _reverse_postorder(self, entry: str) -> list[str]:
        order, seen = [], {entry}
        stack = [(entry, reversed(self.successors[entry]))]
        while stack:
            following = next((s for s in stack[-1][1] if s not in seen), None)
            if following is None:
                order.append(stack.pop()[0])
            else:
                seen.add(following)
                stack.append((following, reversed(self.successors[following])))
        return order[::-1]

    def _find_loops(self) -> None:
        position = {name: i for i, name in enumerate(self._order)}
        predecessors: dict[str, list[str]] = {name: [] for name in self._order}
        for name in self._order:
            for target in self.successors[name]:
                predecessors[target].append(name)
        owner = dict.fromkeys(self._order, self.whole)
        regions = [self.whole]
        for name in self._order:
            owner[name].order.append(name)
            latches = [p for p in predecessors[name] if position[p] >= position[name]]
            if not latches:
                continue
            blocks, pending = {name}, list(latches)
            while pending:
                if (block := pending.pop()) not in blocks:
                    blocks.add(block)
                    pending += predecessors[block]
            if len(latches) > 1 or min(map(position.__getitem__, blocks)) < position[name]:
                raise IrreducibleError(name)
            loop = owner[name].inner[name] = Region(name, latches[0], blocks, order=[name])
            owner.update(dict.fromkeys(blocks, loop))
            regions.append(loop)
        for region in regions:
            self._find_equivalents(region)

    def exits(self, loop: Region) -> list[tuple[str, str]]:
        pairs = (
            (block, target) for block in sorted(loop.blocks) for target in self.successors[block]
        )
        return [pair for pair in pairs if pair[1] not in loop.blocks]

    def _find_equivalents(self, region: Region) -> None:
        """Two nodes run together if one dominates the other and is post-dominated by it."""
        bit = {name: 1 << i for i, name in enumerate(region.order)}
        following = {
            name: [target for _, target in self.exits(region.inner[name])]
            if name in region.inner
            else self.successors[name]
            for name in region.order
        }
        after: dict[str, int] = {}
        for name in reversed(region.order):
            common = -1 if following[name] else 0
            for target in following[name]:
                common &= after.get(target, 0)
            after[name] = common | bit[name]
        before = region.dominators = {region.header: 0}
        for name in region.order:
            if before[name]:
                nearest = region.order[before[name].bit_length() - 1]
                if after[nearest] & bit[name]:
                    region.runs_with[name] = nearest
            for target in following[name]:
                if target != region.header:
                    before[target] = before.get(target, -1) & (before[name] | bit[name])
