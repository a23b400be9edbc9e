"""How many bits of each value hardware must build: what its range needs, or its readers want."""

from __future__ import annotations

from collections.abc import Iterator

from attnsim._compiler.ir.ops import Op, Value, bits_for, bounds, walk
from attnsim._compiler.ir.regions import Node, decisions, effects, nodes

_ALL = 1 << 30
#: The low bits of their result depend only on the low bits of their operands.
_MODULAR = ("add", "sub", "mul", "and", "or", "xor", "within", "parameter")


class Widths:
    """Indexed by a value, it gives the bits that are built for it."""

    def __init__(self, body: list[Node]) -> None:
        roots: list[Value] = list(effects(body))
        for node in nodes(body):
            roots += decisions(node)
        wanted = {root: _ALL for root in roots if isinstance(root, Op)}
        self._bits: dict[Op, int] = {}
        for op in reversed(list(walk(roots, enter=lambda _: True))):
            bits = bits_for(op.lo, op.hi)
            if op.args and op.kind != "core":
                bits = max(1, min(bits, wanted[op]))
            self._bits[op] = bits
            for argument, need in zip(op.args, _needs(op, bits), strict=False):
                if isinstance(argument, Op):
                    wanted[argument] = max(wanted.get(argument, 0), need)

    def __getitem__(self, value: Value) -> int:
        return (isinstance(value, Op) and self._bits.get(value)) or bits_for(*bounds(value))

    def __setitem__(self, op: Op, bits: int) -> None:
        self._bits[op] = bits

    def copy(self) -> Widths:
        copy = Widths([])
        copy._bits = dict(self._bits)
        return copy


def _needs(op: Op, bits: int) -> Iterator[int]:
    last = op.args[-1] if op.args else 0
    if op.kind in _MODULAR:
        yield from (bits, bits)
    elif op.kind == "wrap":
        yield min(bits, op.wrap.bits)
    elif op.kind == "select":
        yield from (1, bits, bits)
    elif op.kind == "shl":
        yield from (bits - bounds(last)[0], _ALL)
    elif op.kind == "shr":
        yield from (bits + bounds(last)[1], _ALL)
    elif op.kind == "concat":
        yield from op.widths
    elif op.kind in ("set", "write"):
        yield from [_ALL] * (len(op.args) - 1) + [op.memory.bits]
    else:
        yield from [_ALL] * len(op.args)
