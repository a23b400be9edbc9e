"""The compiler's passes in order, and the scheduled design that they make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from attnsim._compiler.garbage import without_collection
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
from attnsim._compiler.passes.prune import mark_constants, prune
from attnsim._compiler.passes.unroll import unroll
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.costs import Costs
from attnsim._compiler.schedule.dependences import Dependences
from attnsim._compiler.schedule.modulo import Scheduler
from attnsim._compiler.schedule.placement import place
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths
from attnsim._diagnostics import Diagnostic
from attnsim._frontend import Kernel
from attnsim._project import Target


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


def own_nodes(body: Sequence[Node]) -> Iterator[Node]:
    """The nodes that one process runs itself: a dataflow region, but not its tasks."""
    for node in body:
        yield node
        if isinstance(node, Loop):
            yield from own_nodes(node.body)


@without_collection()
def synthesise(kernel: Kernel, target: Target) -> Design:
    lowered = lower(kernel, target)
    body = _transform(lowered, target)
    widths = Widths(body)
    costs = Costs(target, widths)
    schedules = place(body)
    owners = {node: loop for loop in loops(body) for node in loop.body}
    waivers: dict[Waiver, None] = {}
    for block, schedule in schedules.items():
        dependences = Dependences(schedule)
        schedule.edges = dependences.edges()
        waivers |= dependences.used_waivers
        allocation = _allocation(owners.get(block), lowered.top)
        Scheduler(schedule, costs, allocation).run(keeps_ii=target.policy == "keep-ii")
        check(schedule)
    return Design(
        kernel=kernel,
        target=target,
        interface=lowered.interface,
        body=body,
        schedules=schedules,
        widths=widths,
        costs=costs,
        diagnostics=tuple(dict.fromkeys(lowered.notes)),
        waived_dependences=tuple(dict.fromkeys(map(_describe, waivers))),
    )


def _transform(lowered: Lowered, target: Target) -> list[Node]:
    values, notes = lowered.values, lowered.notes
    body = prune(lowered.body)
    mark_constants(body)
    body = prune(unroll(body, values, target.pipeline_loops, notes))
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
