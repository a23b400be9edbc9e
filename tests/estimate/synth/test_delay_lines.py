"""A value that waits in a pipeline is in a shift register, as its price assumes, at any width."""

from compiler.compiling import design_of

from attnsim._compiler import write_verilog
from attnsim._estimate import run_yosys

BITS = 128
WAITING = f"""
    #include <ap_int.h>
    void top(const ap_uint<{BITS}> x[64], const int k[64], ap_uint<{BITS}> y[64]) {{
      for (int i = 0; i < 64; i++) {{
    #pragma HLS PIPELINE II=1
        const ap_uint<{BITS}> word = x[i];
        int slow = int(word) * k[i];
    #pragma HLS BIND_OP variable=slow op=mul latency=4
        for (int round = 0; round < 5; round++) slow = slow * slow + 1;
        y[i] = word ^ slow;
      }}
    }}"""


def test_yosys_makes_shift_registers_of_a_wide_word(tmp_path):
    design = design_of(tmp_path, WAITING, flow="ip", clock_ns=2.5)
    depth = max(schedule.length for schedule in design.schedules.values())
    found = run_yosys(write_verilog(design, tmp_path / "rtl"), tmp_path / "synth", uram=False)
    assert found.resources.ff < BITS * depth / 3
