"""Vitis's own files: project scripts, which are parsed and never run, and reports."""

from attnsim._vitis.folders import find_cosim_report, find_synthesis_report
from attnsim._vitis.project import Project
from attnsim._vitis.reports import read_cosim_report, read_synthesis_report
from attnsim._vitis.results import CosimReport, ReportedLoop, SynthesisReport
from attnsim._vitis.scripts import is_script, read_script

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
