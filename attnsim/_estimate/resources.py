"""The resources that csynth would count."""

from __future__ import annotations

from collections import Counter

from attnsim._compiler.design import Design, own_nodes
from attnsim._compiler.ir.regions import Block, effects
from attnsim._compiler.schedule.costs import Unit
from attnsim._estimate.figures import Resources


def count_resources(design: Design) -> tuple[Resources, int]:
    """As csynth counts, and the 18 Kb blocks that the memories really need."""
    built: Counter[Unit] = Counter()
    ff = 0
    for process in design.processes():
        shared: Counter[Unit] = Counter()
        for node in own_nodes(process):
            if isinstance(node, Block):
                schedule = design.schedules[node]
                busy = Counter((schedule.units[op], schedule.slot(op)) for op in schedule.ops)
                for (unit, _), count in busy.items():
                    if unit.is_shared:
                        shared[unit] = max(shared[unit], count)
                    else:
                        built[unit] += count
                ff += sum(design.widths[op] for op in schedule.ops if schedule.units[op].latency)
        built += shared
    counted = needed = 0
    for memory in {op.memory for op in effects(design.body) if not op.memory.is_external}:
        words = (memory.depth or 2) if memory.kind == "stream" else memory.bank_words
        if words > 128:
            blocks = memory.banks * -(-words * memory.copies // 512) * -(-memory.bits // 36)
            counted += memory.banks if memory.kind == "stream" else blocks
            needed += blocks
    dsp = sum(unit.dsp * count for unit, count in built.items())
    lut = sum(unit.lut * count for unit, count in built.items())
    ff += sum(unit.ff * count for unit, count in built.items())
    return Resources(dsp, counted, lut, ff), needed
