"""The compiler's passes in order, and the scheduled design that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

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
from attnsim._compiler.passes.lanes import uneven_accesses
from attnsim._compiler.passes.prune import mark_constants, prune
from attnsim._compiler.passes.unroll import unroll
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.costs import Costs
from attnsim._compiler.schedule.dependences import Dependences
from attnsim._compiler.schedule.modulo import Scheduler
from attnsim._compiler.schedule.placement import place
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.spread import spread
from attnsim._compiler.schedule.widths import Widths
from attnsim._diagnostics import Diagnostic
from attnsim._frontend import Kernel
from attnsim._frontend.places import Location
from attnsim._project import Target

_TRIES_WITH_LANES = 2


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
    """These operations were made lanes, but must be copied after all."""

    def __init__(self, ops: Iterable[Op]) -> None:
        self.places = {op.where for op in ops}


@without_collection()
def synthesise(kernel: Kernel, target: Target, *, lanes: bool = True) -> Design:
    """Without `lanes`, every unrolled loop is copied, which takes longer."""
    copied: set[Location | None] = set()

    def may_be_wide(access: Op) -> bool:
        return access.where not in copied

    for _ in range(_TRIES_WITH_LANES if lanes else 0):
        try:
            return _synthesise(kernel, target, may_be_wide)
        except _UnevenError as error:
            copied |= error.places
    return _synthesise(kernel, target, lambda _: False)


def _synthesise(kernel: Kernel, target: Target, may_be_wide: Callable[[Op], bool]) -> Design:
    lowered = lower(kernel, target)
    body = _transform(lowered, target, may_be_wide)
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

    # Lanes go first, so that little is lost if they fail. With an ALLOCATION limit, or past the
    # II that was asked for, they would have to share operators with each other.
    uneven = set(uneven_accesses(body))
    for block, schedule in schedules.items():
        if wide := [op for op in schedule.ops if op.lanes > 1]:
            if not limits[block] and uneven.isdisjoint(wide):
                run(schedule)
            if block not in waivers or schedule.limit:
                uneven.update(wide)
    if uneven:
        raise _UnevenError(uneven)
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


def _transform(lowered: Lowered, target: Target, may_be_wide: Callable[[Op], bool]) -> list[Node]:
    values, notes = lowered.values, lowered.notes
    body = prune(lowered.body)
    mark_constants(body)
    body = prune(unroll(body, values, target.pipeline_loops, notes, may_be_wide))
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
