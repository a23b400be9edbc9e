"""Turning a count of UltraScale+ primitives into the resources that a device lists."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache

from attnsim._core import Resources

#: The LUTs that each distributed RAM occupies.
_LUT_RAMS = {
    1: "RAM16X1S RAM32X1S RAM64X1S",
    2: "RAM16X1D RAM32X1D RAM64X1D RAM128X1S",
    4: "RAM32M RAM64M RAM128X1D RAM256X1S",
    8: "RAM32M16 RAM64M8 RAM256X1D RAM512X1S RAM32X16DR8 RAM64X8SW",
}

#: Primitives by a pattern of their names, with the resource that each takes and how much of it.
_COSTS = (
    (r"DSP48\w*", "dsp", 1),
    (r"(RAMB|FIFO)18\w*", "bram_18k", 1),
    (r"(RAMB|FIFO)36\w*", "bram_18k", 2),
    (r"URAM288\w*", "uram", 1),
    (r"FD[RSCP]E(_1)?|LD[CP]E", "ff", 1),
    (r"LUT[1-6]|LUT6_2|CFGLUT5|INV|SRLC?(16|32)E?", "lut", 1),
    *((names.replace(" ", "|"), "lut", luts) for luts, names in _LUT_RAMS.items()),
)

#: Parts of a slice that a device does not list, buffers, constants, and Yosys's own notes.
_FREE = re.compile(r"CARRY[48]|MUXF[789]|MUXCY|XORCY|BUF\w*|(I|O|IO)BUF\w*|VCC|GND|\$.*")


def leaf_cells(modules: Mapping[str, Mapping[str, int]], top: str) -> Counter[str]:
    """The cells of every instance under `top`. Yosys's own total misses inner flip-flops."""

    @cache
    def under(name: str) -> Counter[str]:
        total: Counter[str] = Counter()
        for kind, count in modules[name].items():
            leaves = under(kind) if kind in modules else {kind: 1}
            total.update({leaf: count * each for leaf, each in leaves.items()})
        return total

    return under(top)


def tally(cells: Mapping[str, int]) -> tuple[Resources, dict[str, int]]:
    """The resources of these cells, and the cells whose cost is unknown: the black boxes."""
    total: Counter[str] = Counter()
    unknown = {}
    for name, count in cells.items():
        for pattern, resource, each in _COSTS:
            if re.fullmatch(pattern, name):
                total[resource] += each * count
                break
        else:
            if not _FREE.fullmatch(name):
                unknown[name] = count
    return Resources(**total), unknown
