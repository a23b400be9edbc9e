"""Find the pairs of accesses that may need an edge, without trying every pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from math import gcd

from attnsim._compiler.ir.affine import Terms
from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import Loop
from attnsim._compiler.schedule.distance import Span
from attnsim._toolchain import check_cancelled

STORES = ("set", "write", "write_request")
#: Among more accesses than this, some of the edges that others imply are left out.
MANY_ACCESSES = 96
#: So many neighbours keep all the edges between them.
STRETCH = 24


@dataclass
class Rivals:
    """Sorts the accesses of one block by where they can fall."""

    loop: Loop | None
    span: Callable[[Op], Span]
    #: Whether an edge leads from one access to another, so many iterations later.
    must_precede: Callable[[Op, Op, int], bool]

    def pairs(self, ops: Sequence[Op]) -> Iterator[tuple[Op, Op]]:
        """Each store to one bank, with each access that might be to its cell."""
        for near in self.by_offset(ops) if len(ops) > 2 else [ops]:
            for stretch in self._along_a_row(near) or self._in_program_order(near):
                yield from self._pairs_in(stretch)

    def by_offset(self, ops: Sequence[Op]) -> Iterable[Sequence[Op]]:
        """Accesses meet only if they are a multiple apart of all that can move between them."""
        spans = [self.span(op) for op in ops]
        forms = {span.start.terms for span in spans}
        uses = Counter(chain.from_iterable(forms))
        step = gcd(
            *(
                coefficient
                for (atom, coefficient), count in uses.items()
                if count < len(forms) or (self.loop and not self.loop.is_invariant(atom))
            )
        )
        grain = gcd(step, *(n for span in spans for n in (span.start.constant, span.length)))
        groups: dict[int, list[Op]] = defaultdict(list)
        for op, (start, length, _) in zip(ops, spans, strict=True):
            for offset in range(
                start.constant, start.constant + min(length, step or length), grain
            ):
                groups[offset % step if step else offset].append(op)
        return groups.values()

    def _pairs_in(self, ops: Sequence[Op]) -> Iterator[tuple[Op, Op]]:
        alike: dict[Terms, list[Op]] = defaultdict(list)
        for op in ops:
            alike[self.span(op).start.terms].append(op)
        for own in alike.values():
            if any(op.kind in STORES for op in own):
                others = [op for each in alike.values() if each is not own for op in each]
                for near in self.by_offset(own) if others else [own]:
                    for store in (op for op in near if op.kind in STORES):
                        check_cancelled()
                        yield from ((store, op) for op in chain(near, others) if op is not store)

    def _along_a_row(self, ops: Sequence[Op]) -> list[Sequence[Op]]:
        """Cut a window that slides along an array at cells that are written, or return nothing.

        What passes such a cell is ordered by its write.
        """
        loop = self.loop
        if len(ops) <= MANY_ACCESSES or loop is None or loop.pragmas.waivers:
            return []
        terms = self.span(ops[0]).start.terms
        moving = [atom for atom, _ in terms if not loop.is_invariant(atom)]
        is_row = all(self.span(op).start.terms == terms and not self.span(op).pins for op in ops)
        if not is_row or moving != [level.counter for level in loop.levels] or moving[1:]:
            return []

        def offset(op: Op) -> int:
            return self.span(op).start.constant

        stretches: list[list[Op]] = [[]]
        for _, group in groupby(sorted(ops, key=offset), offset):
            stretches[-1] += (cell := list(group))
            if len(stretches[-1]) > STRETCH and any(op.kind == "write" for op in cell):
                stretches.append(cell)
        return [*stretches]

    def _in_program_order(self, ops: Sequence[Op]) -> list[Sequence[Op]]:
        """Cut a list at writes that keep their order with all of it, so that no edge need cross."""
        if len(ops) <= MANY_ACCESSES:
            return [ops]
        cuts: list[int] = []
        for position, op in enumerate(ops):
            while cuts and not self.must_precede(ops[cuts[-1]], op, 0):
                cuts.pop()
            last = cuts[-1] if cuts else 0
            earlier = (ops[each] for each in range(position - 1, last - 1, -1))
            is_due = op.kind == "write" and position - last >= STRETCH
            if is_due and all(self.must_precede(other, op, 0) for other in earlier):
                cuts.append(position)
        if len(cuts) < 2:
            return [ops]
        head, tail = ops[: cuts[0] + 1], ops[cuts[-1] :]
        middle = [ops[first : last + 1] for first, last in pairwise(cuts)]
        # From one iteration to the next, the two outer cuts stand in for all between them.
        wraps = chain(((tail[0], op) for op in head), ((op, head[-1]) for op in tail))
        if self.loop and not all(self.must_precede(a, b, 1) for a, b in wraps):
            return [ops]
        return [[*head, *tail], *middle]
