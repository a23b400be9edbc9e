import math

import pytest

from attnsim import Report
from attnsim._core import UsageError
from attnsim._evaluate import failed_report
from attnsim._studies.explore.driver import Driver, Plan
from attnsim._studies.explore.journal import Journal
from attnsim._studies.explore.search import Search
from attnsim._studies.explore.space import Space, around, defaults_in, parse_budget, parse_knobs
from attnsim._studies.explore.subject import Subject

SPACE = Space(parse_knobs(["A=1..256x2", "B=1..256x2", "C=1..256x2", "D=1..256x2"]))
BUDGET = parse_budget(["dsp=1500"])


def model(setting, stages="estimate,csim", timeout_s=None):
    """Three units share the DSPs. A=128 does not compile, and C=32 is wrong, which csim shows."""
    a, b, c, d = map(int, setting.values())
    if a == 128:
        return Report(status="error", exit_status=1)
    simulated = "csim" in stages
    if simulated and c == 32:
        return Report(status="incorrect", exit_status=1)
    return Report(
        status="correct" if simulated else "unchecked",
        verified_by="csim" if simulated else None,
        objective_us=8e5 / (a * b) + 3e4 / c + 1e4 / d + 5 * a,
        dsp=5 * (a * b + c + d),
    )


def explore(folder, trials, evaluate=model, seed=0, subject="kernel"):
    search = Search(SPACE, BUDGET, SPACE.start({}), seed)
    plan = Plan(seconds=3600, trials=trials, jobs=1, verify="csim", front=3)
    return Driver(search, evaluate, Journal(folder, subject), plan, lambda _: None).run()


@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_trials_of_6561_come_within_a_tenth_of_the_best(tmp_path, seed):
    reports = [model(SPACE.setting(point)) for point in SPACE.everything()]
    best = min(r.objective_us for r in reports if r.exit_status == 0 and r.dsp <= 1500)
    front = explore(tmp_path, 100, seed=seed)
    assert best <= front[0].time_us <= 1.1 * best
    assert all(design.report.verified_by == "csim" for design in front)
    assert [d.load for d in front] == sorted((d.load for d in front), reverse=True)


def test_a_search_resumes_without_repeating_itself(tmp_path):
    tried = []

    def counting(setting, stages, timeout_s):
        tried.append((*setting.values(), stages))
        return model(setting, stages)

    explore(tmp_path, 10, counting)
    with (tmp_path / "trials.jsonl").open("a") as journal:
        journal.write('{"cut short')
    explore(tmp_path, 20, counting)
    explore(tmp_path, 20, counting)
    assert len(tried) == len(set(tried))
    assert sum(trial[-1] == "estimate" for trial in tried) == 20
    assert Journal(tmp_path, "an edited kernel").earlier == []


def test_a_resumed_search_tries_again_what_ran_out_of_time(tmp_path):
    assert explore(tmp_path, 1, lambda *_: failed_report(1, "timeout", "stopped")) == []
    assert len(explore(tmp_path, 1)) == 1


@pytest.mark.parametrize(
    "line", ['#include "sub/a.inc"', "#include <sub/a.inc>", '#define A "sub/a.inc"\n#include A']
)
def test_an_edit_to_any_header_starts_afresh(tmp_path, line):
    (tmp_path / "sub").mkdir()
    (tmp_path / "k.cpp").write_text(line)
    (tmp_path / "sub/a.inc").write_text('#include "b.h"')
    digests = set()
    for tile in (2, 4):
        (tmp_path / "sub/b.h").write_text(f"#ifndef TILE\n#define TILE {tile}\n#endif\n")
        subject = Subject([tmp_path / "k.cpp"], {}, None, tmp_path / "out", None)
        assert subject.defaults == {"TILE": str(tile)}
        digests.add(subject.digest)
    assert len(digests) == 2


def test_knobs():
    assert parse_knobs(["A=1..8x2,12", "B = 0..8+4", "T=float, half"]) == {
        "A": ("1", "2", "4", "8", "12"),
        "B": ("0", "4", "8"),
        "T": ("float", "half"),
    }


@pytest.mark.parametrize("text", ["A", "A=", "=1", "A=1..x", "A=0..8x2", "A=9..1", "A=1..99999"])
def test_bad_knobs(text):
    with pytest.raises(UsageError, match="--knob"):
        parse_knobs([text])


def test_knobs_are_found_in_the_source():
    source = (
        "#ifndef K_H\n#define K_H\n#ifndef TILE\r\n// why\r\n#define TILE 12 // rows\r\n#endif\n"
        "#if !defined(FAST)\n#  define FAST (0)\n#endif\n#ifndef ATTN_HEADS\n#define ATTN_HEADS 2\n"
    )
    assert defaults_in([source]) == {"TILE": "12", "FAST": "0"}
    assert around("12") == ("3", "6", "12", "24", "48", "96", "192")


def test_the_budget_takes_the_tightest_resource_at_its_real_need():
    report = Report(
        status="unchecked", dsp=50, bram_18k=1, bram_18k_needed=30, bram_18k_available=100
    )
    assert math.isclose(parse_budget(["50%", "dsp=100"]).load(report), 0.6)
    with pytest.raises(UsageError, match="--budget 70 is not understood"):
        parse_budget(["70"])
