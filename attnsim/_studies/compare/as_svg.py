"""A comparison as scatter plots, with Vitis across and attnsim up. Both scales are logarithmic."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from attnsim._evaluate.report.text import printable
from attnsim._studies.compare.model import LATENCY, NAMES, Result
from attnsim._studies.compare.statistics import Accuracy, summarise

_PLOTTED = (LATENCY, "dsp", "bram_18k", "lut", "ff", "clock_estimated_ns")
_COLUMNS = 3
_SIDE, _LEFT, _TOP, _CELL_WIDTH, _CELL_HEIGHT = 220, 62, 48, 305, 322
_FOOTER = 26
#: The width of the strip in which zeros lie, since a logarithmic scale has no place for them.
_ZERO_STRIP = 16
_STYLE = (
    "text{font:11px sans-serif;fill:#444}.title{font-size:13px;font-weight:bold;fill:#111}"
    ".grid{stroke:#e4e4e4}.frame{fill:none;stroke:#999}.exact{stroke:#555}.band{fill:#dcebf7}"
    "circle{fill:#1261a0;fill-opacity:.55}.miss{stroke:#c8321e;stroke-width:1.5}"
)


def to_svg(results: Sequence[Result]) -> str:
    accuracies = summarise(results).figures
    figures = [figure for figure in _PLOTTED if figure in accuracies]
    width = _COLUMNS * _CELL_WIDTH
    height = math.ceil(len(figures) / _COLUMNS) * _CELL_HEIGHT + _FOOTER
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        f"<title>attnsim's estimates against Vitis</title><style>{_STYLE}</style>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
    ]
    for index, figure in enumerate(figures):
        row, column = divmod(index, _COLUMNS)
        x, y = column * _CELL_WIDTH + _LEFT, row * _CELL_HEIGHT + _TOP
        panel = _panel(results, figure, accuracies[figure])
        parts += [f'<g transform="translate({x} {y})">', *panel, "</g>"]
    key = "One dot is one design. The band is within 25 % of Vitis. A red tick has no estimate."
    return "\n".join([*parts, _text(_LEFT, height - 12, key, "start"), "</svg>\n"])


class _Scale:
    def __init__(self, values: list[float]) -> None:
        positive = [value for value in values if value > 0] or [1]
        self.low = math.floor(math.log10(min(positive)))
        self.high = max(math.ceil(math.log10(max(positive))), self.low + 1)
        self.start = _ZERO_STRIP if 0 in values else 0
        self.per_decade = (_SIDE - self.start) / (self.high - self.low)

    def at(self, value: float) -> float:
        if value <= 0:
            return 0
        return self.start + (math.log10(value) - self.low) * self.per_decade

    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low) / 5)
        return [0.0] * bool(self.start) + [10.0**p for p in range(self.low, self.high + 1, step)]


def _panel(results: Sequence[Result], figure: str, accuracy: Accuracy) -> Iterator[str]:
    points = [
        (result.design.id, result.design.vitis[figure], result.ours.get(figure))
        for result in results
        if figure in result.design.vitis
    ]
    scale = _Scale([value for _, *pair in points for value in pair if value is not None])
    median = accuracy.median_error
    error = f"median error {100 * median:.1f} %" if math.isfinite(median) else "most are misses"
    yield f'<text class="title" y="-26">{NAMES[figure]}</text>'
    yield _text(0, -10, f"{error}; {100 * accuracy.within_25_pct:.0f} % within 25 %", "start")
    yield from _axes(scale)
    for name, theirs, ours in points:
        x = scale.at(theirs)
        if ours is None:
            yield _line("miss", x, _SIDE, x, _SIDE - 9)
        else:
            label = escape(printable(f"{name}: Vitis {theirs:,}, attnsim {ours:,}"))
            y = _SIDE - scale.at(ours)
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"><title>{label}</title></circle>'


def _axes(scale: _Scale) -> Iterator[str]:
    start = scale.start
    over, under = (abs(math.log10(ratio)) * scale.per_decade for ratio in (1.25, 0.75))
    corners = [(start, start), (start, start + over), (_SIDE - over, _SIDE)]
    corners += [(_SIDE, _SIDE), (_SIDE, _SIDE - under), (start + under, start)]
    outline = " ".join(f"{x:.1f},{_SIDE - y:.1f}" for x, y in corners)
    yield f'<polygon class="band" points="{outline}"/>'
    for tick in scale.ticks():
        at = scale.at(tick)
        yield _line("grid", at, 0, at, _SIDE) + _line("grid", 0, _SIDE - at, _SIDE, _SIDE - at)
        yield _text(at, _SIDE + 15, _short(tick)) + _text(-6, _SIDE - at + 4, _short(tick), "end")
    yield _line("exact", start, _SIDE - start, _SIDE, 0)
    yield f'<rect class="frame" width="{_SIDE}" height="{_SIDE}"/>'
    yield _text(_SIDE / 2, _SIDE + 32, "Vitis csynth")
    yield f'<g transform="rotate(-90)">{_text(-_SIDE / 2, -44, "attnsim estimate")}</g>'


def _short(value: float) -> str:
    for size, suffix in ((1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
