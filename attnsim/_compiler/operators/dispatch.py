"""The C and the Verilog that list every operator, written from the catalogue."""

import re
from pathlib import Path

from attnsim._compiler.operators.catalogue import OPERATORS, Operator
from attnsim._core import data_dir

_COMPILE_ORDER = ("ieee_pkg", "tables_pkg", "elementary_pkg", "fp_pkg", "op_bank")


def verilog_files() -> tuple[Path, ...]:
    """The synthesisable sources, each after the packages that it uses."""
    return tuple(data_dir("hw") / "operators" / f"attnsim_{name}.sv" for name in _COMPILE_ORDER)


def c_list() -> str:
    """The macro from which `models/operators.c` makes its entry points."""
    rows = (
        f"X({op.name}, {op.operand_bits[0]}, {op.result_bits}, "
        f"{op.function.c.format(N=op.format_bits)})"
        for op in OPERATORS.values()
    )
    return " \\\n".join(["#define OPERATORS(X)", *rows]) + "\n"


def fast_package_text() -> str:
    """`attnsim_fp_pkg` for Verilator only: the same bits, from the C models."""
    text = "package attnsim_fp_pkg;\n"
    for op in OPERATORS.values():
        model, b = f"attnsim_{op.name}", "64'(b)" if len(op.operand_bits) == 2 else "0"
        text += f'  import "DPI-C" pure function longint {model}(longint a, longint b);\n'
        text += _function(op, f"{op.result_bits}'({model}(64'(a), {b}))")
    return f"{text}endpackage\n"


def listing_files() -> dict[Path, str]:
    """The two files of `hw/operators/` that list the operators, with their lists up to date."""
    *_, package, bank = verilog_files()
    functions = "".join(_function(op, _bit_level(op)) for op in OPERATORS.values())
    cases = "".join(map(_case, OPERATORS.values()))
    lists = {
        package: (r"(?s)  function [^\n]* f16_add\(.*(?=endpackage)", functions),
        bank: (r'(?m)(^ +"\w+": operate = .*\n)+', cases),
    }
    return {path: re.sub(*lists[path], path.read_text(encoding="utf-8")) for path in lists}


def _operands(op: Operator) -> list[tuple[str, int]]:
    return list(zip("ab", op.operand_bits, strict=False))


def _function(op: Operator, result: str) -> str:
    inputs = ", ".join(f"input logic [{bits - 1}:0] {name}" for name, bits in _operands(op))
    header = f"function automatic logic [{op.result_bits - 1}:0] {op.name}({inputs});"
    return f"  {header}\n    {op.name} = {result};\n  endfunction\n\n"


def _bit_level(op: Operator) -> str:
    widened = {name: name if bits == 64 else f"64'({name})" for name, bits in _operands(op)}
    result = op.function.verilog.format(N=op.format_bits, **widened)
    # The packages compute a number of any format in 64 bits.
    return f"{op.result_bits}'({result})" if op.result_bits in (16, 32) else result


def _case(op: Operator) -> str:
    cut = (name if bits == 64 else f"{name}[{bits - 1}:0]" for name, bits in _operands(op))
    call = f"attnsim_fp_pkg::{op.name}({', '.join(cut)})"
    result = call if op.result_bits == 64 else f"64'({call})"
    return f'      "{op.name}": operate = {result};\n'
