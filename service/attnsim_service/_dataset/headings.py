"""Which of the data set's columns a table's heading means, and in which unit."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from attnsim_service._dataset.columns import COLUMNS

Conversion = Callable[[Decimal], Decimal]


class Meaning(NamedTuple):
    """A column, and how to bring a number to its unit if the table has another."""

    column: str
    convert: Conversion | None = None


# Spellings are in lower case, with no spaces or punctuation.
_NAMES = {
    "benchmark": "workload benchmarkname",
    "run": "runname runid",
    "iteration": "iter",
    "status": "verdict",
    "is_correct": "correct",
    "latency_cycles": "cycles latencyclockcycles",
    "latency_abs": "latencyabsolute",
    "parent_id": "parent",
    "attempts_used": "attempts",
    "error": "errormessage",
}
_RESOURCES = {
    "dsp": "dsp dsp48 dsp48e dsp48e1 dsp48e2 dsp58 dspslice",
    "bram_18k": "bram bram18 bram18k ramb18",
    "lut": "lut clblut slicelut",
    "ff": "ff flipflop register clbregister sliceregister",
    "uram": "uram ultraram uram288",
}
_BRAM_36K = "bram36 bram36k ramb36 bramtile blockramtile"
_TIMES = {
    "objective_us": "objective latency",
    "clock_target_ns": "clocktarget targetclock targetperiod targetclockperiod",
    "clock_estimated_ns": "clockestimated estimatedclock estimatedperiod estimatedclockperiod fmax",
}
_PICOSECONDS = {"ps": 1, "ns": 10**3, "us": 10**6, "ms": 10**9, "s": 10**12, "sec": 10**12}


def meaning_of(heading: str) -> Meaning | None:
    """What a heading such as `Objective (ms)` or `LUTs` means, if attnsim knows it."""
    return _MEANINGS.get(_spelling(heading))


def lacks_its_unit(heading: str) -> bool:
    """Whether the heading names a time, and no unit."""
    return any(_spelling(heading) in names.split() for names in _TIMES.values())


def _spelling(heading: str) -> str:
    plain = heading.casefold().replace("\N{GREEK SMALL LETTER MU}", "u").replace("%", "pct")
    return re.sub(r"[\W_]", "", plain)


def _times(factor: Decimal) -> Conversion | None:
    return None if factor == 1 else lambda number: number * factor


def _meanings() -> Iterator[tuple[str, Meaning]]:
    for column in COLUMNS:
        for name in (_spelling(column), *_NAMES.get(column, "").split()):
            yield name, Meaning(column)
    for column, names in _RESOURCES.items():
        for name in (name + plural for name in names.split() for plural in ("", "s")):
            for count in (name, f"{name}used", f"{name}count", f"num{name}"):
                yield count, Meaning(column)
            for share in ("", "util", "utilisation", "utilization"):
                yield f"{name}{share}pct", Meaning(f"{column}_util_pct")
            for total in (f"{name}available", f"available{name}"):
                yield total, Meaning(f"{column}_available")
    for name in (name + plural for name in _BRAM_36K.split() for plural in ("", "s")):
        yield name, Meaning("bram_18k", _times(Decimal(2)))
    for column, names in _TIMES.items():
        for name in names.split():
            for unit, length in _PICOSECONDS.items():
                factor = Decimal(length) / _PICOSECONDS[column[-2:]]
                yield name + unit, Meaning(column, _times(factor))
            if column.startswith("clock"):
                yield f"{name}mhz", Meaning(column, lambda mhz: 1000 / mhz if mhz else mhz)


_MEANINGS = dict(_meanings())
