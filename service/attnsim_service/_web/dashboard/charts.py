"""Laying out a chart in pixels. The `chart` macro in templates/parts.html draws it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

Point = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 20, 12, 44
#: Values that span more than this ratio get a logarithmic axis.
_LOG_FROM_RATIO = 8


class Axis:
    """A scale that holds all of `values` with a margin, and has round ticks."""

    def __init__(
        self,
        title: str,
        values: Iterable[float],
        label: Callable[[float], str],
        *,
        counts_steps: bool = False,
    ) -> None:
        given = list(values) or [0.0]
        low, high = min(given), max(given)
        self._log = not counts_steps and low > 0 and high / low > _LOG_FROM_RATIO
        self.title = f"{title} (log)" if self._log else title
        low, high = self._warp(low), self._warp(high)
        margin = (high - low) * 0.06 or abs(high) * 0.1 or 1
        self._low, self._high = low - margin, high + margin
        ticks = self._log_ticks() if self._log else self._linear_ticks(whole=counts_steps)
        self.ticks = [
            (self.share(t), label(t)) for t in ticks if t >= 0 and 0 <= self.share(t) <= 1
        ]

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (self._warp(value) - self._low) / (self._high - self._low)

    def _warp(self, value: float) -> float:
        return math.log10(value) if self._log else value

    def _linear_ticks(self, *, whole: bool) -> list[float]:
        rough = max((self._high - self._low) / 7, 1 if whole else 0)
        decade = 10 ** math.floor(math.log10(rough))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough)
        return [n * step for n in range(math.ceil(self._low / step), int(self._high / step) + 1)]

    def _log_ticks(self) -> list[float]:
        span = self._high - self._low
        decades = range(math.floor(self._low), math.ceil(self._high) + 1, math.ceil(span / 7))
        factors = (1, 2, 5) if span < 2.7 else (1,)
        return [factor * 10.0**decade for decade in decades for factor in factors]


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    #: A CSS class, as for a path: `plain`, `best` or `apart`.
    kind: str
    tip: str
    href: str | None


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    width: int = 1120
    height: int = 340
    paths: list[tuple[str, str]] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom."""
        return _LEFT, _TOP, self.width - _RIGHT, self.height - _BOTTOM

    def dot(self, point: Point, kind: str, tip: str, href: str | None = None) -> None:
        self.dots.append(Dot(*self._pixels(point), kind, tip, href))

    def line(self, points: Sequence[Point], kind: str) -> None:
        self.paths.append((kind, "M" + "L".join(f"{x},{y}" for x, y in map(self._pixels, points))))

    def curve(self, start: Point, end: Point, kind: str) -> None:
        (x0, y0), (x1, y1) = self._pixels(start), self._pixels(end)
        middle = round((x0 + x1) / 2, 1)
        self.paths.append((kind, f"M{x0},{y0}C{middle},{y0} {middle},{y1} {x1},{y1}"))

    def steps(self, points: Sequence[Point], kind: str) -> None:
        """A staircase through the points, which runs on to the right edge."""
        if points:
            (x0, y0), *rest = map(self._pixels, points)
            stairs = "".join(f"H{x}V{y}" for x, y in rest)
            self.paths.append((kind, f"M{x0},{y0}{stairs}H{self.frame[2]}"))

    def _pixels(self, point: Point) -> Point:
        left, top, right, bottom = self.frame
        x = left + self.x.share(point[0]) * (right - left)
        return round(x, 1), round(bottom - self.y.share(point[1]) * (bottom - top), 1)
