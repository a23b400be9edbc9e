"""The control slice: the operations whose values decide when anything happens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from attnsim._compiler import (
    REQUESTS,
    Affine,
    Block,
    Design,
    Invoke,
    Loop,
    Memory,
    Node,
    Op,
    Value,
    Values,
    affine,
    bounds,
    decisions,
    effects,
    is_flag,
    is_pure,
    loops,
    nodes,
    walk,
)
from attnsim._core import MemoryModel

TESTS = ("can_pop", "can_push", "level")
_READS = ("get", "read", "pop", "read_data")
_WRITES = ("set", "write", "push", "write_data")
#: A range that allows more trips than this is a type's, and says nothing about the loop.
MOST_GUESSED_TRIPS = 1 << 16
#: Operations in an expression. Past this, recomputing it in every stage would be quadratic.
_MOST_RECOMPUTED = 200


def is_channel(op: Op) -> bool:
    """Whether the operation uses a stream or m_axi, and so can stall."""
    return op.target is not None and op.target.kind in ("stream", "axi")


class Slice:
    """Without data, whatever would depend on it takes its worst case."""

    def __init__(self, design: Design, memory_model: MemoryModel, has_data: bool) -> None:
        self._body, self._values, self._memory_model = design.body, Values(), memory_model
        self._accesses: dict[Memory, list[Op]] = defaultdict(list)
        self._schedules = design.schedules
        for op in self._effects(design.body):
            self._accesses[op.memory].append(op)
        calls = (node for node in nodes(design.body) if isinstance(node, Invoke) and node.sharing)
        #: The calls that share a body each set these anew.
        self._assigned = {parameter for call in calls for parameter in call.parameters}
        self._unknown = set() if has_data else self._find_unknown()
        self._worst: dict[Op, tuple[Value, Value]] = {}
        #: The nodes and the channel operations for which the worst case was taken.
        self.guessed: list[Node | Op] = []
        self._controls: dict[Op, tuple[Value, ...]] = {}
        #: The memories whose contents matter, and all that must be computed.
        self.memories: set[Memory] = set()
        self.ops: set[Op] = set()
        self._chosen = dict(self._choose_transfers(design))
        self._gather()
        self._kept = self._too_long({op for s in design.schedules.values() for op in s.ops})

    @property
    def reads_data(self) -> bool:
        return any(op.kind == "input" for op in self.ops) or any(
            memory.is_external for memory in self.memories
        )

    def lasting_memories(self) -> list[Memory]:
        """Those in which a call may leave something that decides the next one's course."""
        return [
            memory
            for memory, ops in self._accesses.items()
            if memory in self.memories
            and memory.kind in ("static", "axi", "array_port")
            and any(op.kind in _WRITES for op in ops)
        ]

    def is_recomputed(self, op: Op) -> bool:
        """Each reader works it out again, which follows a counter better than keeping it does."""
        return _is_formula(op) and op not in self._kept and op not in self._assigned

    def is_known(self, value: Value) -> bool:
        return isinstance(value, int) or value not in self._unknown

    def worst(self, value: Value) -> Value:
        return self._range(value)[1]

    def unbounded_loops(self) -> Iterator[Loop]:
        """Those that have no sensible worst case."""
        for loop in loops(self._body):
            for _, trips, _ in loop.levels:
                is_decided = self.is_known(loop.again) and (trips is None or self.is_known(trips))
                if is_decided or isinstance(trips, int):
                    continue
                if trips is None or bounds(self.worst(trips))[1] > MOST_GUESSED_TRIPS:
                    yield loop

    def arguments(self, op: Op) -> tuple[Value, ...]:
        """An operation's arguments, less the data that does not matter."""
        if not is_channel(op):
            return op.args
        carries = op.kind in _WRITES and op.memory in self.memories
        if op.kind in REQUESTS and op.memory in self.memories:
            return (self._controls[op][0], op.args[1], self._controls[op][2])
        return self._controls[op] + op.args[-1:] * carries

    def _effects(self, body: Sequence[Node]) -> list[Op]:
        blocks = (node for node in nodes(body) if isinstance(node, Block))
        return [op for block in blocks for op in self._schedules[block].effects]

    def _choose_transfers(self, design: Design) -> Iterator[tuple[Hashable, Value]]:
        """Requests in one stage exclude each other. Where data would choose, the longest runs."""
        for schedule in design.schedules.values():
            taken: dict[Hashable, Value] = {}
            requests = [op for op in schedule.block.effects if op.kind in REQUESTS]
            for op in sorted(requests, key=lambda op: -op.transfer.run_bytes):
                if not (self.is_known(op.predicate) or op.transfer.spans):
                    turn = (op.memory.bundle, op.kind, schedule.start[op])
                    wanted, earlier = self.worst(op.predicate), taken.get(turn, 0)
                    yield op.transfer, self._values.both(wanted, self._values.not_(earlier))
                    taken[turn] = self._values.either(earlier, wanted)

    def _control(self, op: Op) -> tuple[Value, ...]:
        when, *others = op.args
        control: tuple[Value, ...]
        runs = self._chosen.get(op.detail, self.worst(when))
        if op.kind in REQUESTS:
            deciding = [when, others[1]]
            control = (runs, self._start(op), self.worst(others[1]))
        elif op.memory.kind == "stream":
            deciding = [when, others[0]]
            control = (runs, others[0] if self.is_known(others[0]) else op.banks[0])
        else:
            deciding, control = [when], (runs,)
        if not all(map(self.is_known, deciding)):
            self.guessed.append(op)
        return control

    def _start(self, request: Op) -> Value:
        """Where in an access of the memory a request starts, if that can change its time."""
        assert request.memory.bundle is not None
        access = self._memory_model.access_of(request.memory.bundle.data_bits // 8)
        if request.args[2] == 1 or request.transfer.word_bytes == access:
            return 0
        form = affine(request.args[1])
        terms = tuple((at, c % access) for at, c in form.terms if c % access and self.is_known(at))
        return self._values.linear(Affine(terms, form.constant % access))

    def _gather(self) -> None:
        roots: list[Value] = []
        for node in nodes(self._body):
            roots += map(self.worst, decisions(node))
            if not all(map(self.is_known, decisions(node))):
                self.guessed.append(node)
        for op in effects(self._body):
            if is_channel(op):
                self._controls[op] = self._control(op)
                if op.kind not in TESTS:
                    roots += self._controls[op]
        while roots:
            found = list(walk(roots, self.ops))
            self.ops.update(found)
            roots = []
            for op in found:
                if op.target is not None or op.kind == "parameter":
                    roots += self.arguments(op)
                if op.kind in _READS and op.memory not in self.memories:
                    self.memories.add(op.memory)
                    for other in self._accesses[op.memory]:
                        if is_channel(other):
                            roots += self.arguments(other)
                        elif other.kind in _WRITES:
                            roots.append(other)

    def _too_long(self, scheduled: set[Op]) -> set[Op]:
        sizes: dict[Value, int] = {}
        found = set()
        for op in walk(self.ops, enter=_is_formula):
            if _is_formula(op):
                size = 1 + sum(sizes.get(argument, 0) for argument in op.args)
                if size > _MOST_RECOMPUTED and op in scheduled:
                    found.add(op)
                else:
                    sizes[op] = size
        return found

    def _find_unknown(self) -> set[Op]:
        """All that an argument's value can reach, through operands, memories and trip counts."""
        roots = [value for node in nodes(self._body) for value in decisions(node)]
        roots += self._effects(self._body)
        reaches: dict[Op | Memory, list[Op | Memory]] = defaultdict(list)
        pending: list[Op | Memory] = [memory for memory in self._accesses if memory.is_external]
        for op in walk(roots, enter=lambda _: True):
            for argument in op.args:
                if isinstance(argument, Op):
                    reaches[argument].append(op)
            if op.kind == "input" or (op.kind in ("can_pop", "level") and op.memory.is_external):
                pending.append(op)
            elif op.kind in _READS:
                reaches[op.memory].append(op)
            elif op.kind in _WRITES:
                reaches[op].append(op.memory)
        for node in nodes(self._body):
            if deciders := [value for value in decisions(node) if isinstance(value, Op)]:
                results = self._results_of(node)
                for value in deciders:
                    reaches[value] += results
        reached = set(pending)
        while pending:
            fresh = [each for each in reaches[pending.pop()] if each not in reached]
            reached.update(fresh)
            pending += fresh
        return {each for each in reached if isinstance(each, Op)}

    def _results_of(self, node: Node) -> list[Memory]:
        inside = set(self._effects([node]))
        return [
            memory
            for memory in {op.memory for op in inside if op.kind in _WRITES}
            if any(op.kind in _READS and op not in inside for op in self._accesses[memory])
        ]

    def _range(self, value: Value) -> tuple[Value, Value]:
        """The least and the most that a value can be, in terms of what is known."""
        if isinstance(value, int) or self.is_known(value):
            return value, value
        unknown = self._unknown
        for op in walk([value], self._worst, lambda op: op in unknown and _is_monotonic(op)):
            if op in unknown:
                self._worst[op] = self._narrow(op) if _is_monotonic(op) else bounds(op)
        return self._worst[value]

    def _narrow(self, op: Op) -> tuple[Value, Value]:
        values, ranges = self._values, [self._range(argument) for argument in op.args]
        if op.kind in ("within", "wrap", "parameter"):
            lo, hi = ranges[0]
        elif op.kind == "select":
            condition, (a, b) = op.args[0], ranges[1:]
            if self.is_known(condition):
                lo, hi = (values.select(condition, a[end], b[end]) for end in (0, 1))
            else:
                lo = values.select(values.lt(a[0], b[0]), a[0], b[0])
                hi = values.select(values.lt(a[1], b[1]), b[1], a[1])
        elif op.kind == "lt":
            lo, hi = (values.lt(ranges[0][1 - end], ranges[1][end]) for end in (0, 1))
        elif op.kind == "xor":
            lo, hi = (values.not_(ranges[0][1 - end]) for end in (0, 1))
        elif op.kind == "sub":
            lo, hi = (values.sub(ranges[0][end], ranges[1][1 - end]) for end in (0, 1))
        else:
            lo, hi = (values.rebuild(op, [each[end] for each in ranges]) for end in (0, 1))
        return (
            lo if bounds(lo)[0] >= op.lo else op.lo,
            hi if bounds(hi)[1] <= op.hi else op.hi,
        )


def _is_formula(op: Op) -> bool:
    """A parameter is what its call passed, which cannot change while the call runs."""
    return (is_pure(op) and op.kind != "core") or op.kind == "parameter"


def _is_monotonic(op: Op) -> bool:
    if op.kind in ("and", "or", "xor"):
        return all(map(is_flag, op.args)) and (op.kind != "xor" or op.args[1] == 1)
    if op.kind in ("mul", "shl", "shr", "div"):
        return isinstance(op.args[1], int) and op.args[1] > 0
    if op.kind == "wrap":
        return op.wrap.promised
    return op.kind in ("add", "sub", "lt", "select", "within", "parameter")
