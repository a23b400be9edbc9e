"""Read a csynth or cosim report, in whichever form it has."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from attnsim._core.diagnostics import UsageError
from attnsim._vitis.reports.records import CosimReport, SynthesisReport
from attnsim._vitis.reports.text import cosim_from_text, synthesis_from_text
from attnsim._vitis.reports.xml import synthesis_from_xml
from attnsim._vitis.text import MAX_REPORT_BYTES, read_text


def read_synthesis_report(path: Path) -> SynthesisReport:
    """The text summary has every loop but no clock, so the top's own report fills it in."""
    report = _read_one(path)
    detail = path.with_name(f"{Path(report.top).name}_csynth.rpt")
    if path.name == "csynth.rpt" and detail.is_file():
        return replace(_read_one(detail), loops=report.loops)
    return report


def read_cosim_report(path: Path) -> CosimReport:
    report = cosim_from_text(read_text(path, MAX_REPORT_BYTES))
    if report is None:
        message = "not a cosim report, or one in which no simulation finished."
        raise UsageError("settings", message, file=str(path))
    return report


def _read_one(path: Path) -> SynthesisReport:
    text = read_text(path, MAX_REPORT_BYTES).lstrip()
    report = _from_xml(text, path) if text.startswith("<") else synthesis_from_text(text)
    if report is None:
        raise UsageError(
            "settings",
            "not a csynth report, or one that is cut short.",
            file=str(path),
            hint="Vitis writes csynth.xml and csynth.rpt in <solution>/syn/report.",
        )
    return report


def _from_xml(text: str, path: Path) -> SynthesisReport | None:
    if "<!DOCTYPE" in text:  # Vitis writes none, and entities can expand without bound.
        return None
    try:
        return synthesis_from_xml(ElementTree.fromstring(text))
    except ElementTree.ParseError as error:
        message = f"not valid XML: {str(error).partition(':')[0]}."
        raise UsageError("settings", message, file=str(path), line=error.position[0]) from None
