"""What a chart shows, for the command line and the dashboard. `drawing` has how it looks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

#: Stands for the colour of the text around a chart, so that it suits light and dark pages.
INK = "#222222"
#: Told apart by the colour-blind too, and legible on light and dark.
COLOURS = ("#3b82c4", "#e08a1e", "#1fa37a", "#cc6fa4", "#8a72d6", "#d5562b", "#56b4e9", "#97972e")

#: x and y, then perhaps a tooltip, then perhaps a link. A NaN makes a gap in a line.
Mark = tuple[float, float] | tuple[float, float, str] | tuple[float, float, str, str]


def plain(value: float) -> str:
    """Three digits and a suffix, such as `12.3k`."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


@dataclass(frozen=True)
class Series:
    """Marks that are drawn alike.

    `steps` run on to the right edge, `curves` join the marks in pairs, a `band` fills their
    outline, and a `rug` sets them along the x axis.
    """

    kind: Literal["dots", "rings", "rug", "line", "steps", "curves", "band"]
    marks: tuple[Mark, ...]
    #: Its entry in the legend; an empty one has none.
    name: str = ""
    colour: str = INK
    opacity: float = 1
    #: The diameter of a dot, or four times the width of a line, in pixels.
    size: float = 8
    css_class: str = ""


@dataclass(frozen=True)
class Chart:
    """Series on two axes that start at zero or above. A wide range gets a logarithmic scale."""

    title: str
    x_title: str
    y_title: str
    series: tuple[Series, ...]
    x_label: Callable[[float], str] = plain
    y_label: Callable[[float], str] = plain
    width: int = 1120
    height: int = 340
    #: `steps` keeps the x axis linear, and `same` gives both axes one range.
    scales: Literal["free", "steps", "same"] = "free"
    #: Drawn above the axes, the first in bold. `title` is only for screen readers.
    headings: tuple[str, ...] = ()

    def to_svg(self, *, standalone: bool = True) -> str:
        """The chart as SVG. Unless standalone, it takes a page's font and colours."""
        return to_svg(self.title, ((self,),), standalone=standalone)


def to_svg(title: str, rows: tuple[tuple[Chart, ...], ...], *, standalone: bool = True) -> str:
    """Rows of charts as one SVG."""
    from attnsim._studies.charts.drawing import draw  # Matplotlib takes 0.5 s to import.

    return draw(title, rows, standalone)
