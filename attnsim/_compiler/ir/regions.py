"""The control structure: blocks, loops, branches, calls and dataflow regions.

A body always starts and ends with a block, and has one between any two other nodes. A branch with
no loop or call in it is not a node: its effects are predicated. A pipeline's body is one block.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from attnsim._compiler.frontend.places import Location
from attnsim._compiler.ir.ops import Op, Value
from attnsim._compiler.ir.storage import Memory


@dataclass(eq=False)
class Block:
    """Straight-line code. Its pure operations are those that its effects' arguments lead to."""

    effects: list[Op] = field(default_factory=list)


@dataclass(eq=False)
class Call:
    """One call of a user's function, with the pragmas that apply to the whole of it."""

    function: str
    #: Where the function is defined.
    where: Location | None
    #: The mangled name, which tells apart overloads and the instances of a template.
    symbol: str = ""
    #: None where no INLINE pragma says.
    inline: bool | None = None
    pipeline_ii: int | None = None
    #: False after PIPELINE off: only a pragma pipelines its loops.
    pipelines_loops: bool = True
    #: The DEPENDENCE pragmas that stand in none of its loops, and so hold in all of them.
    waivers: tuple[Waiver, ...] = ()
    latency: LatencyRange | None = None
    #: ALLOCATION limits, by Vitis's name for the operation, and by the function's name.
    limits: dict[str, int] = field(default_factory=dict)
    instances: dict[str, int] = field(default_factory=dict)
    balances: bool = True
    caller: Call | None = None

    @property
    def plain_name(self) -> str:
        return self.function.partition("<")[0]

    def most_instances(self, function: str) -> int | None:
        """The ALLOCATION limit on a function that this one calls."""
        if function in self.instances or self.caller is None:
            return self.instances.get(function)
        return self.caller.most_instances(function)

    @property
    def limit(self) -> int | None:
        """The ALLOCATION limit on this function itself."""
        return self.caller.most_instances(self.plain_name) if self.caller else None


class Waiver(NamedTuple):
    """A DEPENDENCE pragma. A `distance` of None says that there is no such dependence."""

    memory: Memory
    across_iterations: bool
    direction: str | None
    distance: int | None
    where: Location


class LatencyRange(NamedTuple):
    """A LATENCY pragma, on a call or on an iteration."""

    least: int
    most: int | None
    where: Location


@dataclass
class LoopPragmas:
    """What the pragmas in a loop's body ask for."""

    #: None where no pragma says; False for `off`.
    pipeline: bool | None = None
    ii: int | None = None
    rewinds: bool = False
    latency: LatencyRange | None = None
    #: PERFORMANCE's target: the cycles for all of the iterations.
    target_cycles: int | None = None
    #: 0 unrolls fully.
    unroll: int | None = None
    flatten: bool | None = None
    #: LOOP_TRIPCOUNT's least and most. Only reports use it.
    tripcount: tuple[int, int] | None = None
    waivers: tuple[Waiver, ...] = ()
    limits: dict[str, int] = field(default_factory=dict)


class Level(NamedTuple):
    """A counter that runs from 0, `trips` times unless the loop ends first. None is no bound."""

    counter: Op
    trips: Value | None
    tripcount: tuple[int, int] | None = None


@dataclass(eq=False)
class TaskObject:
    """The declaration of an `hls::task`."""

    where: Location | None
    #: The `thread_local` variables of which it has a copy.
    own: dict[Memory, None] = field(default_factory=dict)


@dataclass(eq=False)
class Loop:
    """Runs if `guard` holds and no level has zero trips. `again` is read after each iteration."""

    name: str
    where: Location | None
    #: Outermost first. Only a flattened nest has several.
    levels: list[Level]
    guard: Value = 1
    again: Value = 1
    body: list[Node] = field(default_factory=list)
    pragmas: LoopPragmas = field(default_factory=LoopPragmas)
    calls: tuple[Call, ...] = ()
    #: Declared in the body, so no iteration sees another's contents.
    locals: list[Memory] = field(default_factory=list)
    #: The II to aim for, or None if iterations do not overlap.
    target_ii: int | None = None
    #: Vitis chose to pipeline it, and so to unroll the loops inside it.
    swallows_unasked: bool = False
    #: It is unrolled by a factor that need not divide its trips, so Vitis tests between the copies.
    has_remainder: bool = False
    #: Stands for a memcpy or a memset.
    is_copy: bool = False
    #: Stood around a dataflow region, and now stands inside each of its processes.
    repeats_region: bool = False
    #: Arrays whose last store a register hands to the next iteration.
    forwarded: tuple[Memory, ...] = ()
    #: The functions that were inlined into this pipeline, and how often.
    inlined: Counter[str] = field(default_factory=Counter)
    #: The task whose function it runs again and again, if any.
    task: TaskObject | None = None

    @property
    def is_endless(self) -> bool:
        return self.levels[0].trips is None and self.again == 1

    def instance_limits(self) -> dict[str, int]:
        """The ALLOCATION limits on the functions that were inlined here."""
        return {name: n for name in self.inlined if (n := self.calls[-1].most_instances(name))}

    def is_invariant(self, value: Value) -> bool:
        return isinstance(value, int) or value.born < self.levels[0].counter.serial

    @property
    def constant_trips(self) -> int | None:
        total = 1
        for level in self.levels:
            if not isinstance(level.trips, int):
                return None
            total *= level.trips
        return total


@dataclass(eq=False)
class Task:
    """A process of a dataflow region."""

    name: str
    where: Location | None
    body: list[Node] = field(default_factory=list)
    call: Call | None = None
    #: It is an `hls::task`: once started it never ends, and its region does not wait for it.
    runs_freely: bool = False


@dataclass(eq=False)
class Dataflow:
    """Once its processes are formed, `body` holds only tasks. All start together if `guard`."""

    name: str
    where: Location | None
    guard: Value = 1
    body: list[Node] = field(default_factory=list)

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.body if isinstance(task, Task)]

    @property
    def runs_freely(self) -> bool:
        """It holds the design's `hls::task` objects, and nothing else."""
        return any(task.runs_freely for task in self.tasks)


class Sharing(NamedTuple):
    """What a call keeps to itself when it shares its body: see `passes/repeats.py`."""

    #: The same for all those calls.
    body: object
    #: By the parameter's name.
    constants: Mapping[str | None, Value]
    #: It is not the first, and so is empty until the passes are over.
    is_repeat: bool


@dataclass(eq=False)
class Invoke:
    """A call that is not inlined, made if `guard`.

    The body names the arrays that the call was given. A number that differs from call to call is a
    `parameter` there, so that the calls share one body, or bodies alike enough to share a module.
    """

    name: str
    #: Of the function's definition. `call` has the place of the call.
    where: Location | None
    call: Call
    guard: Value = 1
    body: list[Node] = field(default_factory=list)
    parameters: list[Op] = field(default_factory=list)
    sharing: Sharing | None = None

    @property
    def arguments(self) -> list[Value]:
        """What this call passes for each parameter."""
        sharing = self.sharing
        return [sharing.constants[op.name] if sharing else op.args[0] for op in self.parameters]


@dataclass(eq=False)
class Arm:
    """A branch that runs if `guard`. The predicates inside it leave that condition out."""

    name: str
    where: Location | None
    guard: Value = 1
    body: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class If:
    """Arms of which at most one runs. Once `join_arms` has run, every arm stands in one."""

    name: str
    where: Location | None
    body: list[Node]

    @property
    def arms(self) -> list[Arm]:
        return [arm for arm in self.body if isinstance(arm, Arm)]


#: The nodes that a builder fills.
Region = Loop | Task | Dataflow | Invoke | Arm
Node = Block | Region | If


def nodes(body: Sequence[Node]) -> Iterator[Node]:
    """Every node, each before those that it holds."""
    pending = list(reversed(body))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Block):
            pending += reversed(node.body)


def own_nodes(body: Sequence[Node], *, through_calls: bool = False) -> Iterator[Node]:
    """The nodes that one controller runs: a call or a dataflow region, but nothing inside it."""
    for node in body:
        yield node
        if isinstance(node, Loop | If | Arm) or (through_calls and isinstance(node, Invoke)):
            yield from own_nodes(node.body, through_calls=through_calls)


def effects(body: Sequence[Node]) -> Iterator[Op]:
    """Every effect, in program order."""
    return chain.from_iterable(node.effects for node in nodes(body) if isinstance(node, Block))


def loops(body: Sequence[Node]) -> Iterator[Loop]:
    """Every loop, each before those inside it, and once however many calls share it."""
    return iter(dict.fromkeys(node for node in nodes(body) if isinstance(node, Loop)))


def inner_loops(body: Sequence[Node]) -> Iterator[Loop]:
    """The outermost loops in a body."""
    for node in body:
        if isinstance(node, Loop):
            yield node
        elif not isinstance(node, Block):
            yield from inner_loops(node.body)


def announced(body: Sequence[Node]) -> set[Memory]:
    """The m_axi buffers whose accesses must keep their order with a stream's in this body."""
    return {memory for op in effects(body) for memory in op.memory.announces}


def free_tasks(body: Sequence[Node]) -> list[Task]:
    """A design's `hls::task` objects, once they have been lifted to the start of its body."""
    first = body[1] if len(body) > 1 else None
    return first.tasks if isinstance(first, Dataflow) and first.runs_freely else []


def block_at(body: Sequence[Node], position: int) -> Block:
    """The block at an even position of a body."""
    block = body[position]
    assert isinstance(block, Block)
    return block


def only_region(body: Sequence[Node]) -> Node | None:
    """The one node of a body that has no effect before or after it, if there is one."""
    is_bare = len(body) == 3 and not (block_at(body, 0).effects or block_at(body, 2).effects)
    return body[1] if is_bare else None


def decisions(node: Node) -> list[Value]:
    """The values that say whether a node runs, and how often."""
    if isinstance(node, Loop):
        trips = (level.trips for level in node.levels if level.trips is not None)
        return [node.guard, *trips, node.again]
    return [node.guard] if isinstance(node, Dataflow | Invoke | Arm) else []


def control_values(node: Node) -> list[Value]:
    """What must be known before a node starts."""
    if isinstance(node, If):
        return [arm.guard for arm in node.arms]
    if isinstance(node, Invoke):
        return [node.guard, *node.arguments]
    return decisions(node)[:-1] if isinstance(node, Loop) else decisions(node)


def values_in(body: Sequence[Node]) -> Iterator[Value]:
    """Every value that a body's effects and regions read."""
    for node in nodes(body):
        if isinstance(node, Block):
            for op in node.effects:
                yield from op.args
        else:
            yield from control_values(node) if isinstance(node, Invoke) else decisions(node)
