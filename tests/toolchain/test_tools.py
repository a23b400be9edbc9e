import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from attnsim._core import UsageError
from attnsim._toolchain import Cancelled, Job, cached_build, current_job, run_tool, running, tool

PARENT_AND_CHILD = ["/bin/sh", "-c", "sleep 600 & echo $!; wait"]


def ends(pid):
    for _ in range(600):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


def own_verilator(folder, monkeypatch, version):
    program = folder / "verilator"
    program.write_text(f"#!/bin/sh\necho 'Verilator {version} 2023-01-22 rev (Debian 9.9-3)'\n")
    program.chmod(0o755)
    monkeypatch.setenv("ATTNSIM_TOOLS", str(folder))
    return program


def test_output_status_and_lines(tmp_path):
    lines = []
    script = r"printf 'a\nb\377'; echo c >&2; exit 3"
    result = run_tool(["/bin/sh", "-c", script], cwd=tmp_path, timeout_s=60, on_line=lines.append)
    assert (result.returncode, result.stdout, result.stderr) == (3, "a\nb\udcff", "c\n")
    assert lines == ["a", "b\udcff"]


def test_the_deadline_kills_children_too(tmp_path):
    result = run_tool(PARENT_AND_CHILD, cwd=tmp_path, timeout_s=2)
    assert result.exceeded == "time"
    assert ends(int(result.stdout))


def test_cancelling_kills_children_too(tmp_path):
    cancel, lines = threading.Event(), []

    def on_line(line):
        lines.append(line)
        cancel.set()

    with running(Job(cancel=cancel)), pytest.raises(Cancelled):
        run_tool(PARENT_AND_CHILD, cwd=tmp_path, timeout_s=600, on_line=on_line)
    assert ends(int(lines[0]))


def test_tools_die_with_a_killed_parent():
    script = (
        "from attnsim._toolchain import run_tool\n"
        f"run_tool({PARENT_AND_CHILD}, cwd='.', timeout_s=600, on_line=print)"
    )
    with subprocess.Popen([sys.executable, "-uc", script], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
    assert ends(child)


def test_a_child_left_behind_does_not_hold_the_run(tmp_path):
    result = run_tool(["/bin/sh", "-c", "sleep 600 & echo $!"], cwd=tmp_path, timeout_s=600)
    assert (result.returncode, result.exceeded) == (0, None)
    assert ends(int(result.stdout))


def test_moving_the_cache_keeps_the_tools(tmp_path, monkeypatch):
    before = tool("verilator")
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", None)
    assert tool("verilator") == before


def test_a_users_own_tool_wins(tmp_path, monkeypatch):
    program = own_verilator(tmp_path, monkeypatch, "5.040")
    assert tool("verilator") == program


def test_an_old_verilator_is_refused(tmp_path, monkeypatch):
    program = own_verilator(tmp_path, monkeypatch, "5.006")
    with pytest.raises(UsageError) as caught:
        tool("verilator")
    assert caught.value.diagnostics[0].message == (
        f"{program} is version 5.006, but attnsim needs verilator 5.036 or later"
    )


def test_a_build_runs_once_for_each_content_and_outside_the_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    source = tmp_path / "source"
    source.write_text("one")
    sandboxed = []

    def fetch(_=None):
        with running(Job(sandbox=True)):
            return cached_build("x", [source], lambda _: sandboxed.append(current_job().sandbox))

    with ThreadPoolExecutor(4) as pool:
        (first,) = set(pool.map(fetch, range(4)))
    source.write_text("two")
    assert fetch() != first
    assert sandboxed == [False, False]


def test_the_least_recently_used_build_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path))

    def fetch(key, name="x"):
        return cached_build(name, [key], lambda _: None, most=2)

    first, second, unrelated = fetch(1), fetch(2), fetch(1, "y")
    for age, folder in enumerate((second, first, unrelated)):
        os.utime(folder, (0, 1000 - age))
    kept = {fetch(1), fetch(3), unrelated}
    assert {path for path in first.parent.iterdir() if path.is_dir()} == kept


def test_a_failed_build_leaves_nothing_for_the_next(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path))

    def fail(folder):
        (folder / "half").touch()
        raise RuntimeError

    with pytest.raises(RuntimeError):
        cached_build("x", [], fail)
    folder = cached_build("x", [], lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]
