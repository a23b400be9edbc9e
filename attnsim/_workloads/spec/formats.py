"""Number formats by name. Their bits are in `codec`, which needs numpy."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator

#: The formats that share a tolerance, from the finest to the coarsest.
Family = Literal["float32", "float16", "bfloat16", "fixed", "int8", "fp8"]


@dataclass(frozen=True)
class Format:
    """What the bits of one number mean."""

    name: str
    kind: Literal["float", "fixed", "integer"]
    bits: int
    family: Family
    largest: float
    signed: bool = True
    fraction_bits: int = 0
    #: A float's exponent bias, and a code for NaN if it has one.
    bias: int = 0
    nan_code: int | None = None

    @property
    def storage_bytes(self) -> int:
        """The size of a C++ variable of this format."""
        return 1 << (max(self.bits, 8) - 1).bit_length() - 3


def _float(
    name: str, exponent_bits: int, fraction_bits: int, family: Family = "fp8", bias: int = 0
) -> Format:
    """In ml_dtypes' names, `fn` has no infinity, and `uz` has its NaN in place of minus zero."""
    bits, unsigned_zero = 1 + exponent_bits + fraction_bits, name.endswith("uz")
    bias = bias or 2 ** (exponent_bits - 1) - 1 + unsigned_zero
    ones = 2 ** (bits - 1) - 1
    if unsigned_zero or bits < 8:
        top, nan = ones, ones + 1 if unsigned_zero else None
    else:
        top, nan = ones - (1 if name.endswith("fn") else 2**fraction_bits), 2**bits - 1
    exponent, fraction = divmod(top, 2**fraction_bits)
    largest = math.ldexp(1 + fraction / 2**fraction_bits, exponent - bias)
    return Format(name, "float", bits, family, largest, True, fraction_bits, bias, nan)


_FLOATS = {
    each.name: each
    for each in (
        _float("float64", 11, 52, "float32"),
        _float("float32", 8, 23, "float32"),
        _float("float16", 5, 10, "float16"),
        _float("bfloat16", 8, 7, "bfloat16"),
        _float("float8_e4m3fn", 4, 3),
        _float("float8_e5m2", 5, 2),
        _float("float8_e4m3", 4, 3),
        _float("float8_e3m4", 3, 4),
        _float("float8_e4m3fnuz", 4, 3),
        _float("float8_e5m2fnuz", 5, 2),
        _float("float8_e4m3b11fnuz", 4, 3, bias=11),
        _float("float6_e2m3fn", 2, 3),
        _float("float6_e3m2fn", 3, 2),
        _float("float4_e2m1fn", 2, 1),
    )
}
_ALIASES = {
    alias: name
    for name, aliases in {
        "float64": ("double", "fp64", "f64"),
        "float32": ("float", "fp32", "f32"),
        "float16": ("half", "fp16", "f16"),
        "bfloat16": ("bf16",),
        # Without `float8_`, E4M3 is the OCP standard's name, which safetensors and vLLM follow.
        "float8_e4m3fn": ("fp8", "e4m3", "e4m3fn", "fp8_e4m3", "fp8_e4m3fn", "f8_e4m3"),
        "float8_e5m2": ("e5m2", "fp8_e5m2", "f8_e5m2"),
        "float8_e4m3fnuz": ("e4m3fnuz", "fp8_e4m3fnuz", "f8_e4m3fnuz"),
        "float8_e5m2fnuz": ("e5m2fnuz", "fp8_e5m2fnuz", "f8_e5m2fnuz"),
        "float6_e2m3fn": ("e2m3", "fp6_e2m3"),
        "float6_e3m2fn": ("e3m2", "fp6_e3m2"),
        "float4_e2m1fn": ("fp4", "e2m1", "fp4_e2m1"),
        "int32": ("int",),
        "uint1": ("bool",),
    }.items()
    for alias in aliases
}
_INTEGER = re.compile(r"(u?)int(\d{1,4})(?:_t)?|ap_(u?)int<(\d{1,4})>")
# Rounding and overflow modes change a type's arithmetic, not what its bits mean.
_FIXED = re.compile(r"(?:ap_)?(u?)fixed<(\d{1,4}),(-?\d{1,4})(?:,\w+)*>")


def parse_format(text: str) -> Format:
    """Raises ValueError, with a phrase that says what is allowed."""
    name = "".join(text.lower().split()).removeprefix("torch.")
    name = _ALIASES.get(name, name)
    if name in _FLOATS:
        return _FLOATS[name]
    if match := _INTEGER.fullmatch(name):
        unsigned, bits = match[1] or match[3] or "", int(match[2] or match[4])
        if bits >= 1:
            largest = 2.0 ** min(bits - (not unsigned), 64) - 1
            return Format(f"{unsigned}int{bits}", "integer", bits, "int8", largest, not unsigned)
    if match := _FIXED.fullmatch(name):
        unsigned, bits, whole = match[1], int(match[2]), int(match[3])
        if not (2 <= bits <= 64 and abs(whole) <= 64):
            raise ValueError("a fixed-point number has 2 to 64 bits, and at most 64 whole ones")
        largest = 2.0 ** (whole - (not unsigned)) - 2.0 ** (whole - bits)
        name = f"ap_{unsigned}fixed<{bits},{whole}>"
        return Format(name, "fixed", bits, "fixed", largest, not unsigned, bits - whole)
    raise ValueError(f"it must be {', '.join(_FLOATS)}, intN, uintN or ap_fixed<W,I>")


def _canonical(text: str) -> str:
    parsed = parse_format(text)
    if parsed.bits > 64:
        raise ValueError("one number has at most 64 bits; `lanes` packs several in a word")
    return parsed.name


FormatName = Annotated[str, AfterValidator(_canonical)]

FLOAT64, FLOAT32, INT32 = map(parse_format, ("float64", "float32", "int32"))
