"""One co-simulation, from a design's files to the outcome of each call."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from attnsim._core import Call, KernelError, MemoryModel, Outcome, Progress, Rtl, UsageError
from attnsim._simulate.cosim import runtime
from attnsim._simulate.cosim.build import build_library
from attnsim._simulate.cosim.launch import (
    Simulator,
    cocotb_environment,
    libpython,
    simulate,
    without_cocotb,
)
from attnsim._simulate.cosim.pin_level import build_icarus
from attnsim._simulate.cosim.plan import WAVES_FILE, Host, Plan, Wiring
from attnsim._simulate.cosim.shares import cut, simulate_shares
from attnsim._simulate.cosim.source import PATH, Source, data_folders, read_source
from attnsim._simulate.cosim.wiring import wire
from attnsim._toolchain import cores

#: Waves take about a megabyte for each thousand cycles of a busy design.
DEFAULT_WAVE_CYCLES = range(200_000)
#: Of one call. Python wakes on each, so this many take the better part of an hour.
ICARUS_MAX_CYCLES = 2_000_000
#: A shorter run is over before the optimiser would be. Both times grow with the design's size.
_OPTIMISED_FROM_CYCLES = 150_000
#: By whether it is optimised. A shorter run takes less time than starting another simulator.
_SHARED_FROM_CYCLES = {True: 1_200_000, False: 30_000}
_RESERVED_SUFFIXES = (".py", ".pyc", ".so", ".pickle", ".json", ".sv", ".vvp")


def cosimulate(
    rtl: Rtl,
    calls: Sequence[Call],
    work_dir: Path,
    *,
    memory: MemoryModel,
    host: Host | None = None,
    stalls: float = 0.0,
    seed: int = 0,
    max_cycles: int,
    expected_cycles: int | None = None,
    restarts: Sequence[int] = (),
    waves: Path | None = None,
    wave_cycles: range = DEFAULT_WAVE_CYCLES,
    simulator: str = "verilator",
    fast_models: bool = True,
    as_in_vitis: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[Outcome]:
    """Make the calls in order, with no reset between them.

    `restarts` are the calls that owe nothing to those before them, so that a long run may give
    them to another simulator.
    A `host` makes calls of its own and takes their outputs; `calls` then only show progress.
    `max_cycles` and `expected_cycles` are for one call. `waves` names an FST file, which is written
    even if the run fails. Raises `SimulationError` if the design breaks a rule or does not finish.
    """
    if not 0 <= stalls < 1:
        raise UsageError("usage", f"stalls is {stalls}, but must be at least 0 and below 1")
    if simulator not in ("verilator", "icarus"):
        raise UsageError("usage", f"simulator is `{simulator}`, but must be verilator or icarus")
    if simulator == "icarus" and (expected_cycles or 0) > ICARUS_MAX_CYCLES:
        message = f"a call takes {expected_cycles:,} cycles; Icarus may run {ICARUS_MAX_CYCLES:,}"
        raise KernelError("limit", message, hint="Use Verilator, or a smaller workload.")
    if on_progress:
        on_progress(Progress("cosim", detail="building the simulator"))
    run_dir = work_dir.resolve() / "cosim"
    pin_level = simulator == "icarus"
    source = read_source(rtl, run_dir, fast_models=fast_models and not pin_level)
    wiring = wire(rtl, source)
    if host:
        wiring = _arrays_may_stop_short(wiring, rtl)
    copy_data_files(rtl, source, run_dir)
    limit = min(max_cycles, ICARUS_MAX_CYCLES) if pin_level else max_cycles
    wave_cycles = wave_cycles if waves else range(0)
    plan = Plan(rtl, wiring, memory, limit, stalls, seed, wave_cycles, pin_level, host, as_in_vitis)
    optimised = (expected_cycles or max_cycles) * len(calls) >= _OPTIMISED_FROM_CYCLES
    if pin_level:
        program = build_icarus(rtl, source, run_dir, waves=bool(waves))
    else:
        program = _shell()
        choices = {"optimised": optimised, "fast_models": fast_models, "waves": bool(waves)}
        build_library(rtl, source, wiring, run_dir, **choices)

    def run(
        share: Sequence[Call], folder: Path, progress: Callable[[Progress], None] | None
    ) -> list[Outcome]:
        return simulate(plan, share, program, folder, expected_cycles, progress)

    # Waves are of one simulator, and so is the order of the stalls that a seed gives.
    is_long = (expected_cycles or 0) * len(calls) >= _SHARED_FROM_CYCLES[optimised]
    is_shared = is_long and not (waves or stalls or pin_level)
    shares = cut(calls, restarts, cores() if is_shared else 1)
    try:
        return simulate_shares(run, shares, run_dir, on_progress)
    finally:
        if waves and (run_dir / WAVES_FILE).exists():
            waves.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(run_dir / WAVES_FILE, waves)


def _shell() -> Simulator:
    """The program that loads a design's library, with all else that no design changes."""
    runtime.prepare()
    if not libpython():
        return without_cocotb()
    shell = runtime.shell()
    return Simulator((shell,), cocotb_environment("attnsim_shell"), readable=(shell.parent,))


def _arrays_may_stop_short(wiring: Wiring, rtl: Rtl) -> Wiring:
    """Nothing says how much of a test bench's array a call moves through a stream port."""
    has_done = "done" in wiring.control.pins or "control_bundle" in wiring.control.settings
    arrays = {each.name for each in rtl.arguments if each.kind != "stream" and has_done}
    models = tuple(
        replace(model, settings={**model.settings, "may_stop_short": 1})
        if model.kind in ("source", "sink") and arrays.issuperset(model.arguments)
        else model
        for model in wiring.models
    )
    return replace(wiring, models=models)


def data_files(rtl: Rtl, source: Source) -> dict[str, Path]:
    """The files that strings in the design name, as those of `$readmemh` do."""
    folder = rtl.folder.resolve()
    places = data_folders(rtl)
    texts = [re.sub(r"(?m)^`line.*", "", source.text), *rtl.parameters.values()]
    found = {}
    for name in {name for text in texts for name in re.findall(f'"({PATH})"', text)}:
        candidates = ((place / name).resolve() for place in places)
        if file := next((f for f in candidates if f.is_relative_to(folder) and f.is_file()), None):
            found[name] = file
    return found


def copy_data_files(rtl: Rtl, source: Source, run_dir: Path) -> None:
    """Put the design's data files where the simulator will look for them."""
    for name, file in data_files(rtl, source).items():
        copy = (run_dir / name).resolve()
        # The bench's own files end in these, and Python would import a stray module.
        if copy.is_relative_to(run_dir) and copy.suffix not in _RESERVED_SUFFIXES:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
