"""Running a user's own cocotb tests, on the pins of any design that `run` takes."""

import os
import pickle
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from attnsim._core.progress import Progress
from attnsim._evaluate import artifacts, hls
from attnsim._evaluate.inputs import open_inputs
from attnsim._evaluate.rtl_design import read_design
from attnsim._evaluate.session import Session
from attnsim._evaluate.settings import choose_device, find_binding
from attnsim._simulate.cosim import pin_level
from attnsim._simulate.cosim.launch import Simulator, cocotb_environment
from attnsim._simulate.cosim.plan import PLAN_FILE, SETUP_VARIABLE, Plan
from attnsim._simulate.cosim.runner import copy_data_files
from attnsim._simulate.cosim.source import read_source
from attnsim._simulate.cosim.wiring import wire

DEFAULT_MODULE = "check_workload"


@dataclass(frozen=True)
class Built:
    top: str
    simulator: Simulator


def build(session: Session, build_dir: Path, *, waves: bool, internals: bool) -> Built:
    """Leave a simulator in `build_dir`, and beside it all that `Bench` needs to know."""
    artifacts.prepare(build_dir)
    is_rtl = open_inputs(session)
    options = session.options
    if is_rtl:
        binding = find_binding(options)
        workload, _ = binding.workload(options.workload)
        rtl = read_design(
            options.kernel,
            binding,
            workload,
            session.work_dir,
            top=options.top,
            include_dirs=options.include_dirs,
            defines=options.defines,
        ).rtl
    else:
        from attnsim._compiler import write_verilog

        settings, kernel = hls.read(session)
        binding, workload = settings.binding, settings.workload
        shutil.rmtree(build_dir / "attnsim_rtl", ignore_errors=True)
        rtl = write_verilog(hls.schedule(session, settings, kernel), build_dir / "attnsim_rtl")

    session.progress(Progress("cosim", detail="building the simulator"))
    source = read_source(rtl, build_dir)
    memory = choose_device(options, None)[0].memory_model(options.clock_ns or 4.0)
    plan = Plan(rtl, wire(rtl, source), memory, options.max_cycles, stalls=options.stalls)
    plan = replace(plan, seed=options.seed or 0, pin_level=True)
    (build_dir / PLAN_FILE).write_bytes(pickle.dumps((plan, workload, binding)))
    copy_data_files(rtl, source, build_dir)
    if options.simulator == "icarus":
        return Built(rtl.top, pin_level.build_icarus(rtl, source, build_dir, waves=waves))
    simulator = pin_level.build_verilator(rtl, source, build_dir, waves=waves, internals=internals)
    return Built(rtl.top, simulator)


def run_tests(built: Built, build_dir: Path, modules: Sequence[str]) -> bool:
    """The tests are the user's own code, so they get the user's terminal and environment."""
    ours = cocotb_environment(built.top) | built.simulator.environment
    folders, names = [], []
    for module in modules or [DEFAULT_MODULE]:
        is_file = module.endswith(".py")
        folders += [str(Path(module).resolve().parent)] if is_file else []
        names.append(Path(module).stem if is_file else module)
    inherited = [
        str(Path(entry).resolve()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ]
    results = Path(os.environ.get("COCOTB_RESULTS_FILE") or "results.xml").resolve()
    results.unlink(missing_ok=True)
    environment = ours | {
        "PYTHONPATH": os.pathsep.join([*folders, str(Path.cwd()), *inherited, ours["PYTHONPATH"]]),
        "COCOTB_TEST_MODULES": ",".join(names),
        "COCOTB_RESULTS_FILE": str(results),
        SETUP_VARIABLE: str(build_dir / PLAN_FILE),
    }
    subprocess.run(built.simulator.argv, cwd=build_dir, env=os.environ | environment, check=False)
    if not results.is_file():
        return False
    tests = list(ElementTree.parse(results).iter("testcase"))
    return bool(tests) and not any(child.tag in ("failure", "error") for t in tests for child in t)
