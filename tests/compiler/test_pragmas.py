import dis
import re
import subprocess
import sys
from pathlib import Path

import pytest
from compiler.compiling import design_of, kernel_of, pipelines

from attnsim._compiler import synthesise
from attnsim._compiler.frontend.places import Location
from attnsim._compiler.frontend.pragmas import DEFINITIONS, NOT_MODELLED, parse_pragma
from attnsim._core import Directive, KernelError, Target

HERE = Location("kernel.cpp", 7)
PAGE = Path(__file__).parents[2] / "docs" / "pragmas.md"
HANDLED = [definition for definition in DEFINITIONS.values() if definition.handler]


def rows(text):
    found = re.findall(r"^\| `(\w+)` \|(.*?)\| (.*) \|$", text, re.MULTILINE)
    return [(name.lower(), re.findall(r"`(\w+)`", keys), words) for name, keys, words in found]


def test_the_docs_list_exactly_what_is_defined():
    effective, inert = map(rows, PAGE.read_text().split("## Accepted without effect"))
    assert {name: set(keys) for name, keys, _ in effective} == {
        each.name: {key for key, option in each.options.items() if option.keyword}
        | ({"variable"} if each.applies_to == "variable" else set())
        for each in HANDLED
    }
    assert inert == [
        (each.name, re.findall(r"[a-z_]+", written), reason)
        for each in DEFINITIONS.values()
        for written, reason in each.without_effect.items()
    ]
    assert NOT_MODELLED.isdisjoint(DEFINITIONS)


@pytest.mark.parametrize(
    "claim",
    [
        "parse_pragma('pipeline', ('kernel.cpp', 7), {}, [])",
        "'off' in switches('pipeline')",
        "positional_option('allocation') == 'instances'",
    ],
)
def test_the_pragmas_are_known_before_the_rest_of_the_compiler_loads(claim):
    program = f"from attnsim._compiler.frontend.pragmas import *; assert {claim}"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("definition", HANDLED, ids=lambda definition: definition.name)
def test_a_handler_reads_every_option_that_it_takes(definition):
    read = set()
    for step in dis.get_instructions(definition.handler):
        if "LOAD_FAST" in step.opname or step.opname in ("LOAD_DEREF", "LOAD_CLOSURE"):
            read.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    assert {option.keyword for option in definition.options.values()} - {None} <= read


def test_a_value_runs_until_two_operands_meet():
    text = " Array_Partition variable = s.a[0]  KIND factor = (N + 1) / 2 DIM=T<2>::dim"
    pragma = parse_pragma(text, HERE, {"KIND": "cyclic"}, notes := [])
    assert (pragma.name, pragma.options) == (
        "array_partition",
        {"variable": "s.a[0]", "type": "cyclic"},
    )
    assert (pragma.numbers, notes) == ({"factor": "(N + 1) / 2", "dim": "T<2>::dim"}, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pipelin", "unknown pragma `pipelin` is ignored\n  Did you mean PIPELINE?"),
        ("latency max=3", "pragma LATENCY is not modelled, and is ignored"),
        ("pipeline rewind", "`rewind` of pragma PIPELINE is not modelled, and is ignored"),
        ("unroll factor=", "`factor` of pragma UNROLL has no value, and is ignored"),
        ("stream depth=4", "pragma STREAM names no variable, and is ignored"),
    ],
)
def test_nothing_is_dropped_in_silence(text, message):
    parse_pragma(text, HERE, {}, notes := [])
    assert [str(note) for note in notes] == [f"kernel.cpp:7: {message}"]


def test_pragmas_and_directives_reach_their_loops(tmp_path):
    directive = Directive("top", "scripted", "pipeline II=5", "run.tcl", 1)
    kernel = kernel_of(
        tmp_path,
        """
        #define II 2
        #define PRAGMA(text) _Pragma(#text)
        template <int N> void fill(int a[99]) {
          templated: for (int i = 0; i < 99; i++) { PRAGMA(HLS pipeline II=N + 1) a[i] = i; }
        }
        void top(int a[99], int b[99], int c[99]) {
          braceless: for (int i = 0; i < 99; i++)
        #pragma hls PIPELINE II=II
            b[i] = i;
          fill<2>(a);
          scripted: for (int i = 0; i < 99; i++) c[i] = i;
        }""",
        directives=(directive,),
    )
    found = pipelines(synthesise(kernel, Target(flow="ip")))
    assert {name: schedule.ii for name, schedule in found.items()} == {
        "braceless": 2,
        "templated": 3,
        "scripted": 5,
    }


def design_with(folder, pragma):
    return design_of(
        folder,
        f"""
        void top(int a[9]) {{
          int b[9];
          for (int i = 0; i < 9; i++) {{
        #pragma HLS {pragma}
            b[i] = a[i];
          }}
          a[0] = b[a[1]];
        }}""",
    )


def test_a_value_that_an_option_cannot_have_is_named(tmp_path):
    (note,) = design_with(tmp_path, "dependence variable=b type=intr false").diagnostics
    assert str(note) == (
        "kernel.cpp:4: pragma DEPENDENCE is ignored: its type is `intr`; it may be inter or intra"
    )
    with pytest.raises(KernelError, match="type is `cylic`; it may be block, cyclic or complete"):
        design_with(tmp_path, "array_partition variable=b type=cylic factor=2")
