"""Choose which loops pipeline and which unroll, then unroll them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import lcm

from attnsim._compiler.frontend.places import place_of
from attnsim._compiler.ir.logic import MAX_OPERATIONS
from attnsim._compiler.ir.ops import Op, Value, bounds, is_pure, walk
from attnsim._compiler.ir.regions import (
    Block,
    Dataflow,
    Level,
    Loop,
    Node,
    Task,
    block_at,
    effects,
    loops,
    nodes,
)
from attnsim._compiler.ir.replay import Replay
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values
from attnsim._compiler.passes.constancy import becomes_constant
from attnsim._compiler.passes.lanes import LEAST_LANES, are_lanes
from attnsim._core.diagnostics import Diagnostic, KernelError

MAX_COPIES = 65_536
#: A loop whose trip count varies is still unrolled, on request, if it cannot pass this.
_MAX_GUARDED_COPIES = 256
_MAX_UNFORESEEN_COPIES = 4096
_FEW_COPIES = 4
_FULLY = 0


def unroll(
    body: list[Node],
    values: Values,
    threshold: int,
    notes: list[Diagnostic],
    merging: Callable[[Op], int],
) -> list[Node]:
    """`threshold` is Vitis's `pipeline_loops`: how many iterations a pipeline swallows unasked.

    `merging` says how many of an access's lanes are to be one, or with 0 that it has none.
    """
    plan = _Plan(threshold, notes)
    plan.follow_pragmas(body, pipelined=False)
    if threshold:
        plan.pipeline_unasked(body)
    plan.size_of(body)
    return _Unroller(values, plan.factors, _loads_in(body), merging).run(body)


def _loads_in(body: Sequence[Node]) -> Counter[Memory]:
    return Counter(op.memory for op in effects(body) if op.kind == "load")


def _inner_loops(body: Sequence[Node]) -> Iterator[Loop]:
    """The outermost loops in a body."""
    for node in body:
        if isinstance(node, Loop):
            yield node
        elif not isinstance(node, Block):
            yield from _inner_loops(node.body)


def _most_trips(loop: Loop) -> int | None:
    trips = loop.levels[0].trips
    return None if trips is None else max(0, bounds(trips)[1])


@dataclass
class _Plan:
    threshold: int
    notes: list[Diagnostic]
    factors: dict[Loop, int] = field(default_factory=dict)

    def _warn(self, loop: Loop, code: str, message: str, hint: str) -> None:
        self.notes.append(Diagnostic("warning", code, message, *place_of(loop.where), hint))

    @staticmethod
    def _can_unroll(loop: Loop) -> bool:
        most = _most_trips(loop)
        return loop.constant_trips is not None or (most is not None and most <= _MAX_GUARDED_COPIES)

    def follow_pragmas(self, body: Sequence[Node], pipelined: bool) -> None:
        for loop in _inner_loops(body):
            asked, inside = loop.pragmas, pipelined
            in_pipelined_function = any(call.pipeline_ii for call in loop.calls)
            if (
                pipelined
                or asked.unroll == _FULLY
                or in_pipelined_function
                or _fills_registers(loop)
            ):
                if pipelined or self._can_unroll(loop):
                    self.factors[loop] = _FULLY
                else:
                    message = (
                        f"loop `{loop.name}` is not unrolled: its trip count is not a constant"
                    )
                    self._warn(
                        loop, "unroll", message, "Give it a constant bound, with an `if` inside."
                    )
            elif asked.unroll and asked.unroll > 1:
                covers_all = loop.constant_trips is not None and asked.unroll >= loop.constant_trips
                self.factors[loop] = _FULLY if covers_all else asked.unroll
            if asked.pipeline and self.factors.get(loop) != _FULLY:
                under = list(loops(loop.body))
                varying = (inner for inner in under if inner.constant_trips is None)
                blocker = next((i for i in varying if not becomes_constant(i, loop, under)), None)
                if blocker is None:
                    loop.target_ii, inside = asked.ii or 1, True
                    if loop.constant_trips == 1:  # Vitis drops such a loop, and its pragma with it
                        self.factors[loop] = _FULLY
                else:
                    message = (
                        f"loop `{loop.name}` is not pipelined: "
                        f"`{blocker.name}` inside it has no constant trip count, so cannot unroll"
                    )
                    self._warn(
                        loop, "ii", message, "Pipeline the inner loop, or give it a constant bound."
                    )
            self.follow_pragmas(loop.body, inside)

    def _kept_loops(self, body: Sequence[Node]) -> Iterator[Loop]:
        for loop in _inner_loops(body):
            if self.factors.get(loop) == _FULLY:
                yield from self._kept_loops(loop.body)
            else:
                yield loop

    def _iterations(self, loop: Loop, owner: Loop) -> int | None:
        """How many copies of innermost bodies a pipeline around this loop would hold."""
        is_walled_off = any(call.inline is False for call in loop.calls[len(owner.calls) :])
        if loop.constant_trips is None or loop.pragmas.pipeline is not None or is_walled_off:
            return None
        inner = [self._iterations(child, owner) for child in self._kept_loops(loop.body)]
        if None in inner or loop in self.factors:
            return None
        return loop.constant_trips * max([n for n in inner if n is not None], default=1)

    def pipeline_unasked(self, body: Sequence[Node]) -> None:
        for loop in self._kept_loops(body):
            if loop.target_ii is not None:
                continue
            inner = [self._iterations(child, loop) for child in self._kept_loops(loop.body)]
            swallows = all(count is not None and count <= self.threshold for count in inner)
            has_dataflow = any(isinstance(node, Dataflow) for node in nodes(loop.body))
            swallows &= not _is_perfect_nest(loop, self.factors)
            if swallows and loop.pragmas.pipeline is not False and not has_dataflow:
                loop.target_ii = max([call.pipeline_ii or 1 for call in loop.calls], default=1)
                self.factors.update(dict.fromkeys(loops(loop.body), _FULLY))
            else:
                self.pipeline_unasked(loop.body)

    def size_of(self, body: Sequence[Node]) -> int:
        """Roughly the operations after unrolling, so that an absurd request is refused at once."""
        size = 0
        for node in body:
            if isinstance(node, Block):
                size += len(node.effects) + sum(
                    op.kind == "core" for op in walk(node.effects, enter=_within(node))
                )
            elif not isinstance(node, Loop) or node not in self.factors:
                size += self.size_of(node.body)
            else:
                # A length that only unrolling will tell is checked then.
                copies = (
                    self.factors[node] or (_most_trips(node) if self._can_unroll(node) else 1) or 0
                )
                grown = copies * max(1, self.size_of(node.body))
                if copies > MAX_COPIES or grown > MAX_OPERATIONS // 3:
                    file, line = place_of(node.where)
                    message = (
                        f"unrolling loop `{node.name}` {copies:,} times would make {grown:,} "
                        f"operations; the limits are {MAX_COPIES:,} copies and "
                        f"{MAX_OPERATIONS // 3:,} operations"
                    )
                    hint = "Unroll by a factor. Every loop under a pipeline unrolls fully."
                    raise KernelError("limit", message, file=file, line=line, hint=hint)
                size += grown
        return size


def _is_perfect_nest(loop: Loop, factors: Container[Loop]) -> bool:
    """Vitis flattens such a nest first, and then has one long loop to pipeline."""
    inner = loop.body[1] if len(loop.body) == 3 else None
    if not isinstance(inner, Loop) or inner in factors or loop.constant_trips is None:
        return False
    if any(block_at(loop.body, at).effects for at in (0, 2)) or inner.pragmas.flatten is False:
        return False
    # An access that the inner loop repeats is moved out of it, to between the two loops.
    repeats = any(
        op.kind in ("load", "store") and op.memory.shape and inner.is_invariant(op.args[1])
        for op in effects(inner.body)
    )
    return not repeats and (len(inner.body) == 1 or _is_perfect_nest(inner, factors))


def _within(block: Block) -> Callable[[Op], bool]:
    own = set(block.effects)
    return lambda op: is_pure(op) or op in own


def _fills_registers(loop: Loop) -> bool:
    return (
        loop.is_copy
        and loop.constant_trips is not None
        and all(op.memory.is_registers or op.memory.is_constant for op in effects(loop.body))
    )


class _Unroller(Replay):
    """Also dissolves the tasks and dataflow regions that turn out not to be processes."""

    def __init__(
        self,
        values: Values,
        factors: dict[Loop, int],
        loads: Counter[Memory],
        merging: Callable[[Op], int],
    ) -> None:
        super().__init__(values)
        self._factors, self._loads, self._merging = factors, loads, merging
        #: The innermost node that is kept: a dataflow region, a task, or a loop.
        self._holder: Node | None = None

    def _held_by(self, holder: Node, body: Sequence[Node], when: Value) -> None:
        outer, self._holder = self._holder, holder
        self.body(body, when)
        self._holder = outer

    @property
    def _in_pipeline(self) -> bool:
        return isinstance(self._holder, Loop) and self._holder.target_ii is not None

    def task(self, task: Task, when: Value) -> None:
        if not isinstance(self._holder, Dataflow) or (task.call and task.call.inline):
            self.body(task.body, when)
            return
        with self.builder.inside(Task(task.name, task.where, call=task.call)):
            self._held_by(task, task.body, when)

    def dataflow(self, region: Dataflow, when: Value) -> None:
        if self._in_pipeline or isinstance(self._holder, Dataflow):
            self.body(region.body, when)
            return
        with self.builder.inside(Dataflow(region.name, region.where, when)):
            self._held_by(region, region.body, 1)

    def loop(self, loop: Loop, when: Value) -> None:
        factor, level = self._factors.get(loop, 1), loop.levels[0]
        trips = self.trips(level)
        if factor == _FULLY or trips == 1:
            when = self.values.both(when, self.value(loop.guard))
            if self._in_pipeline and isinstance(trips, int) and trips > _FEW_COPIES:
                loop = self._with_inside_unrolled(loop)
            if isinstance(trips, int) and (together := self._copies_in_a_lane(loop, trips)):
                first = self.values.mul(self.values.lane(trips // together), together)
                self._copies_of(loop, first, together, trips, when)
                return
            most = _MAX_UNFORESEEN_COPIES if trips is None else bounds(trips)[1]
            if most > MAX_COPIES or (self._copies_of(loop, 0, most, trips, when) and trips is None):
                file, line = place_of(loop.where)
                message = f"loop `{loop.name}` is under a pipeline, and too long to unroll"
                raise KernelError("limit", message, file=file, line=line)
            return
        rounds = level
        if factor > 1:
            rounds = Level(Op("counter"), None, _divided(level.tripcount, factor))
            if level.trips is not None:
                padded = self.values.add(self.values.at_least(level.trips, 0), factor - 1)
                rounds = rounds._replace(trips=self.values.div(padded, factor))
        with self.iteration():
            if not (copy := self.empty_copy(loop, when, [rounds])):
                return
            self.adopt(copy)
            outer, self._holder = self._holder, copy
            with self.builder.inside(copy):
                if factor == 1:
                    self.body(loop.body, 1)
                    copy.again = self.value(loop.again)
                else:
                    if not isinstance(trips, int) or trips % factor:
                        # Vitis leaves by a test between the copies, so cannot flatten the loop.
                        copy.pragmas.flatten = False
                    first = self.values.mul(self.value(rounds.counter), factor)
                    copy.again = self._copies_of(loop, first, factor, trips, 1)
            self._holder = outer

    def _copies_in_a_lane(self, loop: Loop, trips: int) -> int:
        """As many as take turns on one operator; or 0 if the loop cannot be lanes."""
        turns = (isinstance(self._holder, Loop) and self._holder.target_ii) or 1
        turns *= lcm(*map(self._merging, effects(loop.body)))
        is_wide = (
            turns > 0
            and trips % turns == 0
            and trips // turns >= LEAST_LANES
            and not isinstance(self._holder, Dataflow)
            and are_lanes(loop, trips, self.value)
        )
        return turns if is_wide else 0

    def _with_inside_unrolled(self, loop: Loop) -> Loop:
        """Fold the inner loops once, where no copy of this one would fold them differently."""
        under = list(loops(loop.body))
        if not under or not all(becomes_constant(inner, loop, under) for inner in under):
            return loop
        flat = replace(loop, locals=[*loop.locals], pragmas=replace(loop.pragmas), target_ii=1)
        inside = _Unroller(self.values, self._factors, self._loads, merging=lambda _: 0)
        inside._holder = flat
        flat.body = inside.run(loop.body)
        flat.again = inside.value(loop.again)
        block = block_at(flat.body, 0)
        scratch = {
            memory
            for memory, loads in _loads_in(loop.body).items()
            if loads == self._loads[memory] and not memory.is_external
        }
        read = {op.memory for op in block.effects if op.kind != "store"}
        unread = {*flat.locals, *scratch} - read
        block.effects = [op for op in block.effects if op.memory not in unread]
        flat.locals = [memory for memory in flat.locals if memory not in unread]
        return flat

    def _copies_of(
        self, loop: Loop, first: Value, count: int, trips: Value | None, when: Value
    ) -> Value:
        """Returns whether the loop would go on after them."""
        concurrent = self._in_pipeline or isinstance(self._holder, Dataflow)
        private = [memory for memory in loop.locals if concurrent or memory.is_registers]
        for offset in range(count):
            if when == 0:
                break
            position = self.values.add(first, offset)
            # A rolled loop around the copies already sees to it that the first is wanted.
            is_wanted = trips is None or (offset == 0 and not isinstance(first, int))
            runs = (
                when
                if is_wanted or trips is None
                else self.values.both(when, self.values.lt(position, trips))
            )
            with self.iteration(), self.own_copies_of(private) as copies:
                counter = loop.levels[0].counter
                self.assign(counter, self.values.within(position, 0, counter.hi))
                self.body(loop.body, runs)
                when = self.values.both(when, self.value(loop.again))
            if isinstance(self._holder, Loop):
                self._holder.locals += copies
                self._holder.pragmas.waivers += tuple(
                    w
                    for w in loop.pragmas.waivers
                    if offset == 0 and self._holder.where != loop.where
                )
        return when


def _divided(tripcount: tuple[int, int] | None, factor: int) -> tuple[int, int] | None:
    return tripcount and (-(-tripcount[0] // factor), -(-tripcount[1] // factor))
