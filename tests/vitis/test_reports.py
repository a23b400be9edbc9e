import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from attnsim._core import Resources, UsageError
from attnsim._vitis import ReportedLoop, SynthesisReport, read_cosim_report, read_synthesis_report
from attnsim._vitis.reports.records import CosimReport

SOLUTION = Path(__file__).parent / "project" / "hls" / "solution1"
REPORTS = SOLUTION / "syn" / "report"
PUBLIC = Path(__file__).parents[3] / "shared" / "vitis" / "reports"

ROW = ReportedLoop("row", "scale", 0, 8, 1, None, 72, 576, 72)
INNER = ReportedLoop("VITIS_LOOP_5_1", "scale_Pipeline_VITIS_LOOP_5_1", 0, 64, 64, 1, 6, 68, 68)
EXPECTED = SynthesisReport(
    top="scale",
    resources=Resources(dsp=3, lut=200, ff=300),
    version="2023.2",
    part="xcu280-fsvh2892-2L-e",
    flow="ip",
    clock_target_ns=4,
    clock_uncertainty_ns=1.08,
    clock_estimated_ns=2.322,
    latency_cycles_min=73,
    latency_cycles_max=577,
    interval_max=578,
    loops=(ROW, INNER),
)
UPPER_ENDS = tuple(replace(loop, trip_count_min=None, cycles_min=None) for loop in (ROW, INNER))


def edited(name, folder, change):
    (folder / name).write_bytes(change((REPORTS / name).read_text()).encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "loops"),
    [("csynth.xml", (ROW, INNER)), ("scale_csynth.rpt", (ROW,)), ("csynth.rpt", UPPER_ENDS)],
)
def test_every_form_gives_the_same_figures(name, loops):
    assert read_synthesis_report(REPORTS / name) == replace(EXPECTED, loops=loops)


def test_the_summary_alone_has_no_clock_and_no_minimum(tmp_path):
    report = read_synthesis_report(Path(shutil.copy(REPORTS / "csynth.rpt", tmp_path)))
    unknown = (
        "clock_target_ns",
        "clock_uncertainty_ns",
        "clock_estimated_ns",
        "latency_cycles_min",
    )
    assert report == replace(EXPECTED, loops=UPPER_ENDS, ns_per_cycle=4, **dict.fromkeys(unknown))


@pytest.mark.parametrize(
    ("name", "mark"), [("csynth.xml", "undef"), ("scale_csynth.rpt", "  ?"), ("csynth.rpt", "  -")]
)
def test_an_unbounded_latency_is_unknown(name, mark, tmp_path):
    path = edited(name, tmp_path, lambda text: text.replace("577", mark).replace("576", mark))
    report = read_synthesis_report(path)
    assert (report.latency_cycles_max, report.loops[0].cycles) == (None, None)
    assert report.resources == EXPECTED.resources


@pytest.mark.parametrize("name", ["csynth.xml", "scale_csynth.rpt", "csynth.rpt"])
def test_decimal_commas_give_the_same_figures(name, tmp_path):
    def with_commas(text):
        return re.sub(r'(?<![\d"])(\d{1,3})\.(\d)', r"\1,\2", text)

    with_points = read_synthesis_report(edited(name, tmp_path, str))
    assert read_synthesis_report(edited(name, tmp_path, with_commas)) == with_points


@pytest.mark.parametrize("name", ["csynth.xml", "scale_csynth.rpt"])
@pytest.mark.parametrize(("good", "bad"), [("4.00", "4:00"), ("577", "5.7"), ("300", "3,0")])
def test_a_figure_that_cannot_be_read_is_named(name, good, bad, tmp_path):
    with pytest.raises(UsageError, match=f"`{bad}.*` is not a"):
        read_synthesis_report(edited(name, tmp_path, lambda text: text.replace(good, bad)))


def test_a_clock_in_microseconds_is_converted(tmp_path):
    path = edited("scale_csynth.rpt", tmp_path, lambda text: text.replace("2.322 ns", "0.166 us"))
    assert read_synthesis_report(path).clock_estimated_ns == 166


@pytest.mark.parametrize("name", ["csynth.xml", "scale_csynth.rpt", "csynth.rpt"])
def test_a_report_cut_short_is_refused_or_still_right(name, tmp_path):
    whole = read_synthesis_report(edited(name, tmp_path, str))
    refused = 0
    for length in range(0, (REPORTS / name).stat().st_size, 37):
        try:
            assert read_synthesis_report(edited(name, tmp_path, lambda t, n=length: t[:n])) == whole
        except UsageError:
            refused += 1
    assert refused > 30


def test_a_cosim_report():
    path = SOLUTION / "sim" / "report" / "scale_cosim.rpt"
    assert read_cosim_report(path) == CosimReport(True, 73, 577, 651)
    with pytest.raises(UsageError, match="not a csynth report"):
        read_synthesis_report(path)
    assert read_cosim_report(REPORTS / "csynth.rpt") is None


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public reports are not beside the project")
@pytest.mark.parametrize(
    ("name", "cycles", "lut", "loop"),
    [
        ("v2020.2_zu3eg_range_top.rpt", (2, 65537), 261, (65535, 1, 2)),
        ("v2020.2_zu3eg_summary.rpt", (None, 65537), 261, (65535, 1, 2)),
        ("v2022.1_u280_symm_timing_miss_top.rpt", (182400011, 182400011), 1867, (9600000, 19, 29)),
        ("v2023.2_u55c_4ns_trmm_maxi_summary.rpt", (None, 38406176), 10601, (2600, 1, 3)),
        ("v2023.2_u280_atax_csynth.xml", (1290145, 1290145), 954, (390, None, 3307)),
    ],
)
def test_real_reports(name, cycles, lut, loop):
    report = read_synthesis_report(PUBLIC / name)
    assert (report.latency_cycles_min, report.latency_cycles_max) == cycles
    assert report.resources.lut == lut
    assert (report.loops[0].trip_count, report.loops[0].ii, report.loops[0].depth) == loop
