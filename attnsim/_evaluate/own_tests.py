"""Running a user's own cocotb tests, on the pins of any design that `run` takes."""

import os
import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from attnsim import _compiler
from attnsim._core import KernelError, OutputFiles, OutputFolder, Progress, staged
from attnsim._evaluate import hls
from attnsim._evaluate.inputs import open_inputs
from attnsim._evaluate.rtl import read as read_verilog
from attnsim._evaluate.session import Session
from attnsim._evaluate.settings import choose_device, find_binding
from attnsim._simulate import (
    PLAN_FILE,
    SETUP_VARIABLE,
    TEXT_FILE,
    WAVES_FILE,
    Plan,
    Simulator,
    build_icarus,
    build_verilator,
    cocotb_environment,
    copy_data_files,
    read_source,
    wire,
)
from attnsim._toolchain import run_attached

DEFAULT_MODULE = "check_workload"


@dataclass(frozen=True)
class Built:
    """A simulator in its folder, and where the results of its tests go."""

    top: str
    simulator: Simulator
    folder: OutputFolder
    results: OutputFiles


def build(
    session: Session, build_dir: Path, inputs: Sequence[str | Path], *, waves: bool, internals: bool
) -> Built:
    """Leave a simulator in `build_dir`, and beside it all that `Bench` needs to know."""
    results = OutputFiles(_results_file(), inputs=inputs)
    session.out = folder = OutputFolder(build_dir, "cocotb", inputs)
    names = [PLAN_FILE, TEXT_FILE, *([WAVES_FILE] if waves else [])]
    folder.check([*(build_dir / name for name in names), *folder.written])
    scratch = session.work_dir / "build"
    top, simulator = _build(session, scratch, waves=waves, internals=internals)
    folder.write(staged(scratch, build_dir), stale=folder.written)
    argv = tuple(
        build_dir / word.name if isinstance(word, Path) and word.parent == scratch else word
        for word in simulator.argv
    )
    return Built(top, replace(simulator, argv=argv), folder, results)


def _build(
    session: Session, build_dir: Path, *, waves: bool, internals: bool
) -> tuple[str, Simulator]:
    is_rtl = open_inputs(session)
    options = session.options
    if is_rtl:
        binding = find_binding(options)
        workload, _ = binding.workload(options.workload)
        rtl = read_verilog(session, binding, workload, session.work_dir).rtl
    else:
        settings, kernel = hls.read(session)
        binding, workload = settings.binding, settings.workload
        rtl = _compiler.write_verilog(
            hls.schedule(session, settings, kernel), build_dir / "attnsim_rtl"
        )

    session.progress(Progress("cosim", detail="building the simulator"))
    source = read_source(rtl, build_dir)
    memory = choose_device(options, None)[0].memory_model(options.clock_ns or 4.0)
    plan = Plan(rtl, wire(rtl, source), memory, options.max_cycles, stalls=options.stalls)
    plan = replace(plan, seed=options.seed or 0, pin_level=True)
    (build_dir / PLAN_FILE).write_bytes(pickle.dumps((plan, workload, binding)))
    copy_data_files(rtl, source, build_dir)
    if options.simulator == "icarus":
        return rtl.top, build_icarus(rtl, source, build_dir, waves=waves)
    simulator = build_verilator(rtl, source, build_dir, waves=waves, internals=internals)
    return rtl.top, simulator


def run_tests(built: Built, modules: Sequence[str], *, waves: bool) -> bool:
    """Whether all pass. They are the user's code, so they get the user's terminal and variables."""
    build_dir = built.folder.path
    ours = cocotb_environment(built.top) | built.simulator.environment
    folders, names = [], []
    for module in modules or [DEFAULT_MODULE]:
        is_file = module.endswith(".py")
        folders += [str(Path(module).resolve().parent)] if is_file else []
        names.append(Path(module).stem if is_file else module)
    inherited = [
        str(Path(entry).resolve()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ]
    environment = ours | {
        "PYTHONPATH": os.pathsep.join([*folders, str(Path.cwd()), *inherited, ours["PYTHONPATH"]]),
        "COCOTB_TEST_MODULES": ",".join(names),
        SETUP_VARIABLE: str(build_dir / PLAN_FILE),
    }
    with tempfile.TemporaryDirectory(prefix="attnsim-") as scratch:
        results = Path(scratch, "results.xml")
        environment["COCOTB_RESULTS_FILE"] = str(results)
        waves_file = build_dir / WAVES_FILE
        if waves:  # the simulator writes them in place, where a viewer can follow them
            built.folder.check([waves_file])
        try:
            run_attached(built.simulator.argv, build_dir, os.environ | environment)
        finally:
            if waves and waves_file.is_file():
                built.folder.adopt(waves_file)
        if not results.is_file():
            message = f"the tests did not run to their end, so {_results_file()} was not written"
            raise KernelError("crash", message)
        tests = list(ElementTree.parse(results).iter("testcase"))
        built.results.write({_results_file(): results})
    return bool(tests) and not any(child.tag in ("failure", "error") for t in tests for child in t)


def _results_file() -> Path:
    return Path(os.environ.get("COCOTB_RESULTS_FILE") or "results.xml")
