"""Designs whose cost is known by construction."""

import pytest

import attnsim
from attnsim._core import KernelError, Resources, Rtl, UsageError
from attnsim._estimate import synth
from attnsim._estimate.synth.cells import leaf_cells, tally
from attnsim._toolchain import Job, running

KNOWN = """\
module top(input clk, we, input [11:0] a, b, input [71:0] d, output reg [71:0] big,
           output reg [35:0] block, output [2:0] few, output [31:0] product, output reg [4:0] q,
           output parity);
  reg [71:0] deep[0:4095];
  reg [35:0] middling[0:1023];
  reg [2:0] shallow[0:63];
  always @(posedge clk) begin
    if (we) deep[a] <= d; else big <= deep[a];
    if (we) middling[a[9:0]] <= d[35:0];
    block <= middling[b[9:0]];
    if (we) shallow[a[5:0]] <= d[2:0];
    q <= d[4:0];
  end
  assign few = shallow[b[5:0]];
  assign product = d[15:0] * d[31:16];
  assign parity = ^d[5:0];
endmodule
"""

FAULTY = """\
module top(input en, input [7:0] d, output reg [7:0] held, output [7:0] x, y, z);
  always @* if (en) held = d;
  encrypted_core #(.WIDTH(8)) first(.a(d), .z(x));
  encrypted_core #(.WIDTH(8)) second(.a(~d), .z(y));
  stub third(.a(d), .z(z));
endmodule
module stub(input [7:0] a, output [7:0] z); endmodule
"""

WITH_A_STUB = """\
module top(input ap_clk, ap_rst_n, ap_start, input [7:0] d, output reg [7:0] q, output ap_done);
  always @(posedge ap_clk) q <= d;
  stub core(.start(ap_start), .done(ap_done));
endmodule
module stub(input start, output done); endmodule
"""

#: Has 3 + 4 + 5 + 6 flip-flops only if every setting arrives as it was given.
SETTINGS = """\
`include "widths.vh"
module top #(parameter SHIFT = 0, parameter MODE = "") (input clk, input [63:0] d, output [63:0] q);
  localparam BITS = `INCLUDED + `DEFINED + (SHIFT < 0 ? 5 : 0) + (MODE == "a b" ? 6 : 0);
  (* keep_hierarchy *) hold #(BITS) u(clk, d[BITS-1:0], q[BITS-1:0]);
  always @(posedge clk) if (d == 7) $display("seven");
  %s
endmodule
module hold #(parameter N = 1) (input clk, input [N-1:0] d, output reg [N-1:0] q);
  always @(posedge clk) q <= d;
endmodule
"""
#: Yosys's own parser stops at this.
MODERN = "typedef struct packed {logic a, b;} pair_t; localparam pair_t P = '{a: 1, default: 0};"


def synthesise(tmp_path, files, uram=True, **settings):
    folder = tmp_path / "my design; #1"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    sources = tuple(name for name in files if name.endswith("v"))
    rtl = Rtl("top", folder, sources, (), {}, "none", **settings)
    return synth.run(rtl, tmp_path / "work", uram=uram)


def test_each_resource_is_counted(tmp_path):
    result = synthesise(tmp_path, {"top.v": KNOWN})
    assert result.resources == Resources(dsp=1, bram_18k=2, lut=4 + 1, ff=5, uram=1)
    assert (result.latches, result.black_boxes, result.diagnostics) == (0, {}, ())


def test_a_device_without_uram_gets_block_ram(tmp_path):
    resources = synthesise(tmp_path, {"top.v": KNOWN}, uram=False).resources
    assert (resources.uram, resources.bram_18k) == (0, 2 + 16)


def test_latches_and_black_boxes_are_reported_at_their_lines(tmp_path):
    with running(Job(sandbox=True)):
        result = synthesise(tmp_path, {"rtl/my top.v": FAULTY.replace("\n", "\r\n")})
    assert result.latches == 8
    assert result.black_boxes == {"encrypted_core": 2, "stub": 1}
    assert {found.file for found in result.diagnostics} == {"rtl/my top.v"}
    latch, cores, stub = result.diagnostics
    assert (latch.code, latch.line) == ("latch", 2)
    assert (cores.code, stub.code, stub.line) == ("black_box", "black_box", 5)
    assert cores.message.endswith("the resources leave out its 2 instances.")


@pytest.mark.parametrize(
    "text",
    [SETTINGS % "", SETTINGS % MODERN, "\ufeff" + SETTINGS % ""],
    ids=["plain", "modern", "bom"],
)
def test_includes_macros_and_parameters_reach_the_design(text, tmp_path):
    result = synthesise(
        tmp_path,
        {"top.sv": text, "more headers/widths.vh": "`define INCLUDED 3\n"},
        include_dirs=("more headers",),
        defines={"DEFINED": "(2 + 2)"},
        parameters={"SHIFT": "-1", "MODE": '"a b"'},
    )
    assert result.resources == Resources(ff=18)
    assert result.diagnostics == ()


def test_rom_data_is_read_from_the_designs_folder(tmp_path):
    rom = """module top(input [1:0] a, output q);
      reg rom[0:3]; initial $readmemh("./xor.dat", rom); assign q = rom[a];
    endmodule"""
    result = synthesise(tmp_path, {"rtl/top.v": rom, "xor.dat": "0\n1\n1\n0\n"})
    assert result.resources == Resources(lut=1)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("module top(input a);\n  assign = a;\nendmodule\n", 2, "expected"),
        (
            'module top(output q);\nreg m[0:1];\ninitial $readmemh("no.dat", m);\nendmodule',
            3,
            "no.dat",
        ),
        ("module other(input a, output b); assign b = a; endmodule\n", None, "top"),
        ("", None, "top"),
    ],
)
def test_a_design_that_cannot_be_synthesised_says_why(text, line, cause, tmp_path):
    with pytest.raises(KernelError) as raised:
        synthesise(tmp_path, {"top.v": text})
    [found] = raised.value.diagnostics
    assert (found.code, found.file, found.line) == ("synth", "top.v" if line else None, line)
    assert cause in found.message


def test_the_time_limit_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_SYNTH_SECONDS", "0.01")
    with pytest.raises(KernelError, match=r"Yosys did not finish in 0\.01 s"):
        synthesise(tmp_path, {"top.v": KNOWN})


@pytest.mark.parametrize("text", ["soon", "0", "nan", "inf"])
def test_a_bad_time_limit_is_refused(text, monkeypatch):
    monkeypatch.setenv("ATTNSIM_SYNTH_SECONDS", text)
    with pytest.raises(UsageError, match="ATTNSIM_SYNTH_SECONDS"):
        synth.time_limit_s()


def test_a_primitive_of_unknown_cost_is_a_black_box():
    cells = {"RAMB36E2": 3, "RAMB18E2": 1, "SRLC32E": 2, "RAM64M8": 1, "CARRY4": 9, "MMCME4_ADV": 1}
    assert tally(cells) == (Resources(bram_18k=7, lut=10), {"MMCME4_ADV": 1})


def test_each_instance_of_a_module_is_counted():
    modules = {"top": {"row": 2, "FDRE": 1}, "row": {"lane": 3, "LUT2": 1}, "lane": {"FDRE": 5}}
    assert leaf_cells(modules, "top") == {"FDRE": 31, "LUT2": 2}


def test_a_design_with_a_black_box_is_not_said_to_fit(tmp_path):
    (tmp_path / "top.v").write_text(WITH_A_STUB)
    report = attnsim.evaluate(tmp_path / "top.v", top="top", stages="synth")
    assert "black_box" in {found.code for found in report.diagnostics}
    assert (report.ff, report.fits_device) == (8, None)
