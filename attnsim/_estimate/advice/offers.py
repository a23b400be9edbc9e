"""What a finding offers: a patch that was tried, or else advice that says that it was not."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path

from attnsim._core import Diagnostic
from attnsim._estimate.advice.allowance import Allowance
from attnsim._estimate.advice.moves import Move
from attnsim._estimate.advice.trying import Trial, attempt
from attnsim._estimate.advice.variant import Variant
from attnsim._estimate.advice.wording import continued, listed
from attnsim._estimate.editing.files import unified_diff
from attnsim._estimate.editing.syntax import UneditableError

_RESOURCE_NAMES = {"dsp": "DSP", "bram_18k": "BRAM", "lut": "LUT", "ff": "FF", "uram": "URAM"}
_MOST_FAILURES = 3


class Offers:
    """Tries the moves of one design's findings, for as long as the allowance lasts."""

    def __init__(self, base: Variant, tries: int | None) -> None:
        self.base = base
        self._allowance = Allowance(base, tries)
        self._trials: dict[tuple[object, ...], Trial] = {}
        self._untried_note = "This was not tried: `--tries 8` would allow it."

    def answer(
        self, found: Diagnostic, advice: Callable[[bool], str], moves: Iterable[Move]
    ) -> tuple[Diagnostic, bool]:
        """The finding with its remedy as its hint, and whether there is still any to give.

        `advice` is the remedy in words, for a finding that no move can meet.
        """
        failed: list[Trial] = []
        skipped: list[Move] = []
        is_refuted = False
        for move in moves:
            if is_new := (key := tuple(move.splices)) not in self._trials:
                if not self._allowance.spend(self.base, move):
                    skipped.append(move)
                    if self._allowance.covers(self.base):
                        continue  # to a smaller one
                    break
                self._trials[key] = attempt(self.base, move, self._allowance.spend)
                self._allowance.settle(self._trials[key].compiling_work)
            trial = self._trials[key]
            if trial.variant and is_new:
                return self._patched(found, trial.summary, trial.variant), True
            if trial.variant:
                return replace(found, hint="An earlier finding's patch answers this too."), True
            if trial.objection is None:
                skipped.append(move)
                break
            failed.append(trial)
            is_refuted |= not move.is_a_side_road
            if len(failed) == _MOST_FAILURES:
                break
        hint = " ".join(f"An edit to {t.summary} was tried, and {t.objection}." for t in failed)
        rewrite = next((move for move in skipped if not move.is_a_side_road), None)
        if rewrite and rewrite.shape:
            code = textwrap.indent(_at_margin(rewrite.shape), "    ")
            remedy = self._untried(f"{_sentence(rewrite.summary)}:\n{code}")
        elif is_refuted:
            return replace(found, hint=hint), False
        else:
            remedy = self._untried(advice(not failed)) if skipped else advice(not failed)
        return replace(found, hint=continued(hint, remedy)), True

    def _untried(self, remedy: str) -> str:
        if not self.base.profile.is_counted:
            return remedy
        note, self._untried_note = self._untried_note, "This was not tried."
        return continued(remedy, note)

    def _patched(self, found: Diagnostic, summary: str, after: Variant) -> Diagnostic:
        base, cycles = self.base, after.profile.cycles
        change = asdict(after.resources - base.resources)
        area = [f"{change[key]:+,} {name}" for key, name in _RESOURCE_NAMES.items() if change[key]]
        hint = (
            f"{_sentence(summary)}. It then takes {cycles:,} cycles, and is "
            f"{base.time_us / after.time_us:.3g} times as fast, for "
            f"{listed(area) if area else 'no more area'}."
        )
        folder = Path(os.path.normpath(base.conditions.sources.files[0].absolute().parent))
        texts = {f: (base.source_of(f), after.files[f]) for f in sorted(after.edited_files)}
        try:
            patch = unified_diff(texts, folder)
        except UneditableError:
            return replace(found, hint=f"{hint} A patch needs the file to be saved as UTF-8.")
        return replace(found, hint=hint, patch=patch, cycles_after=cycles, area_change=change)


def _sentence(summary: str) -> str:
    return summary[0].upper() + summary[1:]


def _at_margin(code: str) -> str:
    """A rewrite's first line comes without the indentation that its last line has."""
    lines = code.strip().replace("\r", "").expandtabs(4).split("\n")
    margin = " " * (len(lines[-1]) - len(lines[-1].lstrip()))
    return "\n".join(line.removeprefix(margin) for line in lines)
