"""The control structure. Branches are predicates, so only loops and processes nest.

A body always starts and ends with a block, and has one between any two other nodes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from attnsim._compiler.frontend.places import Location
from attnsim._compiler.ir.ops import Op, Value
from attnsim._compiler.ir.storage import Memory


@dataclass(eq=False)
class Block:
    effects: list[Op] = field(default_factory=list)


@dataclass(eq=False)
class Call:
    """One call of a user's function, with the pragmas that apply to the whole of it."""

    function: str
    where: Location | None
    #: None where no INLINE pragma says.
    inline: bool | None = None
    pipeline_ii: int | None = None
    #: ALLOCATION limits, by Vitis's name for the operation.
    limits: dict[str, int] = field(default_factory=dict)
    balances: bool = True


class Waiver(NamedTuple):
    """A DEPENDENCE pragma. A `distance` of None says that there is no such dependence."""

    memory: Memory
    across_iterations: bool
    direction: str | None
    distance: int | None
    where: Location


@dataclass
class LoopPragmas:
    #: None where no pragma says; False for `off`.
    pipeline: bool | None = None
    ii: int | None = None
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
    #: Stands for a memcpy or a memset.
    is_copy: bool = False
    #: Stood around a dataflow region, and now stands inside each of its processes.
    repeats_region: bool = False
    #: Arrays whose last store a register hands to the next iteration.
    forwarded: tuple[Memory, ...] = ()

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


@dataclass(eq=False)
class Dataflow:
    """Once its processes are formed, `body` holds only tasks. All start together if `guard`."""

    name: str
    where: Location | None
    guard: Value = 1
    body: list[Node] = field(default_factory=list)


Node = Block | Loop | Task | Dataflow


def nodes(body: Sequence[Node]) -> Iterator[Node]:
    """Every node, each before those that it holds."""
    for node in body:
        yield node
        if not isinstance(node, Block):
            yield from nodes(node.body)


def effects(body: Sequence[Node]) -> Iterator[Op]:
    return chain.from_iterable(node.effects for node in nodes(body) if isinstance(node, Block))


def loops(body: Sequence[Node]) -> Iterator[Loop]:
    return (node for node in nodes(body) if isinstance(node, Loop))


def block_at(body: Sequence[Node], position: int) -> Block:
    block = body[position]
    assert isinstance(block, Block)
    return block


def control_values(node: Node) -> list[Value]:
    """What must be known before a node starts."""
    if isinstance(node, Loop):
        return [node.guard, *(level.trips for level in node.levels if level.trips is not None)]
    return [node.guard] if isinstance(node, Dataflow) else []


def decisions(node: Node) -> list[Value]:
    """Those, and whether a loop goes on."""
    return control_values(node) + ([node.again] if isinstance(node, Loop) else [])
