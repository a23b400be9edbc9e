"""Vitis's text reports: the summary `csynth.rpt`, `<module>_csynth.rpt` and `<top>_cosim.rpt`."""

import re
from dataclasses import replace

from attnsim._core import Resources
from attnsim._vitis.reports.cells import amount, count, nanoseconds, span
from attnsim._vitis.reports.records import CosimReport, ReportedLoop, SynthesisReport

_TITLE = re.compile(r"== (?:(Synthesis Summary Report of)|\w+ HLS Report for) '([^'\n]+)'")


#: A table's cells by their column's heading: its rows joined, in lower case and with no spaces.
_Row = dict[str, str]


def synthesis_from_text(text: str) -> SynthesisReport | None:
    """None if the text is no csynth report, or is cut short."""
    title = _TITLE.search(text)
    if not title:
        return None
    report = (_summary if title[1] else _module)(text, title[2])
    solution = _header(text, "Solution") or ""
    return report and replace(
        report,
        version=(_header(text, "Version") or "").partition(" ")[0] or None,
        part=_header(text, "Target device"),
        flow="kernel" if "Kernel Flow" in solution else "ip" if "IP Flow" in solution else None,
    )


def cosim_from_text(text: str) -> CosimReport | None:
    """None if the text tells of no simulation that finished."""
    rows = re.findall(r"^\s*\|\s*(?:Verilog|VHDL)\s*\|\s*(Pass|Fail)\s*\|(.*)", text, re.MULTILINE)
    if not rows:
        return None
    status, rest = rows[-1]
    figures = [*map(count, rest.split("|")), *[None] * 7]
    return CosimReport(status == "Pass", figures[0], figures[2], figures[6])


def _header(text: str, name: str) -> str | None:
    match = re.search(rf"\* {name}:[ \t]*(.*\S)", text)
    return match[1] if match else None


def _table(text: str, heading: str) -> list[_Row]:
    """The rows of the first table with `heading` in it. One that is cut short counts as absent."""
    found = re.search(rf"^[ \t]*\|(?:[^|\n]*\|)*? *{heading} *\|", text, re.MULTILINE)
    if not found:
        return []
    start = text.rfind("+-", 0, found.start())
    header: list[str] = []
    rows: list[list[str]] = []
    corners: list[int] = []
    closed = False
    for match in re.compile(r"^.*\S.*$", re.MULTILINE).finditer(text, text.find("\n", start)):
        line = match[0].strip()
        if not line.startswith(("+-", "|")):
            break
        closed = line.startswith("+")
        if closed:
            corners = corners or [index for index, mark in enumerate(line) if mark == "+"]
        elif corners:
            rows.append(line[1:].split("|")[:-1])
        else:
            header.append(line)
    if not (closed and rows):
        return []
    headings = [_heading(header, left + 1) for left in corners[:-1]]
    return [dict(zip(headings, row, strict=False)) for row in rows]


def _heading(header: list[str], offset: int) -> str:
    """The cells that stand above a character's position. One may span several columns."""
    cells = [line.split("|")[line.count("|", 0, offset)] for line in header]
    return "".join("".join(cells).lower().split())


def _resources(row: _Row) -> Resources:
    def used(prefix: str) -> int:
        return sum(amount(cell) for name, cell in row.items() if name.startswith(prefix))

    return Resources(*map(used, ("dsp", "bram", "lut", "ff", "uram")))


def _summary(text: str, top: str) -> SynthesisReport | None:
    rows = _table(text, "(?:Modules )?& Loops")
    if not rows or any("latency(cycles)" not in row for row in rows):
        return None
    loops = []
    # The modules and loops above the current row: indent, module, and loop level within it.
    enclosing = [(-1, top, 0)]
    for row in rows:
        entry = re.match(r"( *)([+o]) +([^\s*]+(?: [\d.]+)?)", next(iter(row.values())))
        if not entry:
            continue
        indent, name = len(entry[1]), entry[3]
        while enclosing[-1][0] >= indent:
            enclosing.pop()
        _, module, level = enclosing[-1]
        enclosing.append((indent, name, 0) if entry[2] == "+" else (indent, module, level + 1))
        if entry[2] == "o":
            pipelined = row.get("pipelined", "").strip().startswith(("yes", "rewind"))
            loops.append(
                ReportedLoop(
                    name,
                    module,
                    level,
                    trip_count=count(row.get("tripcount")),
                    ii=count(row.get("interval")) if pipelined else None,
                    depth=count(row.get("iterationlatency")),
                    cycles=count(row["latency(cycles)"]),
                )
            )
    cycles, time_ns = count(rows[0]["latency(cycles)"]), nanoseconds(rows[0].get("latency(ns)"))
    return SynthesisReport(
        top,
        _resources(rows[0]),
        latency_cycles_max=cycles,
        interval_max=count(rows[0].get("interval")),
        loops=tuple(loops),
        ns_per_cycle=round(time_ns / cycles, 2) if cycles and time_ns else None,
    )


def _module(text: str, top: str) -> SynthesisReport | None:
    timing, latency = _table(text, "Uncertainty"), _table(text, r"Latency(?: \(cycles\))?")
    area = _table(text.partition("Utilization Estimates")[2], "BRAM_18K")
    totals = [row for row in area if row.get("name", "").strip() == "Total"]
    if not (timing and latency and totals):
        return None
    clock, cycles = timing[0], latency[0]
    return SynthesisReport(
        top,
        _resources(totals[0]),
        clock_target_ns=nanoseconds(clock.get("target")),
        clock_uncertainty_ns=nanoseconds(clock.get("uncertainty")),
        clock_estimated_ns=nanoseconds(clock.get("estimated")),
        latency_cycles_min=_cycles(cycles, "min"),
        latency_cycles_max=_cycles(cycles, "max"),
        interval_max=count(cycles.get("intervalmax")),
        loops=tuple(_module_loop(row, top) for row in _table(text, "Loop Name")),
    )


def _cycles(row: _Row, end: str) -> int | None:
    return count(row.get(f"latency(cycles){end}", row.get(f"latency{end}")))


def _module_loop(row: _Row, module: str) -> ReportedLoop:
    cell = row.get("loopname", "")
    trips = span(row.get("tripcount"))
    return ReportedLoop(
        name=cell.strip().partition(" ")[2].strip(),
        module=module,
        level=len(cell) - len(cell.lstrip()),
        trip_count=trips[1],
        trip_count_min=trips[0],
        ii=count(row.get("initiationintervalachieved")),
        depth=count(row.get("iterationlatency")),
        cycles=_cycles(row, "max"),
        cycles_min=_cycles(row, "min"),
    )
