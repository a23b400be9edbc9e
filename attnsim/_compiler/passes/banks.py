"""Partition arrays where Vitis would unasked, then give every access its bank and its address."""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from math import gcd, prod

from attnsim._compiler.ir.affine import Affine, affine
from attnsim._compiler.ir.ops import Op, Value, bounds, walk
from attnsim._compiler.ir.regions import Node, block_at, effects, loops
from attnsim._compiler.ir.storage import Memory, Partition
from attnsim._compiler.ir.values import Values

_MOST_UNASKED_BANKS = 1024
_STREAM_KINDS = ("pop", "push", "can_pop", "can_push", "level")


def _is_ours(memory: Memory) -> bool:
    return memory.kind in ("local", "static") and memory.storage_type is None


def split_into_registers(body: list[Node], threshold: int) -> None:
    """Small arrays, and those that only constants index."""
    accesses = [op for op in effects(body) if op.kind in ("load", "store")]
    indexed = {op.memory for op in accesses if not isinstance(op.args[1], int)}
    for memory in dict.fromkeys(op.memory for op in accesses):
        is_small = memory.cells <= threshold and not memory.is_constant
        if _is_ours(memory) and (is_small or (memory not in indexed and not memory.partitions)):
            for dimension in range(len(memory.shape)):
                memory.partition_completely(dimension)


def partition_for_pipelines(body: list[Node], values: Values) -> None:
    """Split an array that the user left whole, where a pipeline needs more than its two ports."""
    whole = {op.memory for op in effects(body) if _is_ours(op.memory) and not op.memory.partitions}
    whole = {memory for memory in whole if not memory.is_registers}
    for loop in loops(body):
        if loop.target_ii is None:
            continue
        accesses: dict[Memory, list[Op]] = defaultdict(list)
        for op in block_at(loop.body, 0).effects:
            if op.memory in whole:
                accesses[op.memory].append(op)
        for memory, ops in accesses.items():
            wanted = -(-len(ops) // (2 * loop.target_ii))
            indices = [[affine(i) for i in indices_of(values, memory, op.args[1])] for op in ops]
            for dimension in reversed(range(len(memory.shape))):
                if memory.banks < wanted:
                    _spread(memory, dimension, [index[dimension] for index in indices], wanted)


def _spread(memory: Memory, dimension: int, forms: list[Affine], wanted: int) -> None:
    offsets = {form.constant for form in forms}
    extent, others = memory.shape[dimension], memory.banks // memory.factor(dimension)
    if len(offsets) == 1 or len({form.terms for form in forms}) > 1:
        return
    factor = min(extent, 1 << (min(len(offsets), -(-wanted // others)) - 1).bit_length())
    if len(offsets) == extent:
        factor = extent
    is_static = factor == extent or forms[0].stride() % factor == 0
    spreads = len({offset % factor for offset in offsets}) > 1
    if is_static and spreads and memory.factor(dimension) < factor <= _MOST_UNASKED_BANKS // others:
        memory.partitions[dimension] = Partition("cyclic", factor)


def indices_of(values: Values, memory: Memory, index: Value) -> list[Value]:
    found = []
    for extent in reversed(memory.shape[1:]):
        index, inner = values.split(index, extent)
        found.append(inner)
    return [values.within(index, 0, memory.shape[0] - 1), *reversed(found)]


def assign_banks(body: list[Node], values: Values) -> None:
    for op in effects(body):
        if op.kind not in ("load", "store", *_STREAM_KINDS):
            continue
        memory, (when, index, *value) = op.memory, op.args
        values.where, op.index = op.where, affine(index)
        bank, address, op.banks = locate(values, memory, index)
        if op.kind in _STREAM_KINDS:
            op.args = (when, bank, *value)
        elif memory.is_registers:
            op.kind, op.args = ("set", (when, bank, *value)) if value else ("get", (1, bank))
        else:
            op.kind = "write" if value else "read"
            # Our own RAM may be read on a guess, so a read waits for no condition but a counter's.
            is_cheap = all(source.target is None for source in walk([when]))
            op.args = (
                when if value or memory.is_external or is_cheap else 1,
                bank,
                address,
                *value,
            )


def locate(values: Values, memory: Memory, index: Value) -> tuple[Value, Value, tuple[int, ...]]:
    last_word = memory.bank_words - 1
    if not memory.partitions:
        return (
            0,
            values.within(values.linear(affine(index)), 0, last_word) if last_word > 0 else 0,
            (0,),
        )
    bank: Value = 0
    address: Value = 0
    row: Value
    choices = []
    for dimension, position in enumerate(indices_of(values, memory, index)):
        factor, depth = memory.factor(dimension), memory.bank_shape[dimension]
        if depth == 1:
            digit, row = position, 0
        elif factor > 1 and memory.partitions[dimension].kind == "block":
            digit, row = values.split(position, depth)
        else:
            row, digit = values.split(position, factor)
        lo, hi = bounds(digit := values.within(digit, 0, factor - 1))
        weight = prod(memory.factor(inner) for inner in range(dimension + 1, len(memory.shape)))
        form = affine(position)
        is_cyclic = factor > 1 and memory.partitions[dimension].kind == "cyclic"
        step = gcd(form.stride(), factor) if is_cyclic else 1
        digits = range(max(lo, 0), min(hi, factor - 1) + 1)
        choices.append([weight * d for d in digits if (d - form.constant) % step == 0] or [0])
        bank = values.add(values.mul(bank, factor), digit)
        address = values.add(values.mul(address, depth), row)
    banks = tuple(map(sum, product(*choices)))
    address = values.within(values.linear(affine(address)), 0, last_word)
    return banks[0] if len(banks) == 1 else bank, address, banks
