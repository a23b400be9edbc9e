"""A user's own cocotb tests, through `make` and `attnsim.cocotb.Bench`."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cocotb_tools import config

from attnsim._core import data_dir
from attnsim._simulate.cosim.launch import entry_point
from attnsim._toolchain import tool

DESIGN = Path(__file__).parents[1] / "rtl" / "first_value.yaml"

TESTS = """
import cocotb
import numpy as np
from cocotbext.axi import AxiStreamBus, AxiStreamSink

from attnsim.cocotb import Bench


@cocotb.test()
async def tensors(dut):
    bench = Bench(dut)
    bench.load(bench.stimulus() | {"v": 0.5})
    await bench.start()
    assert await bench.done() == 9
    assert (bench.read("out") == 0.5).all() and (bench.expected("out") == 0.5).all()
    assert dut.done_o.value == 1


@cocotb.test()
async def own_driver(dut):
    bench = Bench(dut, external=["out"])
    await bench.reset()
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_out"), bench.clock)
    bench.load({"q": bytes(16), "k": bytes(16), "v": bytes(range(16))})
    await bench.start()
    await bench.done()
    assert bytes(sink.read_nowait()) == bytes(range(16))


@cocotb.test()
async def wrong_answer(dut):
    bench = Bench(dut)
    bench.load(bench.stimulus())
    bench.check({"out": np.ones(8)})
"""


def make(folder, *variables):
    attnsim = f"ATTNSIM={sys.executable} -m attnsim"
    argv = [
        tool("make"),
        "-f",
        data_dir("sim") / "Makefile",
        attnsim,
        f"KERNEL={DESIGN}",
        *variables,
    ]
    result = subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=600)
    assert (folder / "results.xml").exists(), result.stdout + result.stderr
    tests = ElementTree.parse(folder / "results.xml").iter("testcase")
    return result.returncode == 0, {
        test.get("name"): test.find("failure") is None for test in tests
    }


@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_make_runs_a_users_module_and_fails_with_it(tmp_path, simulator):
    (tmp_path / "mine.py").write_text(TESTS)
    results = {"tensors": True, "own_driver": True, "wrong_answer": False}
    assert make(tmp_path, f"SIM={simulator}", "COCOTB_TEST_MODULES=mine") == (False, results)


def test_with_no_module_make_checks_the_workload(tmp_path):
    results = {"every_stimulus_matches_the_golden_model": True}
    assert make(tmp_path, "SIM=icarus", "STALLS=0.3", "WAVES=1") == (True, results)
    assert (tmp_path / "sim_build" / "waves.fst").stat().st_size > 500


def test_the_entry_point_is_the_one_that_cocotb_names():
    assert entry_point() == config.pygpi_entry_point()
