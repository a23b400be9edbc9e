"""The same Verilog under Icarus, after Yosys, and under Verilator's lint."""

import pytest
from compiler.operators.bench import Bank, fast_models
from compiler.operators.vectors import model, operands

from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.operators.dispatch import verilog_files
from attnsim._toolchain import run_tool, tool

QUICK_IN_YOSYS = ("f32_add", "f32_mul", "f32_div", "f32_exp", "f32_pow", "f32_sin", "f64_to_f16")
PORTS = "input clk_i, input [63:0] a_i, input [63:0] b_i, output [63:0] y_o"


def run(name, *arguments, cwd):
    result = run_tool([tool(name), *arguments], cwd=cwd, timeout_s=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def write_design(name, folder):
    bank = Bank(name, 1, 1)
    instance = bank.instance("attnsim_op_bank", "bank", "1'b1", "32'd1", "y")
    wire = f"wire [{bank.widths[2] - 1}:0] y;\nassign y_o = 64'(y);"
    (folder / "dut.sv").write_text(f"module dut({PORTS});\n{wire}\n{instance}endmodule\n")
    return [*verilog_files(), folder / "dut.sv"]


def check_under_icarus(name, files, folder):
    a, b = operands(OPERATORS[name], 100)
    every = max(1, (len(a) - 100) // 100)
    chosen = [*range(0, len(a) - 100, every), *range(len(a) - 100, len(a))]
    a, b = a[chosen], b[chosen]
    steps = "".join(f"step(64'h{x:x}, 64'h{y:x});\n" for x, y in zip(a, b, strict=True))
    (folder / "tb.sv").write_text(
        "module tb; logic clk_i = 0; logic [63:0] a_i, b_i; wire [63:0] y_o; dut dut(.*);\n"
        "task step(input [63:0] a, input [63:0] b);\n"
        '  a_i = a; b_i = b; #1 clk_i = 1; #1 clk_i = 0; $display("%h", y_o);\n'
        f"endtask\ninitial begin\n{steps}end\nendmodule\n"
    )
    run("iverilog", "-g2012", "-o", "tb.vvp", *files, "tb.sv", cwd=folder)
    expected = [f"{y:016x}" for y in model(OPERATORS[name], a, b)]
    assert run("vvp", "-n", "tb.vvp", cwd=folder).split() == expected


@pytest.mark.parametrize("name", OPERATORS)
def test_icarus_gives_the_models_bits(name, tmp_path):
    check_under_icarus(name, write_design(name, tmp_path), tmp_path)


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n in QUICK_IN_YOSYS else pytest.mark.slow) for n in OPERATORS],
)
def test_yosys_netlist_gives_the_models_bits(name, tmp_path):
    script = (
        "hierarchy -top dut; proc; flatten; opt -fast; wreduce; opt_clean -purge; check -assert;"
        " select -assert-none t:$dlatch; write_verilog -noattr netlist.v"
    )
    run(
        "yosys",
        "-q",
        "-f",
        "verilog -sv",
        "-p",
        script,
        *write_design(name, tmp_path),
        cwd=tmp_path,
    )
    check_under_icarus(name, ["netlist.v"], tmp_path)


def test_yosys_keeps_each_lane_in_its_place(tmp_path):
    instance = Bank("f16_add", 4, 0).instance("attnsim_op_bank", "bank", "1'b1", "32'd4", "y_o")
    (tmp_path / "dut.sv").write_text(f"module dut({PORTS});\n{instance}endmodule\n")
    # (1, 2, 3, 4) + (1, 1, 2, 4) = (2, 3, 5, 8)
    script = (
        "hierarchy -top dut; proc; flatten; opt_clean; sat -verify -set a_i 64'h3c00400042004400"
        " -set b_i 64'h3c003c0040004400 -prove y_o 64'h4000420045004800"
    )
    run("yosys", "-q", "-f", "verilog -sv", "-p", script, *verilog_files(), "dut.sv", cwd=tmp_path)


@pytest.mark.parametrize("latency", [0, 1, 5])
@pytest.mark.parametrize("fast", [False, True])
def test_lint_is_clean(fast, latency, tmp_path):
    files = fast_models() if fast else verilog_files()
    run(
        "verilator",
        "--lint-only",
        "-Wall",
        "-GLANES=3",
        f"-GLATENCY={latency}",
        *files,
        cwd=tmp_path,
    )
