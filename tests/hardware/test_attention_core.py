import pytest
import yaml
from hardware.icarus import ADAPTERS, HW, run_bench

import attnsim
from attnsim._toolchain import run_tool, tool

SOURCES = [*ADAPTERS, *sorted((HW / "attention").glob("*.sv"))]
BINDING = HW / "attention" / "attnsim_attention.yaml"
NAMES = ("SEQ_LEN", "HEADS", "KV_HEADS", "HEAD_DIM", "WIDTH", "FRACTION", "ENGINES", "AXI_WIDTH")
SHAPES = {
    "a whole group at once": (7, 6, 2, 8, 16, 8, 0, 512),
    "two batches a token, three words a row": (5, 4, 1, 6, 16, 12, 2, 32),
    "long sweeps": (48, 2, 2, 2, 16, 11, 1, 64),
    "bytes": (9, 2, 1, 5, 8, 4, 2, 8),
    "one of everything": (1, 1, 1, 1, 16, 8, 1, 16),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_results_are_within_one_unit_of_exact(shape, tmp_path):
    parameters = dict(zip(NAMES, SHAPES[shape], strict=True))
    run_bench("attention", "attnsim_attention", SOURCES, parameters, tmp_path)


@pytest.mark.parametrize("shape", SHAPES)
def test_lint_is_clean(shape, tmp_path):
    settings = [f"-G{name}={value}" for name, value in zip(NAMES, SHAPES[shape], strict=True)]
    command = [tool("verilator"), "--lint-only", "-Wall", "--top-module", "attnsim_attention"]
    result = run_tool([*command, *settings, *SOURCES], cwd=tmp_path, timeout_s=120)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("name", "value"), [("KV_HEADS", 4), ("ENGINES", 2), ("FRACTION", 16)])
def test_a_bad_parameter_is_named(name, value):
    report = attnsim.evaluate(BINDING, workload="sdpa_tiny", defines={name: value})
    assert report.status == "error"
    assert name in report.error
    assert report.diagnostics[0].file.endswith("attnsim_attention.sv")


def test_every_stimulus_passes_under_stalls():
    report = attnsim.evaluate(BINDING, workload="sdpa_tiny", stalls=0.3)
    assert (report.status, report.verified_by) == ("correct", "cosim")
    assert [case.passed and case.required for case in report.cases] == [True] * 6


def test_full_size_passes_with_its_multipliers_nine_tenths_busy():
    report = attnsim.evaluate(BINDING)
    assert (report.benchmark, report.status) == ("sdpa_qwen3_seq128", "correct")
    unmasked_keys = 8 * 128 * 129 // 2
    assert 0.9 < unmasked_keys / report.cosim_cycles < 1


def test_yosys_reads_it_as_the_simulators_do_and_makes_no_latch(tmp_path):
    shape = {"seq_len": 8, "heads": 4, "kv_heads": 2, "head_dim": 6}
    settings = " ".join(f"-chparam {name.upper()} {size}" for name, size in shape.items())
    script = (
        f"hierarchy -simcheck -top attnsim_attention {settings} -chparam AXI_WIDTH 64; proc; "
        "select -assert-none t:$*latch*; flatten; check -assert; opt; memory -nomap; "
        "rename -top netlist; write_verilog -noattr netlist.v"
    )
    command = [tool("yosys"), "-q", "-f", "verilog -sv -defer", "-p", script, *SOURCES]
    result = run_tool(command, cwd=tmp_path, timeout_s=300)
    assert result.returncode == 0, result.stderr

    binding = yaml.safe_load(BINDING.read_text()) | {"top": "netlist", "sources": ["netlist.v"]}
    del binding["rtl"]["parameters"]
    (tmp_path / "netlist.yaml").write_text(yaml.safe_dump(binding))
    report = attnsim.evaluate(tmp_path / "netlist.yaml", workload={"base": "sdpa_tiny", **shape})
    assert report.status == "correct", report.error
    assert max(case.worst_error for case in report.cases) < 0.01


@pytest.mark.slow
def test_the_synth_stage_finds_no_latch_and_no_black_box():
    shape = {"base": "sdpa_tiny", "seq_len": 4, "heads": 1, "kv_heads": 1, "head_dim": 2}
    report = attnsim.evaluate(BINDING, workload=shape, stages="synth", defines={"AXI_WIDTH": 32})
    assert report.exit_status == 0, report.error
    assert not {"latch", "black_box"} & {found.code for found in report.diagnostics}
    assert report.figure_sources["dsp"] == "yosys"
    assert report.dsp >= 3 * shape["head_dim"]
