import errno
import sys

import pytest

import attnsim
from attnsim._core import Diagnostic, KernelError, UsageError, explained, is_repeatable
from attnsim._toolchain import Job, Limits, check_cancelled, run_tool, running
from attnsim._toolchain.process import run_attached

MIB = 1 << 20
# Each process is within the cap, and together they pass it.
FOUR_HOLDERS = "import os, time; os.fork(); os.fork(); h = b'x' * (40 << 20); time.sleep(60)"


def python(script, folder, **caps):
    return run_tool([sys.executable, "-S", "-c", script], cwd=folder, timeout_s=60, **caps)


def test_the_memory_cap_counts_children_and_says_how_to_raise_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_MEMORY_GB", "0.125")
    with pytest.raises(KernelError) as caught:
        python(FOUR_HOLDERS, tmp_path)
    (found,) = caught.value.diagnostics
    assert found.code == "limit" and "ATTNSIM_MEMORY_GB" in found.hint
    assert found.message.startswith("python")
    assert found.message.endswith(" passed its memory limit of 0.125 GiB")


def test_a_simulator_on_the_users_terminal_is_capped_too(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_MEMORY_GB", "0.03125")
    script = "import time; held = b'x' * (64 << 20); time.sleep(60)"
    with pytest.raises(KernelError, match="passed its memory limit"):
        run_attached([sys.executable, "-S", "-c", script], tmp_path, {})


def test_our_own_work_is_held_to_the_cap_too(monkeypatch):
    monkeypatch.setattr("attnsim._toolchain.job._next_weighing", 0)
    grown = Job(limits=Limits(memory_bytes=2048 * MIB), resident_before=-2048 * MIB)
    with running(grown), pytest.raises(KernelError, match="attnsim passed its memory limit of 2 "):
        check_cancelled()


def test_reserved_address_space_is_free(tmp_path):
    script = "import mmap, time; m = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE); time.sleep(0.2)"
    result = python(script, tmp_path, memory_bytes=128 * MIB)
    assert (result.returncode, result.exceeded) == (0, None)


@pytest.mark.parametrize("sandbox", [False, True])
@pytest.mark.parametrize(
    ("script", "cap", "exceeded"),
    [
        (FOUR_HOLDERS, {"memory_bytes": 128 * MIB}, "memory"),
        ("while True: print('x' * 999)", {"output_bytes": MIB}, "output"),
        ("while True: pass", {"cpu_s": 0.1}, "time"),
    ],
)
def test_a_callers_own_cap_comes_back_to_it(tmp_path, sandbox, script, cap, exceeded):
    with running(Job(sandbox=sandbox)):
        assert python(script, tmp_path, **cap).exceeded == exceeded


@pytest.mark.parametrize(
    "script",
    [
        "kill -s KILL $$",
        "sh -c 'kill -s KILL $$'; exit $?",
        "echo 'clang++: error: unable to execute command: Killed' >&2; exit 1",
        "/bin/echo text > /dev/full",
        "ulimit -f 1; exec head -c 9999 /dev/zero > file",
        "echo 'a.c:1:10: fatal error: cannot open file: Too many open files' >&2; exit 1",
    ],
)
def test_a_failure_of_the_machine_is_not_the_inputs(tmp_path, script):
    with pytest.raises(UsageError) as caught:
        run_tool(["/bin/sh", "-c", script], cwd=tmp_path, timeout_s=60)
    assert caught.value.diagnostics[0].code == "limit"


def test_a_kernel_may_use_the_same_words(tmp_path):
    (tmp_path / "k.c").write_text("#error No space left on device\n")
    (found,) = attnsim.evaluate(tmp_path / "k.c", stages="estimate").diagnostics
    assert (found.code, found.line) == ("compile", 1)


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_shortage_in_our_own_process_is_no_internal_error(error):
    assert explained(error).diagnostics[0].code == "limit"


@pytest.mark.parametrize(
    ("code", "line", "kept"),
    [("mismatch", None, True), ("synth", 3, True), ("synth", None, False), ("new", 3, False)],
)
def test_only_what_is_known_to_be_the_kernels_is_kept(code, line, kept):
    assert is_repeatable(1, [Diagnostic("error", code, "", "k.v", line)]) == kept


def test_a_run_that_passed_the_cap_is_not_cached(tmp_path, monkeypatch):
    (tmp_path / "k.c").write_text("int top(int a, int b) { return a * b + 11; }")
    monkeypatch.setenv("ATTNSIM_MEMORY_GB", "0.25")
    hungry = tmp_path / "yosys"
    hungry.write_text(f"#!{sys.executable}\nimport time; held = b'x' * (300 << 20); time.sleep(60)")
    hungry.chmod(0o755)
    monkeypatch.setattr("attnsim._estimate.synth.stage.tool", lambda _: hungry)
    for _ in range(2):
        report = attnsim.evaluate(tmp_path / "k.c", stages="synth")
        assert (report.error, report.cached) == ("yosys passed its memory limit of 0.25 GiB", False)
