import pytest
from compiler.compiling import kernel_of

from attnsim._core import KernelError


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
    assert "each<(lambda at kernel.cpp:2:" in " ".join(each.name for each in kernel.functions)
