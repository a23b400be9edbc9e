"""Log-log charts as SVG.

They use no style sheet and no script, which the dashboard's security policy would block, and take
their text colour from the page around them.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal

WIDTH = 1120
#: Told apart by the colour-blind too, and legible on light and dark.
COLOURS = ("#3b82c4", "#e08a1e", "#1fa37a", "#cc6fa4", "#8a72d6", "#d5562b", "#56b4e9", "#97972e")

_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 14, 30, 42
_KEY_HEIGHT = 18


@dataclass(frozen=True)
class Series:
    #: Its entry in the key; an empty one has none.
    name: str
    colour: str
    style: Literal["line", "dots", "rings"]
    #: x, y and the text shown on hovering.
    points: Sequence[tuple[float, float, str]]


@dataclass
class Chart:
    title: str
    x_title: str
    y_title: str
    y_label: Callable[[float], str]
    series: list[Series] = field(default_factory=list)


def document(rows: Sequence[Sequence[Chart]], *, standalone: bool) -> str:
    """Charts in rows. A standalone file brings its own colours."""
    parts, top = [], 0
    for row in rows:
        width, height = WIDTH // len(row), 420 if len(row) == 1 else 300
        drawn = [_Drawing(chart, width, height) for chart in row]
        for column, drawing in enumerate(drawn):
            parts.append(f'<g transform="translate({column * width} {top})">{drawing.svg}</g>')
        top += max(drawing.height for drawing in drawn) + 16
    attributes = f'viewBox="0 0 {WIDTH} {top}" role="img" aria-label="{_text(rows[0][0].title)}"'
    attributes += ' font-size="12" fill="currentColor"'
    if standalone:
        attributes += ' color="#222" font-family="system-ui, sans-serif"'
        parts.insert(0, '<rect width="100%" height="100%" fill="white"/>')
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{"".join(parts)}</svg>\n'


def plain(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def seconds(value: float) -> str:
    for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "us")):
        if value >= size * 0.9995:
            return f"{plain(value / size)} {unit}"
    return f"{plain(value * 1e9)} ns"


class _Axis:
    def __init__(self, values: Sequence[float], start: float, stop: float) -> None:
        low, high = math.log10(min(values)), math.log10(max(values))
        margin = max(0.03 * (high - low), (1.1 - high + low) / 2)
        self._low, self._high, self._start, self._stop = low - margin, high + margin, start, stop
        step = math.ceil((self._high - self._low) / 9)
        self.ticks = [
            10.0**n for n in range(math.ceil(self._low), math.floor(self._high) + 1, step)
        ]

    def __call__(self, value: float) -> float:
        share = (math.log10(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._stop - self._start), 1)


class _Drawing:
    def __init__(self, chart: Chart, width: int, height: int) -> None:
        right, bottom = width - _RIGHT, height - _BOTTOM
        points = [point for series in chart.series for point in series.points]
        self._x = _Axis([point[0] for point in points], _LEFT, right)
        self._y = _Axis([point[1] for point in points], bottom, _TOP)
        grid = [f"M{self._x(tick)},{_TOP}V{bottom}" for tick in self._x.ticks]
        grid += [f"M{_LEFT},{self._y(tick)}H{right}" for tick in self._y.ticks]
        y_title = _label(-(_TOP + bottom) / 2, 16, "middle", chart.y_title)
        parts = [
            f'<text x="{_LEFT}" y="18" font-weight="600">{_text(chart.title)}</text>',
            f'<path d="{"".join(grid)}" stroke="currentColor" stroke-opacity="0.15"/>',
            *(_label(self._x(tick), bottom + 16, "middle", plain(tick)) for tick in self._x.ticks),
            *(_label(_LEFT - 6, self._y(t) + 4, "end", chart.y_label(t)) for t in self._y.ticks),
            _label((_LEFT + right) / 2, height - 8, "middle", chart.x_title),
            f'<g transform="rotate(-90)">{y_title}</g>',
            *map(self._series, chart.series),
        ]
        x, y = _LEFT, height + 12
        for series in (series for series in chart.series if series.name):
            name = series.name[: (right - _LEFT) // 7]
            span = 32 + 7 * len(name)
            if x + span > width and x > _LEFT:
                x, y = _LEFT, y + _KEY_HEIGHT
            parts += [_swatch(series, x, y - 4), _label(x + 20, y, "start", name)]
            x += span
        self.svg, self.height = "".join(parts), y + 6

    def _series(self, series: Series) -> str:
        places = [(self._x(x), self._y(y), tip) for x, y, tip in series.points]
        if series.style != "line" or len(places) == 1:
            return "".join(_dot(series, *place) for place in places)
        return _line(series, "M" + "L".join(f"{x},{y}" for x, y, _ in places))


def _line(series: Series, path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="{series.colour}" stroke-width="2"/>'


def _dot(series: Series, x: float, y: float, tip: str) -> str:
    radius, fill = (3, 0.15) if series.style == "rings" else (4.5, 1)
    return (
        f'<circle cx="{x}" cy="{y}" r="{radius}" stroke="{series.colour}" fill="{series.colour}" '
        f'fill-opacity="{fill}"><title>{_text(tip)}</title></circle>'
    )


def _swatch(series: Series, x: float, y: float) -> str:
    return _line(series, f"M{x},{y}h14") if series.style == "line" else _dot(series, x + 8, y, "")


def _label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill-opacity="0.75">{_text(text)}</text>'


def _text(text: str) -> str:
    return escape(re.sub(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]", "?", text))
