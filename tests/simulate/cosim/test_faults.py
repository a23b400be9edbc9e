"""A design that breaks a rule gets a diagnostic that names the signal and the cycle."""

from dataclasses import replace

import pytest
from simulate.cosim.designs import (
    ADD_STREAMS,
    AXI_COPY,
    SCALE,
    copy_call,
    output,
    run,
    scale_call,
    stream_call,
)

from attnsim._core import Argument, Call, KernelError, Pin, Rtl


def diagnostic(rtl, call, folder, **options):
    with pytest.raises(KernelError) as caught:
        run(rtl, [call], folder, **options)
    return caught.value.diagnostics[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            copy_call(8, size=28),
            "`source` is read at byte offset 28, outside its 28 bytes "
            "(m_axi_gmem_ARADDR, cycle 40)",
        ),
        (
            copy_call(1, skip=-4),
            "`source` is read at byte offset -4, outside its 4 bytes (m_axi_gmem_ARADDR, cycle 33)",
        ),
        (
            copy_call(fault="write_source"),
            "`source` is written at byte offset 0, which is read-only "
            "(m_axi_gmem_AWADDR, cycle 42)",
        ),
        (
            copy_call(writable=((0, 8), (8, 14))),
            "`target` is written at byte offset 14, which is read-only "
            "(m_axi_gmem_AWADDR, cycle 45)",
        ),
    ],
)
def test_out_of_bounds_names_the_argument_and_offset(tmp_path, call, message):
    found = diagnostic(AXI_COPY, call, tmp_path)
    assert (found.code, found.message) == ("out_of_bounds", message)


def test_a_beat_may_overlap_the_end_of_what_it_reads(tmp_path):
    call = copy_call(2)
    call = replace(call, buffers={**call.buffers, "source": b"\1\0\0\0\2\0"})
    (outcome,) = run(AXI_COPY, [call], tmp_path)
    assert outcome.buffers["target"] == b"\2\0\0\0\3\0\xff\xff"


@pytest.mark.parametrize(
    ("call", "stalls", "code", "words"),
    [
        (copy_call(fault="drop_valid"), 0.9, "protocol", "m_axi_gmem_ARVALID fell at cycle"),
        (copy_call(fault="move_address", size=4000), 0.9, "protocol", "ARADDR changed at cycle"),
        (copy_call(fault="early_last"), 0, "protocol", "m_axi_gmem_WLAST is high at cycle 42"),
        (copy_call(size=8192, skip=4080), 0, "protocol", "crosses a 4 KB boundary"),
        (copy_call(fault="early_done"), 0, "protocol", "WVALID is high at cycle 43, before start"),
        (copy_call(fault="hang"), 0, "timeout", "will never finish"),
        (copy_call(fault="hang"), 0.5, "timeout", "will never finish"),
        (copy_call(fault="spin"), 0, "timeout", "not done 400,000 cycles after its start"),
        (copy_call(fault="finish"), 0, "finish", "calls $finish at cycle 34"),
        (copy_call(fault="fatal"), 0, "assertion", "the buffer is too small"),
    ],
)
def test_each_broken_rule_has_its_diagnostic(tmp_path, call, stalls, code, words):
    found = diagnostic(AXI_COPY, call, tmp_path, stalls=stalls, max_cycles=400_000)
    assert found.code == code and words in found.message
    assert (found.file == "axi_copy.sv") == (code in ("finish", "assertion"))


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        (copy_call(8, size=28), "out_of_bounds", "`source` is read at byte offset 28"),
        (copy_call(fault="early_last"), "protocol", "m_axi_gmem_AWVALID starts a burst"),
        (copy_call(fault="finish"), "finish", "ends the simulation at cycle"),
        (copy_call(fault="hang"), "timeout", "not done 100 cycles after"),
    ],
)
def test_icarus_has_the_same_checks(tmp_path, call, code, words):
    found = diagnostic(AXI_COPY, call, tmp_path, simulator="icarus", max_cycles=100)
    assert found.code == code and words in found.message


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        (stream_call(a=19), "deadlock", "ready for more than the 19 words of `a`"),
        (stream_call(y=19), "out_of_bounds", "`y` is written at byte offset 76"),
        (stream_call(b=21), "protocol", "read only 20 of the 21 words of stream `b`"),
    ],
)
def test_a_stream_must_be_used_up_exactly(tmp_path, call, code, words):
    found = diagnostic(ADD_STREAMS, call, tmp_path)
    assert found.code == code and words in found.message


def test_an_axis_output_must_wait_for_ready(tmp_path):
    careless = replace(ADD_STREAMS, parameters={"IGNORES_READY": "1"})
    found = diagnostic(careless, stream_call(), tmp_path, stalls=0.5)
    assert found.code == "protocol" and found.message.startswith("y_T")


def test_a_bram_write_past_the_end(tmp_path):
    call = scale_call(1)
    found = diagnostic(SCALE, replace(call, buffers={**call.buffers, "y": bytes(36)}), tmp_path)
    assert found.message.startswith("`y` is written at byte offset 36, outside its 36 bytes")


def test_only_generated_designs_may_not_read_past_an_array(tmp_path):
    call = scale_call(1)
    short = replace(call, buffers={**call.buffers, "x": call.buffers["x"][:36]})
    assert run(SCALE, [short], tmp_path)[0].buffers["y"][36:] == b"\xff" * 4
    found = diagnostic(replace(SCALE, generated=True), short, tmp_path)
    assert found.code == "out_of_bounds" and "`x` is read at byte offset 36" in found.message


def tiny(folder, body, ports=""):
    (folder / "tiny.sv").write_text(
        "module tiny(input ap_clk, ap_rst_n, ap_start, input [7:0] a, output reg [7:0] y,\n"
        f"            output ap_done{ports});\n{body}\nendmodule\n"
    )
    arguments = (Argument("a", "scalar", 1, 8), output("y", "scalar", 1))
    rtl = Rtl("tiny", folder, ("tiny.sv",), arguments, {"a": Pin("a"), "y": Pin(None, "y")}, "pins")
    return rtl, Call({"a": b"\1", "y": b"\0"}, {"y": ((0, 1),)}), folder


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("absent unit();", "missing_module", "module `absent` is used, but no file defines it"),
        ('`include "absent.vh"', "missing_file", "the included file `absent.vh` is missing"),
        ("assign y = ;", "compile", "syntax error"),
        ('initial $c("exit(0);");', "forbidden", "$c embeds C++"),
        ('`define C(x) $``x\ninitial y = `C(c8)("1");', "forbidden", "$c8 embeds C++"),
        ('import "DPI-C" function int attnsim_now();', "forbidden", "calls native code"),
        ('initial $system("true");', "forbidden", "$system runs a program"),
        ('initial y = $fopen("result.json");', "forbidden", "$fopen opens a file"),
        ("initial force attnsim_wrapper.attnsim_clock = 0;", "forbidden", "outside the design"),
        ("assign y = attnsim_shell.state_o;", "compile", "attnsim_shell"),
        ("`systemc_header\nint x;\n`verilog", "forbidden", "speaks to the simulator"),
    ],
)
def test_what_cannot_be_built_or_may_not_be_run(tmp_path, body, code, words):
    found = diagnostic(*tiny(tmp_path, body))
    assert found.code == code and words in found.message
    assert (found.file.rpartition("/")[2], found.line) == ("tiny.sv", 3 + body.startswith("`def"))


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_a_rom_is_read_from_beside_the_design(tmp_path, simulator):
    body = 'reg [7:0] rom[0:1]; initial $readmemh("./rom.dat", rom);\n'
    design = tiny(
        tmp_path, f"{body}assign ap_done = ap_start; always @(posedge ap_clk) y <= rom[1];"
    )
    found = diagnostic(*design, simulator=simulator)
    assert (found.code, found.message) == (
        "missing_file",
        "the design reads `./rom.dat`, which is missing",
    )
    (tmp_path / "rom.dat").write_text("01\n2a\n")
    rtl, call, folder = design
    assert run(rtl, [call], folder, simulator=simulator)[0].buffers == {"y": b"\x2a"}


def test_the_deadlock_pin_ends_a_run_at_once(tmp_path):
    design = tiny(tmp_path, "assign {ap_done, ap_deadlock} = ap_start;", ", ap_deadlock")
    found = diagnostic(*design)
    assert found.code == "deadlock" and "at cycle 26" in found.message


def test_a_missing_pin_is_named(tmp_path):
    rtl, call, folder = tiny(tmp_path, "")
    found = diagnostic(replace(rtl, clock="clk"), call, folder)
    assert found.message == "the clock needs an input `clk`, and `tiny` has none"


@pytest.mark.slow
def test_a_loop_without_a_clock_edge_is_ended(tmp_path):
    body = "always @(posedge ap_clk) while (ap_start && $urandom != 33'h100000000 + y) y = y + a;"
    found = diagnostic(*tiny(tmp_path, body))
    assert found.code == "timeout" and "never ends" in found.message
