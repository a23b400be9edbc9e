import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attnsim._core.outputs import OutputFiles, OutputFolder, Refused, digest_of

FILE = Path("a/table.csv")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def write(file, data):
    OutputFiles(file).write({file: data})


def fill(**contents):
    folder = OutputFolder(Path("out"), "test")
    folder.write({folder.path / name: data for name, data in contents.items()}, folder.written)


def listing():
    files = Path("out").iterdir()
    return {file.name: file.read_bytes() for file in files if file.suffix != ".json"}


def test_a_lone_file_has_nothing_in_or_beside_it_and_is_known_in_a_copied_folder():
    write(FILE, b"1")
    assert (list(FILE.parent.iterdir()), FILE.read_bytes()) == ([FILE], b"1")
    shutil.copytree("a", "b", copy_function=shutil.copyfile)
    write(Path("b/table.csv"), b"2")
    assert Path("b/table.csv").read_bytes() == b"2"


def test_a_copy_under_another_name_is_the_users():
    write(FILE, b"1")
    with pytest.raises(Refused, match=r"keep\.csv: attnsim has no record"):
        write(Path(shutil.copy2(FILE, "keep.csv")), b"2")


def test_a_lone_file_is_known_without_the_state_folder():
    write(FILE, b"1")
    if not os.listxattr(FILE):
        pytest.skip("this file system has no extended attributes")
    shutil.rmtree("state")
    write(FILE, b"2")
    assert FILE.read_bytes() == b"2"


def test_a_link_and_a_mode_survive():
    write(FILE, b"1")
    FILE.chmod(0o600)
    Path("link").symlink_to(FILE)
    write(Path("link"), b"2")
    assert (FILE.read_bytes(), FILE.stat().st_mode & 0o777) == (b"2", 0o600)


def test_an_empty_file_is_filled_unless_it_is_an_input():
    Path("empty").touch()
    with pytest.raises(Refused, match="is an input"):
        OutputFiles(Path("empty"), inputs=["./empty"])
    write(Path("empty"), b"1")
    assert Path("empty").read_bytes() == b"1"


@pytest.mark.parametrize(
    ("name", "cause"), [("a", "is a folder"), ("a/table.csv/b", "not a folder")]
)
def test_an_impossible_place_is_refused_at_once(name, cause):
    write(FILE, b"1")
    with pytest.raises(Refused, match=cause):
        OutputFiles(Path(name))


def test_standard_output_keeps_what_the_shell_put_there():
    script = (
        "from pathlib import Path; from attnsim._core.outputs import OutputFiles;"
        "out = Path('/dev/stdout'); OutputFiles(out).write({out: b'2'}); print(3)"
    )
    with Path("log").open("wb", buffering=0) as log:
        log.write(b"1")
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert Path("log").read_text() == "123\n"


def test_a_named_pipe_is_written_to():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(Path("pipe"), b"1")
        assert reader.read() == b"1"


def test_a_file_that_changes_after_the_check_is_kept():
    write(FILE, b"1")
    outputs = OutputFiles(FILE)
    FILE.write_bytes(b"mine")
    with pytest.raises(Refused):
        outputs.write({FILE: b"2"})
    assert FILE.read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("step", "fault", "raised", "left"),
    [
        ("write_bytes", OSError(28, "No space"), Refused, {"a": b"1", "stale": b"1"}),
        ("write_bytes", KeyboardInterrupt(), KeyboardInterrupt, {"a": b"1", "stale": b"1"}),
        ("replace", KeyboardInterrupt(), KeyboardInterrupt, {"a": b"2", "b": b"3"}),
    ],
)
def test_a_fault_midway_leaves_one_whole_output(monkeypatch, step, fault, raised, left):
    fill(a=b"1", stale=b"1")
    real, faults = getattr(Path, step), [fault]

    def failing_on_b(path, argument):
        if argument in (b"3", Path("out/b")) and faults:
            raise faults.pop()
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing_on_b)
    with pytest.raises(raised):
        fill(a=b"2", b=b"3")
    assert listing() == left
    fill(a=b"4")
    assert listing() == {"a": b"4"}


def test_a_users_equal_file_does_not_become_ours():
    Path("out").mkdir()
    Path("out/a").write_bytes(b"1")
    fill(a=b"1")
    fill(b=b"2")
    assert listing() == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize(
    "record", ["", "[]", '{"files": 3}', json.dumps({"files": {"../mine": [digest_of(b"1")]}})]
)
def test_a_damaged_record_proves_nothing(record):
    fill(a=b"1")
    Path("mine").write_bytes(b"1")
    Path("out/.attnsim-test.json").write_text(record)
    fill(b=b"2")
    assert (listing(), Path("mine").exists()) == ({"a": b"1", "b": b"2"}, True)
