"""Walk the control-flow graph once: cycles become loops, and branches arms or predicates."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from attnsim._compiler.frontend.endless import GOES_ON
from attnsim._compiler.frontend.llvm import Instruction, Operand
from attnsim._compiler.ir.facts import facts
from attnsim._compiler.ir.ops import Value
from attnsim._compiler.ir.regions import Call, Level, Loop, Node
from attnsim._compiler.ir.replay import new_counter, reading
from attnsim._compiler.ir.values import Values
from attnsim._compiler.lower.arithmetic import PURE, Item
from attnsim._compiler.lower.arms import Arms
from attnsim._compiler.lower.calls import Calls, Choices, Passed
from attnsim._compiler.lower.cfg import Graph, IrreducibleError, Region
from attnsim._compiler.lower.elements import stream_elements
from attnsim._compiler.lower.frame import Frame, Program, Scope, Slot
from attnsim._compiler.lower.induction import Analysis
from attnsim._compiler.lower.interface import Interface, plan_interface
from attnsim._compiler.lower.intrinsics import intrinsic_name
from attnsim._compiler.lower.scalars import Scalar, is_volatile_one_way, stays_within
from attnsim._compiler.lower.statements import Statements
from attnsim._compiler.lower.variables import Pointer, unsupported
from attnsim._core import Diagnostic, Target
from attnsim._toolchain import check_cancelled


@dataclass
class Lowered:
    """A kernel in our IR, with every loop still rolled."""

    body: list[Node]
    values: Values
    interface: Interface
    top: Call
    notes: list[Diagnostic]
    #: What each call of a repeated function was given.
    passed: Mapping[Call, Sequence[Passed]]


class _Edge(NamedTuple):
    """A jump, taken `when`, with what it hands to each phi of its target. None is undefined."""

    target: str
    when: Value
    handed: dict[str, Item | None]


def lower(program: Program, target: Target, choices: Mapping[str, Choices]) -> Lowered:
    """`choices` are for the arguments that become parameters, by their markers' names."""
    frame = Frame(program, choices, target.fifo_depth)
    return _Walker(frame, Calls(frame, choices)).run(target)


class _Walker:
    def __init__(self, frame: Frame, calls: Calls) -> None:
        self._frame, self._values, self._calls = frame, frame.values, calls
        self._blocks = frame.function.blocks
        self._phis = {
            name: [i for i in code if i.opcode == "phi"] for name, code in self._blocks.items()
        }
        self._statements = Statements(frame, calls)
        self._top = Call(frame.kernel.top, frame.kernel.location)
        try:
            self._graph = Graph(frame.function)
        except IrreducibleError as error:
            where = frame.debug.location(self._blocks[error.args[0]][-1].debug)
            raise unsupported("a goto jumps into the middle of a loop", where) from None

    def run(self, target: Target) -> Lowered:
        frame = self._frame
        self._values.where = frame.kernel.location
        frame.scopes.append(Scope(self._top))
        interface = self._plan_interface(target)
        for name, port in zip(frame.function.parameters, interface.ports, strict=True):
            frame.items[name] = Pointer.to(interface.variable_at(port))
        self._find_escaping_pointers()
        scalars = [Scalar(frame, port) for port in interface.ports if port.mode == "scalar"]
        self._region(self._graph.whole, None)
        while len(frame.scopes) > 1:  # these calls never return
            self._calls.leave(1)
        for scalar in scalars:
            scalar.drive_result()
        self._statements.pragmas.finish()
        body = stream_elements(frame.builder.finish(), interface, self._values)
        return Lowered(body, self._values, interface, self._top, frame.notes, self._calls.passed)

    def _plan_interface(self, target: Target) -> Interface:
        frame, requests = self._frame, self._statements.pragmas.port_requests()
        unindexed, volatile = set(), {}
        for name, parameter in zip(frame.function.parameters, frame.kernel.parameters, strict=True):
            users = frame.users.get(name, [])
            if stays_within(frame.users, name, parameter.type.unwrap_arrays()[1].size):
                unindexed.add(parameter.name)
                if is_volatile_one_way(parameter, users):
                    volatile[parameter.name] = users[0].opcode == "store"
        parameters = frame.kernel.parameters
        return plan_interface(parameters, requests, unindexed, volatile, target, frame.notes)

    def _find_escaping_pointers(self) -> None:
        for instruction in self._frame.instructions():
            if (
                instruction.opcode in ("store", "ptrtoint")
                and instruction.operands[0].type.kind == "ptr"
            ):
                self._frame.escape(self._frame.origins(instruction.operands[0]))

    def _region(self, region: Region, decided: tuple[str, str] | None) -> list[_Edge]:
        """Lower one iteration, or the function. `decided` is a jump known to be taken."""
        arriving: dict[str, list[_Edge]] = {}
        leaving: list[_Edge] = []
        predicates: dict[str, Value] = {region.header: 1}
        arms = Arms(self._frame, region)
        for name in region.order:
            if name != region.header:
                if name not in arriving:
                    continue
                arms.close_before(name)
                when = predicates.get(region.runs_with.get(name, ""))
                predicates[name] = self._any(arriving[name]) if when is None else when
                self._merge(arriving[name], predicates[name])
                arms.open_at(name, predicates[name])
            if name in region.inner:
                edges = self._loop(region.inner[name], predicates[name])
            else:
                only = decided[1] if decided and decided[0] == name else None
                edges = self._block(name, predicates[name], only)
            for edge in edges:
                inside = edge.target in region.blocks and edge.target != region.header
                (arriving.setdefault(edge.target, []) if inside else leaving).append(edge)
        arms.close_before(None)
        return leaving

    def _any(self, edges: list[_Edge]) -> Value:
        when: Value = 0
        for edge in edges:
            when = self._values.either(when, edge.when)
        return when

    def _merge(self, edges: list[_Edge], when: Value) -> None:
        for phi in self._phis[edges[0].target]:
            assert phi.name is not None
            merged: Item | None = None
            for edge in reversed(edges):
                if (item := edge.handed[phi.name]) is None:
                    continue
                condition = self._values.without(edge.when, facts(when))
                merged = (
                    item if merged is None else self._frame.maths.choose(condition, item, merged)
                )
            undefined = Operand(phi.type, None)
            self._frame.items[phi.name] = self._frame.item(undefined) if merged is None else merged

    def _block(self, name: str, when: Value, only: str | None) -> list[_Edge]:
        *code, jump = self._blocks[name]
        if name in ("%construct", "%run") and self._frame.scopes[-1].owner is self._top:
            self._statements.constructing = set() if name == "%construct" else None
        check_cancelled()
        for instruction in code:
            if instruction.opcode != "phi":
                self._statements.lower(instruction, when)
        targets = self._graph.successors[name] if only is None else (only,)
        conditions = self._conditions(jump) if len(targets) > 1 else dict.fromkeys(targets, 1)
        edges = []
        for target in targets:
            if (taken := self._values.both(when, conditions[target])) != 0:
                sent = {
                    p.name: p.operands[p.labels.index(name)] for p in self._phis[target] if p.name
                }
                handed = {
                    k: None if o.value is None else self._frame.item(o) for k, o in sent.items()
                }
                edges.append(_Edge(target, taken, handed))
        return edges

    def _conditions(self, jump: Instruction) -> dict[str, Value]:
        values, bits = self._values, jump.operands[0].type.bits
        tested = values.wrap(self._frame.number(jump.operands[0]), bits, False)
        if jump.opcode == "br":
            return {jump.labels[0]: tested, jump.labels[1]: values.not_(tested)}
        found: dict[str, Value] = {jump.labels[0]: 1}
        for case, label in zip(jump.operands[1:], jump.labels[1:], strict=True):
            if label != jump.labels[0]:
                matches = values.eq(tested, values.wrap(self._frame.number(case), bits, False))
                found[label] = values.either(found.get(label, 0), matches)
                found[jump.labels[0]] = values.both(found[jump.labels[0]], values.not_(matches))
        return found

    def _test(self, region: Region, block: str, analysis: Analysis) -> tuple[Value | None, bool]:
        jump = self._blocks[block][-1]
        stays = [label in region.blocks for label in self._graph.successors[block]]
        if jump.opcode != "br" or sorted(stays) != [False, True]:
            return None, False
        return analysis.repeats(jump.operands[0], jump.labels[0] in region.blocks)

    def _only_computes(self, block: str) -> bool:
        return all(
            i.opcode in PURE
            or i.opcode in ("phi", "load", "br")
            or i.opcode[0] == "#"
            or (i.opcode == "call" and (intrinsic_name(i.words[0]) or "lifetime" in i.words[0]))
            for i in self._blocks[block]
        )

    def _loop(self, region: Region, when: Value) -> list[_Edge]:
        frame, values, header = self._frame, self._values, region.header
        assert region.latch is not None
        phis = {phi.name: phi for phi in self._phis[header] if phi.name}
        loop = self._new_loop(region, when)
        analysis = Analysis(frame, region, {name: frame.items[name] for name in phis}, when)
        carried = {
            name: Slot(frame, name, Operand(phi.type, name))
            for name, phi in phis.items()
            if name not in analysis.inductions
        }
        for name, slot in carried.items():
            slot.store(frame.items[name], when)

        # A counted loop needs no test. Where it tested first, the last test is run after it.
        count, is_exact = self._test(region, header, analysis)
        tested_at = header
        tests_first = is_exact and header != region.latch and self._only_computes(header)
        if count is None:
            tested_at, (count, is_exact) = region.latch, self._test(region, region.latch, analysis)
        trips = count if tests_first or count is None else values.add(values.at_least(count, 0), 1)
        is_counted = tests_first or (is_exact and tested_at == region.latch)
        if is_counted:
            for variable in analysis.inductions.values():
                variable.never_wraps |= variable.bits >= 32 and variable.step == 1
        exits = self._graph.exits(region)
        way_out = frame.register("exit", (len(exits) + 1).bit_length())
        frame.builder.store(way_out, 0, 0, when)
        handed_out = {
            phi.name: Slot(frame, phi.name, Operand(phi.type, phi.name))
            for target in dict.fromkeys(target for _, target in exits)
            for phi in self._phis[target]
            if phi.name
        }

        loop.levels = [Level(new_counter(trips), trips)]
        outer = frame.builder.open(loop)
        frame.scopes.append(Scope(loop))
        frame.items.update(analysis.at(reading(loop.levels[0].counter)))
        frame.items.update({name: slot.load(1) for name, slot in carried.items()})
        onward = next((s for s in self._graph.successors[header] if s in region.blocks), header)
        edges = self._region(region, (header, onward) if tests_first else None)
        self._calls.leave(1)
        back = [edge for edge in edges if edge.target == header]
        breaks = [edge for edge in edges if edge.target != header]
        # With one way out, and that counted, the counter alone ends the loop.
        ends_by_count = is_counted and not tests_first and len(exits) == 1
        loop.again = 1 if ends_by_count else self._any(back)
        for edge in back:
            for name, slot in carried.items():
                if (item := edge.handed[name]) is not None:
                    slot.store(item, 1 if ends_by_count else edge.when)
        for number, edge in enumerate(breaks, 1):
            frame.builder.store(way_out, 0, number, edge.when)
            for name, item in edge.handed.items():
                if item is not None:
                    handed_out[name].store(item, edge.when)
        loop.levels = [loop.levels[0]._replace(tripcount=loop.pragmas.tripcount)]
        frame.builder.close(outer)

        def left_by(number: int) -> Value:
            if len(breaks) + tests_first == 1:
                return when
            return values.both(when, values.eq(frame.builder.load(way_out, 0, when), number))

        after = []
        for number, edge in enumerate(breaks, 1):
            taken = left_by(number)
            loaded = {
                k: None if v is None else handed_out[k].load(taken) for k, v in edge.handed.items()
            }
            after.append(_Edge(edge.target, taken, loaded))
        if loop.is_endless and not breaks:  # what follows is built too: see frontend/endless.py
            never = (target for source, target in exits if self._goes_on(source))
            after += [_Edge(target, when, dict.fromkeys(handed_out)) for target in never]
        if tests_first and trips is not None:
            frame.items.update(analysis.at(values.at_least(trips, 0)))
            frame.items.update({name: slot.load(when) for name, slot in carried.items()})
            way = next(s for s in self._graph.successors[header] if s not in region.blocks)
            after += self._block(header, left_by(0), way)
        return after

    def _goes_on(self, block: str) -> bool:
        return any(f"@{GOES_ON}" in instruction.words for instruction in self._blocks[block])

    def _new_loop(self, region: Region, when: Value) -> Loop:
        frame = self._frame
        assert region.latch is not None
        jump = self._blocks[region.latch][-1]
        properties = frame.debug.items(jump.loop)[1:]
        start = next(
            (node for node in properties if "line" in frame.debug.fields(node)), jump.debug
        )
        where = self._values.where = frame.debug.location(start) or self._values.where
        labels = frame.kernel.loop_labels.get(where, "").split() if where else []
        outer = sum(isinstance(s.owner, Loop) and s.owner.where == where for s in frame.scopes)
        name = labels[outer] if outer < len(labels) else f"loop_{where.line}" if where else "loop"
        loop = Loop(name, where, [], when, calls=frame.calls)
        for node in properties:  # clang's own `#pragma unroll`
            text = ", ".join(frame.debug.items(node))
            if asked := re.search(r'unroll\.(?:enable|full|count", i32 (\d+))', text):
                loop.pragmas.unroll = int(asked[1] or 0)
        return loop
