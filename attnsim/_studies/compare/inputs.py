"""The designs that a command line names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from attnsim._core import UsageError
from attnsim._studies.compare.folder import read_folder
from attnsim._studies.compare.manifest import read_manifest
from attnsim._studies.compare.model import ReportedDesign


def read_designs(paths: Sequence[Path], patterns: Sequence[str] = ()) -> list[ReportedDesign]:
    """From folders and manifests; with `patterns`, those whose id, group or family fits one."""
    unmatched = dict.fromkeys(patterns)

    def wanted(*names: str | None) -> bool:
        fitting = [p for p in patterns if any(fnmatchcase(name, p) for name in names if name)]
        for pattern in fitting:
            unmatched.pop(pattern, None)
        return bool(fitting) or not patterns

    found: list[tuple[Path, ReportedDesign]] = []
    for path in dict.fromkeys(paths):
        if path.is_dir():
            designs = [each for each in read_folder(path) if wanted(each.id, each.family)]
        elif path.suffix.lower() in (".yaml", ".yml", ".json"):
            designs = read_manifest(path, wanted)
        else:
            problem = "not a project folder or a YAML manifest." if path.exists() else "not found."
            raise UsageError("usage", problem, file=str(path))
        found += [(path, design) for design in designs]
    if unmatched:
        message = f"--only {next(iter(unmatched))} fits no design's id, group or family."
        raise UsageError("usage", message)
    uses = Counter(design.id for _, design in found)
    return [replace(d, id=f"{path}:{d.id}") if uses[d.id] > 1 else d for path, d in found]
