"""A kernel that cannot run, or goes wrong as it runs, is told why and where."""

import pytest
from simulate.csim.native import refusal

FIXED = "\n  Declare an array of the largest size that you need, and use a part of it."
DEFINE = "\n  Define it, or pass the file that does as another source."
SYSTEM = (
    " needs an operating system, which hardware does not have\n"
    "  Pass data in as arguments, and put test code under `#ifndef __SYNTHESIS__`."
)
ENDLESS = (
    "this loop has not ended after 69,108,864 steps\n"
    "  Check that its condition can become false, and that its counter is wide enough."
)
PRELUDE = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
namespace lib { int missing(int); } extern int absent[4];
static int one(int) { return 1; } static int two(int) { return 2; }
void top(const int *in, int *out) {
"""
FAULTS = {
    "assert": ("assert(in[1] == 2);", "crash", "the assertion `in[1] == 2` fails"),
    "exit": ("exit(0);", "crash", "the kernel calls `exit`\n  A kernel ends by returning."),
    "trap": (
        "if (in[1]) __builtin_trap();",
        "crash",
        "the kernel calls `__builtin_trap`\n  A kernel ends by returning.",
    ),
    "unreachable": (
        "if (in[1]) __builtin_unreachable();",
        "crash",
        "the kernel reaches code that is marked unreachable",
    ),
    "null": (
        "int *p = 0; if (in[1]) *p = 1;",
        "crash",
        "write through a null or uninitialised pointer",
    ),
    "uninitialised pointer": (
        "int *p; *out = *p;",
        "crash",
        "read through a null or uninitialised pointer",
    ),
    "division by zero": ("*out = 5 / in[0];", "crash", "an integer is divided by zero"),
    "constant zero": ("int z = 0; *out = in[1] % z;", "crash", "an integer is divided by zero"),
    "overflow": (
        "*out = (in[1] << 31) / -in[1];",
        "crash",
        "the most negative integer is divided by -1, which overflows",
    ),
    "endless": ("while (in[1]) {}", "timeout", ENDLESS),
    "narrow counter": ("for (unsigned char i = 0; i < 300; i++) *out += i;", "timeout", ENDLESS),
    "endless round a finite loop": (
        "while (in[1]) {\nfor (int i = 0; i < in[7]; i++) out[i] ^= 1; }",
        "timeout",
        ENDLESS.replace("69,108,864", "276,435,456"),
    ),
    "goto": ("again: if (in[1]) goto again;", "timeout", ENDLESS),
    "malloc": (
        "int *p = (int *)malloc(32); *out = p[in[0]]; free(p);",
        "unsupported",
        "`malloc` needs a heap, which hardware does not have" + FIXED,
    ),
    "new": (
        "*out = *new int(in[0]);",
        "unsupported",
        "`new` needs a heap, which hardware does not have" + FIXED,
    ),
    "variable length": (
        "int a[in[3]]; a[in[0]] = 1; *out = a[in[1]];",
        "unsupported",
        "an array's size is not a constant, so it has no size in hardware" + FIXED,
    ),
    "system": ('*out = system("true");', "unsupported", "`system`" + SYSTEM),
    "fopen": ('*out = !fopen("weights.bin", "rb");', "unsupported", "`fopen`" + SYSTEM),
    "asm": (
        'asm volatile("nop");',
        "unsupported",
        "inline assembly cannot become hardware\n  Write it in C++.",
    ),
    "function pointer": (
        "*out = (in[0] ? one : two)(3);",
        "unsupported",
        "a call through a pointer has no fixed target, which hardware needs\n"
        "  Call the function by name, or pass it as a template argument or a lambda.",
    ),
    "undefined function": (
        "*out = lib::missing(1);",
        "unsupported",
        "`lib::missing` is called but never defined" + DEFINE,
    ),
    "undefined variable": (
        "*out = absent[1];",
        "unsupported",
        "`absent` is declared but never defined" + DEFINE,
    ),
}


@pytest.mark.parametrize(("body", "code", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_placed_and_explained(tmp_path, body, code, message):
    assert refusal(tmp_path, f"{PRELUDE}{body}\n}}") == f"[{code}] k.cpp:7: {message}"


def test_a_container_is_refused_at_the_users_line(tmp_path):
    source = "#include <vector>\nvoid top(const int *in, int *out) {\nstd::vector<int> v(in[3]);\n}"
    assert refusal(tmp_path, source) == (
        "[unsupported] k.cpp:3: `new` needs a heap, which hardware does not have" + FIXED
    )
