import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

from attnsim import Chart, Series


def chart(*series, title="t", **settings):
    return Chart(title, "x", "y", series, **settings)


def dots(values, **settings):
    return Series("dots", tuple((value, value, str(value)) for value in values), **settings)


def texts(svg, tag="text"):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(f".//{{*}}{tag}")]


@pytest.mark.parametrize(
    ("values", "ticks", "title"),
    [
        ([], ["0"], "x"),
        ([5], ["5"], "x"),
        ([0, 3], ["0", "1", "2", "3"], "x"),
        ([1, 25], ["1", "2", "5", "10", "20"], "x (log)"),
        ([0, 10, 20_000], ["0", "10", "100", "1k", "10k"], "x (log)"),
    ],
)
def test_an_axis_suits_its_values(values, ticks, title):
    shown = texts(chart(dots(values)).to_svg())
    assert shown[: len(ticks) + 1] == [*ticks, title]


def test_a_dot_keeps_its_own_tooltip_beside_one_that_cannot_be_drawn():
    svg = chart(dots([1, math.inf, 1e308, 3]), dots([10**30])).to_svg()
    assert texts(svg, "title") == ["1", "3", str(10**30)]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("text", ["<b>&amp;", r"$\nothing{$", "_first", "漢字", "fill: #222222"])
def test_users_text_stays_text(text):
    series = Series("dots", ((1, 1, text),), name=text)
    svg = chart(series, title=text, headings=(text,)).to_svg()
    assert texts(svg).count(text) == 2
    assert texts(svg, "title") == [text]


def test_characters_that_xml_cannot_hold_are_replaced():
    text = "a\x00\x1b\udc80\uffff"
    svg = chart(Series("dots", ((1, 1, f"{text}\nb"),), name=text), title=text).to_svg().encode()
    assert "a????" in texts(svg)
    assert texts(svg, "title") == ["a????\nb"]


def test_a_chart_for_a_page_has_links_and_no_styles():
    series = Series("dots", ((1, 1, "tip", "/jobs/1"),), css_class="best")
    svg = chart(series).to_svg(standalone=False)
    link = ElementTree.fromstring(svg).find(".//{*}g[@class='best']//{*}a")
    assert (link.get("href"), link.get("data-tip")) == ("/jobs/1", "tip")
    assert "style" not in svg
    assert 'fill="currentColor"' in svg


def test_threads_and_a_programs_own_settings_change_nothing():
    def draw(number):
        return chart(dots([1, 50]), title=f"chart {number}").to_svg()

    with matplotlib.rc_context({"text.usetex": True}), ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(draw, range(4)))
        assert matplotlib.rcParams["text.usetex"]
        assert matplotlib.rcParams["svg.fonttype"] == "path"
    assert [texts(svg) for svg in drawn] == [texts(draw("alone"))] * 4


def test_matplotlib_is_not_imported_until_a_chart_is_drawn():
    script = "import sys, attnsim; attnsim.roofline(); sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
