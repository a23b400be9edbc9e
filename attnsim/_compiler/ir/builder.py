"""Append effects and regions to a body, forwarding stored values to the loads that follow.

Stores wait until something could observe them. So a cell that a block addresses only by one
index is loaded at most once, first, and stored at most once, last.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from attnsim._compiler.frontend.places import Location
from attnsim._compiler.ir.affine import Affine, Terms, affine
from attnsim._compiler.ir.facts import NO_FACTS, Facts, excludes, facts, implies
from attnsim._compiler.ir.ops import Detail, Kind, Op, Value, lanes_of, range_of
from attnsim._compiler.ir.regions import Arm, Block, Invoke, Node, Region, Task
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values


@dataclass(slots=True)
class _Cell:
    index: Value
    #: What was in the cell before the waiting store, and when that is known.
    old: Value = 0
    old_when: Value = 0
    old_is_load: bool = False
    #: The waiting store; it happens when `new_when` holds.
    new: Value = 0
    new_when: Value = 0
    #: The last store alone, which is simpler than the merged one.
    last: Value = 0
    last_when: Value = 0
    where: Location | None = None


class Builder:
    """Fills a body, and the regions that it opens on the way."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self._block = Block()
        self.body: list[Node] = [self._block]
        self._cells: dict[Memory, dict[Terms, dict[int, _Cell]]] = {}
        #: For each open region, the conditions that hold wherever it runs.
        self._assumed = [NO_FACTS]
        self._last_shortened: tuple[Value, Facts, Value] = (1, NO_FACTS, 1)

    def _here(self, when: Value) -> Value:
        """A predicate, less what the open arms and calls already guarantee."""
        assumed = self._assumed[-1]
        if isinstance(when, int) or not assumed.size:
            return when
        if self._last_shortened[:2] != (when, assumed):
            rest = self.values.without(when, assumed) if assumed.meets(facts(when)) else when
            self._last_shortened = (when, assumed, rest)
        return self._last_shortened[2]

    def effect(
        self, kind: Kind, target: Memory, *args: Value, bits: int = 0, detail: Detail = None
    ) -> Value:
        """Append an effect whose first argument is its predicate."""
        if args[0] == 0:
            return 0
        if target.part and kind in ("push", "pop"):  # no access passes the lock of its block
            for memory in [m for m in self._cells if m.part and m.part.of is target.part.of]:
                self.settle(memory)
        args = (self._here(args[0]), *args[1:])
        span = range_of(bits, target.signed and kind == "load") if bits else (0, 0)
        op = Op(kind, args, *span, detail=detail, target=target, where=self.values.where)
        self._block.effects.append(op)
        self.values.effects_made += 1
        return op

    def load(self, memory: Memory, index: Value, when: Value) -> Value:
        form, when = affine(index), self._here(when)
        if when == 0 or _is_outside(memory, form):
            return 0
        if memory.is_constant and not form.terms:
            return self.values.wrap(
                memory.initial.get(form.constant, 0), memory.bits, memory.signed
            )
        if lanes_of(when) > lanes_of(index):  # one read serves all the lanes, whichever want it
            when = 1
        self._flush(memory, but=form.terms)
        cell = self._cell(memory, form, index)
        if implies(when, cell.last_when):
            return cell.last
        if implies(when, cell.new_when):
            return cell.new
        if not implies(when, cell.old_when):
            if cell.old_is_load and isinstance(cell.old, Op) and not memory.is_external:
                # Reading our own storage has no side effect, so one read serves every path.
                cell.old.args, cell.old_when = (1, *cell.old.args[1:]), 1
            else:
                cell.old = self.effect("load", memory, when, cell.index, bits=memory.bits)
                cell.old_when, cell.old_is_load = when, True
        if cell.new_when == 0 or excludes(when, cell.new_when):
            return cell.old
        return self.values.select(cell.new_when, cell.new, cell.old)

    def store(self, memory: Memory, index: Value, value: Value, when: Value) -> None:
        form, when = affine(index), self._here(when)
        if when == 0 or _is_outside(memory, form):
            return
        self._flush(memory, but=form.terms)
        groups = self._cells.setdefault(memory, {})
        if len(groups) > (form.terms in groups):
            self._cells[memory] = {form.terms: groups.get(form.terms, {})}
        cell = self._cell(memory, form, index)
        value = self.values.wrap(value, memory.bits, memory.signed)
        covers = implies(cell.new_when, when)
        cell.new = value if covers else self.values.select(when, value, cell.new)
        cell.new_when = self.values.either(cell.new_when, when)
        cell.last, cell.last_when, cell.where = value, when, self.values.where

    def _cell(self, memory: Memory, form: Affine, index: Value) -> _Cell:
        group = self._cells.setdefault(memory, {}).setdefault(form.terms, {})
        if form.constant not in group:
            group[form.constant] = _Cell(index)
        return group[form.constant]

    def _flush(self, memory: Memory, but: Terms | None = None) -> None:
        """Emit the waiting stores that an access by another index could see."""
        # A store drops every other group, so only the first can hold waiting stores.
        if not (groups := self._cells.get(memory)) or (terms := next(iter(groups))) == but:
            return
        where = self.values.where
        for cell in groups[terms].values():
            if cell.new_when != 0:
                self.values.where = cell.where
                if cell.new != cell.old or not implies(cell.new_when, cell.old_when):
                    self.effect("store", memory, cell.new_when, cell.index, cell.new)
                cell.old, cell.old_when, cell.new_when = cell.new, cell.new_when, 0
                cell.last_when, cell.old_is_load = 0, False
        self.values.where = where

    def settle(self, memory: Memory) -> None:
        """Emit a memory's waiting stores and forget its contents."""
        self._flush(memory)
        self._cells.pop(memory, None)

    def finish(self) -> list[Node]:
        for memory in list(self._cells):
            self.settle(memory)
        return self.body

    def open(self, node: Region) -> list[Node]:
        """Start filling a nested node. Returns the body to hand back to `close`."""
        outer = self.finish()
        outer.append(node)
        assumed = self._assumed[-1]
        if not isinstance(node, Task):
            node.guard = self._here(node.guard)
        self._assumed.append(
            assumed.joined(facts(node.guard)) if isinstance(node, Arm | Invoke) else assumed
        )
        self._block = Block()
        self.body = node.body = [self._block]
        return outer

    def close(self, outer: list[Node]) -> None:
        self.finish()
        self._assumed.pop()
        self._block = Block()
        self.body = outer
        outer.append(self._block)

    @contextmanager
    def inside(self, node: Region) -> Iterator[None]:
        outer = self.open(node)
        yield
        self.close(outer)


def _is_outside(memory: Memory, form: Affine) -> bool:
    """A constant index past the end, which unrolling makes on paths that are never taken."""
    return not form.terms and memory.kind != "axi" and not 0 <= form.constant < memory.cells
