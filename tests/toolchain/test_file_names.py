"""File names that are not UTF-8, as an old archive or a Windows share leaves them."""

import json
import os
import shutil
from pathlib import Path

import attnsim

E = os.fsdecode(b"\xe9")


def test_a_kernel_goes_through_cosim_the_log_and_the_cache(kernel, cli, monkeypatch):
    folder = Path(f"d{E}").absolute()
    (folder / f"i{E}").mkdir(parents=True)
    (folder / f"i{E}" / f"h{E}.h").touch()
    (folder / f"k{E}.cpp").write_bytes(b'#include "h\xe9.h"\n' + kernel.read_bytes())
    shutil.copy("small.yaml", folder / f"w{E}.yaml")
    monkeypatch.chdir(folder)
    words = ["run", f"k{E}.cpp", "-I", f"i{E}", "-w", f"w{E}.yaml", "--out", f"o{E}"]
    first = cli(*words)
    assert first.exit_code == 0, first.output
    assert r"k\xe9.cpp" in Path(f"o{E}", "tools.log").read_text("utf-8")
    report = json.loads(cli(*words, "--json").stdout)
    assert (report["verified_by"], report["cached"]) == ("cosim", True)
    assert {loop["file"] for loop in report["loops"]} == {r"k\xe9.cpp"}


def test_an_error_names_the_file(tmp_path):
    (tmp_path / f"k{E}.c").write_text("int top(int a) {\n  return b;\n}\n")
    (tmp_path / f"m{E}.v").write_text('module m(input clk);\n`include "absent.vh"\nendmodule\n')
    for name, stage in ((f"k{E}.c", "estimate"), (f"m{E}.v", "synth")):
        found = attnsim.evaluate(tmp_path / name, stages=stage).to_dict()["diagnostics"][0]
        assert (Path(found["file"]).name, found["line"]) == (name.replace(E, r"\xe9"), 2)


def test_a_script_names_a_source_in_the_same_bytes(tmp_path):
    (tmp_path / f"caf{E}.c").write_text("int top(int a) { return a + 1; }")
    (tmp_path / f"{E}.tcl").write_bytes(b"set_top top\nadd_files caf\xe9.c\n")
    report = attnsim.evaluate(tmp_path / f"{E}.tcl", stages="estimate")
    assert (report.error, report.top) == (None, "top")
