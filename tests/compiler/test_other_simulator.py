"""Generated Verilog, with no fast models, under Icarus and with cocotbext-axi as the memory."""

import re

import attnsim
from attnsim._core import data_dir

KERNEL = data_dir("hls") / "kernels" / "sdpa.cpp"
WORKLOAD = "base: sdpa_tiny\nseq_len: 4\nheads: 2\nkv_heads: 1\nhead_dim: 16\n"


def test_a_generated_kernel_passes_under_icarus(tmp_path):
    workload = tmp_path / "small.yaml"
    workload.write_text(WORKLOAD)
    report = attnsim.evaluate(
        KERNEL, workload=workload, simulator="icarus", case="typical", out=tmp_path / "out"
    )
    assert (report.status, report.verified_by, report.rtl_matches_csim) == (
        "correct",
        "cosim",
        True,
    )

    text = "".join(path.read_text() for path in (tmp_path / "out" / "rtl").glob("*.sv"))
    code = re.sub(r"//.*", "", text)
    assert set(re.findall(r"\$\w+", code)) <= {
        "$signed",
        "$unsigned",
        "$clog2",
        "$bits",
        "$readmemh",
    }
    assert "DPI" not in code
