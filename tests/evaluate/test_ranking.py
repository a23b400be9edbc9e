"""Like is ranked against like, and no figure is kinder than the hardware."""

import pytest

import attnsim


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the body of a kernel whose `y[16]` is to be twice its `x[16]`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "twice.py").write_text("def golden(inputs): return {'y': 2 * inputs['x']}")
    signature = "{x: {axes: [n]}, y: {axes: [n], role: output}}"
    (tmp_path / "twice.yaml").write_text(
        f"{{kind: plugin, plugin: twice.py, axes: {{n: 16}}, signature: {signature}}}"
    )

    def evaluate(body, stages="estimate,csim", file="twice.cpp", **options):
        source = (
            f"#include <hls_task.h>\nvoid twice(const float x[16], float y[16]) {{\n{body}\n}}\n"
        )
        (tmp_path / "twice.cpp").write_text(source)
        return attnsim.evaluate(file, workload="twice.yaml", stages=stages, **options)

    return evaluate


PLAIN = "for (int i = 0; i < 16; i++) y[i] = 2 * x[i];"


def test_a_leaderboard_holds_one_device_clock_and_kind_of_port(run, tmp_path):
    usual = run(PLAIN, device="xcu280-fsvh2892-2L-e", clock="250MHz")
    assert (usual.ranked, usual.scoring_version) == (True, attnsim.SCORING_VERSION)
    assert usual.leaderboard.endswith("/float32")
    assert run(PLAIN, "csim", clock=2).leaderboard == f"{usual.leaderboard}@u280,2ns"
    assert run(PLAIN, "csim", device="u50").leaderboard == f"{usual.leaderboard}@u50,4ns"

    for mode in ("ap_memory", "axis"):
        apart = run(f"#pragma HLS INTERFACE {mode} port=y\n{PLAIN}")
        assert (apart.ranked, apart.leaderboard) == (True, f"{usual.leaderboard}/on-chip")
        assert any("`y` is on an on-chip port" in each.message for each in apart.diagnostics)

    script = "add_files twice.cpp\ncreate_clock -period 4\nset_clock_uncertainty 0.1\n"
    (tmp_path / "bold.tcl").write_text(script)
    assert run(PLAIN, "csim", "bold.tcl").leaderboard.endswith("@u280,4ns,uncertainty=0.1ns")


def test_a_run_that_is_not_ranked_says_why(run):
    report = run(PLAIN, "csim", seed=1, case="second")
    assert (report.status, report.ranked) == ("correct", False)
    assert report.unranked_because == ["its seed was chosen", "its stimuli were chosen"]


def said(report, code):
    (found,) = (each for each in report.diagnostics if each.code == code)
    return f"{found.severity}: {found.line}: {found.message}"


def repeated(passes):
    return f"static int calls; for (int n = {passes}; n > 0; n--) {{ {PLAIN} }}"


def test_the_latency_is_that_of_the_slowest_call(run):
    always = run(repeated("(calls += calls < 1) == 1 ? 3 : 1")).latency_cycles
    second_only = "(calls += calls < 3) == 2 ? 3 : 1"
    report = run(repeated(second_only), stages=None)
    quick, slow, _ = (case.cycles for case in report.cases if case.stage == "cosim")
    assert quick < slow == report.cosim_cycles == report.latency_cycles
    assert slow == pytest.approx(always, abs=10)
    assert report.ranked
    assert run(repeated(second_only), "estimate").latency_cycles == slow


@pytest.mark.parametrize("passes", ["calls++ < 1000 ? 1 : 9", "(calls += calls < 5) < 5 ? 1 : 9"])
def test_a_kernel_that_may_slow_down_after_the_timed_calls_is_not_ranked(run, passes):
    report = run(repeated(passes))
    assert (report.status, report.ranked) == ("correct", False)
    assert said(report, "unsettled") == (
        "warning: 3: the cycles depend on `calls`, which changes from call to call"
    )


def summing(index, claim="inter false"):
    return f"""float sum[16] = {{}};
    add: for (int i = 0; i < 32; i++) {{
    #pragma HLS PIPELINE II=1
    #pragma HLS DEPENDENCE variable=sum {claim}
      sum[{index}] += x[{index}];
    }}
    for (int i = 0; i < 16; i++) y[i] = sum[i];"""


@pytest.mark.parametrize("claim", ["inter false", "inter RAW distance=8 true"])
def test_a_dependence_pragma_that_is_provably_false_is_an_error(run, claim):
    report = run(summing("i / 4 * 2 + i % 2", claim))
    assert (report.status, report.verified_by, report.exit_status) == ("error", "csim", 1)
    assert said(report, "dependence") == (
        "error: 6: this DEPENDENCE pragma about `sum` is false: "
        "iteration 2 of `add` reads an element that iteration 0 writes"
    )


def test_a_dependence_pragma_earns_a_rank_once_it_is_checked(run):
    assert run(summing("i % 16")).ranked  # the distance is plain, and long enough

    shuffled = summing("(i * i * 2 + i) % 16")
    unchecked = run(shuffled)
    assert (unchecked.status, unchecked.ranked) == ("correct", False)
    assert said(unchecked, "dependence") == (
        "warning: 6: the schedule relies on this DEPENDENCE pragma about `sum`"
    )
    assert run(shuffled, stages=None).ranked


def test_the_policies_disagree_only_where_a_recurrence_is_hurried(run):
    def total(ii):
        loop = (
            f"add: for (int i = 0; i < 16; i++) {{\n#pragma HLS PIPELINE II={ii}\nsum += x[i]; }}"
        )
        return f"float sum = 0;\n{loop}\ny[0] = sum;"

    reports = [run(total(1), "estimate", policy=policy) for policy in ("keep-clock", "keep-ii")]
    for report in reports:
        assert said(report, "policy") == (
            "warning: 4: loop `add` runs at II=3 and 4 ns if Vitis keeps the clock, "
            "and at II=1 and 15.145 ns if it keeps the II"
        )
        band = report.bands["clock_estimated_ns"]
        assert all(band.low <= each.clock_estimated_ns <= band.high for each in reports)

    (hint,) = (each.hint for each in reports[0].diagnostics if each.code == "policy")
    calm = run(total(hint.split()[-1].rstrip(".")), "estimate", policy="keep-ii")
    assert calm.meets_clock
    assert "policy" not in {each.code for each in calm.diagnostics}


def through_a_fifo(declaration, write, read):
    return f"""#pragma HLS DATAFLOW
    {declaration}
    for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) {{ {write} }}
    for (int i = 0; i < 16; i++) {{ {read} }}"""


def test_an_array_that_streams_out_of_order_needs_cosim(run):
    array = "float row[16];\n#pragma HLS STREAM variable=row"
    assert run(through_a_fifo(array, "row[4 * i + j] = x[4 * i + j];", "y[i] = 2 * row[i];")).ranked
    report = run(through_a_fifo(array, "row[4 * j + i] = x[4 * j + i];", "y[i] = 2 * row[i];"))
    assert (report.status, report.ranked) == ("correct", False)
    assert "the array `row` is a FIFO" in said(report, "unconfirmed")


def test_a_stream_that_is_polled_needs_cosim(run):
    write, read = "s.write_nb(x[4 * i + j]);", "float v = 0; s.read_nb(v); y[i] = 2 * v;"
    report = run(through_a_fifo("hls::stream<float> s;", write, read))
    assert (report.status, report.ranked) == ("correct", False)
    assert "tests whether `s` is empty or full" in said(report, "unconfirmed")


def test_a_kernel_that_vitis_refuses_keeps_its_verdict_and_loses_its_rank(run):
    report = run(
        f"float t[16];\n#pragma HLS BIND_STORAGE variable=t type=ram_t2p impl=srl\n{PLAIN}"
    )
    assert (report.status, report.exit_status, report.ranked) == ("correct", 0, False)
    assert report.unranked_because == ["Vitis would refuse it, or build something else"]


def test_an_address_that_is_used_as_a_number_needs_cosim(run):
    assert run(f"const float *end = x + 16;\nif (end - x == 16) {PLAIN}").ranked
    report = run(f"if ((unsigned long)x > 4096) {PLAIN}")
    assert (report.status, report.ranked) == ("correct", False)
    assert said(report, "unconfirmed") == "warning: 3: the kernel uses an address as a number"


def test_an_array_that_was_never_written_steers_the_estimate_as_it_does_csim(run):
    unwritten = "int u[64]; u[x[0] > 1e30f] = x[1]; if (u[2 + (x[0] > 1e30f)] == int(0xAAAAAAAA))"
    report = run(f"{unwritten} {PLAIN}")
    assert report.status == "correct" and report.latency_cycles >= run(PLAIN).latency_cycles


def test_results_that_a_task_writes_after_done_need_cosim(run):
    report = run(f"""struct S {{ static void work(hls::stream<int> &go, const float *x, float *y) {{
      go.read(); {PLAIN} }} }};
    #pragma HLS DATAFLOW
    #pragma HLS STABLE variable=x
    #pragma HLS STABLE variable=y
    hls_thread_local hls::stream<int> go;
    go.write(1);
    hls_thread_local hls::task late(S::work, go, x, y);""")
    assert (report.status, report.ranked) == ("correct", False)
    assert "a task writes `y`" in said(report, "unconfirmed")


def test_cosim_has_the_last_word_on_the_cycles(run):
    narrow = "int u[64]; u[x[0] > 1e30f] = char(x[1]); if (u[2 + (x[0] > 1e30f)] != char(0xAA))"
    report = run(f"{narrow} {PLAIN}", "estimate,csim,cosim")
    assert report.figures["estimated"]["latency_cycles"] < report.cosim_cycles
    assert report.latency_cycles == report.cosim_cycles
    assert report.objective_us == pytest.approx(report.cosim_cycles * 0.004)
    assert report.figure_sources["latency_cycles"] == "simulated"
    assert "the estimate counted" in said(report, "latency")
