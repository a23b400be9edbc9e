import json
from pathlib import Path

import pytest

from attnsim import Report, evaluate


def run(kernel, **options):
    return evaluate(kernel, workload="small.yaml", **options)


def test_from_cpp_to_a_verdict_on_rtl(kernel, cli):
    result = cli("run", kernel, "-w", "small.yaml", "--waves", "--out", "out")
    assert result.exit_code == 0, result.output
    assert result.stdout.startswith("CORRECT  sdpa on small\n  The RTL matches the golden model")
    assert result.stdout.index("Where the cycles go") < result.stdout.index("What to change")

    report = Report.load("out")
    assert (report.verified_by, report.rtl_matches_csim) == ("cosim", True)
    assert report.cosim_cycles == pytest.approx(report.latency_cycles, rel=0.02)
    assert report.figure_sources["latency_cycles"] == "estimated"
    assert report.figure_sources["cosim_cycles"] == "simulated"
    assert report.dsp_util_pct == round(100 * report.dsp / 9024, 4)
    stages = [case.stage for case in report.cases]
    assert stages.count("cosim") == stages.count("csim") > 1
    assert {"waves.fst", "tools.log", "rtl/attnsim.json"} <= set(report.artifacts)
    assert all(Path("out", name).stat().st_size for name in report.artifacts)


def test_a_wrong_kernel_reaches_cosim_only_on_request(kernel):
    stopped = run(kernel, defines={"LAST_KEY": "S-1"})
    assert (stopped.status, stopped.cosim_cycles) == ("incorrect", None)
    report = run(kernel, defines={"LAST_KEY": "S-1"}, keep_going=True)
    assert (report.status, report.verified_by, report.rtl_matches_csim) == ("incorrect", None, True)


def test_cosim_is_skipped_past_the_cycle_limit_and_that_is_no_rtl_pass(kernel):
    report = run(kernel, max_cycles=10)
    assert (report.status, report.verified_by, report.cosim_cycles) == ("correct", "csim", None)
    assert any(each.message.startswith("cosim was skipped") for each in report.diagnostics)
    assert run(kernel, max_cycles=10, stages="cosim").status == "error"


def test_an_estimate_needs_no_workload_and_judges_nothing(tmp_path, cli):
    source = tmp_path / "scale.c"
    source.write_text("void scale(float a[100]) { for (int i = 0; i < 100; i++) a[i] *= 3; }")
    result = cli("estimate", source, "--json", "--device", "zcu104")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"], report["is_correct"]) == (0, "unchecked", None)
    assert (report["benchmark"], report["dsp_available"]) == (None, 1728)
    assert report["loops"][0]["trip_count"] == 100


def test_a_missed_clock_costs_time_and_a_small_device_does_not_fit(kernel):
    Path("tiny.yaml").write_text("{base: u280, dsp: 1}")
    report = run(kernel, stages="estimate", policy="keep-ii", device="tiny.yaml")
    assert (report.exit_status, report.meets_clock, report.fits_device) == (0, False, False)
    slower = report.latency_cycles * report.clock_estimated_ns / 1000
    assert report.objective_us == pytest.approx(slower)
    assert {"clock", "fit"} <= {each.code for each in report.diagnostics}


def test_a_compiled_folder_runs_anywhere_with_no_flags(kernel, cli):
    assert cli("compile", kernel, "-w", "small.yaml", "--out", "built").exit_code == 0
    predicted = Report.load("built").latency_cycles
    for source in (kernel, Path("small.yaml")):
        source.unlink()
    report = evaluate(Path("built").rename("moved"))
    assert (report.error, report.benchmark, report.verified_by) == (None, "small", "cosim")
    assert report.cosim_cycles == pytest.approx(predicted, rel=0.02)


def test_explore_turns_macros_and_directives(kernel, cli):
    Path("knobs.tcl").write_text("set_directive_unroll -factor $KEYS sdpa/weights\n")
    knobs = ["--knob", "LANES=1", "--knob", "KEYS=1", "--knob", "LAST_KEY=0,i"]
    result = cli("explore", kernel, "-w", "small.yaml", "--directives=knobs.tcl", *knobs, "--json")
    assert result.exit_code == 0, result.output
    # The design that skips every key but one is the faster, and csim turns it away.
    (best,) = json.loads(result.stdout)["front"]
    assert best["knobs"] == {"LANES": "1", "KEYS": "1", "LAST_KEY": "i"}
    assert (best["report"]["verified_by"], best["report"]["flow"]) == ("csim", "kernel")
    assert best["report"]["defines"] == {"LANES": "1", "LAST_KEY": "i"}
