"""Programs with no floats and plain ports, so that Yosys reads their Verilog in a second or two."""

import random

from compiler.programs.calls import branches_around_loops, shared_function
from compiler.programs.expressions import PRELUDE, expression
from compiler.programs.idioms import drain, pipeline
from compiler.programs.kernel import indent
from compiler.programs.scope import INT, INTEGERS, LONG, UNSIGNED, Program, Scope, Variable
from compiler.programs.statements import local_array, sink


def generate_integers(seed, sections=3):
    """A file's name and its text: shared functions, branches around loops, and local arrays."""
    program = Program(random.Random(seed), is_c=False, reals=INTEGERS)
    parameters = (
        Variable("in", INT, (16,), writable=False),
        Variable("out", UNSIGNED, (16,)),
        Variable("arg", INT, writable=False),
    )
    scope, body = Scope(program, parameters), ["uint32_t hash = 0;"]
    for _ in range(sections):
        idiom = scope.pick(shared_function, branches_around_loops, _products)
        body += ["{", *idiom(scope), "}"]
    headers = [f"#include <{name}>" for name in ("algorithm", "stdint.h", "stdlib.h")]
    top = [f"uint32_t top({', '.join(each.declaration for each in parameters)}) {{"]
    top += [scope.pragma(f"interface ap_memory port={name}") for name in ("in", "out")]
    lines = [f"// seed {seed}", *headers, *PRELUDE, *program.definitions, *top, *body]
    return f"integers_{seed}.cpp", indent([*lines, "return hash; }"])


def _products(scope):
    """Products and quotients of every build: shifts, LUTs, DSPs, and a shared multiplier."""
    array, lines = local_array(scope, shape=(scope.pick(16, 48, 300),))
    inner = scope.seeing(array).counting("j", 16)
    lines += ["for (int j = 0; j < 16; j++) {", *pipeline(scope)]
    for _ in range(scope.pick(1, 2, 3)):
        a, b = (expression(inner, scope.pick(*INTEGERS[:5]), 0) for _ in range(2))
        constant = scope.pick(3, 7, 12, -6, -8, 11, 100, -1000, 641)
        text = scope.pick(f"({LONG}){a} * {b}", f"({LONG}){a} * {constant}", f"{a} / {constant}")
        lines.append(sink(inner, text))
    return [*lines, f"{array.name}[j] = hash;", "}", drain(scope, array)]
