"""Every access is checked against the object that its pointer came from."""

import numpy as np
import pytest
from simulate.csim.native import call_of, kernel_of, refusal, run, run_calls

from attnsim._core import Call, KernelError

COPY_HINT = "\n  Copy it into a local array, and change the copy."
STRAYS = {
    "read past an input": (
        "for (int i = 0; i < 8; i++) out[i] = in[i + 1];",
        "read outside `in`, at element 8 (byte offset 32); it has 8 elements",
    ),
    "write before an output": (
        "out[in[0] - 1] = 1;",
        "write outside `out`, at element -1 (byte offset -4); it has 8 elements",
    ),
    "far enough to land in another object": (
        "out[in[1] << 20] = 1;",
        "write outside `out`, at element 1,048,576 (byte offset 4,194,304); it has 8 elements",
    ),
    "a constant index that an optimiser would drop": (
        "int a[4]; a[4] = 1; out[0] = 0;",
        "write outside `a`, at element 4 (byte offset 16); it has 4 elements",
    ),
    "past a scalar": (
        "int x = 1; out[0] = (&x)[1];",
        "read outside `x`, at element 1 (byte offset 4); it has 1 element",
    ),
    "a static": (
        "static short s[2][3]; s[in[2]][0] = 1; out[0] = s[0][in[0]];",
        "write outside `s`, at element 6 (byte offset 12); it has 6 elements"
        "\n  That is index 2 of dimension 1, whose size is 2.",
    ),
    "a table": (
        "static const int t[] = {1, 2, 3}; out[0] = t[in[3]];",
        "read outside `t`, at element 3 (byte offset 12); it has 3 elements",
    ),
    "memcpy": (
        "int a[6]; __builtin_memcpy(a, in, 4 * in[7]); out[0] = a[0];",
        "write outside `a`, at element 6 (byte offset 24); it has 6 elements",
    ),
    "swapped pointers": (
        "int a[5] = {}, b[4] = {}, *p = a, *q = b;"
        "for (int i = 0; i < in[2]; i++) { p[4] = i; int *t = p; p = q; q = t; } out[0] = a[4];",
        "write outside `b`, at element 4 (byte offset 16); it has 4 elements",
    ),
    "a pointer that has been through memory": (
        "int a[4], b[4]; int *rows[2] = {a, b}; rows[in[1]][in[4]] = 1; out[0] = a[0];",
        "write outside `b`, at element 4 (byte offset 16); it has 4 elements",
    ),
    "a lambda's capture": (
        "int a[4] = {}; auto get = [&](int i) { return a[i]; }; out[0] = get(in[5]);",
        "read outside `a`, at element 5 (byte offset 20); it has 4 elements",
    ),
    "an input": (
        "const_cast<int *>(in)[2] = 0;",
        "write to `in`, which is read-only, at element 2 (byte offset 8)" + COPY_HINT,
    ),
}


@pytest.mark.parametrize(("body", "message"), STRAYS.values(), ids=STRAYS)
def test_a_stray_access_is_named(tmp_path, body, message):
    source = f"void top(const int *in, int *out) {{\n{body}\n}}"
    assert refusal(tmp_path, source) == f"[out_of_bounds] k.cpp:2: {message}"


def test_pointers_may_wander_if_they_come_back(tmp_path):
    source = """
        #include <string.h>
        static int table[3] = {5, 6, 7};
        static int *tables[2] = {table, table + 2};
        void top(const int *in, int *out) {
          const int *one_based = in - 1, *end = in + 8;
          out[0] = one_based[8];
          out[1] = end[-2];
          out[2] = *(int *)((unsigned long)in + 4 * in[3]);
          out[3] = tables[in[1]][-1];
          memcpy(out + 8, end, in[0]);
        }"""
    arrays = {"in": np.arange(8, dtype=np.int32), "out": np.zeros(8, np.int32)}
    assert run(tmp_path, source, name="k.c", **arrays)[:4].tolist() == [7, 6, 3, 6]


def test_a_buffer_that_calls_share_is_loaded_again_if_it_may_have_changed(tmp_path):
    source = "void top(const int *in, int *out) { static int calls; *out += *in + calls++; }"
    first = call_of(**{"in": np.int32(10), "out": np.int32(100)})
    other = Call(first.buffers | {"in": np.int32(20).tobytes()}, first.writable)
    outcomes = run_calls(kernel_of(tmp_path, source), [first, first, other, first], tmp_path)
    sums = [int.from_bytes(outcome.buffers["out"], "little") for outcome in outcomes]
    assert sums == [110, 111, 122, 113]


def test_only_the_writable_ranges_of_each_call_take_stores(tmp_path):
    kernel = kernel_of(tmp_path, "void top(int *out, int at) { out[at] = 7; }")

    def call(at, *ranges):
        return Call({"out": bytes(32), "at": np.int32(at).tobytes()}, {"out": ranges})

    outcomes = run_calls(kernel, [call(0, (0, 4), (8, 12)), call(5, (20, 24))], tmp_path)
    assert [np.frombuffer(o.buffers["out"], np.int32).argmax() for o in outcomes] == [0, 5]
    with pytest.raises(KernelError) as caught:
        run_calls(kernel, [call(1, (0, 4), (8, 12))], tmp_path)
    assert str(caught.value) == (
        "k.cpp:1: write to a read-only part of `out`, from element 1 (byte offset 4)"
    )


def test_locals_start_poisoned_each_time_they_are_declared(tmp_path):
    source = """
        void top(float *out) {
          for (int i = 0; i < 2; i++) {
            float sum, row[4];
            if (i == 0) sum = row[1] = 1;
            out[2 * i] = sum + 1;
            out[2 * i + 1] = row[1];
          }
        }"""
    out = run(tmp_path, source, out=np.zeros(4, np.float32))
    np.testing.assert_array_equal(out, [2, 1, np.nan, np.nan])


def test_64_mb_of_locals_run(tmp_path):
    source = """
        void top(int n, int *out) {
          int a[8 << 20], b[8 << 20];
          for (int i = 0; i < 8 << 20; i++) a[i] = i, b[i] = -i;
          out[0] = a[n] - b[n + 1];
        }"""
    assert run(tmp_path, source, n=np.int32(8_000_000), out=np.zeros(1, np.int32)) == 16_000_001


def test_absurd_variables_are_refused_by_name(tmp_path):
    source = (
        "void top(const int *in, int *out) {\nint a[1 << 30];\na[in[0]] = 1; *out = a[in[1]]; }"
    )
    assert refusal(tmp_path, source) == (
        "[limit] k.cpp:2: the kernel's variables take 4,096 MB, and csim allows 1,024; the largest "
        "is `a`\n  Keep large arrays behind an m_axi argument, and work on a tile at a time."
    )


def test_statics_and_constructed_globals_last_from_call_to_call(tmp_path):
    source = """
        struct Counter { int n; Counter() : n(10) {} } counter;
        void top(int *out) { static int calls; *out = ++calls + counter.n++; }"""
    outcomes = run_calls(kernel_of(tmp_path, source), [call_of(out=np.int32(0))] * 4, tmp_path)
    assert [outcome.buffers["out"][0] for outcome in outcomes] == [11, 13, 15, 17]


def test_a_carried_argument_keeps_what_the_last_call_left(tmp_path):
    kernel = kernel_of(tmp_path, "int top(int *out) { return 2 * ++*out; }")
    call = Call({"out": b"\5\0\0\0", "ap_return": bytes(4)}, {"out": ((0, 4),)}, frozenset({"out"}))
    outcomes = run_calls(kernel, [call] * 4, tmp_path)
    assert [outcome.buffers["ap_return"][0] for outcome in outcomes] == [12, 14, 16, 18]
