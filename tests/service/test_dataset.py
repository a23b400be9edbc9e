import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner
from service.harness import on_both_databases

from attnsim._cli import main
from attnsim_service._dataset.columns import COLUMNS
from attnsim_service._dataset.table import read
from attnsim_service._errors import SetupError

SHARED = Path(__file__).parents[3] / "shared/data"

PLAIN = """\
benchmark,run,iteration,status,is_correct,objective_us,clock_estimated_ns,lut,lut_util_pct,error
layer,café,1,correct,True,1250000,15.145,36650,2.8113,
layer,café,2,error,False,,,,,"no match; twice, too"
"""
EXCEL_IN_GERMAN = """\
sep=;
Benchmark;Run;Iteration;Status;is_correct;objective_us;clock_estimated_ns;lut;lut_util_pct;error
layer;café;1;correct;WAHR;1,25E+06;15,145;36.650;2,8113;
layer;café;2;error;FALSCH;;;;;"no match; twice, too"
;;;;;;;;;
"""
PASTED = """\
```
benchmark | run | iteration | status | is_correct | objective_us | clock_estimated_ns | lut \
| lut_util_pct | error |
|---|---|---|
layer | café | 1 | correct | true | 1,250,000 | 15.145 | 36,650 | 2.8113 | null |
layer | café | 2 | error | false | null | null | null | null | no match; twice, too |
```
"""


def attnsim(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == exit_code, result.output
    return result.output


def cells(tmp_path, data, **options):
    (tmp_path / "table.csv").write_bytes(data)
    return [record.cells for record in read(tmp_path / "table.csv", **options)]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        ("Results of July\n\n" + PLAIN).replace("\n", "\r").encode(),
        EXCEL_IN_GERMAN.encode("cp1252"),
        PASTED.encode(),
        PASTED.replace(" | ", "\t")
        .replace(" |", "")
        .replace("|---|---|---|\n", "")
        .encode("utf-16"),
    ],
)
def test_every_form_gives_the_same_rows(tmp_path, data):
    shared = dict.fromkeys(COLUMNS) | {"benchmark": "layer", "run": "café"}
    figures = {"objective_us": 1.25e6, "clock_estimated_ns": 15.145, "lut": 36650}
    assert cells(tmp_path, data) == [
        shared
        | figures
        | {"iteration": 1, "status": "correct", "is_correct": True, "lut_util_pct": 2.8113},
        shared
        | {"iteration": 2, "status": "error", "is_correct": False, "error": "no match; twice, too"},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "table.csv: found no header with the columns `benchmark` and `status`"),
        (PLAIN.replace("36650", "#DIV/0!"), "table.csv:2: `lut` is '#DIV/0!', not a whole number"),
        (PLAIN.replace("36650", "36,650"), "table.csv:2: "),
        (PLAIN.replace("error,F", "odd,F"), "table.csv:3: `status` is 'odd', not one of correct, "),
        (PLAIN + "layer,short\n", "table.csv:4: the row has 2 cells and the header 10"),
        ("benchmark;status;objective_us\nb;correct;15,145\n", "reads two ways; say which with --"),
        ("benchmark;status;objective_us\nb;error;1,5\nb;error;2.5\n", "different decimal marks"),
        ("PK\x03\x04", "this is a workbook or an archive; save the table as CSV"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(SetupError) as refusal:
        cells(tmp_path, text.encode())
    assert message in str(refusal.value)


def test_the_decimal_mark_can_be_stated(tmp_path):
    data = b"benchmark;status;objective_us\nb;correct;15,145\n"
    readings = [cells(tmp_path, data, decimal_mark=mark)[0]["objective_us"] for mark in ",."]
    assert readings == [15.145, 15145]


@on_both_databases
def test_imported_figures_never_mix_with_ours(tmp_path, service, database):
    service.design("ours.cpp", fields={"run": "café"}, benchmark="layer", leaderboard="layer")
    (tmp_path / "a.csv").write_text(PLAIN, encoding="utf-8")
    (tmp_path / "b.txt").write_text(PASTED, encoding="utf-8")
    assert "Imported 2 rows" in attnsim("import", tmp_path / "a.csv", "--database", database)
    assert "Already there: 2" in attnsim("import", tmp_path / "b.txt", "--database", database)

    (listed,) = service.http.get("/api/v1/jobs?origin=vitis&status=correct").json["jobs"]
    report = service.job(listed["id"])["report"]
    assert set(report["figure_sources"].values()) == {"vitis"}
    assert listed["verified_by"] is None
    ours, theirs = (service.http.get(f"/?board={number}").text for number in (1, 2))
    assert ("ours.cpp" in ours, listed["id"] in ours) == (True, False)
    assert ("ours.cpp" in theirs, listed["id"] in theirs) == (False, True)
    assert "ours.cpp" not in service.http.get("/run?run=café&origin=vitis").text

    attnsim("export", tmp_path / "all.csv", "--database", database)
    said = attnsim("import", tmp_path / "all.csv", "--data", tmp_path / "elsewhere")
    assert "Imported 2 rows" in said
    assert "Left out, since their figures are attnsim's own: 1" in said


def test_kernel_folders_come_and_go_with_the_table(tmp_path):
    folder = tmp_path / "set"
    (folder / "kernels/one").mkdir(parents=True)
    (folder / "kernels/one/program.cpp").write_text("void evolved();")
    (folder / "kernels/one/k_csynth.rpt").write_text("== Synthesis")
    (tmp_path / "private.txt").write_text("not part of the set")
    (folder / "kernels/link.cpp").symlink_to(tmp_path / "private.txt")
    (folder / "metadata.csv").write_text(
        "benchmark,status,iteration,program_cpp,csynth_rpt\n"
        "b,correct,1,kernels\\one\\program.cpp,kernels/one/k_csynth.rpt\n"
        "b,correct,2,../private.txt,\n"
        "b,correct,3,kernels/link.cpp,\n"
    )
    assert "With their source: 1" in attnsim("import", folder, "--data", tmp_path)

    (tmp_path / "out").mkdir()
    attnsim("export", tmp_path / "out/all.csv", "--kernels", "--data", tmp_path)
    rows = [record.cells for record in read(tmp_path / "out/all.csv")]
    assert (tmp_path / "out" / rows[0]["program_cpp"]).read_text() == "void evolved();"
    assert (tmp_path / "out" / rows[0]["csynth_rpt"]).read_text() == "== Synthesis"
    assert [row["program_cpp"] for row in rows[1:]] == [None, None]


def test_users_text_stays_text_in_csv(tmp_path, service, database):
    lineage = {"run": "=1+1", "program_id": "@me", "iteration": 3}
    service.design("k.cpp", fields=lineage, error="-2\r=3")
    text = service.http.get("/api/v1/export.csv").text
    assert text == attnsim("export", "--database", database)
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert list(row) == list(COLUMNS)
    assert (row["run"], row["program_id"], row["error"]) == ("'=1+1", "'@me", "'-2\r=3")
    assert (row["split"], row["has_csynth"], row["latency_abs"]) == ("attnsim", "False", "0.100 ms")
    assert cells(tmp_path, text.encode())[0]["run"] == "=1+1"


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data set's sample")
def test_the_public_sample_comes_back_byte_for_byte(tmp_path):
    published = SHARED / "evolution_metadata.csv"
    attnsim("import", published, "--data", tmp_path)
    attnsim("export", tmp_path / "again.csv", "--data", tmp_path)
    assert (tmp_path / "again.csv").read_bytes() == published.read_bytes()
    pasted = [record.cells for record in read(SHARED / "evolution_pasted.txt")]
    assert pasted == [record.cells for record in read(published)][9:15]
