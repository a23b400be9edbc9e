"""Calls that only compute: <cmath>'s operators and LLVM's integer intrinsics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from attnsim._compiler.frontend.link import MATHS_CALL
from attnsim._compiler.frontend.llvm import Type
from attnsim._compiler.ir.ops import Value, range_of
from attnsim._compiler.lower.arithmetic import Arithmetic, Item
from attnsim._compiler.operators.catalogue import CMATH

_ALIASES = {"minnum": "fmin", "maxnum": "fmax", "minimumnum": "fmin", "maximumnum": "fmax"}
_FLOAT = {*CMATH, "powi", "fabs", "copysign", "fmin", "fmax"}
_INTEGER = {"abs", "smin", "smax", "umin", "umax", "ctlz", "cttz", "ctpop", "bswap", "bitreverse"}
_OTHER = {"fshl", "fshr", "expect", "is", "fmuladd"}
_CHECKED = re.compile(r"@llvm\.([su](?:add|sub|mul)\.(?:with\.overflow|sat))\.i\d+")
_SINGLE = Type("float", 32)


@lru_cache(maxsize=256)
def intrinsic_name(callee: str) -> str | None:
    """The name under which `call_intrinsic` computes a callee, if it does."""
    if found := MATHS_CALL.fullmatch(callee):
        return found[1]
    if found := _CHECKED.fullmatch(callee):
        return found[1]
    if callee in ("@abs", "@labs", "@llabs"):
        return "abs"
    name = callee.split(".")[1] if callee.startswith("@llvm.") else ""
    name = _ALIASES.get(name, name)
    return name if name in _FLOAT | _INTEGER | _OTHER else None


def call_intrinsic(
    maths: Arithmetic, name: str, types: Sequence[Type], args: Sequence[Value]
) -> Item:
    """The result of a call, as operations."""
    if "." in name:
        return _checked(maths, name, types[0].bits, args)
    if name == "expect":
        return args[0]
    if name == "is":
        return _is_in_class(maths, types[0], *args)
    if name == "fmuladd":
        product = maths.float_operation("mul", types[0], args[0], args[1])
        return maths.float_operation("add", types[0], product, args[2])
    if name == "powi":
        exponent = maths.to_float(maths.signed(args[1], types[1].bits), types[0])
        return _float(maths, "pow", types[0], [args[0], exponent])
    if name in _FLOAT:
        return _float(maths, name, types[0], args)
    return _integer(maths, name, types[0].bits, args)


def _float(maths: Arithmetic, name: str, type_: Type, args: Sequence[Value]) -> Value:
    values, magnitude = maths.values, type_.bits - 1
    if name == "fabs":
        return values.wrap(args[0], magnitude, False)
    if name == "copysign":
        return values.concat([(args[0], magnitude), (values.field(args[1], magnitude, 1), 1)])
    if name in ("fmin", "fmax"):
        a, b = args
        is_nan = values.lt(_infinity(type_), values.wrap(a, magnitude, False))
        beaten = maths.compare_floats("olt" if name == "fmin" else "ogt", type_, b, a)
        return values.select(values.either(is_nan, beaten), b, a)
    if f"f{type_.bits}" not in CMATH[name].formats:
        widened = [maths.convert(argument, type_, _SINGLE) for argument in args]
        return maths.convert(maths.float_operation(name, _SINGLE, *widened), _SINGLE, type_)
    return maths.float_operation(name, type_, *args)


def _fraction_bits(type_: Type) -> int:
    return {16: 10, 32: 23}.get(type_.bits, 52)


def _infinity(type_: Type) -> int:
    return (1 << type_.bits - 1) - (1 << _fraction_bits(type_))


def _is_in_class(maths: Arithmetic, type_: Type, value: Value, mask: Value) -> Value:
    """`llvm.is.fpclass`: two bits for NaN, then one for each class from -infinity to +infinity."""
    assert isinstance(mask, int)
    values, infinity, normal = maths.values, _infinity(type_), 1 << _fraction_bits(type_)
    size, negative = (
        values.wrap(value, type_.bits - 1, False),
        values.field(value, type_.bits - 1, 1),
    )
    found = values.lt(infinity, size) if mask & 3 else 0
    for rank, (lo, hi) in enumerate(
        [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity,) * 2]
    ):
        wanted = values.select(negative, mask >> 5 - rank & 1, mask >> 6 + rank & 1)
        inside = values.both(values.lt(lo - 1, size), values.lt(size, hi + 1))
        found = values.either(found, values.both(wanted, inside))
    return found


def _integer(maths: Arithmetic, name: str, bits: int, args: Sequence[Value]) -> Value:
    values = maths.values
    a = values.wrap(args[0], bits, name in ("abs", "smin", "smax"))
    if name == "abs":
        return maths.fit(values.select(values.lt(a, 0), values.sub(0, a), a), bits)
    if name[1:] in ("min", "max"):
        b = values.wrap(args[1], bits, name[0] == "s")
        return values.select(values.lt(a, b), *((a, b) if name[1:] == "min" else (b, a)))
    if name in ("fshl", "fshr"):
        joined = values.concat([(args[1], bits), (a, bits)])
        amount = values.rem(values.wrap(args[2], bits, False), bits)
        return maths.fit(
            values.shr(joined, values.sub(bits, amount) if name == "fshl" else amount), bits
        )
    if name in ("ctlz", "cttz"):
        return _count_zeros(maths, a, bits, from_top=name == "ctlz")
    step = 8 if name == "bswap" else 1
    pieces = [values.field(a, start, step) for start in range(0, bits, step)]
    if name != "ctpop":
        return values.concat([(piece, step) for piece in reversed(pieces)])
    while len(pieces) > 1:
        pieces = [*pieces[2:], values.add(pieces[0], pieces[1])]
    return pieces[0]


def _checked(maths: Arithmetic, name: str, bits: int, args: Sequence[Value]) -> Item:
    """`sadd.sat` saturates. `sadd.with.overflow` wraps, and also says whether it did."""
    values, is_signed = maths.values, name[0] == "s"
    operate = {"add": values.add, "sub": values.sub, "mul": values.mul}[name[1:4]]
    exact = operate(*(values.wrap(each, bits, is_signed) for each in args))
    least, most = range_of(bits, is_signed)
    under, over = values.lt(exact, least), values.lt(most, exact)
    wrapped = values.wrap(exact, bits, is_signed)
    if name.endswith(".sat"):
        return values.select(under, least, values.select(over, most, wrapped))
    return wrapped, values.either(under, over)


def _count_zeros(maths: Arithmetic, value: Value, bits: int, from_top: bool) -> Value:
    values, half = maths.values, bits // 2
    if bits == 1:
        return values.not_(value)
    halves = [
        (values.field(value, 0, half), half),
        (values.field(value, half, bits - half), bits - half),
    ]
    (near, near_bits), (far, far_bits) = reversed(halves) if from_top else halves
    beyond = values.add(_count_zeros(maths, far, far_bits, from_top), near_bits)
    return values.select(values.eq(near, 0), beyond, _count_zeros(maths, near, near_bits, from_top))
