"""Numbers packed in wide words, through a real kernel and through the exported testbench."""

import json
import subprocess

import pytest
from workloads.test_marshal import words

import attnsim
from attnsim._core import data_dir
from attnsim._toolchain import tool
from attnsim._vitis import testbench_source as source_of_testbench
from attnsim._vitis import write_vectors
from attnsim._workloads.spec.catalogue import load_workload
from attnsim._workloads.trial import Trial

SWAP_PAIRS = """
#include <ap_int.h>
void kernel(const ap_uint<64> *x, ap_uint<64> *y) {
  constexpr int LANES = 64 / BITS;
  for (int word = 0; word * LANES < ATTN_COUNT; word++) {
    const ap_uint<64> in = x[word];
    ap_uint<64> out = 0;
    for (int lane = 0; lane < LANES; lane++) {
      const int from = (lane ^ 1) * BITS;
      out(lane * BITS + BITS - 1, lane * BITS) = in(from + BITS - 1, from);
    }
    y[word] = out;
  }
}
"""


def workload_of(folder, format, answer):
    (folder / "model.py").write_text(f"def golden(inputs):\n    return {{'y': {answer}}}\n")
    tensor = {"axes": ["count"], "format": format}
    keys = {"kind": "plugin", "plugin": "model.py", "axes": {"count": 44}}
    keys["signature"] = {"x": tensor, "y": tensor | {"role": "output"}}
    (folder / "mine.yaml").write_text(json.dumps(keys))
    return folder / "mine.yaml"


@pytest.mark.parametrize(("format", "bits"), [("int4", 4), ("ap_int<6>", 6)])
def test_a_kernel_finds_its_numbers_side_by_side(format, bits, tmp_path):
    workload = workload_of(tmp_path, format, "inputs['x'].reshape(-1, 2)[:, ::-1].ravel()")
    (tmp_path / "swap.cpp").write_text(f"#define BITS {bits}\n{SWAP_PAIRS}")
    report = attnsim.evaluate(tmp_path / "swap.cpp", workload=workload, stages=["csim"])
    assert report.status == "correct", report.error


@pytest.fixture(scope="module")
def copier(tmp_path_factory):
    """A testbench whose kernel copies as many words as $WORDS says."""
    folder = tmp_path_factory.mktemp("copier")
    (folder / "top.h").write_text(
        "#include <cstdlib>\n"
        "void copy(const long *x, long *y) {"
        ' for (int n = std::atoi(std::getenv("WORDS")); n--;) y[n] = x[n]; }'
    )
    (folder / "main.cpp").write_text(
        source_of_testbench("copy", [words("x", 64), words("y", 64)], "mine")
    )
    include = f"-I{data_dir('hls') / 'export'}"
    subprocess.run([tool("clang++"), include, "main.cpp", "-o", "bench"], cwd=folder, check=True)
    return folder / "bench"


@pytest.mark.parametrize(
    ("format", "count"),
    [("int4", 3), ("fp4", 3), ("ap_fixed<12,4>", 9), ("float8_e4m3", 6), ("e4m3fnuz", 6)],
)
def test_the_exported_testbench_reads_them_too(format, count, copier, tmp_path):
    workload = load_workload(workload_of(tmp_path, format, "inputs['x']"))
    write_vectors(Trial(workload, [words("x", 64), words("y", 64)]), tmp_path / "vectors")
    whole, cut_short = (
        subprocess.run([copier], cwd=tmp_path, env={"WORDS": str(n)}, capture_output=True)
        for n in (count, count - 1)
    )
    assert (whole.returncode, cut_short.returncode) == (0, 1), whole.stdout
