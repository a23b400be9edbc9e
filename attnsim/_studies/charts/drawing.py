"""Drawing charts with Matplotlib."""

import io
import math
import re
import threading
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal
from xml.etree import ElementTree

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from attnsim._studies.charts import INK, Chart, Mark, Series

# In pixels. Margins are fixed because a layout engine would draw everything twice.
_LEFT, _RIGHT, _TOP, _BOTTOM, _LINE = 84, 14, 12, 48, 18
_FONT = "system-ui, sans-serif"
_STYLE = {
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), to_rgba(INK, 0.75)),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{"xtick.bottom": False, "ytick.left": False, "axes.xmargin": 0.05, "axes.ymargin": 0.06},
    **{"axes.grid": True, "axes.axisbelow": True, "grid.color": INK, "grid.alpha": 0.14},
    **{"legend.frameon": False, "legend.handlelength": 1.2, "legend.columnspacing": 1},
    **{"legend.handletextpad": 0.5, "axes.labelpad": 6, "text.color": INK},
    **{"font.size": 11.5, "patch.linewidth": 1.3, "text.parse_math": False, "svg.fonttype": "none"},
}
# Matplotlib's settings and fonts are shared by all threads.
_LOCK = threading.Lock()
# Text stays text, so the reader's fonts draw what Matplotlib's lack.
warnings.filterwarnings("ignore", "Glyph .* missing from", module=__name__)


@lru_cache(maxsize=16)
def draw(title: str, rows: tuple[tuple[Chart, ...], ...], standalone: bool) -> str:
    """Rows of charts as one SVG. The latest are remembered, since pages are often reloaded."""
    heights = [max(c.height + _LINE * _legend_shape(c)[0] for c in row) for row in rows]
    width = max((sum(chart.width for chart in row) for row in rows), default=1)
    height = sum(heights) or 1
    marks: list[Mark] = []
    out = io.StringIO()
    with _LOCK, style.context(["default", _STYLE, {"svg.hashsalt": _clean(title)}]):
        figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        for index, row in enumerate(rows):
            for column, chart in enumerate(row):
                across, down = _frame(chart)
                left = sum(before.width for before in row[:column]) + _LEFT
                bottom = sum(heights[index:]) - chart.height + _BOTTOM
                box = left / width, bottom / height, across / width, down / height
                _chart(figure.add_axes(box), chart, marks)
        figure.savefig(out, format="svg", transparent=not standalone)
    return _for_pages(out.getvalue(), title, marks, standalone)


def _frame(chart: Chart) -> tuple[int, int]:
    return chart.width - _LEFT - _RIGHT, chart.height - _TOP - _BOTTOM - _LINE * len(chart.headings)


def _legend_shape(chart: Chart) -> tuple[int, int]:
    lengths = [len(series.name) for series in chart.series if series.name]
    columns = max(1, (chart.width - _RIGHT) // (32 + 7 * max(lengths, default=0)))
    return math.ceil(len(lengths) / columns), columns


def _coordinates(marks: Sequence[Mark]) -> tuple[list[float], list[float]]:
    """A value that would overflow an axis is left out."""
    values = [float(v) if abs(v) < 1e100 else math.nan for mark in marks for v in mark[:2]]
    return values[::2], values[1::2]


def _chart(axes: Axes, chart: Chart, marks: list[Mark]) -> None:
    every = _coordinates([mark for series in chart.series for mark in series.marks])
    xs, ys = ([value for value in values if not math.isnan(value)] for values in every)
    if chart.scales == "same":
        xs = ys = xs + ys
    _axis(axes, "x", chart, xs)
    _axis(axes, "y", chart, ys)
    axes.update_datalim([(end(xs, default=0), end(ys, default=0)) for end in (min, max)])
    axes.autoscale_view()
    axes.set_autoscale_on(False)

    across, down = _frame(chart)
    legend = []
    for series in (series for series in chart.series if series.marks):
        artist = _series(axes, series, marks)
        artist.set(gid=f".{series.css_class}", zorder=2)
        if series.name:
            legend.append((artist, _clean(series.name, (chart.width - _LEFT) // 7)))
    if legend:
        key: dict[str, Any] = {"loc": "upper center", "ncols": _legend_shape(chart)[1]}
        place = (chart.width / 2 - _LEFT) / across, (10 - _BOTTOM) / down
        axes.legend(*zip(*legend, strict=True), bbox_to_anchor=place, **key)
    for line, heading in enumerate(chart.headings):
        y = 1 + (_LINE * (len(chart.headings) - line) - 10) / down
        font: dict[str, Any] = {"alpha": 0.75} if line else {"weight": "bold", "size": 12.5}
        axes.text(0, y, _clean(heading, across // 5), font, transform=axes.transAxes)


def _axis(axes: Axes, name: Literal["x", "y"], chart: Chart, values: list[float]) -> None:
    axis, set_scale = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}scale")
    title, label = (chart.x_title, chart.x_label) if name == "x" else (chart.y_title, chart.y_label)
    positive = [value for value in values if value > 0] or [1]
    low, high = min(positive), max(positive)
    pixels = _frame(chart)["xy".index(name)]
    most = min(8, pixels // 36)
    if high <= 8 * low or (name, chart.scales) == ("x", "steps"):
        whole = all(value % 1 == 0 for value in values)
        axes.locator_params(name, nbins=most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
    else:
        title, decades = f"{title} (log)", math.log10(high / low)
        factors = (1, 2, 5) if decades < min(2.7, pixels / 110) else (1,)
        ticks = [*ticker.LogLocator(subs=factors, numticks=most).tick_values(low, high)]
        if min(values) > 0:
            set_scale("log")
        else:  # zero gets a strip of its own
            low = 10 ** math.floor(math.log10(low))
            set_scale("symlog", linthresh=low, linscale=0.3 + decades / 10)
            ticks = [0, *(tick for tick in ticks if tick >= low)]
        axis.set(major_locator=ticker.FixedLocator(ticks), minor_locator=ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: label(abs(value)) if value >= 0 else "")
    axis.set_label_text(_clean(title))


def _series(axes: Axes, series: Series, marks: list[Mark]) -> Any:
    xs, ys = _coordinates(series.marks)
    colour, area = to_rgba(series.colour, series.opacity), series.size**2
    line: dict[str, Any] = {"color": colour, "linewidth": series.size / 4}
    match series.kind:
        case "line":
            return axes.plot(xs, ys, **line)[0]
        case "steps":
            return axes.step([*xs, axes.get_xlim()[1]], [*ys, ys[-1]], where="post", **line)[0]
        case "band":
            return axes.fill(xs, ys, color=colour, linewidth=0)[0]
        case "curves":
            corners = []
            for x0, y0, x1, y1 in zip(xs[::2], ys[::2], xs[1::2], ys[1::2], strict=True):
                corners += [(x0, y0), ((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
            codes = [Path.MOVETO, *[Path.CURVE4] * 3] * (len(xs) // 2)
            return axes.add_artist(PathPatch(Path(corners, codes), fill=False, **line))
        case "dots":
            dots = axes.scatter(xs, ys, area, color=colour, linewidths=0)
        case "rings":
            dots = axes.scatter(xs, ys, area, color=to_rgba(colour, 0.15), edgecolors=[colour])
        case "rug":
            dots = axes.scatter(xs, [axes.get_ylim()[0]] * len(xs), area, color=colour, marker="|")
    # Matplotlib has links but no tooltips, so each dot links to its index in `marks`.
    dots.set(urls=[str(len(marks) + n) for n in range(len(xs))], clip_on=False)
    marks += series.marks
    return dots


def _for_pages(svg: str, title: str, marks: list[Mark], standalone: bool) -> str:
    """Adds tooltips, and turns styles into attributes, as a strict security policy demands."""
    root = ElementTree.fromstring(svg)
    for element in list(root.iter()):
        element.tag, given = element.tag.partition("}")[2], element.attrib
        element[:] = [child for child in element if not child.tag.endswith(("style", "metadata"))]
        element.tail = None
        rules = given.pop("style", "").replace(INK, "currentColor")
        given |= (rule for rule in re.findall(r"(\S+): ([^;]+)", rules) if rule[0] != "font-family")
        link = given.pop("{http://www.w3.org/1999/xlink}href", "")
        if element.tag == "use":
            given["href"] = link
        elif element.tag == "g" and (name := given.pop("id", "")).startswith("."):
            given["class"] = name[1:]
        elif element.tag == "a":
            tip, href, *_ = map(str, [*marks[int(link)], "", ""][2:])
            tip = "\n".join(map(_clean, tip.split("\n")))
            wanted = {"href": href, "tabindex": "-1", "aria-label": tip, "data-tip": tip}
            element.attrib = {key: value for key, value in wanted.items() if value}
            if standalone:
                ElementTree.SubElement(element, "title").text = element.attrib.pop("data-tip", "")
    *_, width, height = (box := root.attrib["viewBox"]).split()
    root.attrib = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": box}
    root.attrib |= {"class": "chart", "role": "group", "aria-label": _clean(title)}
    if standalone:
        root.attrib |= {"width": width, "height": height, "color": INK, "font-family": _FONT}
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _clean(text: str, most: int = 1000) -> str:
    """Without the characters that XML cannot hold, and cut to `most`."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "?", text)
    return text if len(text) <= most else f"{text[: most - 3]}..."
