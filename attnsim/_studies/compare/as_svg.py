"""A comparison as scatter plots, with Vitis across and attnsim up."""

import math
from collections.abc import Sequence

from attnsim._studies import charts
from attnsim._studies.charts import COLOURS, Chart, Series
from attnsim._studies.compare.model import LATENCY, NAMES, Result
from attnsim._studies.compare.statistics import Accuracy, summarise

_ROWS = ((LATENCY, "dsp", "bram_18k"), ("lut", "ff", "clock_estimated_ns"))


def to_svg(results: Sequence[Result]) -> str:
    """A chart for each figure that Vitis gave, with a dot for each design."""
    known = summarise(results).figures
    rows = [tuple(_chart(results, key, known[key]) for key in row if key in known) for row in _ROWS]
    return charts.to_svg("attnsim's estimates against Vitis", tuple(filter(None, rows)))


def _chart(results: Sequence[Result], figure: str, accuracy: Accuracy) -> Chart:
    dots, misses = [], []
    for result in (result for result in results if figure in result.design.vitis):
        theirs, ours = result.design.vitis[figure], result.ours.get(figure)
        tip = f"{result.design.id}: Vitis {theirs:,}"
        if ours is None:
            misses.append((theirs, math.nan, f"{tip}, no estimate"))
        else:
            dots.append((theirs, ours, f"{tip}, attnsim {ours:,}"))
    positive = [value for mark in dots + misses for value in mark[:2] if value > 0] or [1]
    low = 10 ** math.floor(math.log10(min(positive)))
    high = max(1.5 * max(positive), 10 * low)
    band = (low, low), (low, low * 1.25), (high / 1.25, high), (high, high), (high, high * 0.75)
    series = (
        Series("band", (*band, (low / 0.75, low)), "within 25 %", COLOURS[0], opacity=0.2),
        Series("line", ((low, low), (high, high)), opacity=0.7, size=4),
        Series("dots", tuple(dots), colour="#1261a0", opacity=0.55, size=6),
        Series("rug", tuple(misses), "no estimate", "#c8321e", css_class="miss"),
    )
    median = accuracy.median_error
    error = f"median error {100 * median:.1f} %" if math.isfinite(median) else "most are misses"
    headings = NAMES[figure], f"{error}; {100 * accuracy.within_25_pct:.0f} % within 25 %"
    titles = NAMES[figure], "Vitis csynth", "attnsim estimate"
    return Chart(*titles, series, width=330, height=328, scales="same", headings=headings)
