"""Which copies of the operators' files cosim may replace with its own."""

import pytest

from attnsim._compiler.operators.dispatch import verilog_files
from attnsim._core import Rtl
from attnsim._simulate import read_source


@pytest.mark.parametrize(("added", "known"), [("// A remark.\n", 5), ("localparam Mine = 1;\n", 2)])
def test_no_file_is_swapped_after_one_whose_code_differs(added, known, tmp_path):
    for file in verilog_files():
        extra = added if "elementary" in file.name else ""
        (tmp_path / file.name).write_text(file.read_text() + extra)
    (tmp_path / "top.sv").write_text("module top(input ap_clk); endmodule\n")
    names = (*(file.name for file in verilog_files()), "top.sv")
    rtl = Rtl("top", tmp_path, names, (), {}, "none")
    assert read_source(rtl, tmp_path / "work").library == verilog_files()[:known]
