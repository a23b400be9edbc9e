import shutil
import zipfile
from pathlib import Path

import pytest

import attnsim

HERE = Path(__file__).parent
FILES = ("first_value.sv", "word_pkg.sv", "first_value.yaml")


@pytest.fixture
def design(tmp_path):
    for name in FILES:
        shutil.copy(HERE / name, tmp_path)
    return tmp_path


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("named", ["first_value.yaml", "first_value.sv", "."])
def test_a_design_with_its_own_names_is_judged(design, named):
    report = attnsim.evaluate(design / named)
    assert (report.status, report.verified_by, report.top) == ("correct", "cosim", "first_value")
    assert [case.cycles for case in report.cases] == [9] * len(report.cases)


def test_a_zip_in_the_sandbox_with_stalls(design):
    with zipfile.ZipFile(design / "upload.zip", "w") as archive:
        for name in FILES:
            archive.writestr(
                f"core/{name}", b"\xef\xbb\xbf" + (HERE / name).read_bytes().replace(b"\n", b"\r\n")
            )
    report = attnsim.evaluate("upload.zip", root=design, sandbox=True, stalls=0.5)
    assert report.status == "correct", report.error
    assert report.cosim_cycles > 9


def test_a_project_folder_may_hold_a_test_bench_and_included_sources(design):
    project = design / "my cœur" / "rtl"
    project.mkdir(parents=True)
    (design / "word_pkg.sv").rename(project / "word_pkg.sv")
    core = (design / "first_value.sv").read_bytes()
    (project / "core.sv").write_bytes(b'// d\xe9j\xe0\n`include "word_pkg.sv"\n' + core)
    bench = 'module tb; first_value dut(); task t(input x); $fopen("log"); endtask endmodule'
    (project.parent / "tb.sv").write_text(bench)
    edit(design / "first_value.yaml", "sources: [first_value.sv, word_pkg.sv]", "")
    report = attnsim.evaluate(project.parent, bind=design / "first_value.yaml", simulator="icarus")
    assert (report.status, report.ranked) == ("correct", False), report.error


def test_a_design_that_counts_for_ever_ends_soon(design):
    edit(
        design / "first_value.sv",
        "else if (key_ready)",
        "else if (1) sent_q <= sent_q + 16;\n    else if (0)",
    )
    edit(design / "first_value.sv", "m_axis_out_tvalid = busy_o", "m_axis_out_tvalid = done_o")
    found = attnsim.evaluate(design).diagnostics[0]
    assert found.code == "timeout" and "not done 10,00" in found.message


def test_a_long_shift_register_moves_one_place_a_cycle(design):
    trail = """int sent_q;
  logic [16*200-1:0] trail_q;
  always_ff @(posedge clk_i)
    if (busy_o) for (int i = 0; i < 199; i++) trail_q[16*i+16+:16] <= trail_q[16*i+:16];
    else trail_q <= 'h400;"""
    edit(design / "first_value.sv", "int sent_q;", trail)
    edit(design / "first_value.sv", "+ OFFSET", "+ trail_q[16*199+:16]")
    assert attnsim.evaluate(design).status == "correct"


def test_a_define_turns_a_parameter(design):
    report = attnsim.evaluate(design, defines=["OFFSET=0x400"])
    assert (report.status, report.diagnostics[0].code) == ("incorrect", "mismatch")


@pytest.mark.parametrize(
    ("old", "new", "code", "words", "line"),
    [
        ("  tie: {mode_i: 2}\n", "", "binding", "argument `mode_i` binds to nothing", None),
        ("mode_i: 2", "mood_i: 2", "settings", "`first_value` has no input `mood_i`", 6),
        ("go_i", "begin_i", "settings", "`first_value` has no pin `begin_i`", 5),
        ('"key_*"', "key_data", "settings", "needs one `*` on each side", 5),
        ("OFFSET: 0", "OFFSET: '1); $c(x'", "settings", "parameter `OFFSET` is 1); $c(x", 4),
        ("OFFSET: 0", "OFSET: 0", "compile", "OFSET", None),
        ("tie:", "ties:", "settings", "unknown key `ties`", 6),
        ("tie:", "registers: {q: 0x12}\n  tie:", "settings", "multiple of 4", 6),
        ("tie:", "registers: {q: 0x10}\n  tie:", "settings", "s_axilite ones: none", 6),
    ],
)
def test_a_wrong_binding_file_is_explained(design, old, new, code, words, line):
    edit(design / "first_value.yaml", old, new)
    found = attnsim.evaluate(design).diagnostics[0]
    assert (found.code, found.line) == (code, line) and words in found.message


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.v", b"", "no module with an input"),
        ("binary.sv", bytes(range(256)) * 8, "no module with an input"),
        ("two.v", b"module a(input x); endmodule module b(input x); endmodule", "could be a, b"),
        ("wires.v", b"module a(input x, output y); endmodule", "looks like a clock"),
        ("bus.v", b"module a(input clk, inout pad); endmodule", "port `pad` of `a` is not"),
        ("idle.v", b"module a(input clk, output y); endmodule", "a call has no end"),
        ("wide.v", "module a;".encode("utf-16"), "neither UTF-16"),
        ("core.vhd", b"entity a is end;", "no VHDL"),
        ("broken.zip", b"PK\3\4", "cannot unpack the zip"),
    ],
)
def test_what_is_no_design_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    report = attnsim.evaluate(tmp_path / name)
    assert report.exit_status in (1, 2) and words in report.error


def test_a_zip_may_not_write_outside_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "upload.zip", "w") as archive:
        archive.writestr("../core.v", "")
    assert "leads out of it" in attnsim.evaluate(tmp_path / "upload.zip").error
