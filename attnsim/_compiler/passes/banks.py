"""Partition arrays where Vitis would unasked, then give every access its bank and its address."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import lru_cache
from itertools import pairwise, product
from math import gcd, prod
from typing import NamedTuple

from attnsim._compiler.ir.affine import Affine, affine
from attnsim._compiler.ir.ops import Op, Value, bounds, is_lane_number, is_pure, walk
from attnsim._compiler.ir.patterns import is_two_shifts
from attnsim._compiler.ir.regions import Loop, Node, block_at, effects, loops
from attnsim._compiler.ir.replay import Replay
from attnsim._compiler.ir.storage import Memory, Partition
from attnsim._compiler.ir.values import Values
from attnsim._core import Release

_STREAM_KINDS = ("pop", "push", "can_pop", "can_push", "level")


def _is_ours(memory: Memory) -> bool:
    return memory.kind in ("local", "static") and memory.storage_type is None


def split_into_registers(body: list[Node], threshold: int) -> None:
    """Small arrays, and those that only constants index."""
    accesses = [op for op in effects(body) if op.kind in ("load", "store")]
    indexed = {
        op.memory
        for op in accesses
        if not (isinstance(op.args[1], int) or is_lane_number(op.args[1]))
    }
    for memory in dict.fromkeys(op.memory for op in accesses):
        is_small = memory.cells // memory.reshaped_banks <= threshold and not memory.is_constant
        if _is_ours(memory) and (is_small or memory not in indexed):
            for dimension in range(len(memory.shape)):
                memory.partition_completely(dimension)


class _Use(NamedTuple):
    loop: Loop
    ops: list[Op]
    #: For each of them, its index in every dimension.
    indices: list[list[Affine]]


def partition_for_pipelines(body: list[Node], values: Values, release: Release) -> None:
    """Split or copy an array, where a pipeline needs more ports. The user's splits stand."""
    uses: dict[Memory, list[_Use]] = defaultdict(list)
    for loop in loops(body):
        accesses: dict[Memory, list[Op]] = defaultdict(list)
        for op in block_at(loop.body, 0).effects if loop.target_ii else ():
            if op.memory.kind in ("local", "static") and not op.memory.is_registers:
                accesses[op.memory].append(op)
        for memory, ops in accesses.items():
            indices = [[*map(affine, indices_of(values, memory, op.args[1]))] for op in ops]
            uses[memory].append(_Use(loop, ops, indices))
    for memory, found in uses.items():
        _add_ports(memory, found, release)


def _add_ports(memory: Memory, uses: list[_Use], release: Release) -> None:
    crowded = [use for use in uses if _busiest(memory, use) > 2 * (use.loop.target_ii or 1)]
    if not crowded or memory.storage_impl == "uram":
        return
    has_one_writer = all(_busiest(memory, use, "store") <= 1 for use in uses)
    is_bound = memory.storage_type or memory.storage_impl
    can_copy = has_one_writer and not is_bound and not memory.is_constant
    wishes = [_wish(memory, use, release) for use in crowded]
    is_agreed = len(set(map(frozenset, wishes))) == 1
    is_asked = release.partitions_for == "all" or any(u.loop.pragmas.pipeline for u in crowded)
    # For its own pipelines, an older release would rather copy, and else splits only rows.
    are_rows = set(wishes[0]) == {len(memory.shape) - 1}
    banks = memory.banks
    for wish in wishes if is_agreed and (is_asked or (are_rows and not can_copy)) else ():
        for dimension, factor in wish.items():
            others = memory.banks // memory.factor(dimension)
            if memory.factor(dimension) < factor <= release.most_unasked_banks // others:
                memory.partitions[dimension] = Partition("cyclic", factor)
    if can_copy and memory.banks == banks:
        memory.read_ports = release.most_unasked_readers


def _busiest(memory: Memory, use: _Use, kind: str | None = None) -> int:
    """How many of an iteration's accesses are sure to meet in one bank."""

    def digit(form: Affine, dimension: int) -> Hashable:
        if memory.partitions[dimension].kind == "block":
            return form.terms, form.constant // memory.bank_shape[dimension]
        return form.terms, form.constant % memory.factor(dimension)

    banks = Counter(
        tuple(digit(index[dimension], dimension) for dimension in memory.partitions)
        for op, index in zip(use.ops, use.indices, strict=True)
        if kind in (None, op.kind)
    )
    return max(banks.values(), default=0)


def _wish(memory: Memory, use: _Use, release: Release) -> dict[int, int]:
    """By dimension, the cyclic factor that would serve an iteration in one cycle."""
    is_updated = len({op.kind for op in use.ops}) > 1
    if release.partitions_for == "none" or (is_updated and not use.loop.pragmas.pipeline):
        return {}
    factors = {}
    for dimension, extent in enumerate(memory.shape):
        forms = [index[dimension] for index in use.indices]
        offsets = {form.constant for form in forms}
        is_row = dimension == len(memory.shape) - 1
        is_free = not memory.partitions or (is_row and dimension not in memory.partitions)
        if is_free and len(offsets) > 1 and len({form.terms for form in forms}) == 1:
            # Both ports of a bank serve, where this dimension alone tells the accesses apart.
            tells_apart = len(offsets) == sum(op.lanes for op in use.ops)
            may_share = forms[0].stride() % 2 == 0 or not use.loop.pragmas.pipeline
            sharing = 2 if tells_apart and may_share else 1
            least = -(-len(offsets) // sharing)
            for factor in range(least, min(extent, release.most_unasked_banks) + 1):
                if max(Counter(offset % factor for offset in offsets).values()) <= sharing:
                    # With BIND_STORAGE, only if each access then keeps to one bank.
                    if memory.storage_type is None or forms[0].stride() % factor == 0:
                        factors[dimension] = factor
                    break
    return factors


def indices_of(values: Values, memory: Memory, index: Value) -> list[Value]:
    """A flat index as one index for each dimension, outermost first."""
    found = []
    for extent in reversed(memory.shape[1:]):
        index, inner = values.split(index, extent)
        found.append(inner)
    return [values.within(index, 0, memory.shape[0] - 1), *reversed(found)]


def assign_banks(body: list[Node], values: Values) -> None:
    """Give each access of a memory or a stream its bank and its address."""
    first_lane = Replay(values)
    is_costly: dict[Value, bool] = {}
    for op in effects(body):
        if op.kind not in ("load", "store", *_STREAM_KINDS):
            continue
        memory, (when, index, *value) = op.memory, op.args
        lane = values.lane(op.lanes)
        if isinstance(lane, Op):
            op.bank_step = _bank_step(memory, affine(index).coefficient(lane))
            first_lane.assign(lane, 0)
            index = first_lane.value(index)
        values.where, op.index = op.where, affine(index)
        bank, address, op.banks, op.rotation = locate(values, memory, index, not value)
        if op.bank_step:
            bank = values.add(bank, values.mul(lane, op.bank_step))
        if op.kind in _STREAM_KINDS:
            op.args = (when, bank, *value)
        elif memory.is_registers:
            op.kind, op.args = ("set", (when, bank, *value)) if value else ("get", (1, bank))
        else:
            op.kind = "write" if value else "read"
            # Our own RAM may be read on a guess, so a read waits for no condition but a counter's.
            for source in walk([when], is_costly):
                is_made_of_costly = is_pure(source) and any(map(is_costly.get, source.args))
                is_costly[source] = source.target is not None or is_made_of_costly
            op.args = (
                when
                if value or memory.is_external or memory.part or not is_costly.get(when)
                else 1,
                bank,
                address,
                *value,
            )


def _bank_step(memory: Memory, cells: int) -> int:
    """From a bank to that of the cell so many on, along one cyclic dimension."""
    banks = 1
    for dimension in reversed(range(len(memory.shape))):
        if cells < memory.shape[dimension]:
            break
        cells, banks = cells // memory.shape[dimension], banks * memory.factor(dimension)
    return cells * banks


class Place(NamedTuple):
    """Where an access lands in a partitioned array."""

    bank: Value
    address: Value
    #: As in `Op`.
    banks: tuple[int, ...]
    rotation: tuple[tuple[Value, int], ...] = ()


def locate(values: Values, memory: Memory, index: Value, is_guess: bool = True) -> Place:
    """A guess may have any index, so shares a port only if its bank is sure to differ even then."""
    bank_shape = memory.bank_shape
    last_word = prod(bank_shape) - 1
    if not memory.partitions:
        word = values.within(_by_rows(values, affine(index)), 0, last_word) if last_word > 0 else 0
        return Place(0, word, (0,))
    bank: Value = 0
    address: Value = 0
    row: Value
    choices, rotation, only_rotates = [], [], True
    weight = memory.banks
    for dimension, position in enumerate(indices_of(values, memory, index)):
        factor, depth = memory.factor(dimension), bank_shape[dimension]
        is_cyclic = factor > 1 and memory.partitions[dimension].kind == "cyclic"
        form = affine(position)
        step = gcd(form.stride(), factor) if is_cyclic else 1
        rotates = is_cyclic and depth > 1 and step < factor
        if rotates:
            row, digit, shared = _rotated(values, form, factor)
        elif depth == 1:
            digit, row = position, 0
        elif factor > 1 and not is_cyclic:
            digit, row = values.split(position, depth)
        else:
            row, digit = values.split(position, factor)
        lo, hi = bounds(digit := values.within(digit, 0, factor - 1))
        fixed: tuple[Value, int] = (-1, lo) if lo == hi else (digit, 0)
        rotation.append((shared, form.constant % factor) if rotates else fixed)
        only_rotates &= rotates or lo == hi
        weight //= factor
        first = max(lo, 0) + (form.constant - max(lo, 0)) % step
        digits = range(weight * first, weight * min(hi, factor - 1) + 1, weight * step)
        choices.append(digits or range(1))
        bank = values.add(values.mul(bank, factor), digit)
        address = values.add(values.mul(address, depth), row)
    banks = _sums(*choices)
    address = values.within(_by_rows(values, affine(address)), 0, last_word)
    if len(banks) == 1:
        return Place(banks[0], address, banks)
    return Place(bank, address, banks, tuple(rotation) if only_rotates or not is_guess else ())


@lru_cache(maxsize=256)
def _sums(*choices: range) -> tuple[int, ...]:
    """Many accesses may each reach the same thousands of banks."""
    return tuple(map(sum, product(*choices)))


def _by_rows(values: Values, address: Affine) -> Value:
    """As `(i * rows + j) * columns + k`, where that takes adders and `i * cells` a multiplier."""
    terms = sorted(address.terms, key=lambda term: -term[1])
    steps = [step for _, step in terms]
    ratios = [divmod(outer, inner) for outer, inner in pairwise([*steps, 1])]
    is_cheaper = not all(map(is_two_shifts, steps)) and all(
        ratio > 0 and not rest and is_two_shifts(ratio) for ratio, rest in ratios
    )
    if not is_cheaper:
        return values.linear(address)
    total: Value = 0
    for (atom, _), (ratio, _) in zip(terms, ratios, strict=True):
        total = values.mul(values.add(total, atom), ratio)
    return values.add(total, address.constant)


def _rotated(values: Values, form: Affine, factor: int) -> tuple[Value, Value, Value]:
    """Row, bank, and the bank that it is an offset from. Neighbours thus share one divider."""
    lift = -(Affine(form.terms).bounds()[0] // factor) * factor
    row, shared = values.split(values.linear(Affine(form.terms, lift)), factor)
    rows, offset = divmod(form.constant - lift, factor)
    wraps = values.lt(factor - offset - 1, shared)
    bank = values.select(wraps, values.add(shared, offset - factor), values.add(shared, offset))
    return values.add(values.add(row, wraps), rows), bank, shared
