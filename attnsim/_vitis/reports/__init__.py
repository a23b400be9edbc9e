"""Read a csynth or cosim report, in whichever form it has."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

from attnsim._core import UsageError
from attnsim._vitis.reports.cells import UnreadableFigure
from attnsim._vitis.reports.records import CosimReport, SynthesisReport
from attnsim._vitis.reports.text import cosim_from_text, synthesis_from_text
from attnsim._vitis.reports.xml import synthesis_from_xml
from attnsim._vitis.text import MAX_REPORT_BYTES, read_text

_Report = TypeVar("_Report")


def read_synthesis_report(path: Path) -> SynthesisReport:
    """The text summary has every loop but no clock, so the top's own report fills it in."""
    report = _read_one(path)
    detail = path.with_name(f"{Path(report.top).name}_csynth.rpt")
    if path.name == "csynth.rpt" and detail.is_file():
        return replace(_read_one(detail), loops=report.loops)
    return report


def read_cosim_report(path: Path) -> CosimReport | None:
    """None if the file tells of no simulation that finished."""
    return _parse(path, cosim_from_text)


def _parse(path: Path, parser: Callable[[str], _Report]) -> _Report:
    try:
        return parser(read_text(path, MAX_REPORT_BYTES).lstrip())
    except UnreadableFigure as error:
        raise UsageError("settings", f"{error}.", file=str(path)) from None
    except ElementTree.ParseError as error:
        message = f"not valid XML: {str(error).partition(':')[0]}."
        raise UsageError("settings", message, file=str(path), line=error.position[0]) from None


def _read_one(path: Path) -> SynthesisReport:
    report = _parse(path, _synthesis)
    if report is None:
        raise UsageError(
            "settings",
            "not a csynth report, or one that is cut short.",
            file=str(path),
            hint="Vitis writes csynth.xml and csynth.rpt in <solution>/syn/report.",
        )
    return report


def _synthesis(text: str) -> SynthesisReport | None:
    if not text.startswith("<"):
        return synthesis_from_text(text)
    # Vitis writes no DOCTYPE, whose entities can expand without bound.
    return None if "<!DOCTYPE" in text else synthesis_from_xml(ElementTree.fromstring(text))
