"""Find the reports and scripts in a Vitis project folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from attnsim._core import UsageError

MAX_LEVELS = 8
MAX_ENTRIES = 200_000

#: Vitis's working folders, which hold copies of sources and scripts that are not the project's.
_GENERATED = ("impl", "csim", "verilog", "vhdl", "tv", "wrapc", "wrapc_pc")


def walk(folder: Path) -> Iterator[Path]:
    """The files under a folder, those nearest to it first."""
    level, seen = [folder], 0
    for _ in range(MAX_LEVELS):
        below = []
        for current in level:
            _, folders, files = next(os.walk(current), ("", list[str](), list[str]()))
            seen += len(folders) + len(files)
            if seen > MAX_ENTRIES:
                message = f"the folder holds over {MAX_ENTRIES} files."
                raise UsageError(
                    "limit", message, file=str(folder), hint="Name one project's folder."
                )
            yield from (current / name for name in sorted(files))
            below += [current / n for n in sorted(folders) if n[0] != "." and n not in _GENERATED]
        level = [each for each in below if not each.is_symlink()]


def find_synthesis_reports(folder: Path) -> list[Path]:
    """The fullest csynth report of each solution under a folder."""
    by_folder: dict[Path, list[Path]] = {}
    for path in walk(folder):
        if re.search(r"csynth(?!_design_size).*\.(xml|rpt)$", path.name):
            by_folder.setdefault(path.parent, []).append(path)
    return [min(reports, key=_preference) for reports in by_folder.values()]


def find_synthesis_report(folder: Path) -> Path | None:
    """The csynth report of the solution that is nearest to the folder."""
    return next(iter(find_synthesis_reports(folder)), None)


def find_cosim_report(folder: Path) -> Path | None:
    """The cosim report that is nearest to the folder."""
    return next((path for path in walk(folder) if path.name.endswith("_cosim.rpt")), None)


def _preference(report: Path) -> tuple[bool, bool, float, bool]:
    # With no summary, the top's report is the one that Vitis wrote last.
    summary = report.stem == "csynth"
    written = 0 if summary else report.lstat().st_mtime
    return not summary, "_Pipeline_" in report.name, -written, report.suffix != ".xml"
