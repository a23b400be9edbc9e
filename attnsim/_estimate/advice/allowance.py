"""How much an estimate may spend on trials. Work is counted, so the machine never decides."""

from __future__ import annotations

from attnsim._core import data_dir
from attnsim._estimate.advice.moves import Move
from attnsim._estimate.advice.variant import Variant

#: For an estimate and its trials together. A unit of work takes about a millisecond.
_WORK_ALLOWED = 1000
#: For sources that take clang several times as long: several files, or Vitis's headers.
_WORK_ALLOWED_IF_SLOW = 1600


class Allowance:
    """So many trials of any size, or else what the design's own estimate leaves of a fixed sum."""

    def __init__(self, base: Variant, tries: int | None) -> None:
        self._tries = tries if base.profile.is_counted else 0
        uses_headers = str(data_dir("hls") / "include") in base.design.kernel.linked_text
        is_slow = uses_headers or len(base.conditions.sources.files) > 1
        self._work = (_WORK_ALLOWED_IF_SLOW if is_slow else _WORK_ALLOWED) - work_of(base)
        self._foreseen = 0

    def covers(self, variant: Variant, move: Move | None = None) -> bool:
        """Whether enough is left for this trial, or for the smallest that there could be."""
        return self._tries > 0 if self._tries is not None else work_of(variant, move) <= self._work

    def spend(self, variant: Variant, move: Move) -> bool:
        """Pay for a trial, if enough is left."""
        if not self.covers(variant, move):
            return False
        self._work -= work_of(variant, move)
        self._foreseen += _compiling(variant, move)
        self._tries = self._tries and self._tries - 1
        return True

    def settle(self, compiling_work: int) -> None:
        """Pay the rest, if what was built since the last settlement took more than was foreseen."""
        self._work -= max(0, compiling_work - self._foreseen)
        self._foreseen = 0


def work_of(variant: Variant, move: Move | None = None) -> int:
    """That of parsing, compiling and counting a variant, or what a move makes of it."""
    kernel, files = variant.design.kernel, len(variant.conditions.sources.files)
    parsing = 60 + 50 * files + (kernel.own_characters + len(kernel.linked_text)) // 3000
    count = variant.count
    counting = 60 + count.model.lines // 20 + (count.trace.work // 130_000 if count.trace else 0)
    return parsing + _compiling(variant, move) + counting


def _compiling(variant: Variant, move: Move | None) -> int:
    return variant.compiling_work + (move.growth // 5 if move else 0)
