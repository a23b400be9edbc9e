"""Real server and worker processes, with the stand-in evaluator."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from service.harness import STAND_IN_WORKER, on_both_databases, orders
from service_cluster import Cluster, eventually
from service_soak import soak

from attnsim_service import Client

SHORT = {"stages": "csim"}
LONG = {"workload": "sdpa_qwen3_seq128"}
QUICK_RECOVERY = ["silence_seconds=2"]


def stand_in_cluster(folder, database=None, limits=QUICK_RECOVERY):
    return Cluster(folder, database, limits=limits, worker_command=STAND_IN_WORKER)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    limits = ["short_job_seconds=0.3", "artifact_bytes=1000", "job_memory_bytes=400000000"]
    with stand_in_cluster(tmp_path_factory.mktemp("cluster"), limits=limits) as cluster:
        cluster.start_worker()
        cluster.start_server()
        with Client(cluster.url) as client:
            yield client


def held(client, folder, name="held.cpp", stage="csim", **options):
    """A job that runs until `folder`/go exists, and notes each attempt in `folder`/diary."""
    kernel = orders(folder, name, until=f"{folder}/go", diary=f"{folder}/diary", stage=stage)
    job = client.submit(kernel, **options)
    eventually(lambda: client.job(job.id).progress)
    return job.id


def attempts(folder):
    return [line.split() for line in (folder / "diary").read_text().splitlines()]


def is_gone(pid, source_folder):
    stat = Path(f"/proc/{pid}/stat")
    try:
        dead = stat.read_text().split()[2] == "Z"
    except OSError:
        dead = True
    return dead and not Path(source_folder).exists()


def test_jobs_start_in_order_of_priority(client, tmp_path):
    held(client, tmp_path, **LONG)
    jobs = {p: client.submit(orders(tmp_path, f"p{p}.cpp"), priority=p, **LONG) for p in (0, -1, 7)}
    assert [client.job(jobs[p].id).queue_position for p in (7, 0, -1)] == [1, 2, 3]
    (tmp_path / "go").touch()
    started = {p: client.wait(job.id).details["started_at"] for p, job in jobs.items()}
    assert sorted(started, key=started.get) == [7, 0, -1]


@pytest.mark.parametrize(
    ("stage", "options", "starts"),
    [("cosim", LONG, 1), ("cosim", {"workload": "sdpa_tiny"}, 2), ("estimate", SHORT, 2)],
)
def test_a_short_job_does_not_wait_behind_a_slow_one(client, tmp_path, stage, options, starts):
    long = held(client, tmp_path, stage=stage, **options)
    assert client.job(long).progress["seconds_left"] == 12
    assert client.evaluate(orders(tmp_path), cache=False, **SHORT).status == "correct"
    assert not client.job(long).finished
    (tmp_path / "go").touch()
    job = client.wait(long)
    assert (job.state, job.details["lane"], job.details["attempts"]) == ("done", "long", 1)
    assert len(attempts(tmp_path)) == starts


def test_cancel_kills_an_attempt_that_will_not_listen(client, tmp_path):
    job_id = held(client, tmp_path, **SHORT)
    assert client.cancel(job_id).state == "cancelled"
    eventually(lambda: is_gone(*attempts(tmp_path)[0]))
    assert client.evaluate(orders(tmp_path), cache=False, **SHORT).status == "correct"
    assert (client.job(job_id).state, client.job(job_id).report) == ("cancelled", None)


def test_a_job_that_is_deleted_stops(client, tmp_path):
    job_id = held(client, tmp_path, **SHORT)
    client.delete(job_id)
    eventually(lambda: is_gone(*attempts(tmp_path)[0]))
    assert client.evaluate(orders(tmp_path), cache=False, **SHORT).status == "correct"
    assert job_id not in [job.id for job in client.jobs()]


@on_both_databases
def test_what_killed_and_finished_jobs_leave_is_cleared(tmp_path, service, database):
    def workflows():
        with service.queue.database.read() as connection:
            table = ("" if "sqlite" in database else "dbos.") + "workflow_status"
            return connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()

    with stand_in_cluster(tmp_path, database) as cluster, service.listening() as url:
        first = cluster.start_worker()
        job_id = held(Client(url), tmp_path, **SHORT)
        ((pid, folder),) = attempts(tmp_path)
        first.send_signal(signal.SIGSTOP)
        os.kill(int(pid), signal.SIGKILL)
        first.kill()
        assert workflows() == 1
        (tmp_path / "go").touch()
        cluster.start_worker()
        assert Client(url).wait(job_id).state == "done"
        eventually(lambda: not Path(folder).parent.exists() and workflows() == 0)


def test_a_worker_that_is_stopped_leaves_no_folder(tmp_path, service, database, monkeypatch):
    with TemporaryDirectory() as scratch:  # `tmp_path` is too long for a socket
        monkeypatch.setenv("TMPDIR", scratch)
        with stand_in_cluster(tmp_path, database) as cluster, service.listening() as url:
            worker = cluster.start_worker()
            held(Client(url), tmp_path, **SHORT)
            assert any(Path(scratch).iterdir())
            worker.terminate()
            worker.wait()
        assert list(Path(scratch).iterdir()) == []


def test_a_crash_costs_one_job(client, tmp_path):
    job = client.wait(client.submit(orders(tmp_path, signal="SIGSEGV"), **SHORT).id)
    assert (job.state, job.report.exit_status) == ("failed", 3)
    assert job.report.error == "attnsim crashed on this job, with exit code -11"


def test_a_job_that_is_killed_every_time_is_given_up(client, tmp_path):
    report = client.evaluate(orders(tmp_path, signal="SIGKILL", diary=f"{tmp_path}/diary"), **SHORT)
    assert (report.exit_status, len(attempts(tmp_path))) == (3, 4)


def test_the_compiler_itself_is_held_to_a_memory_limit(client, tmp_path):
    kernel = orders(tmp_path, hoard_bytes=450_000_000, until=f"{tmp_path}/never")
    (found,) = client.evaluate(kernel, **SHORT).diagnostics
    assert (found.code, "`job_memory_bytes`" in found.message) == ("limit", True)


def test_links_and_oversized_outputs_are_not_kept(client, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/note").write_text("not the job's")
    kernel = orders(
        tmp_path,
        outputs={"tools.log": "small", "waves.fst": "x" * 1000},
        links={"file": f"{tmp_path}/private/note", "folder": f"{tmp_path}/private"},
    )
    job = client.wait(client.submit(kernel, **SHORT).id)
    names = [artifact["name"] for artifact in job.details["artifacts"]]
    assert names == ["source/kernel.cpp", "tools.log", "report.json"]
    assert "waves.fst was not kept" in job.report.diagnostics[0].message


def test_a_job_is_held_to_a_time_limit(tmp_path, service, database):
    with stand_in_cluster(tmp_path, database, ["job_seconds=0.5"]) as cluster:
        cluster.start_worker()
        job_id = service.submit('{"seconds": 1000}')
        (found,) = eventually(lambda: service.job(job_id)["report"])["diagnostics"]
    assert found["code"] == "timeout"
    assert found["message"] == "the job took too long: the limit `job_seconds` is 0.5"


@pytest.mark.parametrize(
    ("fate", "counted"), [(signal.SIGKILL, 2), (signal.SIGSTOP, 2), (signal.SIGTERM, 1)]
)
def test_another_worker_takes_over(tmp_path, service, database, fate, counted):
    with stand_in_cluster(tmp_path, database) as cluster, service.listening() as url:
        first = cluster.start_worker()
        job_id = held(Client(url), tmp_path, **SHORT)
        # A worker that froze while it held SQLite's one write lock would stop every other.
        with closing(sqlite3.connect(database.removeprefix("sqlite:///"), timeout=60)) as store:
            store.execute("BEGIN IMMEDIATE")
            first.send_signal(fate)
        cluster.start_worker()
        eventually(lambda: len(attempts(tmp_path)) == 2)
        # A worker that was only frozen finds that the job is no longer its own.
        first.send_signal(signal.SIGCONT)
        eventually(lambda: is_gone(*attempts(tmp_path)[0]))
        (tmp_path / "go").touch()
        job = Client(url).wait(job_id)
    assert (job.state, job.details["attempts"]) == ("done", counted)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_job_outlives_a_restart_of_postgresql(tmp_path, service, database, postgresql):
    with stand_in_cluster(tmp_path, database) as cluster, service.listening() as url:
        cluster.start_worker()
        client = Client(url)
        job_id = held(client, tmp_path, **SHORT)
        postgresql.stop()
        try:
            assert service.http.get("/healthz").status_code == 503
            (tmp_path / "go").touch()
            eventually(lambda: is_gone(*attempts(tmp_path)[0]))
        finally:
            postgresql.start()
        assert client.wait(job_id).state == "done"
        assert client.evaluate(orders(tmp_path), **SHORT).status == "correct"
    assert len(attempts(tmp_path)) == 1


@on_both_databases
def test_every_job_has_one_result_through_sigkills(tmp_path, database):
    with stand_in_cluster(tmp_path, database) as cluster:
        kernel = orders(tmp_path, seconds=0.3)
        audit = soak(cluster, kernel, count=24, clients=8, workers=2, kill_every=6)
    assert audit["stored"] == audit["with exactly one result"] == audit["passed"] == 24
    assert min(audit["worker kills"], audit["server kills"], audit["recovered"]) >= 1
