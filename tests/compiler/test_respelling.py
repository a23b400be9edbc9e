"""How a program is spelled changes none of the operators that are counted."""

import random
import re
from collections import Counter
from dataclasses import dataclass

import pytest
from compiler.compiling import design_of
from compiler.programs.expressions import PRELUDE, expression
from compiler.programs.scope import FLOAT, INT, Program, Scope, Variable

from attnsim._compiler.netlist import Logic, Operators
from attnsim._estimate.area import count_area

ROWS, MOST_LANES = 12, 16


@dataclass(frozen=True)
class Function:
    """Its lines are written in terms of `LANES`."""

    name: str
    type: str
    lines: list


def pragma(text):
    return f'_Pragma("HLS {text}")'


def random_function(scope):
    type_, name = scope.pick(FLOAT, FLOAT, INT), scope.name("id_stage")
    inner = scope.seeing(*[Variable(each, type_) for each in ("id_cell", "id_gain")] * 4)
    lines = [pragma("INLINE off")] * scope.chance(0.5)
    for _ in range(scope.pick(1, 2)):
        update = f"id_cell * id_gain + {expression(inner, type_, 2)}"
        lines += [
            "for (int id_round = 0; id_round < 2; id_round++) {",
            f"const {type_} id_gain = id_rows[id_round][0];",
            f"for (int id_row = 0; id_row < {ROWS}; id_row++) {{",
            pragma(f"PIPELINE II={scope.pick(1, 1, 2)}"),
            "for (int id_lane = 0; id_lane < LANES; id_lane++) {",
            f"const {type_} id_cell = id_rows[id_row][id_lane];",
            f"id_rows[id_row][id_lane] = {update};",
            "} } }",
        ]
    return Function(name, str(type_), lines)


def random_chains(scope):
    """The calls of a chain work on one array, in turn. No chain depends on another."""
    functions = [random_function(scope) for _ in range(scope.pick(1, 2, 3))]
    chains = []
    for number in range(scope.pick(2, 3, 4)):
        first = scope.pick(*functions)
        alike = [each for each in functions if each.type == first.type]
        called = [first, *(scope.pick(*alike) for _ in range(scope.pick(0, 0, 1, 2)))]
        chains.append((f"id_data{number}", [(f, scope.pick(1, 3, MOST_LANES)) for f in called]))
    return chains


def spell(chains, *, as_template=True, gap="\n"):
    definitions, body, arguments = {}, [], []
    for array, calls in sorted(chains):
        arguments.append(f"{calls[0][0].type} {array}[{ROWS}][{MOST_LANES}]")
        body.append(pragma(f"ARRAY_PARTITION variable={array} complete dim=2"))
    for array, calls in chains:
        for function, lanes in calls:
            name = function.name if as_template else f"{function.name}_{lanes}"
            head = f"static void {name}({function.type} id_rows[][{MOST_LANES}]) {{"
            text = gap.join([head, *function.lines, "}"])
            if as_template:
                definitions[name] = f"template <int LANES> {text}"
                body.append(f"{name}<{lanes}>({array});")
            else:
                definitions[name] = text.replace("LANES", str(lanes))
                body.append(f"{name}({array});")
    top = [*definitions.values(), f"void top({', '.join(arguments)}) {{", *body, "}"]
    headers = [f"#include <{header}>" for header in ("math.h", "stdint.h", "stdlib.h")]
    return "\n".join([*headers, *PRELUDE, gap.join(top), ""])


def renamed(text, chooser):
    names = sorted(set(re.findall(r"\bid_\w+", text)))
    new = dict(zip(names, chooser.sample(range(1000), len(names)), strict=True))
    return re.sub(r"\bid_\w+", lambda found: f"n{new[found[0]]}", text)


def operators(folder, text):
    folder.mkdir()
    design, counted = design_of(folder, text, flow="ip"), Counter()
    for cell in design.netlist.cells():
        if isinstance(cell, Operators | Logic):
            counted[cell.unit] += cell.number
    return counted, count_area(design).total.dsp


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 60))]
)
def test_a_respelled_program_has_the_same_operators(tmp_path, seed):
    chooser = random.Random(seed)
    chains = random_chains(Scope(Program(chooser, is_c=False, reals=[FLOAT])))
    counted, dsp = operators(tmp_path / "first", spell(chains))
    assert dsp > 0
    spellings = {
        "order": spell(chains[::-1]),
        "lines": spell(chains, gap=" "),
        "names": renamed(spell(chains), chooser),
        "copies": spell(chains, as_template=False),
    }
    for name, text in spellings.items():
        assert operators(tmp_path / name, text) == (counted, dsp), name
