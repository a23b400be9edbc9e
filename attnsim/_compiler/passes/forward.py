"""Let an iteration take the value that the one before it stored, without waiting for the RAM.

A register keeps the last store's index and value. So a histogram runs at II=1, as in Vitis.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from attnsim._compiler.ir.affine import affine
from attnsim._compiler.ir.facts import pinned
from attnsim._compiler.ir.ops import Op, Value, bits_for, walk
from attnsim._compiler.ir.regions import Loop, Node, block_at, loops
from attnsim._compiler.ir.replay import Replay
from attnsim._compiler.ir.storage import Memory, register
from attnsim._compiler.ir.values import Values
from attnsim._compiler.schedule.distance import Span, distance


def forward_stores(body: list[Node], values: Values) -> list[Node]:
    """The body, with a bypass for each RAM that a loop updates back to back."""
    for loop in loops(body):
        loop.forwarded = tuple(_updated_back_to_back(loop))
    return _Forwarder(values).run(body) if any(loop.forwarded for loop in loops(body)) else body


def _updated_back_to_back(loop: Loop) -> Iterator[Memory]:
    """Arrays with one load, and one store made from it that the next iteration may load."""
    accesses: dict[Memory, list[Op]] = defaultdict(list)
    for op in block_at(loop.body, 0).effects if loop.target_ii else ():
        if not op.memory.is_registers and op.memory not in loop.locals:
            accesses[op.memory].append(op)
    waived = {waiver.memory for waiver in loop.pragmas.waivers}
    for memory, ops in accesses.items():
        is_update = [(op.kind, op.lanes) for op in ops] == [("load", 1), ("store", 1)]
        if not is_update or memory in waived or not memory.cells:
            continue
        load, store = (Span(affine(op.args[1]), 1, pinned(op.predicate)) for op in ops)
        if distance(store, load, loop) == 1 and ops[0] in walk(ops[1].args):
            yield memory


class _Forwarder(Replay):
    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self._last: dict[Memory, tuple[Memory, Memory]] = {}

    def loop(self, loop: Loop, when: Value) -> None:
        for memory in loop.forwarded:
            index_bits = bits_for(0, memory.cells)
            index = register(f"{memory.name}_last_index", index_bits, False, memory.where)
            value = register(memory.name, memory.bits, memory.signed, memory.where)
            self.builder.store(index, 0, memory.cells, 1)
            self._last[memory] = index, value
        super().loop(loop, when)
        self._last.clear()

    def access(self, op: Op, memory: Memory, args: list[Value], when: Value) -> Value:
        found = super().access(op, memory, args, when)
        if memory not in self._last:
            return found
        values, builder, (index, value) = self.values, self.builder, self._last[memory]
        if op.kind == "store":
            builder.store(index, 0, args[0], when)
            builder.store(value, 0, args[1], when)
            return found
        is_fresh = values.eq(builder.load(index, 0, 1), args[0])
        return values.select(is_fresh, builder.load(value, 0, 1), found)
