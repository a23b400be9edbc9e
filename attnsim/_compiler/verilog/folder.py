"""Write a file for each module, and the modules of `hw/` that they need, into one folder."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from attnsim._compiler.design import Design
from attnsim._compiler.garbage import without_collection
from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import Block, own_nodes
from attnsim._compiler.netlist import Fifos, Module
from attnsim._compiler.operators.dispatch import verilog_files
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.channels import build_fifo, hold_fifo_end
from attnsim._compiler.verilog.context import Context
from attnsim._compiler.verilog.control import with_paced_pins_optional
from attnsim._compiler.verilog.controller import Controller
from attnsim._compiler.verilog.memories import hold_ram, hold_registers
from attnsim._compiler.verilog.merging import module_texts
from attnsim._compiler.verilog.operators import Seat, hold_pools
from attnsim._compiler.verilog.pins import Pins
from attnsim._compiler.verilog.scope import Scope
from attnsim._compiler.verilog.syntax import ModuleText, identifier
from attnsim._core import Rtl, data_dir
from attnsim._toolchain import digest

FILE_LIST, CLOCK_CONSTRAINT = "files.f", "clock.xdc"
_HEADING = """The {kind} {name}{place}, as attnsim built it for a {clock:g} ns clock.
It has a state for each block of straight-line code, and a valid bit for each stage."""


@without_collection()
def write_verilog(design: Design, folder: Path) -> Rtl:
    """Print a design's netlist, with a file list and a clock constraint for synthesis."""
    design = design.without_lanes
    scopes = list(_scopes(design, design.netlist.top, None, set()))
    top, pins = scopes[0], Pins(design, scopes[0])
    seats: dict[Schedule, dict[Op, Seat]] = {}
    for scope in scopes:
        _hold_memories(design, scope)
        seats |= hold_pools(scope, design)
    runners = {
        design.schedules[node]: scope
        for scope in scopes
        for node in own_nodes(scope.module.body)
        if isinstance(node, Block)
    }
    Controller(Context(design, top, pins, runners, seats), top).build()
    top.finish()

    texts = {f"{name}.sv": text for name, text in module_texts(scopes).items()}
    texts[f"{top.text.name}.sv"] = with_paced_pins_optional(texts[f"{top.text.name}.sv"])
    library = _library_for("".join(texts.values()))
    files = (*(path.name for path in library), *texts)
    texts |= {name: text for scope in scopes for name, text in scope.text.files.items()}
    texts[FILE_LIST] = "".join(f"{name}\n" for name in files)
    clock = (
        f"-name {top.text.clock} -period {design.target.clock_ns:g} [get_ports {top.text.clock}]"
    )
    texts[CLOCK_CONSTRAINT] = f"create_clock {clock}\n"
    folder.mkdir(parents=True, exist_ok=True)
    for path in library:
        shutil.copyfile(path, folder / path.name)
    for name, text in texts.items():
        (folder / name).write_text(text)
    return Rtl(
        top=top.text.name,
        folder=folder,
        files=files,
        arguments=tuple(pins.arguments),
        ports=pins.ports,
        control=pins.control.boundary,
        reset=pins.control.reset,
        reset_active_low=pins.control.reset == "ap_rst_n",
        pin_names=pins.control.paced,
        tied=pins.terminals.tied,
        generated=True,
        has_free_ports=bool(design.interface.free_ports),
        digest=digest(folder / name for name in files),
    )


def is_unedited(rtl: Rtl) -> bool:
    """Whether the Verilog is just as `write_verilog` left it."""
    return rtl.generated and rtl.digest == digest(rtl.folder / name for name in rtl.files)


def _scopes(
    design: Design, module: Module, parent: Scope | None, taken: set[str]
) -> Iterator[Scope]:
    name, _, where = module.site
    stem = identifier(design.kernel.top)
    if parent:
        stem += f"_{identifier(name.partition('<')[0])[:48]}"
    # Some file systems do not tell upper case from lower.
    unique = next(
        each for n in count() if (each := f"{stem}_{n}" if n else stem).lower() not in taken
    )
    taken.add(unique.lower())
    heading = _HEADING.format(
        kind="dataflow process" if module.is_process else module.site.kind,
        name=name,
        place=f" of {where.file}:{where.line}" if where else "",
        clock=design.target.clock_ns,
    )
    scope = Scope(module, ModuleText(unique, heading), parent)
    yield scope
    for child in module.children:
        yield from _scopes(design, child, scope, taken)


def _hold_memories(design: Design, scope: Scope) -> None:
    for memory in scope.module.memories:
        if memory.is_registers:
            hold_registers(scope, memory)
        elif memory.kind != "stream":
            hold_ram(scope, design.netlist.rams[memory])
    for _, memory, depth, banks in (c for c in scope.module.cells if isinstance(c, Fifos)):
        for bank in banks:
            name = f"{memory.name}_{bank}" if memory.banks > 1 else memory.name
            nets = build_fifo(scope.text, name + "_turn" * memory.is_token, memory.bits, depth)
            for kind in ("push", "pop"):
                hold_fifo_end(scope, (memory, bank), nets, kind)


def _library_for(text: str) -> list[Path]:
    """Packages first, then every module that the text leads to."""
    hw, floats = data_dir("hw"), verilog_files()
    found = (path for part in ("memory", "axi", "operators") for path in (hw / part).glob("*.sv"))
    modules = {path.stem: path for path in found if path not in floats}
    needed: set[Path] = set()
    pending = [text]
    while pending:
        named = re.findall(r"\b(attnsim_\w+) #", pending.pop())
        fresh = {modules[name] for name in named if name in modules} - needed
        needed |= fresh
        pending += [path.read_text() for path in fresh]
    uses_floats = "attnsim_fp_pkg::" in text or "attnsim_op_bank #" in text
    return [*(floats if uses_floats else ()), *sorted(needed)]
