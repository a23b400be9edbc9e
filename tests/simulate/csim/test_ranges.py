"""A check is dropped only where no run of the loops around it can stray."""

import operator
import random

import numpy as np
import pytest
from simulate.csim.native import call_of, kernel_of, refusal

from attnsim._simulate.csim import program
from attnsim._simulate.csim.guards import guard
from attnsim._toolchain import run_tool, tool

CELLS = 24
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
INDICES = {
    "i + j": lambda i, j: i + j,
    "i - j": lambda i, j: i - j,
    "i * 3 + j": lambda i, j: i * 3 + j,
    "i * j": lambda i, j: i * j,
    "(i + j) / 2": lambda i, j: int((i + j) / 2),
    "(i - j) % 24": lambda i, j: int(np.fmod(i - j, 24)),
    "(i - j) & 31": lambda i, j: (i - j) & 31,
    "(i * j) >> 2": lambda i, j: i * j >> 2,
    "(unsigned char)(i * 40) / 10": lambda i, j: i * 40 % 256 // 10,
    "(signed char)(i * 20)": lambda i, j: (i * 20 + 128) % 256 - 128,
    "i < j ? i : 23 - j": lambda i, j: i if i < j else 23 - j,
}


def random_loop(chooser, name, others):
    """Its C, and the values that it gives `name` for a value of the counter around it."""
    test, step = chooser.choice([*TESTS]), chooser.choice([1, 1, 2, 5])
    ends = [chooser.choice([-1, 0, 0, 0, 1, *others]), chooser.choice([4, 7, 12, 13, *others])]
    (start, bound), step = (ends, step) if "<" in test else (ends[::-1], -step)

    def values(outer):
        value, limit = (outer if end == "i" else end for end in (start, bound))
        while TESTS[test](value, limit):
            yield value
            value += step

    type_, sign = chooser.choice(["int", "int", "long"]), "+-"[step < 0]
    return (
        f"for ({type_} {name} = {start}; {name} {test} {bound}; {name} {sign}= {abs(step)})",
        values,
    )


def checked_lines(folder, statements):
    source = "void top(int *out) {\n" + "".join(f"{line}\n" for line in statements) + "}"
    call = call_of(out=np.zeros(CELLS, np.int32))
    sites = guard(kernel_of(folder, source), [call], 1000, concurrent=False).tables.sites
    return {site.location.line - 2 for site in sites if site.kind == "write"}


def test_random_nests_keep_every_check_that_could_fail(tmp_path):
    chooser, statements, strays = random.Random(0), [], set()
    for number in range(600):
        outer, rows = random_loop(chooser, "i", [])
        inner, columns = random_loop(chooser, "j", ["i"])
        text, index = chooser.choice([*INDICES.items()])
        statements.append(f"{outer} {inner} out[{text}] = {number};")
        if any(not 0 <= index(i, j) < CELLS for i in rows(None) for j in columns(i)):
            strays.add(number)
    checked = checked_lines(tmp_path, statements)
    assert len(strays) > 100 and strays <= checked
    assert len(checked - strays) < (len(statements) - len(strays)) / 2


BARELY_OUTSIDE = {
    "after the loop": "int i = 0; for (; i < 8; i++) out[i] = 0; out[i] = 1;",
    "in the test": "for (int i = 0; (out[i] = 1) && i < 8; i++) {}",
    "tested last": "int i = 0; do out[i] = 1; while (i++ < 8);",
    "a counter that the body moves": "for (int i = 0; i < 8; i++) { i += in[1] * 2; out[i] = 1; }",
    "one that it moves back": "for (int i = 0; i < 8; i += (in[0] & 1) - 1) out[i] = 1;",
    "one that wraps": (
        "for (unsigned i = 0x7ffffff0; int(i) < 0x7fffffff; i += 8) out[(i - 0x7ffffff0) / 2] = 1;"
    ),
    "an unsigned bound": "for (unsigned i = 0; i < (in[0] & 1) - 1u; i++) out[i] = 1;",
    "an unsigned count down": "for (unsigned i = 7; i >= 0; i--) out[i] = 1;",
    "a jump past the test": "int i = 8; if (in[1]) goto a; for (i = 0; i < 8; i++) a: out[i] = 1;",
}


@pytest.mark.parametrize("body", BARELY_OUTSIDE.values(), ids=BARELY_OUTSIDE)
def test_a_loop_that_only_looks_bounded_is_still_checked(tmp_path, body):
    found = refusal(tmp_path, f"void top(const int *in, int *out) {{ {body} }}")
    assert found.startswith("[out_of_bounds] k.cpp:1: write outside `out`")


@pytest.mark.parametrize(
    ("shape", "update"),
    [
        ("[]", "out[t * n + o] += x[t * n + i] * w[i * n + o]"),
        ("[64][64]", "out[t][o] += x[t][i] * w[i][o]"),
    ],
)
def test_checks_with_run_time_bounds_leave_a_loop_to_the_vectoriser(tmp_path, shape, update):
    source = f"""void top(const float x{shape}, const float w{shape}, float out{shape}, int n) {{
      for (int t = 0; t < n; t++) for (int i = 0; i < n; i++) for (int o = 0; o < n; o++) {update};
    }}"""
    kernel = kernel_of(tmp_path, source)
    square = np.zeros((64, 64), np.float32)
    call = call_of(x=square, w=square, out=square, n=np.int32(0))
    program.build(guard(kernel, [call], 1 << 32, False).module(exact=False), tmp_path)
    command = [tool("clang"), "-O2", "-S", "-emit-llvm", "kernel.bc", "-o", "-"]
    assert "fmul <" in run_tool(command, cwd=tmp_path, timeout_s=60).stdout
