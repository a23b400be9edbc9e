"""The compiler's passes in order, and the scheduled design that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import lcm

from attnsim._compiler.frontend import Kernel
from attnsim._compiler.frontend.places import Location
from attnsim._compiler.garbage import without_collection
from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import (
    Block,
    Call,
    Loop,
    Node,
    Task,
    Waiver,
    block_at,
    loops,
    nodes,
)
from attnsim._compiler.lower import Lowered, lower
from attnsim._compiler.lower.interface import Interface
from attnsim._compiler.passes.balance import balance
from attnsim._compiler.passes.banks import (
    assign_banks,
    partition_for_pipelines,
    split_into_registers,
)
from attnsim._compiler.passes.bursts import infer_bursts
from attnsim._compiler.passes.dataflow import form_processes
from attnsim._compiler.passes.flatten import flatten
from attnsim._compiler.passes.forward import forward_stores
from attnsim._compiler.passes.hoist import hoist_cells
from attnsim._compiler.passes.lanes import mixed_accesses, uneven_accesses
from attnsim._compiler.passes.prune import mark_constants, prune
from attnsim._compiler.passes.unroll import unroll
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.costs import Costs
from attnsim._compiler.schedule.dependences import Dependences
from attnsim._compiler.schedule.modulo import Scheduler
from attnsim._compiler.schedule.placement import place
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.sharing import lanes_to_merge
from attnsim._compiler.schedule.spread import spread
from attnsim._compiler.schedule.widths import Widths
from attnsim._core.diagnostics import Diagnostic
from attnsim._core.project import Target

_TRIES_WITH_LANES = 3


@dataclass(frozen=True)
class Design:
    """One schedule, from which both the estimate and the Verilog are made."""

    kernel: Kernel
    target: Target
    interface: Interface
    body: list[Node]
    schedules: dict[Block, Schedule]
    widths: Widths
    costs: Costs
    diagnostics: tuple[Diagnostic, ...]
    #: The DEPENDENCE pragmas that the schedule relies on.
    waived_dependences: tuple[Diagnostic, ...]

    def processes(self) -> list[list[Node]]:
        """The bodies that have a controller each: the top's, and every task's."""
        return [self.body, *(node.body for node in nodes(self.body) if isinstance(node, Task))]

    def pipeline(self, loop: Loop) -> Schedule | None:
        first = self.schedules[block_at(loop.body, 0)]
        return first if first.loop is loop else None

    def spread_lanes(self) -> None:
        """From now on, every operation stands for itself alone. No figure changes."""
        spread(self.schedules.values(), self.widths)


def own_nodes(body: Sequence[Node]) -> Iterator[Node]:
    """The nodes that one process runs itself: a dataflow region, but not its tasks."""
    for node in body:
        yield node
        if isinstance(node, Loop):
            yield from own_nodes(node.body)


class _UnevenError(Exception):
    """These lanes do not stand for their copies: so many must be one, or with 0 none may be."""

    def __init__(self, merges: Mapping[Op, int]) -> None:
        self.merges = merges


@without_collection()
def synthesise(kernel: Kernel, target: Target, *, lanes: bool = True) -> Design:
    """Without `lanes`, every unrolled loop is copied, which takes longer."""
    merging: dict[Location | None, int] = {}
    for _ in range(_TRIES_WITH_LANES if lanes else 0):
        try:
            return _synthesise(kernel, target, lambda access: merging.get(access.where, 1))
        except _UnevenError as error:
            tried = set(merging)
            for op, merge in error.merges.items():
                merging[op.where] = 0 if op.where in tried else lcm(merge, merging.get(op.where, 1))
    return _synthesise(kernel, target, lambda _: 0)


def _synthesise(kernel: Kernel, target: Target, merging: Callable[[Op], int]) -> Design:
    lowered = lower(kernel, target)
    body = _transform(lowered, target, merging)
    widths = Widths(body)
    costs = Costs(target, widths)
    schedules = place(body)
    owners = {node: loop for loop in loops(body) for node in loop.body}
    limits = {block: _allocation(owners.get(block), lowered.top) for block in schedules}
    waivers: dict[Block, Iterable[Waiver]] = {}

    def run(schedule: Schedule) -> None:
        dependences = Dependences(schedule)
        schedule.edges = dependences.edges()
        waivers[schedule.block] = dependences.used_waivers
        Scheduler(schedule, costs, limits[schedule.block]).run(target.policy == "keep-ii")
        check(schedule)

    # Lanes go first, so that little is lost if they fail. With an ALLOCATION limit they would have
    # to share operators with each other.
    uneven = set(uneven_accesses(body))
    merges: dict[Op, int] = {}
    for block, schedule in schedules.items():
        if wide := [op for op in schedule.ops if op.lanes > 1]:
            merge = 0
            if not limits[block] and uneven.isdisjoint(wide):
                run(schedule)
                merge = lanes_to_merge(schedule)
            if merge != 1:
                merges |= dict.fromkeys(wide, merge)
    if merges:
        raise _UnevenError(merges)
    for block, schedule in schedules.items():
        if block not in waivers:
            run(schedule)
    relied_on = (_describe(waiver) for block in schedules for waiver in waivers[block])
    return Design(
        kernel=kernel,
        target=target,
        interface=lowered.interface,
        body=body,
        schedules=schedules,
        widths=widths,
        costs=costs,
        diagnostics=tuple(dict.fromkeys(lowered.notes)),
        waived_dependences=tuple(dict.fromkeys(relied_on)),
    )


def _transform(lowered: Lowered, target: Target, merging: Callable[[Op], int]) -> list[Node]:
    values, notes = lowered.values, lowered.notes
    body = prune(lowered.body)
    mark_constants(body)
    body = prune(unroll(body, values, target.pipeline_loops, notes, merging))
    if mixed := list(mixed_accesses(body)):  # such as products and their tree: stop early
        raise _UnevenError(dict.fromkeys(mixed, 0))
    split_into_registers(body, target.complete_threshold)
    body = form_processes(body, values, notes)
    partition_for_pipelines(body, values)
    body = hoist_cells(body, values, "sums")
    if lowered.top.balances:
        body = balance(body, values, floats=target.unsafe_math)
    body = infer_bursts(prune(body), values)
    body = flatten(body, values)
    body = hoist_cells(body, values, "reads")
    body = forward_stores(body, values)
    assign_banks(body, values)
    return prune(body)


def _allocation(loop: Loop | None, top: Call) -> dict[str, int]:
    limits = dict(top.limits)
    for call in loop.calls if loop else ():
        limits |= call.limits
    return limits | (loop.pragmas.limits if loop else {})


def _describe(waiver: Waiver) -> Diagnostic:
    message = f"the schedule relies on this DEPENDENCE pragma about `{waiver.memory.name}`"
    hint = "If the dependence is real, the C++ is right and the hardware is not. Try without it."
    return Diagnostic("note", "dependence", message, *waiver.where, hint)
