import csv
import html
import io
import json
import re
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from service.harness import Harness

from attnsim_service._web.dashboard import formats

V1 = Path(__file__).parent / "v1"
COPIED = (
    *("id", "state", "name", "origin", "workload", "priority", "lane", "attempts", "cached"),
    *("run", "iteration", "program_id", "parent_id"),
    *("status", "verified_by", "objective_us", "fits_device", "error"),
)


@pytest.fixture(scope="module")
def stored():
    """Queries the database as it was stored, which today's code never opens."""
    with closing(sqlite3.connect(":memory:")) as original:
        original.executescript((V1 / "attnsim.sql").read_text(encoding="utf-8"))
        original.row_factory = sqlite3.Row
        yield original


@pytest.fixture
def url(stored, tmp_path):
    with closing(sqlite3.connect(tmp_path / "attnsim.sqlite")) as copy:
        stored.backup(copy)
    return f"sqlite:///{tmp_path}/attnsim.sqlite"


@pytest.fixture
def service(url):
    harness = Harness(url)
    with closing(harness.queue):
        yield harness


def jobs_in(stored):
    query = "SELECT * FROM jobs LEFT JOIN reports ON job = number ORDER BY number DESC"
    return stored.execute(query).fetchall()


def files_of(stored, job):
    rows = stored.execute("SELECT * FROM files NATURAL JOIN blobs WHERE job = ?", [job["number"]])
    prefixes = {"source": "source/", "output": ""}
    return {prefixes[row["role"]] + row["name"]: zlib.decompress(row["deflated"]) for row in rows}


def page(service, path):
    answer = service.http.get(path)
    assert answer.status_code == 200, path
    return answer.text


def words(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_api_gives_back_every_job_report_and_file(stored, service):
    jobs = jobs_in(stored)
    assert {job["state"] for job in jobs} == {"done", "failed", "cancelled", "queued"}
    listed = service.http.get("/api/v1/jobs").json["jobs"]
    assert [job["id"] for job in listed] == [job["id"] for job in jobs]
    for job in jobs:
        today = service.job(job["id"])
        assert {key: today[key] for key in COPIED} == {key: job[key] for key in COPIED}
        for key in ("created_at", "started_at", "finished_at"):
            moment = today[key] and datetime.fromisoformat(today[key]).timestamp()
            assert moment == (job[key] and pytest.approx(job[key], abs=1e-3, rel=0))
        assert today["options"] == json.loads(job["options"])
        assert (today["report"] or {}).items() >= json.loads(job["body"] or "{}").items()

        files = files_of(stored, job)
        sizes = {file["name"]: file["size_bytes"] for file in today["artifacts"]}
        assert sizes.items() >= {name: len(data) for name, data in files.items()}.items()
        for name, data in files.items():
            assert service.http.get(f"/api/v1/jobs/{job['id']}/artifacts/{name}").data == data

    exported = table((V1 / "export.csv").read_text(encoding="utf-8"))
    for today, then in zip(table(page(service, "/api/v1/export.csv")), exported, strict=True):
        assert today.items() >= then.items()


def test_the_pages_show_every_job_board_and_run(stored, service):
    jobs = jobs_in(stored)
    by_program = {job["program_id"]: job for job in jobs if job["program_id"]}
    queue = page(service, "/jobs")
    for job in jobs:
        markup = page(service, f"/jobs/{job['id']}")
        report = json.loads(job["body"] or "{}")
        facts = [job[key] for key in ("name", "workload", "device", "run", "program_id")]
        facts += [formats.count(job[key]) for key in ("latency_cycles", "lut", "ff") if job[key]]
        facts += [note["message"].replace("`", "") for note in report.get("diagnostics", ())]
        facts += [each["name"] for key in ("loops", "cases") for each in report.get(key, ())]
        for name, data in files_of(stored, job).items():
            facts += data.decode().splitlines() if name.startswith("source/") else []
        shown = words(markup)
        assert [fact for fact in facts if fact and fact not in shown] == []

        assert job["id"] in queue
        if job["standing"]:
            assert job["id"] in page(service, f"/?board={job['board']}")
        if parent := by_program.get(job["parent_id"]):
            assert parent["id"] in markup
            page(service, f"/compare?job={parent['id']}&job={job['id']}")
        if job["run"] and job["status"] == "correct":
            assert job["run"] in words(page(service, "/runs"))
            assert job["id"] in page(service, f"/run?run={job['run']}&origin={job['origin']}")


def test_a_job_that_was_queued_is_run(stored, service, url):
    (waiting,) = stored.execute("SELECT id FROM jobs WHERE state = 'queued'").fetchone()
    attnsim = Path(sys.executable).with_name("attnsim")
    with subprocess.Popen([attnsim, "worker", "--no-sandbox", "--database", url]) as worker:
        try:
            job = service.http.get(f"/api/v1/jobs/{waiting}?wait=300").json
        finally:
            worker.terminate()
    assert (job["state"], job["error"], job["workload"]) == ("done", None, "pairs")


def test_importing_its_tables_again_adds_no_row(cli, service, url):
    for file in ("tables/results.csv", "export.csv", "tables/headings.csv", "tables/headings.csv"):
        assert "Imported 0 rows" in cli("import", V1 / file, "--database", url).stdout
    # The release passed over these columns' headings, so its rows gain them now.
    rows = table(page(service, "/api/v1/export.csv?run=by+hand"))
    figures = [(row["iteration"], row["objective_us"], row["lut"]) for row in rows]
    assert figures == [("1", "500", "36650"), ("2", "400", "41000")]
    assert "by hand" in page(service, "/runs")
    assert len(service.http.get("/api/v1/jobs?origin=vitis").json["jobs"]) == 7
