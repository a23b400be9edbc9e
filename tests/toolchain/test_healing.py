import hashlib
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import attnsim
from attnsim._evaluate import drop_damaged_results
from attnsim._toolchain import cache_dir, cached_build, install, run_tool, toolchain_id, tools
from attnsim._toolchain.cache import drop_damaged_builds
from attnsim._toolchain.repair import repair


def flip(file, at=None):
    """As a disk would do it, with the size and the time of the last write unchanged."""
    data, before = bytearray(file.read_bytes() or b"\0"), file.stat()
    data[len(data) // 2 if at is None else at] ^= 1
    file.write_bytes(data)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "flipped": flip,
    "truncated": lambda file: os.truncate(file, file.stat().st_size // 2),
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": Path.unlink,
    "a folder": lambda file: (file.unlink(), (file / "inside").mkdir(parents=True)),
    "a dead link": lambda file: (file.unlink(), file.symlink_to(file.parent / "gone" / "too")),
    "not executable": lambda file: file.chmod(0o644),
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    return cache_dir()


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def fill(folder):
    (folder / "deep").mkdir()
    (folder / "deep" / "data").write_text("some data")
    (folder / "program").write_text("#!/bin/sh\necho 42\n")
    (folder / "program").chmod(0o755)


@each_damage
def test_any_file_of_a_build_heals(cache, damage):
    folder = cached_build("x", [], fill)
    files = files_in(cache)
    assert len(files) == 4  # with the checksums and the lock
    for file in files:
        damage(file)
        if file.suffix == ".lock":
            shutil.rmtree(folder)
        assert cached_build("x", [], fill) == folder
        assert (folder / "deep" / "data").read_text() == "some data"
        assert run_tool([folder / "program"], cwd=cache, timeout_s=60).stdout == "42\n"


def test_no_flipped_bit_in_the_checksums_hides_damage(cache):
    folder = cached_build("x", [], fill)
    for at in range((folder / ".checksums").stat().st_size):
        flip(folder / ".checksums", at)
        (folder / "deep" / "data").write_text("some dat@")
        assert (cached_build("x", [], fill) / "deep" / "data").read_text() == "some data"


@pytest.mark.parametrize("level", [lambda folder: folder, lambda folder: folder.parent])
def test_a_file_in_place_of_a_folder_heals(cache, level):
    folder = cached_build("x", [], fill)
    shutil.rmtree(level(folder))
    level(folder).write_text("in the way")
    assert (cached_build("x", [], fill) / "program").is_file()


def test_many_who_meet_the_damage_rebuild_it_once(cache):
    flip(cached_build("x", [], fill) / "program")
    built = []
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: cached_build("x", [], lambda f: built.append(fill(f))), range(4)))
    assert len(built) == 1


def test_only_the_cache_module_knows_where_builds_are():
    """So a new kind of build has checksums, and a new kind of entry fails here until it has."""
    package = Path(attnsim.__file__).parent
    users = {
        file.relative_to(package).as_posix()
        for file in package.rglob("*.py")
        if re.search(r"cache_dir\(\)", file.read_text())
    }
    stores = {"_toolchain/cache.py", "_toolchain/tools.py", "_evaluate/results.py"}
    assert users - stores == {"_toolchain/folders.py", "_cli/doctor.py"}


def test_every_real_build_shows_damage_to_each_of_its_files(kernel, tmp_path, monkeypatch):
    """The builds are copies of those that a whole run asks for, so that none is compiled again."""
    from attnsim._toolchain import cache as module

    asked, is_intact = set(), module.is_intact
    monkeypatch.setattr(module, "is_intact", lambda folder: asked.add(folder) or is_intact(folder))
    assert attnsim.evaluate(kernel, workload="small.yaml", cache=False).verified_by == "cosim"
    kinds = {folder.name.rpartition("-")[0] for folder in asked}
    assert kinds >= {"timing", "csim", "operators", "verilator-runtime", "shell", "design"}

    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    for folder in sorted(asked):
        copy = cache_dir() / "builds" / folder.name
        shutil.copytree(folder, copy)
        files = files_in(copy)
        for file in files:
            assert is_intact(copy)
            flip(file)
            assert not is_intact(copy), file
            flip(file)
        flip(files[-1])
        assert drop_damaged_builds() == [folder.name]


def estimate(folder):
    (folder / "k.c").write_text("void top(int a[8]) { for (int i = 0; i < 8; i++) a[i] += i; }")
    return attnsim.evaluate(folder / "k.c", stages="estimate")


def test_an_estimate_survives_damage_to_all_that_it_cached(cache, tmp_path):
    first = estimate(tmp_path)
    for file in files_in(cache):
        flip(file)
    again = estimate(tmp_path)
    assert (again.exit_status, again.cached) == (0, False)
    assert again.latency_cycles == first.latency_cycles
    assert estimate(tmp_path).cached


@pytest.fixture
def result(tmp_path, monkeypatch):
    """The one stored result, in a cache that shares the session's builds."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "builds").symlink_to(cache_dir() / "builds")
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    assert estimate(tmp_path).exit_status == 0
    (entry,) = files_in(tmp_path / "cache" / "results")
    return entry


def test_a_damaged_result_is_made_again(result, tmp_path):
    for name in DAMAGE.keys() - {"not executable"}:
        DAMAGE[name](result)
        reports = [estimate(tmp_path) for _ in range(2)]
        assert [(r.exit_status, r.cached) for r in reports] == [(0, False), (0, True)], name


def test_every_part_of_a_result_is_checked(result):
    whole = result.read_bytes()
    assert drop_damaged_results() == []
    for at in range(0, len(whole), 29):
        result.write_bytes(whole)
        flip(result, at)
        assert drop_damaged_results() == [result.name]


def test_doctor_says_what_it_repaired(cache, cli, monkeypatch):
    monkeypatch.setattr("attnsim._toolchain.BUNDLES", ())  # Reading them all takes seconds.
    monkeypatch.setattr("attnsim._cli.doctor._simulator", lambda: "")
    sound, damaged = cached_build("sound", [], fill), cached_build("damaged", [], fill)
    flip(damaged / "program")
    said = cli("doctor").stdout
    assert re.findall("fixed .*: (.*)", said) == [damaged.name]
    assert sound.exists() and not damaged.exists()


def test_an_earlier_releases_builds_are_left_alone(cache):
    folder = cache / "builds" / f"timing-{'0' * 20}"
    folder.mkdir(parents=True)
    (folder / ".complete").touch()
    assert drop_damaged_builds() == []


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A bundle of one script. Installing it again needs no network."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    prefix, text = tools.YOSYS.prefix, b"#!/bin/sh\necho 42\n"
    entry = {"_path": "bin/yosys", "path_type": "hardlink"}
    entry["sha256"] = hashlib.sha256(text).hexdigest()

    def put(*_):
        for name in ("bin", "conda-meta"):
            (prefix / name).mkdir(parents=True, exist_ok=True)
        record = json.dumps({"paths_data": {"paths": [entry]}})
        (prefix / "conda-meta" / "yosys-1-0.json").write_text(record)
        (prefix / "bin" / "yosys").unlink(missing_ok=True)
        (prefix / "bin" / "yosys").write_bytes(text)
        (prefix / "bin" / "yosys").chmod(0o755)

    monkeypatch.setattr(install, "install", put)
    monkeypatch.setattr(install, "reinstall", put)
    return tools.tool("yosys")


@each_damage
def test_a_damaged_tool_is_repaired(program, damage):
    assert repair(tools.YOSYS) == []
    before = toolchain_id()
    damage(program)
    assert repair(tools.YOSYS) == ["bin/yosys"]
    assert repair(tools.YOSYS) == []
    assert (toolchain_id() == before) == (damage is DAMAGE["not executable"])


@pytest.mark.parametrize("text", ["", "#!/bin/sh\nkill -s SEGV $$", "#!/bin/sh\nexit 1"])
def test_a_tool_that_fails_because_it_is_damaged_is_repaired_and_run_again(program, tmp_path, text):
    program.write_text(text)
    os.utime(program, (0, program.stat().st_mtime + 1))
    assert run_tool([program], cwd=tmp_path, timeout_s=60).stdout == "42\n"
