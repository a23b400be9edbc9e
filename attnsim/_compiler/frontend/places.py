"""How source files are named to the user."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from attnsim._core import valid_utf8


class Location(NamedTuple):
    """A line of a source file, which is named as the user sees it."""

    file: str
    line: int


def place_of(where: Location | None) -> tuple[str | None, int | None]:
    """A diagnostic's `file` and `line`, which are None for an unknown place."""
    return where or (None, None)


class Places:
    """Names files from the kernel's own folder, so a report reads the same wherever it ran."""

    def __init__(self, main: Path) -> None:
        self.main = valid_utf8(main.name)
        self._folder = main.absolute().parent
        self.user_files: set[str] = set()
        self._shown: dict[str, str] = {}

    def add_user_files(self, files: Iterable[str]) -> None:
        self.user_files.update(os.path.normpath(file) for file in files)

    def is_users(self, file: str) -> bool:
        return os.path.normpath(file) in self.user_files

    def show(self, file: str) -> str:
        if file not in self._shown:
            path = Path(os.path.normpath(file))
            is_inside = path.is_relative_to(self._folder)
            name = str(path.relative_to(self._folder)) if is_inside else path.name
            self._shown[file] = valid_utf8(name)
        return self._shown[file]
