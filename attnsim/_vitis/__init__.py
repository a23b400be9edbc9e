"""Vitis's own files: project scripts, reports, solutions, and exported projects."""

from attnsim._vitis.folders import find_cosim_report, find_synthesis_report
from attnsim._vitis.reports import read_cosim_report, read_synthesis_report
from attnsim._vitis.reports.records import CosimReport, ReportedLoop, SynthesisReport
from attnsim._vitis.scripts import is_script, read_script
from attnsim._vitis.scripts.project import Project

__all__ = [
    "CosimReport",
    "Project",
    "ReportedLoop",
    "SynthesisReport",
    "find_cosim_report",
    "find_synthesis_report",
    "is_script",
    "read_cosim_report",
    "read_script",
    "read_synthesis_report",
]
