"""The constants of exp, log, pow, sin and cos, as Verilog and as C.

`python -m attnsim._compiler.operators.tables` rewrites both files, and the two lists of operators
in `hw/operators/`.
"""

import math
from decimal import Decimal, localcontext
from pathlib import Path
from textwrap import wrap

from attnsim._compiler.operators.dispatch import listing_files
from attnsim._core import data_dir

_FRACTION_BITS = 79
_TWO_OVER_PI_BITS = 1152
_SERIES_TERMS = 10
_NOTICE = "// Written by `python -m attnsim._compiler.operators.tables`.\n"


def _pi() -> Decimal:
    """By Machin's formula, to some 400 digits."""

    def arccot(x: int) -> Decimal:
        terms = (Decimal((-1) ** i) / ((2 * i + 1) * x ** (2 * i + 1)) for i in range(300))
        return sum(terms, Decimal())

    return 16 * arccot(5) - 4 * arccot(239)


def _constants() -> tuple[dict[str, tuple[str, int, list[int]]], int]:
    """Each table's meaning, width and entries, by name; and the bits of 2 / pi."""
    with localcontext(prec=400):
        ln2, half_pi = Decimal(2).ln(), _pi() / 2
        terms = range(_SERIES_TERMS)
        inverses = [round(1024 * 64 / (64 + j)) for j in range(64)]
        fixed = {
            "exp2_step": ("2^(i / 64)", [(ln2 * j / 64).exp() for j in range(64)]),
            "log2_step": (
                "-log2(inverse_step(i) / 1024)",
                [(Decimal(1024) / inverse).ln() / ln2 for inverse in inverses],
            ),
            "exp2_term": ("2^x in powers of x", [ln2**i / math.factorial(i) for i in terms]),
            "log2_term": ("log2(1 + x) / x in powers of -x", [1 / ln2 / (i + 1) for i in terms]),
            "sin_term": (
                "sin(x pi / 2) / x in powers of -x^2",
                [half_pi ** (2 * i + 1) / math.factorial(2 * i + 1) for i in terms],
            ),
            "cos_term": (
                "cos(x pi / 2) in powers of -x^2",
                [half_pi ** (2 * i) / math.factorial(2 * i) for i in terms],
            ),
        }
        tables = {"inverse_step": ("1024 / (1 + i / 64), rounded", 11, inverses)}
        for name, (meaning, values) in fixed.items():
            entries = [int(value * 2**_FRACTION_BITS) for value in values]
            meaning = f"{meaning}, with {_FRACTION_BITS} fraction bits"
            tables[name] = (meaning, _FRACTION_BITS + 1, entries)
        return tables, int(2**_TWO_OVER_PI_BITS / half_pi)


def _words(value: int) -> list[int]:
    return [value >> bit & (2**64 - 1) for bit in range(0, _TWO_OVER_PI_BITS, 64)]


def _rows(items: list[str], indent: str) -> str:
    return "\n".join(wrap(", ".join(items), 100, initial_indent=indent, subsequent_indent=indent))


def _verilog() -> str:
    tables, two_over_pi = _constants()
    words = _rows([f"64'h{word:016x}" for word in reversed(_words(two_over_pi))], "    ")
    text = f"{_NOTICE}package attnsim_tables_pkg;\n\n"
    text += f"  localparam logic [{_TWO_OVER_PI_BITS - 1}:0] TwoOverPi = {{\n{words}\n  }};\n\n"
    for name, (meaning, width, entries) in tables.items():
        index_bits = (len(entries) - 1).bit_length()
        text += f"  // {meaning}\n  function automatic logic [{width - 1}:0] {name}"
        text += f"(input logic [{index_bits - 1}:0] i);\n    case (i)\n"
        for i, entry in enumerate(entries):
            label = "default" if i == len(entries) - 1 else f"{index_bits}'d{i}"
            text += f"      {label}: {name} = {width}'h{entry:x};\n"
        text += "    endcase\n  endfunction\n\n"
    return text + "endpackage\n"


def _c() -> str:
    tables, two_over_pi = _constants()
    words = _rows([f"{word:#018x}" for word in _words(two_over_pi)], "    ")
    text = f"{_NOTICE}#pragma once\n\n#include <stdint.h>\n\ntypedef unsigned __int128 Wide;\n"
    text += "#define WIDE(high, low) ((Wide)(high) << 64 | (low))\n\n"
    text += f"// {_TWO_OVER_PI_BITS} fraction bits, the least significant word first\n"
    text += f"static const uint64_t two_over_pi[] = {{\n{words}\n}};\n"
    for name, (meaning, width, entries) in tables.items():
        kind, items = "uint16_t", [str(entry) for entry in entries]
        if width > 64:
            kind, items = "Wide", [f"WIDE({x >> 64:#06x},{x % 2**64:#018x})" for x in entries]
        text += f"\n// {meaning}\nstatic const {kind} {name}[] = {{\n{_rows(items, '    ')}\n}};\n"
    return text


def generated_files() -> dict[Path, str]:
    """What each committed file that is written, wholly or in part, by this command must hold."""
    return {
        **listing_files(),
        data_dir("hw") / "operators" / "attnsim_tables_pkg.sv": _verilog(),
        Path(__file__).with_name("models") / "tables.h": _c(),
    }


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, encoding="utf-8")
