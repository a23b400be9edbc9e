"""The compiler's stages in order, and the design that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import lcm

from attnsim._compiler.bind import bind
from attnsim._compiler.bind.waves import Waves
from attnsim._compiler.fifo_order import doubtful_fifos
from attnsim._compiler.frontend.kernel import Kernel
from attnsim._compiler.frontend.places import Location, place_of
from attnsim._compiler.garbage import without_collection
from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import (
    Block,
    Call,
    Loop,
    Node,
    block_at,
    effects,
    free_tasks,
    loops,
)
from attnsim._compiler.ir.values import Values
from attnsim._compiler.lower.calls import Choices
from attnsim._compiler.lower.frame import Program
from attnsim._compiler.lower.interface import Interface
from attnsim._compiler.lower.walker import Lowered, lower
from attnsim._compiler.netlist import Netlist
from attnsim._compiler.passes import Watcher, prepare, run_passes
from attnsim._compiler.passes.lanes import UnevenLanesError, uneven_accesses
from attnsim._compiler.passes.parameters import choose_parameters, needed_as_constants
from attnsim._compiler.passes.plan import Plan
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.costs import Costs
from attnsim._compiler.schedule.dependences import Dependences
from attnsim._compiler.schedule.latency import stretch_to_latencies
from attnsim._compiler.schedule.modulo import fill_in
from attnsim._compiler.schedule.placement import place
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.sharing import lanes_to_merge
from attnsim._compiler.schedule.spread import spread
from attnsim._compiler.schedule.waivers import judge_waivers
from attnsim._compiler.schedule.widths import Widths
from attnsim._core import Diagnostic, Target

_TRIES_WITH_LANES = 3


@dataclass(frozen=True)
class Design:
    """One schedule and one netlist, from which both the estimate and the Verilog are made."""

    kernel: Kernel
    target: Target
    interface: Interface
    body: list[Node]
    schedules: dict[Block, Schedule]
    widths: Widths
    costs: Costs
    waves: Waves
    netlist: Netlist
    diagnostics: tuple[Diagnostic, ...]
    #: The DEPENDENCE pragmas that the schedule relies on. Those shown to be false are errors.
    waived_dependences: tuple[Diagnostic, ...]
    #: By every pass of every try, and so a measure of how long the compile took.
    operations_made: int

    def doubts(self) -> Iterator[Diagnostic]:
        """A note for each thing that csim may pass, and the hardware get wrong."""
        yield from (*self.kernel.doubts, *doubtful_fifos(self.body))
        for op in effects(free_tasks(self.body)):
            if op.kind in ("write", "write_data") and op.memory.is_external:
                message = f"a task writes `{op.memory.name}`, and the call may end before it has"
                hint = "Nothing waits for a task. Write the results from a process of the top."
                yield Diagnostic("note", "unconfirmed", message, *place_of(op.where), hint)
                return

    def pipeline(self, loop: Loop) -> Schedule | None:
        first = self.schedules[block_at(loop.body, 0)]
        return first if first.loop is loop else None

    def keeps_state(self) -> bool:
        """Whether a call may depend on the one before: by a static, a task or a scalar's pins."""
        changed = (op.memory for op in effects(self.body) if op.kind not in ("load", "get", "read"))
        is_called = self.interface.protocol != "ap_ctrl_none" and not free_tasks(self.body)
        return not is_called or any(each.kind in ("static", "scalar_port") for each in changed)

    @cached_property
    def without_lanes(self) -> Design:
        """The same hardware, with schedules in which every operation stands for itself alone."""
        schedules, widths = spread(self.schedules, self.widths)
        return replace(self, schedules=schedules, widths=widths)


@without_collection()
def synthesise(
    kernel: Kernel, target: Target, *, lanes: bool = True, watch: Watcher | None = None
) -> Design:
    """Compile a kernel as far as its netlist.

    Without `lanes`, every unrolled loop is copied, which takes longer. `watch` is shown the IR
    after each pass; a compile that gives up its lanes shows the passes again.
    """
    lowering, merging = _Lowering(Program(kernel), target, watch), dict[Location | None, int]()
    without_lanes = set[tuple[str, Location | None]]()

    def merge_of(op: Op) -> int:
        is_barred = (op.memory.name, op.memory.where) in without_lanes
        return 0 if is_barred else merging.get(op.where, 1)

    for _ in range(_TRIES_WITH_LANES if lanes else 0):
        try:
            return _synthesise(lowering, merge_of)
        except UnevenLanesError as error:
            without_lanes.update((memory.name, memory.where) for memory in error.arrays)
            tried = set(merging)
            for op, merge in error.merges.items():
                merging[op.where] = 0 if op.where in tried else lcm(merge, merging.get(op.where, 1))
    return _synthesise(lowering, lambda _: 0)


def _synthesise(lowering: _Lowering, merging: Callable[[Op], int]) -> Design:
    kernel, target = lowering.program.kernel, lowering.target
    lowered, plan = lowering.run()
    body = run_passes(lowered, plan, target, merging, lowering.watch)
    costs, waves = Costs(target, Widths(body)), Waves(target.release.outlines_pipelines)
    schedules = place(body)
    waivers = _schedule(body, schedules, costs, lowered.top, target.policy == "keep-ii")
    lowered.notes += stretch_to_latencies(body, lowered.top, schedules)
    lowered.notes += _lack_of_effect(body, kernel)
    return Design(
        kernel=kernel,
        target=target,
        interface=lowered.interface,
        body=body,
        schedules=schedules,
        widths=costs.widths,
        costs=costs,
        waves=waves,
        netlist=bind(lowered, body, schedules, costs, waves, target.fifo_depth),
        diagnostics=tuple(dict.fromkeys(lowered.notes)),
        waived_dependences=tuple(dict.fromkeys(waivers)),
        operations_made=lowering.operations_made,
    )


def interface_of(kernel: Kernel, target: Target) -> Interface:
    """The top's ports, without the rest of a compile."""
    return lower(Program(kernel), target, {}).interface


class _Lowering:
    """Makes a fresh body for each try of a compile."""

    def __init__(self, program: Program, target: Target, watch: Watcher | None) -> None:
        self.program, self.target, self.watch = program, target, watch
        #: The arguments that become parameters, which the first try finds.
        self._choices: dict[str, Choices] | None = None
        self._latest, self._made_before = Values(), 0

    @property
    def operations_made(self) -> int:
        return self._made_before + self._latest.operations_made

    def run(self) -> tuple[Lowered, Plan]:
        """Lower with every argument in sight, and again if some must become parameters."""
        lowered = self._lower(self._choices or {})
        plan = prepare(lowered, self.target, self.watch)
        if self._choices is not None:
            return lowered, plan
        self._choices = choices = choose_parameters(lowered, plan)
        while choices:
            shared = self._lower(choices)
            if not (constants := needed_as_constants(plan, shared)):
                return shared, prepare(shared, self.target, self.watch)
            for name in constants:
                del choices[name]
        self._latest = lowered.values
        return lowered, plan

    def _lower(self, choices: Mapping[str, Choices]) -> Lowered:
        lowered = lower(self.program, self.target, choices)
        self._latest, self._made_before = lowered.values, self.operations_made
        return lowered


def _schedule(
    body: list[Node], schedules: Mapping[Block, Schedule], costs: Costs, top: Call, keeps_ii: bool
) -> list[Diagnostic]:
    """Schedule every block. Returns the DEPENDENCE pragmas that made a difference."""
    owners = {node: loop for loop in loops(body) for node in loop.body}
    limits = {block: _allocation(owners.get(block), top) for block in schedules}
    waivers: dict[Block, list[Diagnostic]] = {}

    def run(schedule: Schedule) -> None:
        dependences = Dependences(schedule)
        schedule.edges = dependences.edges()
        fill_in(schedule, costs, limits[schedule.block], keeps_ii)
        check(schedule)
        waivers[schedule.block] = list(judge_waivers(schedule, dependences.waived))

    # Lanes go first, so that little is lost if they fail. With an ALLOCATION limit they would have
    # to share operators with each other.
    uneven = set(uneven_accesses(body))
    merges: dict[Op, int] = {}
    for block, schedule in schedules.items():
        if wide := [op for op in schedule.ops if op.lanes > 1]:
            merge, is_limited = (
                0,
                limits[block] or (schedule.loop and schedule.loop.instance_limits()),
            )
            if not is_limited and uneven.isdisjoint(wide):
                run(schedule)
                merge = lanes_to_merge(schedule)
            if merge != 1:
                merges |= dict.fromkeys(wide, merge)
    if merges:
        raise UnevenLanesError(merges)
    for block, schedule in schedules.items():
        if block not in waivers:
            run(schedule)
    return [waiver for block in schedules for waiver in waivers[block]]


def _lack_of_effect(body: list[Node], kernel: Kernel) -> Iterator[Diagnostic]:
    if not any(op.memory.is_external for op in effects(body) if op.kind != "read"):
        message = f"nothing that `{kernel.top}` computes reaches an output, so none of it is built"
        hint = "Write its results to an argument, or return them."
        yield Diagnostic("warning", "no-effect", message, *kernel.location, hint)


def _allocation(loop: Loop | None, top: Call) -> dict[str, int]:
    limits = dict(top.limits)
    for call in loop.calls if loop else ():
        limits |= call.limits
    return limits | (loop.pragmas.limits if loop else {})
