"""Finding the stored row, if any, that a row of a table repeats.

Ids cannot tell: two searches both have an iteration 1. So rows are compared by what they hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from attnsim_service._dataset.columns import COLUMNS, FILE_COLUMNS, LINEAGE, Cell
from attnsim_service._store.files import Role
from attnsim_service._store.schema import files, jobs, reports

Key = TypeVar("Key")


class _Shape(NamedTuple):
    filled: frozenset[str]
    blank: frozenset[str]
    strictly_read: bool


@dataclass(frozen=True)
class Entry:
    """The cells of a row that have a value, and the digest of each file that came with it."""

    values: dict[str, Cell]
    digests: dict[str, str]
    #: The columns that its table has, and left empty in this row.
    blanks: frozenset[str]
    #: Stored by the first release, which read a column only under the data set's own heading.
    strictly_read: bool = False

    @property
    def name(self) -> tuple[Cell, ...] | None:
        """The row's benchmark and place in a search, if it states one."""
        if "iteration" not in self.values and "program_id" not in self.values:
            return None
        return tuple(self.values.get(column) for column in ("benchmark", *LINEAGE))


def values_of(report: Mapping[str, Any]) -> dict[str, Cell]:
    """The cells with a value, from a row or from the report that it is stored as."""
    return {column: report[column] for column in COLUMNS if report.get(column) is not None}


def place_of(column: str, cell: Cell) -> tuple[Role, str]:
    """The role and the name under which the file that a cell names is stored."""
    name = PurePosixPath(str(cell).replace("\\", "/")).name
    return ("source", name) if column == "program_cpp" else ("output", f"vitis/{name}")


def stored(connection: sa.Connection, benchmarks: Iterable[Cell]) -> dict[str, Entry]:
    """The imported rows of these benchmarks, by job id."""
    entries = {}
    for benchmark in benchmarks:
        # Appending "" keeps SQLite on the workload's index.
        wanted = (jobs.c.workload == benchmark, jobs.c.origin.concat("") == "vitis")
        listing = sa.select(files).join_from(jobs, files).where(*wanted)
        kept = {(f.job, f.role, f.name): f.digest for f in connection.execute(listing)}
        query = sa.select(jobs.c.number, jobs.c.id, reports.c.body)
        query = query.join_from(jobs, reports).where(*wanted).order_by(jobs.c.number)
        for job in connection.execute(query):
            values = values_of(job.body)
            places = {c: (job.number, *place_of(c, values[c])) for c in FILE_COLUMNS if c in values}
            digests = {column: kept[place] for column, place in places.items() if place in kept}
            blanks = job.body.get("blank_columns")
            entries[job.id] = Entry(values, digests, frozenset(blanks or ()), blanks is None)
    return entries


def pair(
    rows: Mapping[int, Entry], earlier: Mapping[str, Entry], *, renamed: Set[str]
) -> dict[int, str]:
    """For each row that repeats a stored one, that one's id. No two rows get the same.

    The two agree wherever both have a value, and one holds all that the other does.
    `renamed` are the columns that the table has under other headings.
    """
    pairs: dict[int, str] = {}
    paired: set[str] = set()
    new, old = _by_shape(rows), _by_shape(earlier)
    possible = (shapes for shapes in product(new, old) if _may_be_one_row(*shapes, renamed))
    # The most alike go first, so that an exact repeat is never crowded out.
    for ours, theirs in sorted(possible, key=lambda both: len(both[0].filled ^ both[1].filled)):
        shared = sorted((ours.filled & theirs.filled) - {*FILE_COLUMNS})
        candidates = defaultdict(list)
        for job_id in old[theirs]:
            if job_id not in paired:
                candidates[tuple(earlier[job_id].values[c] for c in shared)].append(job_id)
        for line in new[ours]:
            if line in pairs:
                continue
            alike = candidates[tuple(rows[line].values[c] for c in shared)]
            if found := next((i for i in alike if _same_files(rows[line], earlier[i])), None):
                alike.remove(found)
                paired.add(found)
                pairs[line] = found
    return pairs


def _may_be_one_row(new: _Shape, old: _Shape, renamed: Set[str]) -> bool:
    if not (new.filled <= old.filled or old.filled <= new.filled):
        return False
    differing = new.filled ^ old.filled
    unseen = renamed - old.filled if old.strictly_read else set()
    if (differing - unseen) & {*LINEAGE}:
        return False
    # A named program's blanks may be filled in later. In any other row, a blank is a difference.
    is_named = "program_id" in new.filled or {"run", "iteration"} <= new.filled
    return is_named or not differing & (new.blank | old.blank)


def _by_shape(entries: Mapping[Key, Entry]) -> dict[_Shape, list[Key]]:
    """Rows with values in the same columns are compared through one index, not one by one."""
    groups = defaultdict(list)
    for key, entry in entries.items():
        groups[_Shape(frozenset(entry.values), entry.blanks, entry.strictly_read)].append(key)
    return groups


def _same_files(one: Entry, other: Entry) -> bool:
    """By content where both have the file, since an export moves it, and otherwise by path."""
    return all(
        one.digests[column] == other.digests[column]
        if column in one.digests and column in other.digests
        else one.values[column] == other.values[column]
        for column in FILE_COLUMNS
        if column in one.values and column in other.values
    )
