"""Operands for each operator, and what numpy makes of them. Bit patterns are uint64 arrays."""

import ctypes

import numpy as np

from attnsim._compiler.operators.library import shared_library

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
ARITHMETIC = {"add": np.add, "mul": np.multiply, "div": np.divide}
# The floats and the double that lie nearest to a multiple of pi / 2.
HARD_ANGLES = [16367173 * 2.0**72, 252.89820861816406, 6381956970095103 * 2.0**797]


def to_bits(values):
    return values.view(f"u{values.itemsize}").astype(np.uint64)


def from_bits(bits, dtype):
    return bits.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def flushed(values):
    """With each subnormal as a zero of its sign."""
    tiny = np.abs(values) < np.finfo(values.dtype).tiny
    return np.where(tiny, np.copysign(0, values), values).astype(values.dtype)


def rounded(exact, dtype):
    """In a narrower format. Four times its size tells whether it underflows once rounded."""
    underflows = np.abs((4 * exact).astype(dtype)) < 4 * np.finfo(dtype).tiny
    return np.where(underflows, np.copysign(0, exact), exact).astype(dtype)


def float_corners(dtype):
    values = [0, 0.5, 1, 1.5, 2, 3, 10, np.inf, np.nan, np.pi / 4, np.pi / 2, np.pi, *HARD_ANGLES]
    values += [2.0**31, 2.0**63, 2.0**64, 65520, 2.0**-25, 2.0**-150]
    info = np.finfo(dtype)
    edges = [float(edge) for edge in (info.smallest_subnormal, info.tiny, info.max)]
    values += [*edges, 2 * edges[1], 2.0**-14, 2.0**-126]
    values += [
        2.0**-14 - 2.0**-26,
        2.0**-126 - 2.0**-151,
        *np.log(edges),
        info.eps / 2,
        1 / info.eps,
        2 / float(info.eps),
    ]
    with np.errstate(over="ignore"):  # some become infinity, which is an edge too
        centres = to_bits(np.abs(np.array(values).astype(dtype)))
    sizes = np.unique([centres, centres + 1, np.maximum(centres, 1) - 1])
    return np.concatenate([sizes, sizes | (1 << (info.bits - 1))])


def random_floats(rng, dtype, count):
    """Any pattern, everyday sizes, few set bits (so ties), subnormals and the neighbours of 1."""
    info = np.finfo(dtype)
    patterns = rng.integers(0, 2**info.bits, count, dtype=np.uint64)
    everyday = to_bits((rng.normal(size=count) * 2 ** rng.uniform(-4, 9, count)).astype(dtype))
    shift = rng.integers(0, info.nmant + 1, count, dtype=np.uint64)
    subnormal = patterns >> (info.nexp + shift)
    near_one = to_bits(np.ones(1, dtype)) + subnormal - (subnormal[::-1] >> 1)
    kinds = [patterns, patterns >> shift << shift, everyday, everyday >> shift << shift]
    return np.choose(rng.integers(0, 6, count), [*kinds, subnormal, near_one])


def random_integers(rng, count):
    left, right = rng.integers(0, 64, (2, count), dtype=np.uint64)
    sparse = rng.integers(0, 2**64, count, dtype=np.uint64) >> right << left
    sparse += rng.integers(-1, 2, count).astype(np.uint64)
    return np.where(rng.random(count) < 0.5, sparse, -sparse)


@np.errstate(all="ignore")
def operands(operator, count, seed=0):
    """Every corner case, or pair of them, and then `count` random vectors."""
    rng = np.random.default_rng([seed, *operator.name.encode()])
    form, kind = operator.name.split("_", 1)
    dtype = FLOATS[form]
    if kind.startswith("from"):
        edges = [
            sign * (2**n + tie + nudge) % 2**64
            for n in range(64)
            for tie in (0, 2**n >> 11, 2**n >> 24, 2**n >> 53)
            for nudge in (-1, 0, 1)
            for sign in (1, -1)
        ]
        a = np.concatenate([np.array(edges, np.uint64), random_integers(rng, count)])
        return a, np.zeros_like(a)
    corners, a = float_corners(dtype), random_floats(rng, dtype, count)
    if len(operator.operand_bits) == 1:
        a = np.concatenate([corners, a])
        return a, np.zeros_like(a)

    if kind == "pow":  # results across the whole range, where errors in the logarithm show most
        info = np.finfo(dtype)
        target = rng.uniform(info.minexp - info.nmant - 2, info.maxexp + 1, count)
        power = target / np.log2(np.abs(from_bits(a, dtype)))
        related = to_bits(np.where(from_bits(a, dtype) < 0, np.rint(power), power).astype(dtype))
    else:  # sums that cancel
        width = operator.operand_bits[0]
        flips = random_integers(rng, count) >> rng.integers(65 - width, 64, count, dtype=np.uint64)
        related = a ^ flips ^ (1 << (width - 1))
    b = np.where(rng.random(count) < 0.5, related, random_floats(rng, dtype, count))
    first, second = np.meshgrid(corners, corners)
    return np.concatenate([first.ravel(), a]), np.concatenate([second.ravel(), b])


def model(operator, a, b):
    """The C model's results, through the call that the bank's fast model makes."""
    library, y = shared_library(), np.zeros_like(a)
    library.attnsim_bank_operator.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.attnsim_bank_operator(operator.name.encode()))
    a, b = (x.astype(f"u{operator.operand_bits[0] // 8}") for x in (a, b))
    y = y.astype(f"u{max(1, operator.result_bits // 8)}")
    rows = [word for x in (a, b, y) for word in (ctypes.c_void_p(x.ctypes.data), 8 * x.itemsize)]
    library.attnsim_bank_run(handle, len(a), *rows)
    return y.astype(np.uint64)


@np.errstate(all="ignore")
def exact_reference(operator, a, b):
    """The only right bits, for an operator that is correctly rounded."""
    form, kind = operator.name.split("_", 1)
    x, y = (flushed(from_bits(bits, FLOATS[form])) for bits in (a, b))
    if kind == "cmp":
        flags = [x < y, x == y, x > y, np.isnan(x) | np.isnan(y)]
        return sum(flag.astype(np.uint64) << bit for bit, flag in enumerate(flags))
    if kind == "to_i64":
        size = np.abs(x.astype(np.float64))
        whole = np.where(size < 2.0**64, size, 2.0**63).astype(np.uint64)
        return np.where(x < 0, -whole, whole)
    if kind in ARITHMETIC or operator.function.in_cmath:
        function, count = ARITHMETIC.get(kind) or getattr(np, kind), len(operator.operand_bits)
        result = function(*(x, y)[:count])
        # A long double would round twice, so it only says which results underflow.
        wide = rounded(function(*(x.astype(np.longdouble), y)[:count]), x.dtype)
        result = np.where(wide == 0, wide, result)
    elif kind.startswith("from"):
        result = (a.view(np.int64) if kind == "from_i64" else a).astype(FLOATS[form])
    else:
        result = rounded(x.astype(np.float64), FLOATS[kind.removeprefix("to_")])
    return to_bits(np.where(np.isnan(result), result.dtype.type(np.nan), result))


@np.errstate(all="ignore")
def ulp_errors(got, true):
    """Units in the last place from `true`, a long double. A wrong sign or kind is infinite."""
    info = np.finfo(got.dtype)
    top = np.ldexp(np.longdouble(1), info.maxexp)
    exponent = np.frexp(np.clip(np.abs(true), info.tiny, info.max))[1]
    distance = np.abs(np.clip(got.astype(np.longdouble), -top, top) - np.clip(true, -top, top))
    errors = np.ldexp(distance, info.nmant + 1 - exponent).astype(np.float64)
    errors[(got == 0) & (np.abs(true) < info.tiny * (1 + 2 * info.eps))] = 0  # it underflows
    errors[(np.signbit(got) != np.signbit(true)) | np.isnan(got)] = np.inf
    errors[np.isinf(true) & ~np.isinf(got)] = np.inf
    return np.where(np.isnan(true), np.where(np.isnan(got), 0, np.inf), errors)


@np.errstate(all="ignore")
def errors_against_numpy(operator, a, b, y):
    """Error in ULP for an elementary function; for the rest, 0 if the bits are right, else inf."""
    form, kind = operator.name.split("_", 1)
    if not operator.function.max_ulp:
        return np.where(y == exact_reference(operator, a, b), 0, np.inf)
    wide = [flushed(from_bits(x, FLOATS[form])).astype(np.longdouble) for x in (a, b)]
    true = getattr(np, kind)(*wide[: len(operator.operand_bits)])
    if kind == "pow":  # glibc's powl(-inf, -2^63) is inf, where C and its pow say 0
        true = np.where(np.isinf(wide[0]), np.power(*(x.astype(np.float64) for x in wide)), true)
    return ulp_errors(from_bits(y, FLOATS[form]), true)
