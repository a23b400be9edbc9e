"""Build time and speed of a float multiply-add made of two banks, bit-level and with fast models.

    python benchmarks/operator_bank.py [LANES...]

Figures are CPU time, and need a quiet machine all the same.
"""

import sys
import tempfile
from pathlib import Path

from stopwatch import children_seconds

from attnsim._compiler import fast_package, model_library, verilog_files
from attnsim._core import data_dir
from attnsim._toolchain import run_tool, tool

DESIGN = """
module mac #(parameter int LANES = 1) (
    input clk_i, input [31:0] lanes_i, input [LANES*32-1:0] a_i, b_i, output [31:0] y_o);
  wire [LANES*32-1:0] product, sum;
  attnsim_op_bank #(.OP("f32_mul"), .LANES(LANES), .LATENCY(4)) mul (
      .clk_i, .en_i(1'b1), .lanes_i, .a_i, .b_i, .y_o(product));
  attnsim_op_bank #(.OP("f32_add"), .LANES(LANES), .LATENCY(7)) add (
      .clk_i, .en_i(1'b1), .lanes_i, .a_i(product), .b_i(sum), .y_o(sum));
  assign y_o = sum[LANES*32-1-:32];
endmodule
"""
MAIN = """
#include <cstdio>
#include <ctime>
#include "Vmac.h"
int main() {
    Vmac mac;
    for (int i = 0; i < LANES; i++) mac.a_i[i] = mac.b_i[i] = 0x3f800000 + 977 * i;
    for (int lanes : {LANES, 0}) {
        mac.lanes_i = lanes;
        long cycles = 0;
        std::clock_t start = std::clock();
        for (; std::clock() - start < CLOCKS_PER_SEC; cycles += 2000)
            for (int edge = 0; edge < 4000; edge++) mac.clk_i = edge & 1, mac.eval();
        std::printf("%f ", cycles * double(CLOCKS_PER_SEC) / (std::clock() - start));
        if (lanes && mac.y_o == 0) return 1;
    }
}
"""


def run(folder: Path, *argv: str | Path) -> str:
    result = run_tool(argv, cwd=folder, timeout_s=900)
    if result.returncode:
        sys.exit(f"{argv[0]} failed:\n{result.stderr}")
    return result.stdout


def measure(folder: Path, lanes: int, fast_models: bool) -> str:
    files = list(verilog_files())
    if fast_models:
        files = [fast_package(), data_dir("hw") / "twins" / "attnsim_op_bank.sv"]
    library, make = model_library(), (tool("make"), "-f", "Vmac.mk", "CXX=clang++", "OPT_FAST=-O2")
    options = ["--cc", "--exe", "-O3", "--x-initial", "0", "--output-split", "0", "--Mdir", "."]
    options += ["-fno-ico-change-detect", f"-GLANES={lanes}", "-CFLAGS", f"-DLANES={lanes}"]
    start = children_seconds()
    run(
        folder,
        tool("verilator"),
        *options,
        "--prefix",
        "Vmac",
        *files,
        "mac.sv",
        "main.cpp",
        library,
    )
    run(folder, *make, "Vmac__ALL.a")
    build_s = children_seconds() - start
    run(folder, *make, "OPT_GLOBAL=-O1")
    busy, idle = map(float, run(folder, folder / "Vmac").split())
    kind = "fast" if fast_models else "bit-level"
    return f"{lanes} lanes, {kind}: build {build_s:.1f} s, {busy:,.0f} cycles/s, idle {idle:,.0f}"


def main() -> None:
    for lanes in map(int, sys.argv[1:] or ["512", "2048"]):
        for fast_models in (True, False):
            with tempfile.TemporaryDirectory() as name:
                (Path(name) / "mac.sv").write_text(DESIGN)
                (Path(name) / "main.cpp").write_text(MAIN)
                print(measure(Path(name), lanes, fast_models), flush=True)


if __name__ == "__main__":
    main()
