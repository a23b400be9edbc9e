"""Finding the files that a script names, also after its project has moved."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnsim._core import UsageError

#: Stands in a value for what only a real run of the script would know, such as its arguments.
UNKNOWN = "\uffff"

#: Scripts are run from their own folder, or from one above: Vitis saves its own two levels down.
_LEVELS_ABOVE = 2
_MAX_PARTS = 32
_MAX_SEARCHES = 200_000


def show(value: str) -> str:
    """A value as a message spells it."""
    return value.replace(UNKNOWN, "*")


@dataclass(frozen=True)
class Found:
    """What a name in a script refers to."""

    paths: Sequence[Path] = ()
    #: Whether the name's start is missing here, so that `paths` only share its end.
    moved: bool = False
    #: A file that ends like the name, but that nothing shows to be the same one.
    lookalike: Path | None = None


@dataclass(frozen=True)
class _Move:
    """The folder `old`, which starts a missing path, may have become `new`."""

    old: tuple[str, ...]
    new: Path
    paths: list[Path]


class Finder:
    """Looks around a script's folder. With `root`, it sees nothing outside that."""

    def __init__(self, folder: Path, root: Path | None) -> None:
        self._bases = [folder, *folder.parents[:_LEVELS_ABOVE]]
        self._searches = 0
        self._root = root.resolve() if root else None
        self._witnesses: dict[tuple[tuple[str, ...], Path], set[Path]] = {}

    def witness(self, name: str) -> None:
        """Count a file of the project as evidence of where the project has moved to."""
        if UNKNOWN not in name and _is_absolute(name):
            for move in self._moves(_parts(name)):
                self._witnesses.setdefault((move.old, move.new), set()).update(move.paths)

    def find(self, name: str) -> Found:
        """An unknown part of the name matches anything."""
        parts = _parts(name)
        if not _is_absolute(name):
            return Found(next(filter(None, (self._matches(b, parts) for b in self._bases)), []))
        if name.startswith("/") and (paths := self._matches(Path("/"), parts)):
            return Found(paths)
        moves = list(self._moves(parts))
        if not moves:
            return Found()
        if name.startswith(UNKNOWN):
            return Found(moves[0].paths, moved=True)
        # A folder that is still there has not moved: its file is gone.
        stayed = name.startswith("/") and self._matches(Path("/"), parts[:-1])
        likely = [move for move in moves if self._has_evidence(move, parts)]
        rivals = [m for m in likely if m.old == likely[0].old and m.paths != likely[0].paths]
        if stayed or rivals or not likely:
            return Found(lookalike=moves[0].paths[0])
        return Found(likely[0].paths, moved=True)

    def _has_evidence(self, move: _Move, parts: list[str]) -> bool:
        """The file's folder kept its name, or the script's folder holds the file's fellows too."""
        if len(parts) > 1 and move.paths[0].parent.name == parts[-2]:
            return True
        fellows = self._witnesses.get((move.old, move.new), set()) - {*move.paths}
        return bool(fellows) and (
            move.new == self._bases[0] or any(each.parent != move.new for each in fellows)
        )

    def _moves(self, parts: list[str]) -> Iterator[_Move]:
        """Those that keep the most of the path come first."""
        for start in range(max(len(parts) - _MAX_PARTS, 1), len(parts)):
            for base in self._bases:
                if paths := self._matches(base, parts[start:]):
                    yield _Move(tuple(parts[:start]), base, paths)

    def _matches(self, base: Path, parts: list[str]) -> list[Path]:
        if not parts or len(parts) > _MAX_PARTS or UNKNOWN in "".join(parts[:-2]):
            return []
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            raise UsageError("limit", "the script names too many files.", file=str(self._bases[0]))
        pattern = "/".join(map(glob.escape, parts)).replace(UNKNOWN, "*")
        names = sorted(glob.glob(pattern, root_dir=base))  # noqa: PTH207 (it allows `..`)
        if not names and "\x7f" < max(pattern) <= "\xff":
            # A script in Latin-1 names files whose names are Latin-1 on the disk too.
            names = sorted(glob.glob(os.fsdecode(pattern.encode("latin-1")), root_dir=base))  # noqa: PTH207
        paths = [Path(os.path.normpath(base / name)) for name in names]
        return [p for p in paths if self._root is None or p.resolve().is_relative_to(self._root)]


def _is_absolute(name: str) -> bool:
    return bool(re.match(rf"[\\/]|[A-Za-z]:|{UNKNOWN}[\\/]", name))


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[\\/]+", name) if part]
