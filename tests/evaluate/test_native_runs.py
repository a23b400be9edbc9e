import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from attnsim import Report, evaluate
from attnsim._core import UsageError
from attnsim._evaluate import hls, results

UNMASKED = {"LAST_KEY": "S-1"}


def csim(kernel, **options):
    return evaluate(kernel, **{"workload": "small.yaml", "stages": "csim", **options})


def test_a_c_pass_is_not_shown_as_an_rtl_pass(kernel):
    report = csim(kernel)
    assert (report.status, report.verified_by, report.is_correct) == ("correct", "csim", True)
    assert report.ranked
    assert (report.cosim_cycles, report.rtl_matches_csim, report.dsp) == (None, None, None)
    assert {case.stage for case in report.cases} == {"csim"}


def test_a_wrong_kernel_says_where(kernel):
    report = csim(kernel, defines=UNMASKED)
    assert (report.status, report.verified_by, report.exit_status) == ("incorrect", None, 1)
    assert report.error.startswith("sdpa.cpp:13: case `typical`: `out` at head")
    heat = report.heat_map
    assert (heat.row_axis, heat.column_axis, len(heat.errors[0])) == ("token", "head", 2)
    # Only the last token sees every key anyway.
    assert [max(row) > heat.tolerance for row in heat.errors] == [True] * 4 + [False]


def test_an_overrun_is_incorrect(kernel):
    report = csim(kernel, defines={"LAST_KEY": "S"})
    assert (report.status, report.diagnostics[0].code) == ("incorrect", "out_of_bounds")


def test_the_seed_follows_the_code_and_not_its_comments(kernel):
    first = csim(kernel)
    kernel.write_text("// a comment\n" + kernel.read_text())
    moved = csim(kernel)
    assert (moved.seed, moved.cached) == (first.seed, False)
    assert csim(kernel, defines={"LANES": 2}).seed != first.seed


def test_chosen_stimuli_are_not_ranked(kernel):
    pinned = csim(kernel, seed=7)
    assert (pinned.seed, pinned.ranked) == (7, False)
    chosen = csim(kernel, case="outliers,typical")
    assert ([case.name for case in chosen.cases], chosen.ranked) == (["outliers", "typical"], False)
    assert csim(kernel, case="typical,typo").error == "small has no case `typo`."


def test_the_cache_goes_by_content(kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "_entry", lambda key: tmp_path / "results" / f"{key}.zip")
    Path("knobs.h").write_text("#define LAST_KEY i\n")
    kernel.write_text('#include "knobs.h"\n' + kernel.read_text())
    first = csim(kernel, program_id="a")
    copy = tmp_path / "elsewhere"
    copy.mkdir()
    for file in (kernel, "knobs.h"):
        shutil.copy(file, copy)
    second = csim(copy / "sdpa.cpp", program_id="b", out="out")
    assert (first.cached, second.cached, second.program_id) == (False, True, "b")
    assert second.cases == first.cases
    assert Report.load("out") == second

    assert not csim(kernel, cache=False).cached
    for entry in (tmp_path / "results").iterdir():
        entry.write_bytes(b"cut short")
    assert csim(kernel).cases == first.cases
    with monkeypatch.context() as later:
        later.setattr(results, "own_digest", lambda: "another release")
        assert not csim(kernel).cached
    Path("knobs.h").write_text("#define LAST_KEY 0\n")
    assert csim(kernel).status == "incorrect"


def test_cancelling(kernel):
    cancel = threading.Event()
    report = csim(kernel, cancel=cancel, on_progress=lambda _: cancel.set())
    assert (report.status, report.diagnostics[0].code) == ("error", "cancelled")


def test_a_sandboxed_run_cannot_include_a_file_outside_its_root(kernel):
    root = kernel.parent / "upload"
    root.mkdir()
    Path("private.h").write_text("#error the private text\n")
    (root / "k.cpp").write_text('#include "../private.h"\n' + kernel.read_text())
    assert "the private text" in evaluate("k.cpp", root=root).error
    report = evaluate("k.cpp", root=root, sandbox=True)
    assert report.error == "k.cpp:1: '../private.h' file not found"


def test_our_own_fault_is_status_3_and_no_traceback(kernel, cli, monkeypatch):
    monkeypatch.delenv("ATTNSIM_DEBUG", raising=False)
    monkeypatch.setattr(hls, "parse", lambda *_: 1 / 0)
    result = cli("run", kernel, "--json")
    assert result.exit_code == 3
    assert json.loads(result.stdout)["diagnostics"][0]["code"] == "internal"
    assert "ZeroDivisionError" in result.stderr
    assert "Traceback" not in result.output


def test_json_is_strict_even_when_the_output_is_nan(kernel, cli):
    result = cli("run", kernel, "-w", "small.yaml", "--stages", "csim", "-DLAST_KEY=-1", "--json")
    assert result.exit_code == 1
    stored = json.loads(result.stdout, parse_constant=pytest.fail)
    assert stored["cases"][0]["got"] == "NaN"
    assert Report.from_dict(stored).to_dict() == stored


def test_bad_usage_with_json_is_still_a_report(cli):
    result = cli("run", "no-such.cpp", "--json")
    assert result.exit_code == 2
    assert json.loads(result.stdout)["error"] == "no-such.cpp: no such file or folder"


def test_a_stored_report_loads_with_keys_missing_or_unknown():
    report = Report.from_dict({"schema_version": 1, "status": "correct", "from_the_future": 1})
    assert (report.status, report.loops, report.dsp) == ("correct", [], None)
    with pytest.raises(UsageError, match="the report has schema_version 2; this attnsim reads 1"):
        Report.from_dict({"schema_version": 2, "status": "correct"})


@pytest.mark.parametrize(
    ("options", "unneeded"),
    [({"stages": "estimate"}, "numpy"), ({"stages": "csim", "workload": "sdpa_tiny"}, "ml_dtypes")],
)
def test_a_float_kernel_pays_for_no_slow_import_that_it_does_not_need(kernel, options, unneeded):
    script = f"""
import sys, attnsim
report = attnsim.evaluate("sdpa.cpp", cache=False, **{options})
sys.exit(report.exit_status or "{unneeded}" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
