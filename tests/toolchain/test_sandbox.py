import os
import socket
import sys
import threading
from dataclasses import replace

import pytest

from attnsim._core import KernelError, UsageError
from attnsim._toolchain import Cancelled, Job, Limits, cached_build, run_tool, running, tool
from attnsim._toolchain.sandbox import sandbox_problem

MIB = 1 << 20
SMALL = Limits(output_bytes=MIB, memory_bytes=200 * MIB, disk_bytes=8 * MIB, files=99, processes=9)


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def private(tmp_path):
    file = tmp_path / "private.h"
    file.write_text("#error the private text\n")
    return file


def boxed(argv, work, limits=SMALL, cancel=None, timeout_s=120, **options):
    with running(Job(sandbox=True, limits=limits, cancel=cancel)):
        return run_tool(argv, cwd=work, timeout_s=timeout_s, **options)


def shell(script, work, **options):
    return boxed(["/bin/sh", "-c", script], work, **options)


def python(script, work, **options):
    return boxed([sys.executable, "-S", "-c", script], work, **options)


def test_the_probe_passes():
    assert sandbox_problem() is None


def test_the_probe_repeats_why_bubblewrap_failed(tmp_path, monkeypatch):
    bwrap = tmp_path / "bwrap"
    bwrap.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo 0.11.0 && exit\n'
        "echo 'bwrap: No permissions to create new namespace' >&2; exit 1\n"
    )
    bwrap.chmod(0o755)
    monkeypatch.setenv("ATTNSIM_TOOLS", str(tmp_path))
    problem = sandbox_problem()
    assert isinstance(problem, UsageError)
    assert problem.diagnostics[0].message == (
        "the sandbox cannot start: bwrap: No permissions to create new namespace"
    )


def test_a_program_is_built_in_one_run_and_executed_in_the_next(work):
    (work / "main.c").write_text('#include <stdio.h>\nint main() { puts("hi"); return 7; }')
    roomy = replace(SMALL, memory_bytes=1 << 30)  # clang and its linker together near 200 MB
    assert boxed([tool("clang"), "main.c", "-o", "main"], work, roomy).returncode == 0
    result = boxed([work / "main"], work)
    assert (result.returncode, result.stdout, result.exceeded) == (7, "hi\n", None)


def test_changes_and_deletions_come_back(work):
    for name in ("kept", "changed", "deleted"):
        (work / name).write_text("old")
    shell("printf new > changed; rm deleted; mkdir -p a/b; printf deep > a/b/c", work)
    files = {str(p.relative_to(work)): p.read_text() for p in work.rglob("*") if p.is_file()}
    assert files == {"kept": "old", "changed": "new", "a/b/c": "deep"}


def test_a_host_file_can_be_included_only_when_it_is_named_readable(work, private):
    (work / "main.c").write_text(f'#include "{private}"\n')
    argv = [tool("clang"), "-E", "main.c"]
    hidden = boxed(argv, work)
    assert "file not found" in hidden.stderr
    assert "private text" not in hidden.stdout + hidden.stderr
    for shown in (private, private.parent):
        assert "the private text" in boxed(argv, work, readable=[shown]).stderr


def test_a_readable_path_may_pass_through_a_folder_that_stays_hidden(work, private, tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden" / "file").touch()
    path = tmp_path / "hidden" / ".." / private.name
    result = shell(f"cat {path}; ls {tmp_path}/hidden", work, readable=[path])
    assert result.stdout == private.read_text()


def test_readable_files_take_no_writes(work, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    (shared / "file").write_text("old")
    for path in (shared, shared / "file"):
        path.chmod(0o777)
    result = shell(f"echo new > {shared}/file; echo new > {shared}/more", work, readable=[shared])
    assert result.stderr.count("Read-only file system") == 2
    assert [(path.name, path.read_text()) for path in shared.iterdir()] == [("file", "old")]


def test_another_jobs_cached_design_is_hidden(work, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    runtime = cached_build("runtime", [], lambda folder: (folder / "file").write_text("ours"))
    cached_build("design", [], lambda folder: (folder / "file").write_text("theirs"), private=True)
    assert shell(f"cat {runtime.parent}/*/file", work).stdout == "ours"


def test_links_and_pipes_do_not_come_back(work, private):
    result = shell(f"ln -s {private} link && mkfifo pipe && touch file && chmod 4777 file", work)
    assert result.returncode == 0
    assert [path.name for path in work.iterdir()] == ["file"]
    assert (work / "file").stat().st_mode & 0o7777 == 0o755


def test_nothing_is_written_through_a_link_of_the_host(work, private):
    (work / "link").symlink_to(private.parent)
    assert shell("rm link; mkdir link; echo new > link/private.h", work).returncode == 0
    assert "the private text" in private.read_text()


def test_the_environment_is_clean_and_the_user_is_ordinary(work, monkeypatch):
    monkeypatch.setenv("MY_SETTING", "private")
    result = shell("env; cat /proc/self/status", work, env={"GIVEN": "yes"})
    assert "GIVEN=yes" in result.stdout
    assert "MY_SETTING" not in result.stdout
    assert "CapEff:\t0000000000000000" in result.stdout
    assert f"Uid:\t{os.getuid() or 65534}\t" in result.stdout


def test_a_server_of_the_host_is_out_of_reach(work):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import socket; socket.create_connection({server.getsockname()})"
        assert run_tool([sys.executable, "-c", script], cwd=work, timeout_s=60).returncode == 0
        assert "ConnectionRefusedError" in python(script, work).stderr


def test_memory_that_no_process_would_show_is_refused(work):
    assert "PermissionError" in python("import os; os.memfd_create('x')", work).stderr


@pytest.mark.parametrize(
    ("limit", "script"),
    [
        ("output", "while True: print('x' * 999)"),
        ("memory", "import time; held = b'x' * (300 << 20); time.sleep(60)"),
        # Each process is within the cap, and together they pass it.
        ("memory", "import os, time; os.fork(); os.fork(); h = b'x' * (80 << 20); time.sleep(60)"),
        ("processes", "import os, time\nfor _ in range(4): os.fork()\ntime.sleep(60)"),
        ("disk", "open('big', 'wb').write(bytes(9 << 20))"),
        ("disk", "for n in 'abc': open('/tmp/' + n, 'wb').write(bytes(3 << 20))"),
        ("disk", "for n in 'abc': open(n, 'wb').truncate(7 << 20)"),
        ("disk", "for n in range(200): open(str(n), 'w')"),
    ],
)
def test_each_limit_is_named(work, limit, script):
    with pytest.raises(KernelError, match=f"passed its {limit} limit of "):
        python(script, work)
    assert list(work.iterdir()) == []


def test_the_same_work_passes_under_a_higher_limit(work):
    result = python("held = b'x' * (300 << 20)", work, limits=replace(SMALL, memory_bytes=2 << 30))
    assert (result.returncode, result.exceeded) == (0, None)


def test_an_endless_loop_meets_the_deadline(work):
    assert shell("while :; do sleep 1; done", work, timeout_s=0.5).exceeded == "time"


def test_a_signal_is_told_from_an_exit_status(work):
    assert shell("kill -s SEGV $$", work).returncode == -11


def test_cancelling_ends_the_tool(work):
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        shell("echo started; sleep 600", work, cancel=cancel, on_line=lambda _: cancel.set())
