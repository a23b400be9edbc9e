"""Number formats by name. Their bits are in `codec`, which needs numpy."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator

#: The formats that share a tolerance, from the finest to the coarsest.
Family = Literal["float32", "float16", "bfloat16", "fixed", "int8", "fp8"]


@dataclass(frozen=True)
class Format:
    name: str
    kind: Literal["float", "fixed", "integer"]
    bits: int
    family: Family
    largest: float
    signed: bool = True
    fraction_bits: int = 0

    @property
    def storage_bytes(self) -> int:
        """The size of a C++ variable of this format."""
        return 1 << (max(self.bits, 8) - 1).bit_length() - 3


_FLOATS = {
    each.name: each
    for each in (
        Format("float64", "float", 64, "float32", 1.7976931348623157e308),
        Format("float32", "float", 32, "float32", 3.4028234663852886e38),
        Format("float16", "float", 16, "float16", 65504.0),
        Format("bfloat16", "float", 16, "bfloat16", 3.3895313892515355e38),
        Format("float8_e4m3fn", "float", 8, "fp8", 448.0),
        Format("float8_e5m2", "float", 8, "fp8", 57344.0),
    )
}
_ALIASES = {
    alias: name
    for name, aliases in {
        "float64": ("double", "fp64", "f64"),
        "float32": ("float", "fp32", "f32"),
        "float16": ("half", "fp16", "f16"),
        "bfloat16": ("bf16",),
        "float8_e4m3fn": ("fp8", "e4m3", "e4m3fn", "fp8_e4m3", "float8_e4m3"),
        "float8_e5m2": ("e5m2", "fp8_e5m2"),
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
    name = "".join(text.lower().split())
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
