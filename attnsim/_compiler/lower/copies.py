"""memcpy, memmove and memset: one access for a word, and a loop for an array."""

from __future__ import annotations

from math import gcd, lcm

from attnsim._compiler.ir.affine import affine
from attnsim._compiler.ir.ops import Value
from attnsim._compiler.ir.regions import Level, Loop
from attnsim._compiler.ir.replay import new_counter, reading
from attnsim._compiler.lower.frame import Frame
from attnsim._compiler.lower.variables import Pointer

#: Copies up to this size are taken for a struct's, whatever they look like.
_SMALL_BYTES = 16
_LARGEST_WORD_BYTES = 512


def copy(
    frame: Frame,
    target: Pointer,
    source: Pointer | Value,
    size: Value,
    may_overlap: bool,
    when: Value,
) -> None:
    """`source` is a pointer, or the byte to fill with."""
    values, builder = frame.values, frame.builder
    pointers = [target, source] if isinstance(source, Pointer) else [target]
    variables = [variable for pointer in pointers for variable in pointer.targets]
    leaves = [leaf for variable in variables for leaf in variable.type.leaves()]
    if size == 0 or not leaves or any(leaf.kind == "stream" for leaf in leaves):
        return

    def move(offset: Value, step: int, when: Value) -> None:
        if isinstance(source, Pointer):
            bits = source.moved(values, offset).load(builder, step, when)
        else:
            bits = values.concat([(source, 8)] * step)
        target.moved(values, offset).store(builder, step, bits, when)

    word = lcm(*(variable.word_size for variable in variables))
    if word > _LARGEST_WORD_BYTES and all(len(v.memories) == 1 for v in variables):
        word = max(leaf.size for leaf in leaves)
    if isinstance(size, int) and size <= max(word, _SMALL_BYTES):
        move(0, size, when)
        return
    step = gcd(word, affine(size).stride(), affine(size).constant)
    trips = values.split(size, step)[0]
    counter = new_counter(trips)
    name = f"{'memcpy' if isinstance(source, Pointer) else 'memset'}_{variables[0].name}"
    loop = Loop(name, values.where, [Level(counter, trips)], when, calls=frame.calls, is_copy=True)
    with builder.inside(loop):
        position = reading(counter)
        if (
            may_overlap
            and isinstance(source, Pointer)
            and set(source.targets) & set(target.targets)
        ):
            from_end = values.sub(values.sub(trips, 1), position)
            position = values.select(values.lt(source.offset, target.offset), from_end, position)
        move(values.mul(position, step), step, 1)
