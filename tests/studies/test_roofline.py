import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from workloads.pretend import trial_of

import attnsim
from attnsim._cli import main
from attnsim._workloads import load_device, load_workload

PUBLISHED = Path(__file__).parents[3] / "shared" / "data"
published = pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published GPU figures")

TABLE = "n,d,seqlen,bs,latency,series\n2,8,4,1024,0.5,dense\n2,8,4,3,2e-3,qk_ar\n"
LOG = "b=2, s_q=1, mean_sk=10, h_q=4, h_kv=1, d=6, dv=4, varlen=True\n0.5 ms, 9 TFLOPS\n"


def measured(text):
    study = attnsim.roofline(gpu={"gpu.csv": text if isinstance(text, bytes) else text.encode()})
    return [point for point in study.points if point.source == "gpu"]


def test_a_reports_figures_by_hand():
    figures = trial_of({"base": "sdpa_tiny", "mask": "none"}).roofline(load_device(), 4.0, 10.0)
    assert figures == pytest.approx(
        {
            "flop": 4 * 6 * 16 * 16 * 32,
            "bytes": 4 * 16 * 16 * 32,
            "intensity": 6,
            "gflops": 19.6608,
            "gbps": 3.2768,
            "peak_gflops": 9024 / 5 * 2 / 4,
            "peak_gbps": 32 * 14.4,
            "bound_by": "compute",
            "bound_us": 196.608 / 902.4,
            "bound_gflops": 902.4,
            "bound_pct": 100 * 19.6608 / 902.4,
        }
    )


def test_an_estimate_alone_is_placed_on_the_roofline():
    kernel = attnsim.catalogue().kernels["alibi_window"]
    report = attnsim.evaluate(kernel, workload="alibi_window_tiny", stages=["estimate"])
    assert (report.status, report.flop) == ("unchecked", 4 * 6 * 16**3)
    assert report.gflops == pytest.approx(report.flop / report.objective_us / 1e3)
    assert 0 < report.bound_pct < 100


def test_the_bound_follows_the_format_and_spares_masked_scores():
    def figures(name, **keys):
        return trial_of({"base": name, **keys}).roofline(load_device(), 4.0, None)

    assert figures("sdpa_tiny", format="int8")["peak_gflops"] == 9024
    assert figures("sdpa_tiny")["bound_gflops"] == pytest.approx(902.4 * 256 / 136)
    assert figures("qwen3_decode_tiny")["bound_by"] == "memory"
    assert "gflops" not in figures("sdpa_tiny")


@published
def test_counts_reproduce_every_row_of_the_published_table():
    raw = (PUBLISHED / "gpu_batching.csv").read_text()
    rows = list(csv.DictReader(raw.splitlines()))
    assert len(rows) == 88
    for row, point in zip(rows, measured(raw), strict=True):
        assert point.flop == int(row["flop"])
        # The table's last columns change their meaning between series; one of them is the bytes.
        if row["series"] == "qk_ar":
            assert point.bytes == float(row["io"])
        else:
            assert point.gbps == pytest.approx(float(row["io"]), rel=1e-9)


@published
def test_counts_reproduce_the_logs_rows_of_fixed_length():
    lines = (PUBLISHED / "gpu_mla_decode.log").read_text().splitlines()
    pairs = zip(measured("\n".join(lines)), lines[1::2], strict=True)
    fixed = [(point, line.split()) for point, line in pairs if not point.approximate]
    assert len(fixed) == 3
    for point, (ms, _, tflops, _, gbps, _) in fixed:
        # Each printed figure is rounded, so each gives a range of times. All three must meet.
        ranges = [
            ((float(ms) - 0.0005) / 1e3, (float(ms) + 0.0005) / 1e3),
            *(
                (count / (int(rate) + 0.5), count / (int(rate) - 0.5))
                for count, rate in ((point.flop / 1e12, tflops), (point.bytes / 1e9, gbps))
            ),
        ]
        assert max(low for low, _ in ranges) <= min(high for _, high in ranges)


def test_the_mla_workload_counts_as_the_log_does():
    sizes = {"batch": 2, "heads": 4, "head_dim": 6, "value_dim": 4, "kv_len": 16}
    workload = load_workload({"kind": "mla_decode", **sizes, "lengths": [16, 4]})
    (point,) = measured(LOG)
    assert (point.flop, point.bytes) == (workload.work().flop, workload.work().bytes) == (1600, 400)
    assert (point.seconds, point.approximate) == (5e-4, True)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace("0.5", "0,5").replace("1024", "1.024"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").upper().encode("utf-16"),
        "Results\n\n" + TABLE.replace("1024", '"1,024"') + ",,,,,\n",
        TABLE.replace("1024", "1024.0").replace(",", ", "),
    ],
)
def test_a_table_reads_alike_however_it_is_saved(text):
    points = [(p.series, p.flop, p.bytes, p.seconds) for p in measured(text)]
    assert points == [("projection", 2**21, 262656, 0.5), ("decode", 384, 528, 0.002)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "gpu.csv: no measurements found"),
        (b"\0\xff" * 99, "gpu.csv: no"),
        (TABLE.replace("bs,", "batch,"), "gpu.csv:1: the column `bs` is missing"),
        (TABLE.replace("0.5", "0"), "gpu.csv:2: the latency is 0"),
        (TABLE.replace("0.5", "0,5"), "gpu.csv:2: this row has 7 cells"),
        (TABLE.replace("qk_ar", "conv"), "gpu.csv:3: `series` is conv"),
        (LOG.replace("dv=4, ", ""), "gpu.csv:1: `dv` is missing"),
    ],
)
def test_a_wrong_file_of_measurements_says_where(text, message):
    with pytest.raises(ValueError, match=message):
        measured(text)


def test_the_command_plots_a_design_sweeps_and_measurements(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    figures = {"flop": 8000, "bytes": 1000, "objective_us": 2, "device": "zcu104", "format": "int8"}
    Path("<a>.json").write_text(attnsim.Report(status="correct", **figures).to_json())
    Path("gpu.log").write_text(LOG)
    words = ["roofline", "<a>.json", "--gpu", "gpu.log", "--batch", "1,64", "--seq-len", "256"]

    study = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert (study["device"], study["peak_gflops"]) == ("zcu104", 1728)
    design, gpu, *bounds = study["points"]
    assert (design["intensity"], design["gflops"], gpu["series"]) == (8, 4, "mla_decode")
    assert [(p["series"], p["batch"]) for p in bounds[::2]] == [
        (phase, 1) for phase in ("projection", "prefill", "decode")
    ]
    assert bounds[1]["gflops"] == pytest.approx(study["peak_gflops"])
    assert bounds[-1]["gbps"] == pytest.approx(study["peak_gbps"])

    assert "Wrote roofline.svg" in CliRunner().invoke(main, words).stdout
    tips = [tip.text or "" for tip in ElementTree.parse("roofline.svg").findall(".//{*}title")]
    assert any(tip.startswith("<a>.json: ") for tip in tips)
    assert CliRunner().invoke(main, ["roofline", "--format", "x"]).exit_code == 2
