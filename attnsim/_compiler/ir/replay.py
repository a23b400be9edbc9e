"""Copy a body through a builder, which folds it afresh. Passes override the parts they change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from attnsim._compiler.ir.builder import Builder
from attnsim._compiler.ir.ops import Op, Value, bits_for, bounds
from attnsim._compiler.ir.patterns import is_index
from attnsim._compiler.ir.regions import Arm, Block, Dataflow, Invoke, Level, Loop, Node, Task
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values

#: A counter with no bound still needs a width.
UNBOUNDED_TRIPS = 1 << 32


def new_counter(trips: Value | None) -> Op:
    """The counter of a loop that runs so often."""
    most = UNBOUNDED_TRIPS if trips is None else bounds(trips)[1]
    return Op("counter", (), 0, max(0, most - 1))


def reading(counter: Op) -> Value:
    """A counter's value, which is a constant in a loop of one iteration."""
    return counter if counter.hi else 0


def _is_as_opaque(copy: Value, op: Op) -> bool:
    """Whether folding sees no more in a copy than in its original: only a kind and a range."""
    if isinstance(copy, int) or copy.kind != op.kind or copy.lo != op.lo or copy.hi != op.hi:
        return False
    if copy.kind == "mul":
        return isinstance(copy.args[1], Op) and not is_index(copy)
    return copy.kind == "core" or not copy.is_pure


class Replay:
    """Copies a body as it is. A pass overrides the methods for what it changes."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.builder = Builder(values)
        self._copies: dict[Value, Value] = {}
        #: For a copy with just the shape of one original, that original. What is made of such
        #: copies has been folded once already.
        self._originals: dict[Value, Op] = {}
        #: For each open iteration, the copies that it replaced.
        self._replaced: list[dict[Value, Value]] = [{}]
        self._memories: dict[Memory, Memory] = {}

    def run(self, body: Sequence[Node]) -> list[Node]:
        self.body(body, 1)
        return self.builder.finish()

    def value(self, value: Value) -> Value:
        if isinstance(value, int):
            return value
        copies = self._copies
        if value in copies:
            return copies[value]
        # This is `walk`, written out because every pass spends most of its time here.
        pending = [value]
        while pending:
            op = pending.pop()
            if op in copies:
                continue
            if not op.is_pure:
                copies[op] = op
                self._originals.setdefault(op, op)
                continue
            args, missing = [], []
            for argument in op.args:
                if argument in copies:
                    args.append(copies[argument])
                elif isinstance(argument, int):
                    args.append(argument)
                else:
                    missing.append(argument)
            if missing:
                pending += (op, *reversed(missing))
            else:
                copies[op] = self.rebuild(op, args)
        return copies[value]

    def rebuild(self, op: Op, args: list[Value]) -> Value:
        originals = self._originals
        is_alike = is_same = True
        for position, old in enumerate(op.args):
            if isinstance(old, Op):
                is_same &= args[position] is old
                is_alike &= originals.get(args[position]) is old
        remake = self.values.copy if is_alike else self.values.rebuild
        copy = op if is_same else remake(op, args)
        if is_alike or _is_as_opaque(copy, op):
            originals.setdefault(copy, op)
        return copy

    def memory(self, memory: Memory) -> Memory:
        return self._memories.get(memory, memory)

    def has_copy(self, op: Op) -> bool:
        return op in self._copies

    def assign(self, op: Op, value: Value) -> None:
        if op in self._copies:
            self._replaced[-1].setdefault(op, self._copies[op])
        self._copies[op] = value
        if _is_as_opaque(value, op):
            self._originals.setdefault(value, op)

    @contextmanager
    def iteration(self) -> Iterator[None]:
        """Forget afterwards what was copied inside, so that it can be copied again."""
        known = len(self._copies)
        self._replaced.append({})
        yield
        self._copies.update(self._replaced.pop())
        while len(self._copies) > known:
            self._copies.popitem()

    @contextmanager
    def own_copies_of(self, memories: Sequence[Memory]) -> Iterator[list[Memory]]:
        copies = {m: replace(m, partitions=dict(m.partitions)) for m in memories}
        outer = {m: self._memories.get(m, m) for m in memories}
        self._memories |= copies
        yield list(copies.values())
        self._memories |= outer

    def body(self, body: Sequence[Node], when: Value) -> None:
        for node in body:
            if isinstance(node, Block):
                for op in node.effects:
                    self.effect(op, when)
            elif isinstance(node, Loop):
                self.loop(node, when)
            elif isinstance(node, Task):
                self.task(node, when)
            elif isinstance(node, Dataflow):
                self.dataflow(node, when)
            else:
                assert isinstance(node, Invoke | Arm)
                self.guarded(node, self.values.both(when, self.value(node.guard)))

    def effect(self, op: Op, when: Value) -> None:
        if op.predicate != 1:
            when = self.values.both(when, self.value(op.predicate))
        if when == 0:
            self.assign(op, 0)
            return
        args = [self.value(argument) for argument in op.args[1:]]
        self.values.where = op.where
        self.assign(op, self.access(op, self.memory(op.memory), args, when))

    def access(self, op: Op, memory: Memory, args: list[Value], when: Value) -> Value:
        if op.kind == "load":
            return self.builder.load(memory, args[0], when)
        if op.kind == "store":
            self.builder.store(memory, args[0], args[1], when)
            return 0
        bits = bits_for(op.lo, op.hi) if op.hi else 0
        return self.builder.effect(op.kind, memory, when, *args, bits=bits, detail=op.detail)

    def trips(self, level: Level) -> Value | None:
        return None if level.trips is None else self.value(level.trips)

    def empty_copy(self, loop: Loop, when: Value, levels: Sequence[Level]) -> Loop | None:
        """A loop over copies of `levels`, with no body yet; None if it can never run."""
        guard = self.values.both(when, self.value(loop.guard))
        trips = [self.trips(level) for level in levels]
        if guard == 0 or any(count is not None and bounds(count)[1] <= 0 for count in trips):
            return None
        copies = [
            Level(new_counter(count), count, level.tripcount)
            for level, count in zip(levels, trips, strict=True)
        ]
        for level, copy in zip(levels, copies, strict=True):
            self.assign(level.counter, reading(copy.counter))
        return replace(loop, levels=copies, guard=guard, again=1, body=[])

    def adopt(self, copy: Loop) -> None:
        """Point a copied loop's pragmas and locals at the copied memories."""
        waivers = tuple(w._replace(memory=self.memory(w.memory)) for w in copy.pragmas.waivers)
        copy.pragmas = replace(copy.pragmas, waivers=waivers)
        copy.locals = [self.memory(memory) for memory in copy.locals]

    def loop(self, loop: Loop, when: Value) -> None:
        with self.iteration():
            if copy := self.empty_copy(loop, when, loop.levels):
                self.adopt(copy)
                with self.builder.inside(copy):
                    self.body(loop.body, 1)
                    copy.again = self.value(loop.again)

    def task(self, task: Task, when: Value) -> None:
        with self.builder.inside(replace(task)):
            self.body(task.body, when)

    def guarded(self, node: Invoke | Arm, guard: Value) -> None:
        """Copy a call or an arm, which is to run if `guard`."""
        if guard == 0 or (guard == 1 and isinstance(node, Arm)):
            self.inline(node, guard)
        else:
            with self.builder.inside(self.empty_guarded(node, guard)):
                self.body(node.body, 1)

    def empty_guarded(self, node: Invoke | Arm, guard: Value) -> Invoke | Arm:
        if isinstance(node, Arm):
            return replace(node, guard=guard)
        copy = replace(node, guard=guard, parameters=[])
        for parameter in node.parameters:
            passed = self.value(parameter.args[0])
            fresh = Op("parameter", (passed,), parameter.lo, parameter.hi, where=parameter.where)
            fresh.name = parameter.name
            copy.parameters.append(fresh)
            self.assign(parameter, fresh)
        return copy

    def inline(self, node: Invoke | Arm, when: Value) -> None:
        """Copy a node's body in its place, with predicates."""
        self.see_through(node)
        self.body(node.body, when)

    def see_through(self, node: Invoke | Arm) -> None:
        for parameter in node.parameters if isinstance(node, Invoke) else ():
            self.assign(parameter, self.value(parameter.args[0]))

    def dataflow(self, region: Dataflow, when: Value) -> None:
        guard = self.values.both(when, self.value(region.guard))
        if guard != 0:
            with self.builder.inside(replace(region, guard=guard)):
                self.body(region.body, 1)
