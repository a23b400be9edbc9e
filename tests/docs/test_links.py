"""Every link between the manual's pages leads somewhere, and every path that they name exists."""

import re
from pathlib import Path

import pytest

from attnsim._core import VERSION

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])
FOLDERS = "attnsim|benchmarks|configs|docs|hls|hw|service|sim|tests"
#: These are paths in a Vitis solution.
NOT_OURS = {"sim/tv"}

on_every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@on_every_page
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@on_every_page
def test_paths(page):
    paths = set(re.findall(rf"(?<![\w./-])(?:{FOLDERS})/[\w./*-]*[\w/*]", page.read_text()))
    patterns = {path.replace("KIND", "*").rstrip("/") for path in paths - NOT_OURS}
    # A Verilog module is named without its file's ending.
    assert {each for each in patterns if not [*ROOT.glob(each), *ROOT.glob(f"{each}.sv")]} == set()


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    names = {str(page.relative_to(ROOT)) for page in PAGES} - {"README.md"}
    assert {name for name in names if f"]({name})" not in readme} == set()


def test_the_changelog_starts_with_this_release():
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == VERSION
