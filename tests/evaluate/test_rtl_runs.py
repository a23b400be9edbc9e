import shutil
from pathlib import Path

import pytest

from attnsim import evaluate
from attnsim._core import data_dir
from attnsim._evaluate import checking

CORE = data_dir("hw") / "attention"
SHAPE = {"base": "sdpa_tiny", "seq_len": 8, "heads": 2, "kv_heads": 1}


@pytest.mark.parametrize("stages", ["estimate,csim", "csim,synth"])
def test_verilog_has_no_c_stages(stages):
    report = evaluate(CORE, workload=SHAPE, stages=stages)
    assert (report.exit_status, report.error) == (2, "Verilog has no `estimate` or `csim` stage")


def test_an_uploaded_zip_runs_in_the_sandbox(tmp_path):
    for name in ("attention", "axi", "memory"):
        shutil.copytree(data_dir("hw") / name, tmp_path / "design" / name)
    binding = tmp_path / "design" / "attention" / "attnsim_attention.yaml"
    text = binding.read_text().replace("- attnsim_", "- attention/attnsim_").replace("- ../", "- ")
    (tmp_path / "design" / "core.yaml").write_text(text)
    binding.unlink()
    archive = Path(shutil.make_archive(tmp_path / "upload" / "core", "zip", tmp_path / "design"))

    seen = []
    report = evaluate(
        archive.name,
        workload=SHAPE,
        root=archive.parent,
        sandbox=True,
        on_progress=seen.append,
    )
    assert (report.error, report.kind, report.verified_by) == (None, "rtl", "cosim")
    assert report.latency_cycles == report.cosim_cycles == report.cases[0].cycles
    assert report.figure_sources["latency_cycles"] == "simulated"
    assert report.objective_us == report.latency_cycles * 4 / 1000
    assert (report.dsp, report.fits_device, report.rtl_matches_csim) == (None, None, None)
    assert (seen[0].stage, seen[-1].stage, len(report.cases)) == ("parse", "cosim", 6)
    assert "stimulus 1 of 6 (typical), cycle 0" in [progress.detail for progress in seen]


def test_waves_move_to_a_late_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "_WAVE_CYCLES", 100)
    monkeypatch.setattr(checking, "_WAVE_MARGIN", 20)
    wrong = {"FRACTION": 6}
    report = evaluate(CORE, workload=SHAPE, defines=wrong, case="typical", waves=True, out=tmp_path)
    assert report.status == "incorrect"
    (note,) = (each.message for each in report.diagnostics if each.code == "waves")
    assert note == f"waves.fst starts at cycle {report.cosim_cycles - 80:,}, to show the failure"
    assert (tmp_path / "waves.fst").stat().st_size
