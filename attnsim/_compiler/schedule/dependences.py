"""The order that a block's effects must keep, within an iteration and from one to the next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product

from attnsim._compiler.ir.affine import affine
from attnsim._compiler.ir.facts import Alternatives, excludes, pinned
from attnsim._compiler.ir.ops import FENCE, Op, Transfer
from attnsim._compiler.ir.regions import Loop
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.schedule.costs import READ_REQUEST_STATES, WRITE_RESPONSE_STATES
from attnsim._compiler.schedule.distance import Span, distance, overlap
from attnsim._compiler.schedule.ports import users_of_banks
from attnsim._compiler.schedule.result import Edge, Schedule
from attnsim._compiler.schedule.rivals import STORES, STRETCH, Rivals
from attnsim._compiler.schedule.waivers import Access, Waived
from attnsim._toolchain import check_cancelled

_TESTS = {"can_pop": "pop", "level": "pop", "can_push": "push"}
#: The earlier effects of a `burst_maxi` that each must wait for, besides those of its own kind.
_FOLLOWS = {
    "read_request": ("write_response",),
    "read_data": ("read_request",),
    "write_request": (),
    "write_data": ("write_request", "read_data"),
    "write_response": ("write_request", "write_data"),
}
_CELL_ACCESSES = ("get", "set", "read", "write")


def response_states(op: Op) -> int:
    """From a write's last word to its response."""
    assert op.memory.bundle is not None
    return op.memory.bundle.latency + WRITE_RESPONSE_STATES + (op.memory.bundle.latency == 0)


def channels(effects: Sequence[Op]) -> list[list[list[Op]]]:
    """For each FIFO end and AXI channel, its users in turns. Those in a turn exclude each other."""
    turns: dict[Hashable, list[list[Op]]] = defaultdict(list)
    taken: dict[Hashable, Alternatives] = {}
    for op in effects:
        if op.memory.bundle is not None:
            keys: list[Hashable] = [(op.memory.bundle, op.kind)]
        elif op.memory.kind == "stream":
            keys = [(op.memory, bank, _TESTS.get(op.kind, op.kind)) for bank in op.banks]
        else:
            continue
        for key in keys:
            if key not in taken or not taken[key].are_excluded_by(op.predicate):
                turns[key].append([])
                taken[key] = Alternatives()
            turns[key][-1].append(op)
            if op.kind not in _TESTS:
                taken[key].add(op.predicate)
    return list(turns.values())


class Dependences:
    """Which effects of one block must wait for which."""

    def __init__(self, schedule: Schedule) -> None:
        self._loop: Loop | None = schedule.loop
        self._effects = schedule.effects
        self._position = {op: i for i, op in enumerate(self._effects)}
        self._distances: dict[Hashable, int | None] = {}
        self._spans: dict[Op, Span] = {}
        self._locals = set(self._loop.locals) if self._loop else set()
        self._rivals = Rivals(self._loop, self._span, self._must_precede)
        #: The edges that DEPENDENCE pragmas removed or lengthened.
        self.waived: list[Waived] = []

    def edges(self) -> list[Edge]:
        found = [
            *self._in_channels(),
            *self._in_transfers(),
            *self._across_streams(),
            *self._fences(),
            *self._in_manual_bursts(),
            *self._under_locks(),
            *self._around_signals(),
        ]
        pairs: dict[tuple[int, int], None] = {}
        stored = {op.target for op in self._effects if op.kind in STORES}
        shared = (op for op in self._effects if op.kind in _CELL_ACCESSES and op.target in stored)
        for ops in users_of_banks(shared):
            places = ((self._position[a], self._position[b]) for a, b in self._rivals.pairs(ops))
            pairs |= dict.fromkeys((min(pair), max(pair)) for pair in sorted(places))
        for earlier, later in pairs:
            found += self._edges(self._effects[earlier], self._effects[later])
        return found

    def _edges(self, a: Op, b: Op) -> Iterator[Edge]:
        check_cancelled()
        return self._between((a, a), (b, b), self._span(a), self._span(b))

    def _must_precede(self, a: Op, b: Op, iterations: int) -> bool:
        edges = self._edges(*sorted((a, b), key=self._position.__getitem__))
        return any(edge.before is a and edge.distance == iterations for edge in edges)

    def _span(self, op: Op) -> Span:
        if op not in self._spans:
            start, length = op.index or affine(op.args[1]), 1 if op.index else op.transfer.run_bytes
            self._spans[op] = Span(start, length, pinned(op.predicate))
        return self._spans[op]

    def _between(
        self, a: tuple[Op, Op], b: tuple[Op, Op], at_a: Span, at_b: Span
    ) -> Iterator[Edge]:
        """Each access is its first and last operation, and `a` is earlier in the program."""
        together = not excludes(a[0].predicate, b[0].predicate) and overlap(at_a, at_b)
        if together:
            edge = Edge(a[1], b[0], _gap(a[0], b[0], carried=False))
            yield from self._unless_waived(edge, a[0], at_a, at_b)
        if self._loop is None:
            return
        for first, second, at_first, at_second in ((a, b, at_a, at_b), (b, a, at_b, at_a)):
            # A local holds nothing for the next iteration, but its cells must not be reused early.
            if first[0].memory in self._locals and second[0].kind not in STORES:
                continue
            pins = (tuple(at_first.pins.items()), tuple(at_second.pins.items()))
            offset = at_first.start.constant - at_second.start.constant
            key = (
                at_first.start.terms,
                at_second.start.terms,
                offset,
                at_first.length,
                at_second.length,
                pins,
            )
            if key not in self._distances:
                self._distances[key] = distance(at_first, at_second, self._loop)
            if (apart := self._distances[key]) is not None:
                edge = Edge(first[1], second[0], _gap(first[0], second[0], carried=True), apart)
                yield from self._unless_waived(edge, first[0], at_first, at_second)

    def _unless_waived(self, edge: Edge, first: Op, at_first: Span, at_second: Span) -> list[Edge]:
        """The edge as the user's pragmas leave it, if they do."""
        second, apart = edge.after, edge.distance
        is_store = (first.kind in STORES, second.kind in STORES)
        direction = {(True, False): "raw", (False, True): "war", (True, True): "waw"}[is_store]
        if direction == "raw" and self._loop and first.memory in self._loop.forwarded:
            return [edge._replace(distance=max(apart, 2))]
        is_register = first.memory.is_registers and len(first.banks) == len(second.banks) == 1
        for waiver in self._loop.pragmas.waivers if self._loop and not is_register else ():
            applies = waiver.memory is first.memory and waiver.across_iterations == (apart > 0)
            if applies and waiver.direction in (None, direction):
                if waiver.distance is not None and (apart == 0 or waiver.distance <= apart):
                    continue
                accesses = Access(first, at_first), Access(second, at_second)
                self.waived.append(Waived(waiver, edge, *accesses))
                return [] if waiver.distance is None else [edge._replace(distance=waiver.distance)]
        return [edge]

    def _in_channels(self) -> Iterator[Edge]:
        for turns in channels(self._effects):
            firsts, lasts = list(turns), list(turns)
            for number, turn in enumerate(turns):
                if len(turn) > STRETCH:  # kept in order, so that its ends can stand for it
                    yield from (Edge(a, b, 0) for a, b in pairwise(turn))
                    firsts[number], lasts[number] = turn[:1], turn[-1:]
                else:
                    yield from (Edge(a, b, 0) for a, b in combinations(turn, 2) if a.kind in _TESTS)
            for earlier, later in zip(lasts, firsts[1:], strict=False):
                yield from (Edge(a, b, 1) for a in earlier for b in later)
            if self._loop is not None:
                yield from (Edge(a, b, 1, 1) for a in lasts[-1] for b in firsts[0] if a is not b)

    def _in_transfers(self) -> Iterator[Edge]:
        parts: dict[Transfer, list[Op]] = defaultdict(list)
        for op in self._effects:
            if op.memory.bundle is not None and not op.transfer.is_manual:
                parts[op.transfer].append(op)
        firsts: dict[Memory, list[Op]] = defaultdict(list)
        for ops in parts.values():
            yield from self._in_transfer(ops)
            firsts[ops[0].memory].append(ops[0])
        for ops in firsts.values():
            for pair in self._opposite_transfers(ops):
                a, b = (parts[op.transfer] for op in sorted(pair, key=self._position.__getitem__))
                if not any(op.transfer.spans for op in pair):
                    yield from self._between(
                        (a[0], a[-1]), (b[0], b[-1]), self._span(a[0]), self._span(b[0])
                    )
                elif self._position[a[-1]] < self._position[b[0]]:
                    yield Edge(a[-1], b[0], 1)

    def _opposite_transfers(self, firsts: list[Op]) -> Iterable[tuple[Op, Op]]:
        """Each read of one buffer with each write that might reach its bytes."""
        has_bursts = any(op.transfer.spans for op in firsts)
        pairs: dict[tuple[Op, Op], None] = {}
        for near in [firsts] if has_bursts else self._rivals.by_offset(firsts):
            reads = [op for op in near if op.kind.startswith("read")]
            writes = [op for op in near if op.kind.startswith("write")]
            pairs |= dict.fromkeys(product(reads, writes))
        return pairs

    @staticmethod
    def _in_transfer(ops: Sequence[Op]) -> Iterator[Edge]:
        for a, b in pairwise(ops):
            assert a.memory.bundle is not None
            if a.kind == "read_request":
                yield Edge(a, b, a.memory.bundle.latency + READ_REQUEST_STATES)
            else:
                yield Edge(a, b, response_states(b) if b.kind == "write_response" else 1)

    def _in_manual_bursts(self) -> Iterator[Edge]:
        last: dict[tuple[Memory, str], Op] = {}
        manual = [op for op in self._effects if op.memory.bundle and op.transfer.is_manual]
        for op in manual:
            for kind in _FOLLOWS[op.kind]:
                if before := last.get((op.memory, kind)):
                    is_answer = kind == "read_request" or op.kind == "write_response"
                    yield from (
                        self._in_transfer([before, op]) if is_answer else [Edge(before, op, 1)]
                    )
            last[op.memory, op.kind] = op
        for op in manual if self._loop else ():
            if op.kind == "read_request" and (response := last.get((op.memory, "write_response"))):
                yield Edge(response, op, 1, 1)

    def _under_locks(self) -> Iterator[Edge]:
        """A block is used between its two tokens, and given up before the next one is taken."""
        channels: dict[Hashable, list[Op]] = defaultdict(list)
        position = self._position.__getitem__
        for op in self._effects:
            if (part := op.memory.part) and op.kind not in _TESTS:
                channels[part.of].append(op)
        for ops in channels.values():
            tokens = [op for op in ops if op.memory.is_token]
            for pair in product(tokens, ops):
                if pair[0] is not pair[1]:
                    yield Edge(min(pair, key=position), max(pair, key=position), 0)
            for a, b in combinations(tokens, 2) if self._loop else ():
                if a.banks[0] // 2 == b.banks[0] // 2:
                    yield Edge(b, a, 1, 1)

    def _around_signals(self) -> Iterator[Edge]:
        """A word that announces writes leaves once they are answered, and is awaited by reads."""
        for signal in (op for op in self._effects if op.memory.announces):
            for op in (op for op in self._effects if op.memory in signal.memory.announces):
                is_carried = self._position[signal] > self._position[op]
                if (signal.kind, op.kind) == ("push", "write_response"):
                    yield Edge(op, signal, 1)
                elif (signal.kind, op.kind) == ("pop", "read_request") and (
                    self._loop or not is_carried
                ):
                    yield Edge(signal, op, 1, int(is_carried))

    def _across_streams(self) -> Iterator[Edge]:
        """A pop may be the answer to an earlier push, so must not hold that push up."""
        pushes: dict[Hashable, Op] = {}
        for op in self._effects:
            key = (op.memory, op.banks) if self._loop else None
            if op.kind == "push":
                pushes[key] = op
            elif op.kind == "pop" and key in pushes:
                yield Edge(pushes[key], op, 1)
        # A FIFO that is used again and again must not run ahead of those in step with it.
        for kind in ("push", "pop"):
            moves = [op for op in self._effects if op.kind == kind]
            uses = Counter((op.memory, op.banks) for op in moves)
            repeated = [op for op in moves if uses[op.memory, op.banks] > (op.memory.depth or 2)]
            yield from (Edge(a, b, 0) for a, b in pairwise(repeated))

    def _fences(self) -> Iterator[Edge]:
        others = [op for op in self._effects if op.detail != FENCE]
        for fence in (op for op in self._effects if op.detail == FENCE):
            if fence.kind == "pop":
                yield from (Edge(fence, op, 0) for op in others)
            else:
                yield from (
                    Edge(op, fence, 0)
                    for op in self._effects
                    if op.detail != FENCE or op.kind == "pop"
                )


def _gap(first: Op, second: Op, carried: bool) -> int:
    """Our own storage gives the old value in the cycle that writes the new one."""
    if first.kind not in STORES:
        return int(first.memory.is_external)
    return int(carried or (first.kind, second.kind) != ("set", "set"))
