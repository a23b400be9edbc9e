"""`Bench.reset()` at any moment of a call, with transfers in flight on every kind of port."""

import subprocess
import sys

import pytest

KERNEL = """
#include <hls_stream.h>
void top(const int far_in[8], int far_out[8], hls::stream<int> &axis_in, hls::stream<int> &axis_out,
         hls::stream<int> &fifo_in, hls::stream<int> &fifo_out, const int ram_in[8], int ram_out[8],
         int gain) {
#pragma HLS INTERFACE m_axi port=far_in bundle=a offset=CONTROL_OFFSET
#pragma HLS INTERFACE m_axi port=far_out bundle=b offset=CONTROL_OFFSET
#pragma HLS INTERFACE axis port=axis_in
#pragma HLS INTERFACE axis port=axis_out
#pragma HLS INTERFACE ap_fifo port=fifo_in
#pragma HLS INTERFACE ap_fifo port=fifo_out
#pragma HLS INTERFACE ap_memory port=ram_in
#pragma HLS INTERFACE ap_memory port=ram_out
CONTROL_PRAGMAS
  for (int i = 0; i < 8; i++) {
#pragma HLS PIPELINE
    const int sum = gain * (far_in[i] + axis_in.read() + fifo_in.read() + ram_in[i]);
    far_out[i] = ram_out[i] = sum;
    axis_out.write(sum);
    fifo_out.write(sum);
  }
}"""
CONTROLS = {
    "s_axilite": ("slave", "gain", "return"),
    "pins": ("direct",),
}

TESTS = """
import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles

from attnsim.cocotb import Bench

KINDS = ("far", "axis", "fifo", "ram")


def load(bench, gain):
    words = np.arange(gain, gain + 8, dtype="<i4")
    bench.load({f"{kind}_in": words.tobytes() for kind in KINDS})
    bench.load({f"{kind}_out": bytes(32) for kind in KINDS} | {"gain": gain.to_bytes(4, "little")})
    return (4 * gain * words).tobytes()


async def call(bench):
    await bench.start()
    return await bench.done()


async def a_call_is_right(bench, gain):
    expected = load(bench, gain)
    await call(bench)
    assert [bench.read(f"{kind}_out") for kind in KINDS] == [expected] * 4


@cocotb.test()
async def a_reset_at_any_moment_leaves_the_next_call_right(dut):
    bench = Bench(dut)
    await a_call_is_right(bench, 1)
    for moment in range(1, 1000, 3):
        load(bench, 1000)
        running = cocotb.start_soon(call(bench))
        await ClockCycles(bench.clock, moment)
        if running.done():
            break
        running.cancel()
        await bench.reset()
        await a_call_is_right(bench, moment)
    assert 20 < moment < 900


@cocotb.test()
async def a_call_that_was_cut_short_has_no_result(dut):
    async def reset_soon():
        await ClockCycles(bench.clock, 3)
        await bench.reset()

    bench = Bench(dut)
    load(bench, 5)
    await bench.start()
    resetting = cocotb.start_soon(reset_soon())
    with pytest.raises(RuntimeError, match="cut this call short"):
        await bench.done()
    await resetting
    with pytest.raises(RuntimeError, match="needs a `start`"):
        await bench.done()
    await a_call_is_right(bench, 6)


@cocotb.test()
async def a_reset_clears_a_fault_only_once_it_was_seen(dut):
    bench = Bench(dut)
    load(bench, 5)
    bench.load("ram_out", bytes(4))
    await bench.start()
    await ClockCycles(bench.clock, 60)
    with pytest.raises(AssertionError, match="`ram_out` is written at byte offset 4"):
        await bench.reset()
    await bench.reset()
    await a_call_is_right(bench, 6)
"""


@pytest.mark.parametrize(("control", "stalls"), [("s_axilite", "0"), ("pins", "0.3")])
def test_a_reset_drops_all_that_is_in_flight(tmp_path, control, stalls):
    offset, *registers = CONTROLS[control]
    pragmas = "\n".join(f"#pragma HLS INTERFACE s_axilite port={name}" for name in registers)
    source = KERNEL.replace("CONTROL_OFFSET", offset).replace("CONTROL_PRAGMAS", pragmas)
    (tmp_path / "k.cpp").write_text(source)
    (tmp_path / "mine.py").write_text(TESTS)
    options = ["k.cpp", "-m", "mine.py", "--flow", "ip", "--sim", "icarus", "--stalls", stalls]
    command = [sys.executable, "-m", "attnsim", "cocotb", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert "TESTS=3 PASS=3" in result.stdout, result.stdout + result.stderr
