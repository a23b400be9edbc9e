"""The board's memory: shared channels, outstanding bursts and `volatile`."""

from dataclasses import replace

import numpy as np
import pytest
from estimate.costed import HBM, call_of, design_of, estimate_of, kernel_text, said

from attnsim._compiler import write_verilog
from attnsim._core import MemoryModel, Target, UsageError
from attnsim._estimate import estimate
from attnsim._estimate.timing import Model
from attnsim._simulate import cosimulate
from attnsim._vitis import read_script
from attnsim._workloads import load_device

BOARDS = [
    MemoryModel(64, 57.6, 32, 64),
    MemoryModel(9, 57.6, 1),
    MemoryModel(1, 17.056, 2, 64),
    MemoryModel(30, 9.3, 3, 32),
    MemoryModel(2, 130, 1, 128),
]
WORDS = 4096
MERGE = """
    #include <hls_vector.h>
    using Wide = hls::vector<int, 16>;
    void top(const Wide* a, const Wide* b, Wide* out) {
    #pragma HLS interface m_axi port=a bundle=first
    #pragma HLS interface m_axi port=b bundle=second
    #pragma HLS interface m_axi port=out bundle=OUT
        merge: for (int i = 0; i < 4096; i++) out[i] = a[i] ^ b[i];
    }
"""
COPY = """
    void top(QUALIFIER const int* in, QUALIFIER int* out) {
    #pragma HLS interface m_axi port=in bundle=a READS
    #pragma HLS interface m_axi port=out bundle=b WRITES
        copy: for (int i = 0; i < 4096; i++) {
    #pragma HLS pipeline
    #pragma HLS unroll factor=LANES
            out[i] = in[i * STRIDE];
        }
    }
"""


def copy(folder, reads="", writes="", memory=HBM, **defines):
    source = COPY.replace("READS", reads).replace("WRITES", writes)
    defines = {"QUALIFIER": "", "STRIDE": 1, "LANES": 1} | defines
    return estimate_of(folder, source, defines=defines, memory=memory)


def is_about(cycles, least):
    return least <= cycles <= 1.06 * least + 150


@pytest.mark.parametrize(
    ("out", "channels", "sharers", "cause"),
    [
        ("third", 3, 1, "a channel carries 32 bytes a cycle"),
        ("first", 3, 2, "reads and writes of `first` share"),
        ("second channel=1", 3, 2, "`second` and `second_1` share"),
        ("third", 2, 2, "`first` and `third` share"),
        ("third", 1, 3, "`first`, `second` and `third` share"),
    ],
)
def test_a_channel_moves_no_more_than_its_bandwidth(tmp_path, out, channels, sharers, cause):
    found = estimate_of(tmp_path, MERGE.replace("OUT", out), memory=MemoryModel(64, 32, channels))
    assert is_about(found.cycles, sharers * WORDS * 64 // 32)
    assert cause in said(found, "memory")


@pytest.mark.parametrize(("option", "count"), [("", 16), ("num_read_outstanding=1", 1)])
def test_single_reads_wait_for_their_answers(tmp_path, option, count):
    assert is_about(copy(tmp_path, option, STRIDE=7).cycles, WORDS * HBM.latency_cycles // count)


def test_enough_outstanding_reads_hide_the_latency_and_cost_block_ram(tmp_path):
    usual, deep = (copy(tmp_path, f"num_read_outstanding={n}", STRIDE=7) for n in (16, 256))
    assert is_about(deep.cycles, WORDS)
    assert deep.resources.bram_18k >= usual.resources.bram_18k + 7  # 256 x 16 words of 32 bits
    assert "num_read_outstanding=128" in said(usual, "burst")


def test_a_scattered_word_takes_its_channel_for_a_whole_access(tmp_path):
    memory = load_device("u50").memory_model(2.0)
    many = "num_read_outstanding=128 max_read_burst_length=2"
    scattered = copy(tmp_path, many, memory=memory, STRIDE=17)
    assert is_about(scattered.cycles, WORDS * 64 / memory.bytes_per_cycle)
    assert is_about(copy(tmp_path, memory=memory).cycles, WORDS)
    assert "num_read_outstanding=32" in said(copy(tmp_path, memory=memory, STRIDE=17), "burst")


def test_a_read_buffer_that_is_too_short_for_a_block_takes_luts(tmp_path):
    usual, short = (copy(tmp_path, f"num_read_outstanding={n}").resources for n in (16, 2))
    assert short.bram_18k < usual.bram_18k and short.lut > usual.lut


@pytest.mark.parametrize("side", ["read", "write"])
def test_short_bursts_need_more_of_them_open(tmp_path, side):
    option = {f"{side}s": f"max_{side}_burst_length=2 num_{side}_outstanding=4"}
    found = copy(tmp_path, **option, LANES=16)
    assert is_about(found.cycles, WORDS // 16 // (2 * 4) * HBM.latency_cycles)
    assert f"num_{side}_outstanding" in said(found, "memory")


def test_a_script_sets_the_outstanding_reads_of_every_bundle(tmp_path):
    script = tmp_path / "run.tcl"
    script.write_text("config_interface -m_axi_num_read_outstanding 4")
    assert read_script(script).target(Target()).m_axi_read_outstanding == 4
    source = COPY.replace("READS", "").replace("WRITES", "")
    defines = {"QUALIFIER": "", "STRIDE": 7, "LANES": 1}
    found = estimate_of(tmp_path, source, defines=defines, m_axi_read_outstanding=4)
    assert is_about(found.cycles, WORDS * HBM.latency_cycles // 4)
    script.write_text("config_interface -m_axi_num_read_outstanding 0")
    with pytest.raises(UsageError, match="is 0, but it must be 1 to 4096"):
        read_script(script)


def test_volatile_stops_bursts_and_widening(tmp_path):
    assert copy(tmp_path, LANES=16).cycles < WORDS // 8
    found = copy(tmp_path, LANES=16, QUALIFIER="volatile")
    assert is_about(found.cycles, WORDS * HBM.latency_cycles // 16)
    assert any("it is volatile" in str(each) for each in found.diagnostics)


def test_a_deep_pipeline_does_not_wait_on_its_own_requests(tmp_path):
    found = copy(tmp_path, "latency=300 num_read_outstanding=128", STRIDE=7)
    assert is_about(found.cycles, WORDS + 300)


def test_memcpy_casts_volatile_away(tmp_path):
    source = """
        #include <string.h>
        void top(volatile int* out) {
            int local[4096];
            memcpy(local, (int*)out, sizeof local);
            memcpy((int*)out + 4096, local, sizeof local);
        }
    """
    assert is_about(estimate_of(tmp_path, source).cycles, 2 * WORDS)


def test_cosim_counts_the_same_cycles_for_rivals(tmp_path):
    design = design_of(tmp_path, kernel_text("rivals.cpp"), {"N": 300})
    numbers = np.arange(5000, dtype=np.int32)
    call = call_of(
        wide=numbers, rows=numbers, state=numbers, out=numbers, starts=numbers, runs=numbers
    )
    call = replace(call, writable=dict.fromkeys(("state", "out", "runs"), ((0, numbers.nbytes),)))
    rtl = write_verilog(design, tmp_path / "rtl")
    for memory in BOARDS:
        [outcome] = cosimulate(rtl, [call], tmp_path, memory=memory, max_cycles=10**6)
        assert estimate(design, memory, tmp_path / "timing", call).cycles == outcome.cycles
    [stalled] = cosimulate(rtl, [call], tmp_path, memory=HBM, max_cycles=10**6, stalls=0.4)
    assert stalled.buffers == outcome.buffers
    assert np.frombuffer(outcome.buffers["out"], np.int32)[16 * 300] == 2 * 16 * 302 + 15 + 5 * 74


def test_skipping_is_exact_for_rivals(tmp_path):
    design = design_of(tmp_path, kernel_text("rivals.cpp"), {"N": 20_000})
    saved = []
    for memory in BOARDS:
        model = Model(design, memory, tmp_path)
        skipped, stepped = model.run(), model.run(mode="exact")
        assert (skipped.cycles, skipped.stalls) == (stepped.cycles, stepped.stalls)
        saved.append(skipped.work < stepped.work)
    assert any(saved)
