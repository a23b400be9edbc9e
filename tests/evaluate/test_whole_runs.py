import json
from dataclasses import replace
from pathlib import Path

import pytest

from attnsim import Report, evaluate
from attnsim._core import KernelError
from attnsim._workloads.families.sdpa import Sdpa


def run(kernel, **options):
    return evaluate(kernel, workload="small.yaml", **options)


def test_from_cpp_to_a_verdict_on_rtl(kernel, cli):
    result = cli("run", kernel, "-w", "small.yaml", "--waves", "--out", "out")
    assert result.exit_code == 0, result.output
    assert result.stdout.startswith("CORRECT  sdpa on small\n  The RTL matches the golden model")
    assert result.stdout.index("Where the cycles go") < result.stdout.index("What to change")

    report = Report.load("out")
    assert (report.verified_by, report.rtl_matches_csim) == ("cosim", True)
    assert (report.ranked, report.unfinished_stages) == (True, [])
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


def test_a_large_workload_gets_every_stimulus_in_cosim(kernel, monkeypatch):
    """This RTL miscounts only on large scores, where a false DEPENDENCE comes into play."""
    miscount = """
      if (top > 30) {
        float count[8] = {};
        for (int j = 0; j <= i; j++) {
#pragma HLS pipeline II = 1
#pragma HLS dependence variable = count inter false
          count[score[j] > 2 ? j : 0] += 1;
        }
        total *= (i + 1) / count[0];
      }
    mix:"""
    kernel.write_text(kernel.read_text().replace("    mix:", miscount))
    work = Sdpa.work
    monkeypatch.setattr(Sdpa, "work", lambda *given: replace(work(*given), flop=10**10))
    report = run(kernel)
    assert (report.status, report.verified_by, report.ranked) == ("incorrect", "csim", False)
    passed = {case.name: case.passed for case in report.cases if case.stage == "cosim"}
    assert (len(passed), passed["typical"], passed["large_scores"]) == (6, True, False)
    assert report.diagnostics[0].hint.startswith("The C++ is right on this stimulus.")


def test_cosim_past_the_cycle_limit_is_no_pass(kernel, cli):
    result = cli("run", kernel, "-w", "small.yaml", "--max-cycles", 10, "--out", "out")
    report = Report.load("out")
    assert (result.exit_code, report.is_correct, report.ranked) == (1, False, False)
    assert result.stdout.startswith(
        "ERROR  sdpa on small\n"
        "  The C++ matches the golden model on 6 stimuli. The RTL has no verdict.\n"
        "  Asked for, and not run to the end: cosim.\n\n"
        f"  error: cosim was not run: a call takes {report.latency_cycles:,} cycles, and the limit"
    )


@pytest.mark.parametrize(
    ("broken", "unfinished"),
    [
        ("attnsim._compiler.write_verilog", ["synth"]),
        ("attnsim._estimate.run_yosys", ["synth"]),
        ("attnsim._compiler.synthesise", ["estimate", "csim", "synth"]),
    ],
)
def test_a_stage_that_cannot_run_is_no_pass(kernel, monkeypatch, broken, unfinished):
    def refuse(*_, **__):
        raise KernelError("limit", "too large")

    monkeypatch.setattr(broken, refuse)
    report = run(kernel, stages="estimate,csim,synth")
    assert (report.status, report.exit_status, report.ranked) == ("error", 1, False)
    assert report.unfinished_stages == unfinished


@pytest.mark.parametrize("stages", ["estimate", "estimate,csim"])
def test_an_estimate_that_gives_up_is_no_pass(kernel, monkeypatch, stages):
    monkeypatch.setattr("attnsim._estimate.cycles.WORK_LIMIT", 10)
    report = run(kernel, stages=stages, cache=False)
    assert report.error == "the estimate could not count this kernel's cycles"
    assert (report.exit_status, report.ranked, report.unfinished_stages) == (1, False, ["estimate"])
    assert report.dsp > 0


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
