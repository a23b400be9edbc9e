import pytest
from compiler.compiling import kernel_of, pipelines

from attnsim._compiler import synthesise
from attnsim._compiler.frontend.places import Location
from attnsim._compiler.frontend.pragmas import parse_pragma
from attnsim._core.diagnostics import KernelError
from attnsim._core.project import Directive, Target

HERE = Location("kernel.cpp", 7)


def test_a_value_runs_until_two_operands_meet():
    text = " Array_Partition variable = s.a[0]  KIND factor = (N + 1) / 2 DIM=T<2>::dim"
    pragma = parse_pragma(text, HERE, {"KIND": "cyclic"}, notes := [])
    assert (pragma.name, pragma.variable, pragma.flags) == ("array_partition", "s.a[0]", {"cyclic"})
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


def test_arguments_keep_their_declared_shapes(tmp_path):
    kernel = kernel_of(
        tmp_path,
        """
        #include <ap_fixed.h>
        typedef float matrix[3][4];
        typedef short* handle;
        int top(const matrix m, handle p, ap_fixed<12, 4> x[][5], double& sum) { return **x; }""",
    )
    assert [(a.name, a.kind, a.shape, a.format) for a in kernel.arguments] == [
        ("m", "memory", (3, 4), "float32"),
        ("p", "memory", (None,), "int16"),
        ("x", "memory", (None, 5), "ap_fixed<12,4>"),
        ("sum", "scalar", (), "float64"),
        ("ap_return", "scalar", (), "int32"),
    ]


def test_the_top_is_the_function_that_nobody_calls(tmp_path):
    text = "int leaf() { return 1; }\nint root() { return leaf(); }\nint main() { return root(); }"
    assert kernel_of(tmp_path, text).top == "root"


def test_two_likely_tops_are_not_guessed_between(tmp_path):
    with pytest.raises(KernelError, match=r"kernel.cpp:1: any of `a`, `b` could be the top"):
        kernel_of(tmp_path, "int a() { return 1; }\nint b() { return 2; }")


def test_no_function_is_named_after_the_folder(tmp_path):
    kernel = kernel_of(
        tmp_path,
        """
        template <typename F> void each(F f) { for (int i = 0; i < 9; i++) f(i); }
        void top(int a[9]) { each([&](int i) { a[i] = i; }); }""",
    )
    assert "each<(lambda at kernel.cpp:2:" in " ".join(kernel.functions)
