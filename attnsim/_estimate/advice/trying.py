"""Try a move: make its edit, estimate again, and keep it only if it helps."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from attnsim._compiler import Loop, loops
from attnsim._estimate.advice import feeding, placing
from attnsim._estimate.advice.moves import Move
from attnsim._estimate.advice.variant import Variant
from attnsim._estimate.advice.wording import quoted
from attnsim._estimate.editing.files import moved
from attnsim._estimate.editing.pragmas import in_body
from attnsim._estimate.editing.syntax import MISREADINGS
from attnsim._toolchain import Cancelled

#: Of the cycles. An edit that saves less is not worth making.
_LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Trial:
    """A move, and what came of it."""

    summary: str
    #: None if it does not help, and then `objection` says why; or if it could not be finished.
    variant: Variant | None
    objection: str | None = None
    #: Of all the variants that it built.
    compiling_work: int = 0


def attempt(base: Variant, move: Move, may_go_on: Callable[[Variant, Move], bool]) -> Trial:
    """If the move leaves its pipelines short of ports or of time, that is mended on top of it."""
    try:
        made = base.after(move.splices, move.growth)
        summary, work, rest = move.summary, made.compiling_work, _follow_up(base, made, move)
        if rest and not may_go_on(made, rest):
            return Trial(summary, None if _objection(base, made) else made, None, work)
        if rest:
            mended = made.after(rest.splices, rest.growth)
            work += mended.compiling_work
            if not _objection(base, mended) or _objection(base, made):
                summary, made = summary + rest.summary, mended
        objection = _objection(base, made)
    except Cancelled:
        raise
    except Exception:  # whatever an edit of ours runs into, the user's own design has its estimate
        return Trial(move.summary, None, "cannot be built, or grows too large")
    return Trial(summary, None if objection else made, objection, work)


def _objection(base: Variant, made: Variant) -> str | None:
    """Why a variant is no improvement on the one that it was made from, if it is none."""
    if new := made.complaints() - base.complaints():
        return f"draws a new `{next(iter(new))}` warning"
    if made.trusting_pipelines() not in ([], base.trusting_pipelines()):
        return "would lean on a DEPENDENCE pragma in a new way"
    if made.period_ns > base.period_ns:
        return "misses the clock"
    if len({loop.where for loop in made.hurried}) > len({loop.where for loop in base.hurried}):
        return "misses the clock where Vitis keeps the II"
    if any(share > max(1.0, base.shares[key]) for key, share in made.shares.items()):
        return "does not fit"
    if not made.profile.is_counted:
        return "leaves the latency unknown"
    return "is no faster" if made.profile.cycles > (1 - _LEAST_GAIN) * base.profile.cycles else None


def _follow_up(base: Variant, made: Variant, move: Move) -> Move | None:
    with suppress(*MISREADINGS):
        inside = _pipelines_reached(base, made, move)
        paces = {loop: made.hurried.get(loop) or loop.target_ii or 1 for loop in inside}
        wanted = feeding.missing_ports(made, list(paces.items()))
        splices = feeding.partitioned(made, wanted)
        is_news = splices and not move.summary.startswith("partition")
        summary = f", and partition {quoted(wanted)}" if is_news else ""
        hurried = sorted((loop for loop in inside if loop in made.hurried), key=paces.__getitem__)
        for loop in {loop.where: loop for loop in hurried}.values():
            source, written = made.source_at(loop.where), placing.written_loop(made, loop)
            splices += in_body(source, written, [f"#pragma HLS pipeline II={paces[loop]}"])
        if splices:
            return Move(summary, splices)
    return None


def _pipelines_reached(base: Variant, made: Variant, move: Move) -> list[Loop]:
    if (reach := move.reach) is None:
        return []
    [file] = (file for file, source in base.files.items() if source is reach.source)
    name, source = made.design.kernel.places.show(str(file)), made.files[file]
    first, last = (
        source.line_of(moved(reach.source, offset, move.splices))
        for offset in (reach.start, reach.end + 1)
    )
    return [
        loop
        for loop in loops(made.design.body)
        if loop.where and loop.where.file == name and first <= loop.where.line <= last
        if made.design.pipeline(loop)
    ]
