"""Which operators there are, and the files that hold their Verilog."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from attnsim._core.paths import data_dir

_FORMAT_BITS = {"f16": 16, "f32": 32, "f64": 64}
_COMPILE_ORDER = (
    "attnsim_ieee_pkg.sv",
    "attnsim_tables_pkg.sv",
    "attnsim_elementary_pkg.sv",
    "attnsim_fp_pkg.sv",
    "attnsim_op_bank.sv",
)


@dataclass(frozen=True)
class Operator:
    """A function on bit patterns: `attnsim_fp_pkg::<name>` in Verilog, `attnsim_<name>` in C."""

    name: str
    operand_bits: tuple[int, ...]
    result_bits: int


def _operators_of(form: str, bits: int) -> Iterator[Operator]:
    for binary in ("add", "mul", "div"):
        yield Operator(f"{form}_{binary}", (bits, bits), bits)
    yield Operator(f"{form}_sqrt", (bits,), bits)
    yield Operator(f"{form}_cmp", (bits, bits), 4)
    yield Operator(f"{form}_from_i64", (64,), bits)
    yield Operator(f"{form}_from_u64", (64,), bits)
    yield Operator(f"{form}_to_i64", (bits,), 64)
    for other, other_bits in _FORMAT_BITS.items():
        if other != form:
            yield Operator(f"{form}_to_{other}", (bits,), other_bits)
    if form != "f16":
        for unary in ("exp", "log", "sin", "cos"):
            yield Operator(f"{form}_{unary}", (bits,), bits)
        yield Operator(f"{form}_pow", (bits, bits), bits)


OPERATORS: Mapping[str, Operator] = MappingProxyType(
    {
        operator.name: operator
        for form, bits in _FORMAT_BITS.items()
        for operator in _operators_of(form, bits)
    }
)


def verilog_files() -> tuple[Path, ...]:
    """The synthesisable sources, each after the packages that it uses."""
    return tuple(data_dir("hw") / "operators" / name for name in _COMPILE_ORDER)
