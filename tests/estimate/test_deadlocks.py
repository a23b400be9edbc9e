"""A deadlock names its streams and the depths that work, and RTL agrees on both sides of them."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from estimate.costed import HBM, call_of, design_of, estimate_of, kernel_text, said

from attnsim._cli import main
from attnsim._compiler import write_verilog
from attnsim._core import KernelError
from attnsim._estimate import estimate
from attnsim._simulate import cosimulate

REJOIN = kernel_text("rejoin.cpp")


def test_a_deadlock_names_its_streams_and_the_least_depth(tmp_path):
    found = estimate_of(tmp_path, REJOIN, defines={"DEPTH": 4, "READS": 128})
    fixed = estimate_of(tmp_path, REJOIN, defines={"DEPTH": 128, "READS": 128})
    assert found.cycles is None and found.diagnostics[0].severity == "error"
    first, *rest = said(found, "deadlock").splitlines()
    assert first.startswith("k.cpp:11: the design deadlocks at cycle ")
    assert first.endswith(
        "`direct` is full at depth 4, `row` is full at depth 2, `side` is empty and `sums` is empty"
    )
    assert [line.strip() for line in rest] == [
        "`split` waits to write `direct` at k.cpp:11.",
        "`load` waits to write `row` at k.cpp:5.",
        "`total` waits to read `side` at k.cpp:18.",
        "`scale` waits to read `sums` at k.cpp:23.",
        f"With these depths it finishes, in {fixed.cycles:,} cycles:",
        "#pragma HLS stream variable=direct depth=128  // k.cpp:29",
    ]
    fills = {fifo.name: (fifo.depth, fifo.peak_fill, fifo.bits) for fifo in fixed.fifos}
    assert fills == {
        "row": (2, 2, 32),
        "direct": (128, 128, 32),
        "side": (2, 2, 32),
        "sums": (2, 1, 32),
    }


def test_rtl_deadlocks_one_word_short_of_that_depth(tmp_path):
    design = design_of(tmp_path, REJOIN, {"DEPTH": 127, "READS": 128})
    call = call_of(x=np.ones(128, np.float32), out=np.zeros(128, np.float32))
    assert "depth=128" in said(estimate(design, HBM, tmp_path / "timing", call), "deadlock")
    rtl = write_verilog(design, tmp_path / "rtl")
    with pytest.raises(KernelError, match="deadlocks"):
        cosimulate(rtl, [call], tmp_path, memory=HBM, max_cycles=10**5)


def test_no_depth_helps_a_stream_that_is_read_too_often(tmp_path):
    text = said(estimate_of(tmp_path, REJOIN, defines={"DEPTH": 4, "READS": 129}), "deadlock")
    assert text.startswith("k.cpp:24: ")
    assert text.endswith("No depth helps: `direct` is read more often than it is written.")


def test_words_that_nothing_reads_are_not_cured_by_depth(tmp_path):
    source = """
        #include <hls_stream.h>
        void top(const int x[64], int out[64]) {
        #pragma HLS dataflow
            hls::stream<int> words;
            for (int i = 0; i < 64; i++) words.write(x[i]);
            for (int i = 0; i < 32; i++) out[i] = words.read();
        }
    """
    assert said(estimate_of(tmp_path, source, flow="ip"), "deadlock").endswith(
        "Read as many words as are written: `words` is left with 32 words that nothing reads."
    )


def test_an_input_stream_can_run_dry(tmp_path):
    source = """
        #include <hls_stream.h>
        void top(hls::stream<int>& x, int out[8]) {
            for (int i = 0; i < 8; i++) out[i] = x.read();
        }
    """
    call = call_of(x=np.zeros(7, np.int32), out=np.zeros(8, np.int32))
    assert said(estimate_of(tmp_path, source, call), "deadlock").endswith(
        "The kernel reads more words from `x` than the caller sends."
    )


def test_a_worst_case_that_cannot_happen_is_no_deadlock(tmp_path):
    source = """
        #include <hls_stream.h>
        void top(const int x[64], int out[64]) {
        #pragma HLS dataflow
            hls::stream<int> words;
            for (int i = 0; i < 64; i++) if (x[i]) words.write(i);
            for (int i = 0; i < 8; i++) out[i] = words.read();
        }
    """
    found = estimate_of(tmp_path, source, flow="ip")
    assert found.cycles is None
    assert "error" not in {each.severity for each in found.diagnostics}


def test_run_shows_the_depths_and_spares_cosim(tmp_path):
    (tmp_path / "k.cpp").write_text(
        """
        #include <hls_stream.h>
        void top(const float* q, const float* k, const float* v, float* out) {
            hls::stream<float> all;
            for (int i = 0; i < 8; i++) all.write(v[i]);
            for (int i = 0; i < 8; i++) out[i] = all.read();
        }
        """
    )
    (tmp_path / "k.yaml").write_text(
        "workload: {base: sdpa_tiny, seq_len: 1, heads: 1, kv_heads: 1, head_dim: 8}"
    )
    result = CliRunner().invoke(main, ["run", str(tmp_path / "k.cpp"), "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"], report["cosim_cycles"]) == (1, "error", None)
    [error] = [each for each in report["diagnostics"] if each["severity"] == "error"]
    assert (error["code"], error["line"]) == ("deadlock", 5)
    assert "#pragma HLS stream variable=all depth=8" in error["hint"]
