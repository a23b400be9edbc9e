"""A table that is filled from constants becomes a ROM, and the code that fills it goes.

An array qualifies if no input reaches what is stored in it, and every read of it that shows finds
the same contents, on every path and in every call. `rehearsal.py` finds those contents.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from attnsim._compiler.ir.logic import literals
from attnsim._compiler.ir.ops import Op, Value, walk
from attnsim._compiler.ir.regions import (
    Block,
    Dataflow,
    Invoke,
    Loop,
    Node,
    Task,
    decisions,
    effects,
    loops,
    nodes,
)
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.passes.prune import mark_constants, prune
from attnsim._compiler.passes.rehearsal import Fill, contents_of

_MOST_CELLS = 1 << 20
_Item = Op | Memory


def fill_roms(body: list[Node]) -> list[Node] | None:
    """Changes the nodes in place. Every loop must still be rolled."""
    flow = _Flow(body)
    #: A function's local table is one ROM, however many calls there are.
    made: dict[Hashable, Memory] = {}
    roms: dict[Memory, Memory] = {}
    for table in filter(flow.may_be_rom, list(flow.stores)):
        if (cells := contents_of(flow.fill_of(table), body)) is not None:
            layout = table.shape, table.bits, table.signed, *table.partitions.items()
            storage = table.storage_type, table.storage_impl, table.read_latency
            key = table.name, table.where, layout, storage, *cells
            roms[table] = made.setdefault(key, table)
            table.kind, table.initial = (
                "static",
                {at: bits for at, bits in enumerate(cells) if bits},
            )
            flow.forget_stores(table)
    if roms:
        _drop_stores(body, roms)
    mark_constants(body)
    return prune(body) if roms else None


def _drop_stores(body: list[Node], roms: Mapping[Memory, Memory]) -> None:
    for block, _ in _blocks(body, ()):
        block.effects = [op for op in block.effects if op.kind != "store" or op.memory not in roms]
    for op in effects(body):
        op.target = op.memory = roms.get(op.memory, op.memory)
    for loop in loops(body):
        loop.locals = [memory for memory in loop.locals if memory not in roms]


def _blocks(
    body: Sequence[Node], around: tuple[Node, ...]
) -> Iterator[tuple[Block, tuple[Node, ...]]]:
    for node in body:
        if isinstance(node, Block):
            yield node, (*around, node)
        else:
            yield from _blocks(node.body, (*around, node))


def _processes(around: Sequence[Node]) -> tuple[Invoke, ...]:
    """Those of the regions around an operation that are calls in a dataflow region."""
    inner = (node for outer, node in pairwise(around) if isinstance(outer, Dataflow))
    return tuple(node for node in inner if isinstance(node, Invoke) and not node.call.inline)


def _is_ours(memory: Memory) -> bool:
    return memory.kind in ("local", "static") and memory.cells <= _MOST_CELLS


def _reach(edges: Mapping[_Item, list[_Item]], starts: Iterable[_Item]) -> set[_Item]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = [item for item in edges.get(pending.pop(), ()) if item not in found]
        found.update(fresh)
        pending += fresh
    return found


class _Flow:
    """Which values and arrays each is made from. Whether a region runs is left to the rehearsal."""

    def __init__(self, body: Sequence[Node]) -> None:
        self.stores: dict[Memory, list[Op]] = defaultdict(list)
        self._loads: dict[Memory, list[Op]] = defaultdict(list)
        self._around: dict[Op, tuple[Node, ...]] = {}
        self._sources: dict[_Item, list[_Item]] = defaultdict(list)
        self._users: dict[_Item, list[_Item]] = defaultdict(list)
        self._seen: set[Op] = set()
        self._inputs: list[Op] = []
        #: What leaves the kernel, or steers it.
        self._shown: set[Value] = set()
        for node in nodes(body):
            self._add_decisions(node)
        for block, around in _blocks(body, ()):
            for op in block.effects:
                self._around[op] = around
                self._add_effect(op)
        self._varying = _reach(self._users, self._inputs)

    def _add_decisions(self, node: Node) -> None:
        self._shown.update(decisions(node))
        self._add_values(decisions(node))
        if isinstance(node, Loop):
            self._link(node.levels[0].counter, decisions(node)[1:])

    def _add_effect(self, op: Op) -> None:
        if op.kind == "load" and _is_ours(op.memory):
            self._loads[op.memory].append(op)
            self._link(op, [op.args[1], op.memory])
        elif op.kind == "store" and _is_ours(op.memory):
            self.stores[op.memory].append(op)
            self._link(op, op.args)
            self._link(op.memory, [op])
        else:
            self._inputs.append(op)
            self._shown.update(op.args)
        self._add_values(op.args)

    def _add_values(self, values: Iterable[Value]) -> None:
        for op in walk(values, self._seen, lambda op: op.target is None):
            self._seen.add(op)
            if op.kind == "input":
                self._inputs.append(op)
            elif op.target is None:
                self._link(op, op.args)

    def _link(self, user: _Item, sources: Iterable[Value | Memory]) -> None:
        for source in sources:
            if not isinstance(source, int):
                self._sources[user].append(source)
                self._users[source].append(user)

    def may_be_rom(self, memory: Memory) -> bool:
        """An UltraRAM cannot start with contents, and Vitis does not look across processes."""
        if not memory.shape or memory in self._varying or memory.storage_impl == "uram":
            return False
        return len({_processes(self._around[op]) for op in self.stores[memory]} - {()}) <= 1

    def forget_stores(self, table: Memory) -> None:
        self._sources[table] = []

    def fill_of(self, table: Memory) -> Fill:
        needed = _reach(self._sources, [table])
        readers = {op for op in self._loads[table] if op not in needed or self._shows(op)}
        conditions: dict[Node, list[Op]] = {}
        while regions := {
            node
            for op in (*needed, *readers)
            for node in (self._around.get(op, ()) if isinstance(op, Op) else ())
            if node not in conditions
        }:
            for node in regions:
                guard = 1 if isinstance(node, Block | Task) else decisions(node)[0]
                conditions[node] = [op for op in literals(guard) if op not in self._varying]
                needed |= _reach(self._sources, conditions[node])
                if isinstance(node, Loop) and self._is_counted(node, readers):
                    needed |= _reach(self._sources, [node.levels[0].counter])
        return Fill(table, needed, readers, conditions)

    def _is_counted(self, loop: Loop, readers: Iterable[Op]) -> bool:
        """How often a loop around a reader runs is of no account, unless its counter is needed."""
        is_around = any(loop in self._around[op] for op in readers)
        return not is_around and loop.levels[0].counter not in self._varying

    def _shows(self, load: Op) -> bool:
        """Whether anything but the table's own fill depends on a read of it."""
        pending: list[_Item] = [load]
        seen: set[_Item] = {load, load.memory}
        while pending:
            item = pending.pop()
            if item in self._shown:
                return True
            fresh = [user for user in self._users.get(item, ()) if user not in seen]
            seen.update(fresh)
            pending += fresh
        return False
