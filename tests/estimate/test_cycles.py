"""The estimate counts what cosim counts, however long the run, or says why it cannot."""

from dataclasses import replace

import numpy as np
import pytest
from estimate.costed import HBM, call_of, design_of, estimate_of, kernel_text, said
from estimate.networks import network

from attnsim._compiler import write_verilog
from attnsim._core import MemoryModel
from attnsim._estimate import cycles, estimate
from attnsim._estimate.timing import Model
from attnsim._simulate import cosimulate

MEMORIES = (HBM, MemoryModel(150, 9.3, 1), MemoryModel(1, 1000))


def ints(count):
    return np.arange(count, dtype=np.int32)


def data_call(n=40):
    chooser = np.random.default_rng(1)
    x, lengths = chooser.normal(0.5, 1, 64).astype(np.float32), chooser.integers(0, 9, 16, np.uint8)
    return call_of(x=x, n=np.int32(n), lengths=lengths, out=ints(32))


def packets_call():
    chooser, packets = np.random.default_rng(2), np.zeros((60, 3), np.uint32)
    packets[:, 0], packets[-1, 1] = chooser.integers(0, 1 << 20, 60), 1 << 24
    return call_of(**{"in": packets}, lengths=chooser.integers(0, 99, 24, np.int16), out=ints(32))


CASES = {
    "packets.cpp": ({}, packets_call()),
    "traffic.cpp": ({"N": 96}, call_of(wide=ints(96 * 16), rows=ints(400), out=ints(300))),
    "processes.cpp": ({"N": 200, "ROUNDS": 9}, call_of(**{"in": ints(1800)}, out=ints(900))),
    "data.cpp": ({}, data_call()),
}


@pytest.mark.parametrize("name", CASES)
def test_cosim_counts_the_same_cycles(tmp_path, name):
    defines, call = CASES[name]
    design = design_of(tmp_path, kernel_text(name), defines)
    rtl = write_verilog(design, tmp_path / "rtl")
    for memory in MEMORIES if design.interface.bundles else [HBM]:
        [outcome] = cosimulate(rtl, [call], tmp_path, memory=memory, max_cycles=10**6)
        assert estimate(design, memory, tmp_path / "timing", call).cycles == outcome.cycles


def test_a_call_inherits_the_statics_and_carried_arguments_of_earlier_ones(tmp_path):
    source = """
        void top(int out[64]) {
            static int position = 3;
            position += 10;
            const int count = position + (out[0] += 7);
            keys: for (int j = 1; j <= count; j++) out[j] = j;
        }
    """
    design, first = design_of(tmp_path, source, flow="ip"), call_of(out=ints(64))
    later = replace(first, carried=frozenset({"out"}))
    trips = [
        estimate(design, HBM, tmp_path, *calls).loops[0].trip_count
        for calls in ([first], [first, first], [first, later, later])
    ]
    assert trips == [13 + 7, 23 + 7, 33 + 21]


def assert_skips_exactly(design, memory, folder):
    model = Model(design, memory, folder)
    skipped, stepped = model.run(), model.run(mode="exact")
    assert skipped.ending == "done"
    assert (skipped.cycles, skipped.totals) == (stepped.cycles, stepped.totals)
    assert (skipped.stalls, skipped.fills) == (stepped.stalls, stepped.fills)
    return skipped, stepped


@pytest.mark.parametrize(
    ("name", "defines"),
    [("traffic.cpp", {"N": 4096}), ("processes.cpp", {"N": 3000, "ROUNDS": 400})],
)
def test_skipping_saves_work_and_changes_no_figure(tmp_path, name, defines):
    design = design_of(tmp_path, kernel_text(name), defines)
    for memory in MEMORIES if design.interface.bundles else [HBM]:
        skipped, stepped = assert_skips_exactly(design, memory, tmp_path)
        assert skipped.work < stepped.work


@pytest.mark.parametrize("seed", range(12))
def test_skipping_is_exact_on_random_networks(tmp_path, seed):
    assert_skips_exactly(design_of(tmp_path, network(seed)), MEMORIES[seed % 3], tmp_path)


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 24))]
)
def test_cosim_agrees_on_random_networks(tmp_path, seed):
    design, memory = design_of(tmp_path, network(seed)), MEMORIES[seed % 3]
    rtl, call = write_verilog(design, tmp_path / "rtl"), call_of(x=ints(8000), out=ints(8000))
    [outcome] = cosimulate(rtl, [call], tmp_path, memory=memory, max_cycles=10**7)
    assert estimate(design, memory, tmp_path / "timing").cycles == outcome.cycles


def test_a_trillion_cycles_take_little_work(tmp_path):
    def run(rounds):
        design = design_of(tmp_path, kernel_text("processes.cpp"), {"N": 60_000, "ROUNDS": rounds})
        return Model(design, HBM, tmp_path).run()

    short, longer, longest = run(10), run(11), run(4_000_000)
    assert longest.cycles == short.cycles + (4_000_000 - 10) * (longer.cycles - short.cycles)
    assert longest.cycles > 10**12 and longest.work < 10**9


BOUNDED = """
    void top(const int x[64], TYPE n, int out[64]) {
        sum: for (int i = 0; i < n; i++) {
    #pragma HLS loop_tripcount min=1 max=2
            out[i % 64] = x[i % 64];
        }
    }
"""


def test_without_data_a_narrow_bound_gives_the_worst_case(tmp_path):
    design = design_of(tmp_path, BOUNDED, {"TYPE": "unsigned char"}, flow="ip")
    worst = estimate(design, HBM, tmp_path)
    longest, shorter = (
        estimate(design, HBM, tmp_path, call_of(x=ints(64), n=np.uint8(n), out=ints(64)))
        for n in (255, 55)
    )
    assert worst.cycles == longest.cycles == shorter.cycles + 200
    assert said(worst, "latency").startswith(
        "k.cpp:2: the latency is a worst case: the data decides how often loop `sum` runs"
    )
    assert not [each for each in longest.diagnostics if each.code == "latency"]


def test_without_data_a_wide_bound_gives_none_whatever_the_pragma_says(tmp_path):
    found = estimate_of(tmp_path, BOUNDED, defines={"TYPE": "int"}, flow="ip")
    assert found.cycles is None
    assert said(found, "latency").startswith(
        "k.cpp:2: the latency is unknown: only the data bounds loop `sum`"
    )
    [loop] = found.loops
    assert (loop.trip_count, loop.ii, loop.cycles) == (None, 1, None)


def test_control_that_reads_no_argument_needs_no_data(tmp_path):
    source = """
        void top(int out[128]) {
            int n = 27, steps = 0;
            collatz: do {
                out[steps++] = n = n % 2 ? 3 * n + 1 : n / 2;
            } while (n != 1);
        }
    """
    [loop] = estimate_of(tmp_path, source, flow="ip").loops
    assert loop.trip_count == 111


def test_control_may_need_wide_division_and_maths(tmp_path):
    source = """
        #include <cmath>
        void top(int out[128]) {
            unsigned long long n = 1ull << 63;
            int steps = 0;
            shrink: do {
                n /= steps + 2;
                out[steps++] = n;
            } while (n > 1000 && std::sqrt(float(steps)) < 9);
        }
    """
    n, steps = 1 << 63, 0
    while n > 1000:
        n, steps = n // (steps + 2), steps + 1
    [loop] = estimate_of(tmp_path, source, flow="ip").loops
    assert loop.trip_count == steps


CHAIN = """
    void top(const unsigned in[8], unsigned out[2 * N]) {
        for (int round = 0; round < 3; round++) {
    #pragma HLS pipeline HOW
            unsigned hash = in[round];
            for (int i = 0; i < N; i++) {
    #pragma HLS unroll
                hash = hash * 31 + (hash >> 7) + round;
                if (hash & 64) out[2 * i] = i;
            }
        }
    }
"""


@pytest.mark.parametrize("pipeline", ["off", "II=1"])
def test_a_long_chain_in_control_is_not_recomputed_in_every_stage(tmp_path, pipeline):
    def lines(length):
        design = design_of(tmp_path, CHAIN, {"N": length, "HOW": pipeline})
        call = call_of(**{"in": ints(8) + 12345}, out=ints(2 * length))
        rtl = write_verilog(design, tmp_path / "rtl")
        [outcome] = cosimulate(rtl, [call], tmp_path, memory=HBM, max_cycles=10**6)
        assert estimate(design, HBM, tmp_path / "timing", call).cycles == outcome.cycles
        return (tmp_path / "timing" / "timing.c").read_text().count("\n")

    assert lines(48) < 2.5 * lines(24)


def test_the_loops_table_has_real_trips(tmp_path):
    source = """
        static void row(int i, int out[100]) {
            keys: for (int j = 0; j <= 2 * i; j++) out[j] = i;
        }
        void top(int out[100]) {
            queries: for (int i = 0; i < 50; i++) row(i, out);
        }
    """
    found = estimate_of(tmp_path, source, flow="ip")
    outer, inner = found.loops
    assert (outer.name, outer.line, outer.function, outer.level) == ("queries", 5, "top", 0)
    assert (inner.name, inner.line, inner.function, inner.level) == ("keys", 2, "row", 1)
    assert (outer.trip_count, outer.ii, inner.trip_count, inner.ii) == (50, None, 50, 1)
    assert inner.cycles == 2500 + 50 * (inner.depth - 1) < outer.cycles < found.cycles


def test_an_endless_loop_is_an_error(tmp_path):
    source = """
        void top(int out[8]) {
            spin: for (unsigned char i = 0; i < 200 || i >= 200; i += 2) out[i % 8] = i;
        }
    """
    found = estimate_of(tmp_path, source)
    assert found.cycles is None and found.diagnostics[0].severity == "error"
    assert said(found, "timeout").startswith("k.cpp:2: loop `spin` never ends")


def test_a_free_running_kernel_is_still_costed(tmp_path):
    source = """
        #include <hls_stream.h>
        void top(hls::stream<int>& x, hls::stream<int>& out) {
            while (true) out.write(x.read() + 1);
        }
    """
    found = estimate_of(tmp_path, source)
    assert (found.cycles, found.loops[0].ii) == (None, 1)
    assert [each.severity for each in found.diagnostics] == ["note"]


def test_counting_stops_at_its_limit(tmp_path, monkeypatch):
    source = """
        void top(int out[8]) {
            wander: for (unsigned long long x = 1; x != 0; x = x * 6364136223846793005 + 1)
                out[0] = x;
        }
    """
    monkeypatch.setattr(cycles, "WORK_LIMIT", 10**6)
    found = estimate_of(tmp_path, source, flow="ip")
    assert found.cycles is None
    assert said(found, "limit").startswith("k.cpp:2: the latency is unknown: counting stopped")
