"""Running Yosys on a design, and reading what it made."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from attnsim._compiler import FILE_LIST, is_unedited
from attnsim._core import Diagnostic, KernelError, Resources, Rtl
from attnsim._estimate.synth import script
from attnsim._estimate.synth.cells import leaf_cells, tally
from attnsim._toolchain import ToolResult, positive_setting, run_tool, tool

_LIMIT_SETTING = "ATTNSIM_SYNTH_SECONDS"
_DEFAULT_LIMIT_S = 1800.0
_MOST_LATCHES_LISTED = 10

_CELL = re.compile(r"((?:^ *attribute .*\n)*)^ *cell \\?(\S+) ", re.MULTILINE)
_PLACE = re.compile(r'attribute \\src "([^|"]*?):(\d+)')
_ERROR = re.compile(r"^(?:(.+?):(\d+)[-.:\d]*: )?(?:ERROR|error): (.*)", re.MULTILINE)

Place = tuple[str | None, int | None]


@dataclass(frozen=True)
class Synthesis:
    """What Yosys made of a design."""

    #: What the black boxes would add is left out.
    resources: Resources
    #: Latch bits. They also count as flip-flops, whose place they take.
    latches: int
    #: Instances by module name.
    black_boxes: Mapping[str, int]
    diagnostics: tuple[Diagnostic, ...]


def time_limit_s() -> float:
    """How long Yosys may take on one design."""
    return positive_setting(_LIMIT_SETTING, _DEFAULT_LIMIT_S, "seconds")


def run(rtl: Rtl, work_dir: Path, *, uram: bool = True) -> Synthesis:
    """Map `rtl` to UltraScale+ in `work_dir`, which is new or empty. `uram`: the device has it."""
    limit_s, yosys = time_limit_s(), tool("yosys")
    deadline = time.monotonic() + limit_s
    script.lay_out(rtl, work_dir)
    # A flat copy of every operator and RAM bank would take more memory than a machine has.
    steps = (script.by_module if _is_as_compiled(rtl) else script.flat)(uram=uram)
    faults = []
    for reader in (script.own_reader, script.slang_reader):
        name = f"{script.OWN}/{reader.__name__}.ys"
        (work_dir / name).write_text("\n".join([*reader(rtl), *steps, ""]))
        result = run_tool(
            [yosys, "-q", "-l", script.LOG, name],
            cwd=work_dir,
            timeout_s=deadline - time.monotonic(),
            readable=[rtl.folder.resolve()],
        )
        if result.exceeded:
            hint = f"Synthesise a smaller shape, or raise {_LIMIT_SETTING}."
            raise KernelError("limit", f"Yosys did not finish in {limit_s:g} s", hint=hint)
        if result.returncode == 0:
            return _read_netlist(rtl, work_dir)
        faults.append(_fault(result, work_dir, rtl))
        if (work_dir / script.INSTANCES).exists():
            break  # The design was understood, so another parser would not help.
    # The fuller parser's complaint is the truer, unless it has none that names a place.
    raise next((fault for fault in reversed(faults) if fault.diagnostics[0].line), faults[0])


def _is_as_compiled(rtl: Rtl) -> bool:
    """Unedited, and with a module for each function, as the folders that have a file list are."""
    return (rtl.folder / FILE_LIST).is_file() and is_unedited(rtl)


def _fault(result: ToolResult, work_dir: Path, rtl: Rtl) -> KernelError:
    log = work_dir / script.LOG
    error = _ERROR.search((_text(log) if log.is_file() else "") + result.stderr)
    if not error:
        return KernelError("synth", f"Yosys ended with status {result.returncode}, and no message")
    file, line = _own_place(error[1], error[2], rtl)
    cause = error[3].replace(script.DESIGN, "")
    return KernelError("synth", f"Yosys cannot synthesise this: {cause}", file=file, line=line)


def _own_place(file: str | None, line: str | None, rtl: Rtl) -> Place:
    """A place as Yosys gives it, relative to the design's folder. Yosys's own files have none."""
    for prefix in (script.DESIGN, f"{rtl.folder.resolve()}/"):
        if file and line and prefix in file:
            return file.partition(prefix)[2], int(line)
    return None, None


def _cells_in(dump: Path, rtl: Rtl) -> Iterator[tuple[str, Place]]:
    for attributes, kind in _CELL.findall(_text(dump)):
        found = _PLACE.search(attributes)
        yield kind, _own_place(_unescape(found[1]), found[2], rtl) if found else (None, None)


def _unescape(name: str) -> str:
    """Yosys's dumps spell each byte past ASCII in octal."""
    return os.fsdecode(os.fsencode(name).decode("unicode_escape").encode("latin-1"))


def _read_netlist(rtl: Rtl, work_dir: Path) -> Synthesis:
    statistics = json.loads(_text(work_dir / script.CELLS))
    if not statistics.get("modules"):
        raise KernelError("synth", f"the top module `{rtl.top}` is missing or empty")
    modules = {
        name.removeprefix("\\"): module["num_cells_by_type"]
        for name, module in statistics["modules"].items()
    }
    # A flat design has one module, whose name may hold its parameters.
    top = rtl.top if rtl.top in modules else next(iter(modules))
    resources, black_boxes = tally(leaf_cells(modules, top))
    latches = Counter(place for _, place in _cells_in(work_dir / script.LATCHES, rtl))
    instances = dict(_cells_in(work_dir / script.INSTANCES, rtl))
    diagnostics = [
        Diagnostic(
            "warning",
            "latch",
            f"this makes {bits} {'latch' if bits == 1 else 'latches'}: some path through the block "
            "leaves a signal unassigned.",
            *place,
            hint="Give every signal a default at the top of the block, or make the block clocked.",
        )
        for place, bits in latches.most_common(_MOST_LATCHES_LISTED)
    ]
    diagnostics += [
        Diagnostic(
            "warning",
            "black_box",
            f"`{name}` has no body, so the resources leave out its "
            f"{'instance' if count == 1 else f'{count} instances'}.",
            *instances.get(name, (None, None)),
            hint="Add the module's source to the design.",
        )
        for name, count in black_boxes.items()
    ]
    return Synthesis(resources, latches.total(), black_boxes, tuple(diagnostics))


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="surrogateescape")
