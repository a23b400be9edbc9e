"""Read a project from whichever kind of script describes it."""

import re
from collections.abc import Sequence
from pathlib import Path

from attnsim._core import UsageError
from attnsim._vitis.scripts.cfg import give_setting, read_config
from attnsim._vitis.scripts.project import Project, ProjectBuilder
from attnsim._vitis.scripts.tcl import read_tcl
from attnsim._vitis.text import MAX_SCRIPT_BYTES, read_text


def is_script(path: Path) -> bool:
    """Whether the name is that of a Tcl script or a Vitis configuration file."""
    return path.suffix.lower() in (".tcl", ".cfg")


def may_name_a_top(script: Path) -> bool:
    """False for most of the hundreds of scripts that Vitis generates, which need not be run."""
    try:
        text = read_text(script, MAX_SCRIPT_BYTES)
    except UsageError:
        return False
    return bool(
        re.search(r"set_(directive_)?top\b|syn\.(directive\.)?top\b|\bsource\s", text, re.I)
    )


def read_script(*scripts: Path, files: Sequence[Path] = (), root: Path | None = None) -> Project:
    """One project from Tcl scripts and .cfg files, read in order.

    `files` replace the sources that they list. With `root`, no file outside it is seen.
    """
    project = ProjectBuilder(scripts[0], root)
    for script in scripts:
        _read_into(project, script)
    return project.finish(tuple(files))


def read_settings(
    script: Path | None, lines: Sequence[str], place: tuple[Path, int], files: Sequence[Path]
) -> Project:
    """A script if there is one, then single lines of either syntax that were written at `place`."""
    project = ProjectBuilder(script or place[0], None)
    if script:
        _read_into(project, script)
    for line in lines:
        project.file, project.line, project.synthesised = str(place[0]), place[1], False
        if setting := re.fullmatch(r"([\w.]+)\s*=(.*)", line):
            give_setting(project, setting[1], setting[2])
        else:
            read_tcl(project, line)
    return project.finish(tuple(files))


def _read_into(project: ProjectBuilder, script: Path) -> None:
    text = read_text(script, MAX_SCRIPT_BYTES)
    project.file, project.line, project.synthesised = str(script), 1, False
    if not text.strip():
        project.warn("the script is empty")
    if script.suffix.lower() == ".cfg":
        read_config(project, text)
    else:
        read_tcl(project, text)
