"""The compiler's Verilog synthesises whole."""

import pytest

import attnsim

ON_MEMORY_PORTS = """
void kernel(const short a[64], const short b[64], int out[64]) {
  for (int i = 0; i < 64; i++) {
#pragma HLS pipeline
    out[i] = a[i] * b[63 - i];
  }
}
"""

FLOATS_ON_AXI = """
void kernel(const float* in, float* out, float gain, int n) {
#pragma HLS interface m_axi port=in bundle=gmem
#pragma HLS interface m_axi port=out bundle=gmem
  float kept[64];
  for (int i = 0; i < 64; i++) {
#pragma HLS pipeline
    kept[i] = in[i] * gain;
  }
  for (int i = 0; i < n; i++) {
#pragma HLS pipeline
    out[i] = kept[63 - i % 64] + gain;
  }
}
"""


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(ON_MEMORY_PORTS, id="integers"),
        pytest.param(FLOATS_ON_AXI, id="floats", marks=pytest.mark.slow),
    ],
)
def test_no_latch_and_no_black_box(source, tmp_path):
    (tmp_path / "kernel.cpp").write_text(source)
    report = attnsim.evaluate(tmp_path / "kernel.cpp", stages="synth", flow="ip")
    assert report.exit_status == 0, report.error
    assert not {"latch", "black_box"} & {found.code for found in report.diagnostics}
    assert report.figure_sources["dsp"] == "yosys"
    assert min(report.dsp, report.lut, report.ff) > 0
