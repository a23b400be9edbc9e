"""Work on several threads keeps the job's terms, and never outlives the run by accident."""

import threading

import pytest

from attnsim._evaluate.pool import Pool
from attnsim._toolchain import Job, optional_build, run_tool, side_by_side, threads


def test_the_first_error_ends_the_other_tools(tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    began = threading.Event()

    def work(number):
        if number == 0:
            began.wait(60)
            raise ValueError("the first")
        script = "echo; sleep 300; touch survived"
        run_tool(["sh", "-c", script], cwd=tmp_path, timeout_s=400, on_line=lambda _: began.set())

    with pytest.raises(ValueError, match="the first"):
        side_by_side(work, [0, 1])
    assert began.is_set()
    assert not (tmp_path / "survived").exists()


def test_an_optional_build_is_made_beside_one_run_and_serves_the_next(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path))
    began, asked = threading.Event(), threading.Event()

    def build(folder):
        began.set()
        assert asked.wait(60)
        (folder / "made").touch()

    with Pool(1).working_for(Job()):
        assert optional_build("spare", ["key"], build, most=1) is None
        assert began.wait(60)
        asked.set()
    began.clear()
    with Pool(1).working_for(Job()):
        assert (optional_build("spare", ["key"], build, most=1) / "made").exists()
    assert not began.is_set()
