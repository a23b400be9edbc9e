"""A kernel with some edits made, compiled and counted exactly as its files would be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from attnsim._compiler import (
    Design,
    Location,
    Loop,
    Node,
    doubtful_fifos,
    effects,
    parse,
    synthesise,
    unbuildable_pragmas,
)
from attnsim._core import Call, KernelError, MemoryModel, Resources, Sources
from attnsim._estimate.area import count_area
from attnsim._estimate.clock import estimate_clock
from attnsim._estimate.cycles import Count, count_cycles
from attnsim._estimate.editing.files import Splice, encoded, read_source, spliced
from attnsim._estimate.editing.syntax import Source, UneditableError
from attnsim._estimate.profile import Profile, profile_of
from attnsim._estimate.timing.model import WORK_LIMIT

#: A trial is given up at so many times the work that was foreseen.
_SURPRISE = 2
_LEAST_COUNTING_WORK = WORK_LIMIT // 20
#: A larger file is mostly tables, and reading it would take longer than a trial.
_LARGEST_FILE_BYTES = 1 << 19


class Buffer(NamedTuple):
    """What a workload knows of an argument that holds one whole tensor."""

    size_bytes: int
    #: Its count of elements in C++, in terms of the macros by which the kernel sizes itself.
    length: str
    is_output: bool


@dataclass(frozen=True)
class Conditions:
    """All that stays the same from one variant of a kernel to the next."""

    sources: Sources
    memory: MemoryModel
    part: str
    #: The most that a design may take of each resource, and of `hbm_channels`.
    room: Mapping[str, float]
    calls: Sequence[Call] = ()
    buffers: Mapping[str, Buffer] = field(default_factory=dict)
    #: If there are any, a file that lies in none of them is never read.
    folders: Sequence[Path] = ()


@dataclass(eq=False)
class Variant:
    """A design, its figures, and the text that it came from."""

    conditions: Conditions
    design: Design
    work_dir: Path
    #: The files that have been read, as they stand in this variant.
    files: dict[Path, Source] = field(default_factory=dict)
    edited_files: frozenset[Path] = frozenset()
    #: For counting its cycles, if that is less than usual.
    work_limit: int | None = None

    @cached_property
    def count(self) -> Count:
        calls, memory = self.conditions.calls, self.conditions.memory
        return count_cycles(self.design, memory, self.work_dir, calls, self.work_limit)

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.design, self.count.finished)

    @cached_property
    def _area(self) -> tuple[Resources, int]:
        resources, _, bram_18k_needed, _ = count_area(self.design)
        return resources, bram_18k_needed

    @property
    def resources(self) -> Resources:
        return self._area[0]

    @cached_property
    def shares(self) -> dict[str, float]:
        """How much of its room each resource takes. Above 1 is too much."""
        needs = asdict(self.resources) | {"bram_18k": max(self._area[1], self.resources.bram_18k)}
        needs["hbm_channels"] = len({b.declared_as for b in self.design.interface.bundles.values()})
        room = self.conditions.room.items()
        return {key: needs[key] / most if most else 2.0 * needs[key] for key, most in room}

    @property
    def load(self) -> float:
        """The largest of the shares of area."""
        return max(share for key, share in self.shares.items() if key != "hbm_channels")

    @property
    def period_ns(self) -> float:
        return max(self.design.target.clock_ns, estimate_clock(self.design))

    @property
    def time_us(self) -> float:
        return self.profile.cycles * self.period_ns / 1000

    @property
    def operations(self) -> int:
        return sum(len(schedule.ops) for schedule in self.design.schedules.values())

    @cached_property
    def compiling_work(self) -> int:
        """About the milliseconds that its compile took, from counts that no machine changes."""
        design, schedules = self.design, self.design.schedules.values()
        placed = sum(each.rounds * len(each.ops) for each in schedules)
        banks = sum(len(op.banks) for each in schedules for op in each.ops)
        lowered = len(design.kernel.inlined_text)
        return lowered // 2700 + design.operations_made // 46 + placed // 1000 + banks // 500

    def source_at(self, where: Location | None) -> Source:
        """The user's file that a place lies in."""
        places, folders = self.design.kernel.places, self.conditions.folders
        named = [Path(f) for f in places.user_files if where and places.show(f) == where.file]
        if len(named) != 1 or not (file := named[0]).is_file():
            raise UneditableError
        if file.stat().st_size > _LARGEST_FILE_BYTES:
            raise UneditableError
        if folders and not any(file.resolve().is_relative_to(f.resolve()) for f in folders):
            raise UneditableError
        return self.source_of(file)

    def source_of(self, file: Path) -> Source:
        if file not in self.files:
            self.files[file] = read_source(file)
        return self.files[file]

    def after(self, splices: Sequence[Splice], growth: int) -> Variant:
        """The variant that an edit makes. Raises KernelError if it grows far more than foreseen."""
        files = {file: spliced(source, splices) for file, source in self.files.items()}
        edited = self.edited_files | {file for file in files if files[file] is not self.files[file]}
        sources = replace(self.conditions.sources, edited={f: encoded(files[f]) for f in edited})
        folder = Path(mkdtemp(dir=self.work_dir))
        most = _SURPRISE * (self.operations + growth) + 1000

        def watch(name: str, body: list[Node]) -> None:
            if name == "unroll" and sum(1 for _ in effects(body)) > most:
                raise KernelError("limit", "the edit makes the design too large to try")

        design = synthesise(parse(sources, folder), self.design.target, watch=watch)
        limit = self.work_limit
        # With calls, counting that reached a limit would fall back on the worst case.
        if self.count.trace and not self.conditions.calls:
            limit = min(WORK_LIMIT, _SURPRISE * self.count.trace.work + _LEAST_COUNTING_WORK)
        return Variant(self.conditions, design, folder, files, edited, limit)

    def complaints(self) -> Counter[str]:
        """The codes of the compiler's warnings."""
        design, kernel = self.design, self.design.kernel
        refused = unbuildable_pragmas(kernel.reached_pragmas, self.conditions.part)
        said = (*kernel.diagnostics, *refused, *design.diagnostics, *doubtful_fifos(design.body))
        serious = [each for each in said if each.severity != "note"]
        return Counter(each.code for each in (*serious, *design.waived_dependences))

    def trusting_pipelines(self) -> list[tuple[int | None, int, int]]:
        """The timing of the pipelines that are right only if their DEPENDENCE pragmas are true."""
        schedules = self.design.schedules.values() if self.design.waived_dependences else ()
        return [
            (s.ii, s.length, len(s.ops)) for s in schedules if s.loop and s.loop.pragmas.waivers
        ]

    @cached_property
    def hurried(self) -> dict[Loop, int]:
        """The pipelines that meet the clock under one policy only, and the II that each needs."""
        return {
            each.loop: other.unhurried_ii
            for each in self.design.schedules.values()
            if each.loop and (other := each.other_policy)
            if round(max(each.critical_ns, other.critical_ns), 3) > self.design.target.clock_ns
        }
