"""Results as JUnit XML, which CI servers read."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from attnsim._studies.regress.runner import Result

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PROPERTIES = ("verified_by", "latency_cycles", "cosim_cycles", "seed")


def junit(name: str, results: Sequence[Result]) -> bytes:
    """A wrong kernel is a failure. Bad settings, and attnsim's own faults, are errors."""
    statuses = [result.report.exit_status for result in results]
    totals = {
        "name": name,
        "tests": str(len(results)),
        "failures": str(statuses.count(1)),
        "errors": str(sum(status > 1 for status in statuses)),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    suite.extend([_case(result) for result in results])
    indent(root)
    text = _NOT_XML.sub("?", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _case(result: Result) -> Element:
    run, report = result.run, result.report
    case = Element("testcase", classname=run.group, name=run.name, time=f"{result.seconds:.3f}")
    properties = SubElement(case, "properties")
    for key in _PROPERTIES:
        if (value := getattr(report, key)) is not None:
            SubElement(properties, "property", name=key, value=str(value))
    if not result.passed:
        errors = [each for each in report.diagnostics if each.severity == "error"]
        kind = "failure" if report.exit_status == 1 else "error"
        code = errors[0].code if errors else report.status
        lines = [*map(str, errors), f"Repeat: {result.repeat}"]
        lines += [f"Waves: {result.waves}"] if result.waves else []
        SubElement(case, kind, type=code, message=report.error or "").text = "\n".join(lines)
    return case
