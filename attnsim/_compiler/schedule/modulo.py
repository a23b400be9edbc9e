"""Schedule one block: as early as the clock, the ports and the dependences allow.

A pipeline starts from the least II that its resources permit. A dependence on an earlier iteration
that comes out broken delays its reader, and the block is scheduled again; if that only moves the
problem, the recurrence is too long and the II rises.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from attnsim._compiler.ir.ops import Op, sources, walk
from attnsim._compiler.lower.pragmas import vitis_names
from attnsim._compiler.schedule.costs import Costs, Haste
from attnsim._compiler.schedule.dependences import channels, response_states
from attnsim._compiler.schedule.ports import Reservations, bank_groups, fewest_ports, port_demand
from attnsim._compiler.schedule.result import Edge, Limit, OtherPolicy, Schedule
from attnsim._compiler.schedule.rivals import MANY_ACCESSES
from attnsim._compiler.schedule.sharing import pool_of
from attnsim._compiler.schedule.units import choose_units, part_sequential_units
from attnsim._compiler.schedule.wires import long_wires
from attnsim._toolchain import check_cancelled

_TOLERANCE_NS = 1e-6
_MOST_ROUNDS = 72
#: How many stages before its first use a read tries for a free port.
_MOST_SINK_TRIES = 64

#: A stage, and how many ns into it.
_Time = tuple[int, float]
#: Operations in one stage, and their delay.
_Chain = tuple[float, tuple[Op, ...]]


@dataclass
class _Failure:
    limit: Limit
    #: The next II worth trying.
    ii: int
    broken: tuple[Edge, ...] = ()


def fill_in(
    schedule: Schedule, costs: Costs, allocation: Mapping[str, int], keeps_ii: bool
) -> None:
    """Schedule a block, and where the policy has a say, note what the other one would give."""
    scheduler = Scheduler(schedule, costs, allocation)
    scheduler.run(keeps_ii)
    if fork := scheduler.fork:
        other = replace(schedule, start={})
        Scheduler(other, costs, allocation).run(not keeps_ii, fork)
        schedule.other_policy = OtherPolicy(other.ii, other.critical_ns, fork[1].ii)
        schedule.rounds = other.rounds


class Scheduler:
    """Fills in one block's schedule. `allocation` limits operators, by Vitis's names."""

    def __init__(self, schedule: Schedule, costs: Costs, allocation: Mapping[str, int]) -> None:
        self._schedule, self._costs = schedule, costs
        schedule.units = choose_units(schedule, costs, allocation)
        self._inputs = {
            op: [a for a in schedule.operands[op] if a in schedule.units] for op in schedule.ops
        }
        self._into: dict[Op, list[Edge]] = defaultdict(list)
        self._out_of: dict[Op, list[Edge]] = defaultdict(list)
        for edge in schedule.edges:
            self._out_of[edge.before].append(edge)
            if not edge.distance:
                self._into[edge.after].append(edge)
        self._carried = [edge for edge in schedule.edges if edge.distance]
        self._floors = {
            op: response_states(op) - 1 for op in schedule.ops if op.kind == "write_response"
        }
        self._allocation = {
            schedule.units[op].name: allocation[name]
            for op in (schedule.ops if allocation else ())
            for name in vitis_names(op)
            if name in allocation
        }
        #: Operations that chain with each other whatever the clock says.
        self._unbounded: set[Op] = set()
        #: Operations on a recurrence, whose chains may use the margin that is kept for routing.
        self._hurried: set[Op] = set()
        self._groups = bank_groups(schedule.ops)
        self._reservations = Reservations(None, {}, self._groups, {})
        self._read_ports = fewest_ports(schedule.ops, None)
        #: The II and the failure at which the policy first had a say.
        self.fork: tuple[int, _Failure] | None = None

    def run(self, keeps_ii: bool, fork: tuple[int, _Failure] | None = None) -> None:
        """With the `fork` of another run, it goes on from there."""
        schedule = self._schedule
        if schedule.loop is None:
            self._place(self._floors, None, self._allocation)
            part_sequential_units(schedule)
        else:
            self._find_ii(keeps_ii, fork)
            self._sink()
        schedule.port = self._reservations.port
        schedule.length = max(max(map(schedule.ready, schedule.ops)) + 1, schedule.ii or 1)
        schedule.start[schedule.exit] = (schedule.ii or schedule.length) - 1
        schedule.logic_ns, schedule.critical_path = self._critical_path({})
        schedule.critical_ns = schedule.logic_ns
        self._add_long_wires()

    def _add_long_wires(self) -> None:
        """They count once they overrun the margin that the clock period keeps for routing."""
        schedule = self._schedule
        schedule.long_wires = sorted(long_wires(schedule, self._costs), key=lambda wire: wire.ns)
        if delays := {op: wire.ns for wire in schedule.long_wires for op in wire.readers}:
            wired = self._critical_path(delays)
            if wired[0] > self._costs.period_ns:
                schedule.critical_ns, schedule.critical_path = wired

    def _resource_bound(self) -> tuple[int, Limit | None]:
        schedule = self._schedule
        least, crowd = port_demand(schedule.ops)
        limit = Limit("ports", crowd)
        for turns in channels(schedule.effects):
            if len(turns) > least:
                least, limit = (
                    len(turns),
                    Limit("channel", tuple(op for turn in turns for op in turn)),
                )
        for name, count in self._allocation.items():
            users = tuple(op for op in schedule.ops if schedule.units[op].name == name)
            if -(-len(users) // count) > least:
                least, limit = -(-len(users) // count), Limit("allocation", users)
        assert schedule.loop is not None
        for name, count in schedule.loop.instance_limits().items():
            if (turns_each := -(-schedule.loop.inlined[name] // count)) > least:
                least, limit = turns_each, Limit("instances", (), name)
        return least, limit

    def _find_ii(self, keeps_ii: bool, fork: tuple[int, _Failure] | None) -> None:
        schedule = self._schedule
        assert schedule.loop is not None and schedule.loop.target_ii is not None
        target = schedule.loop.target_ii
        least, limit = self._resource_bound()
        ii, schedule.limit = max(target, least), limit if least > target else None
        hastes = [Haste.FED_BACK]
        if schedule.loop.pragmas.pipeline:
            hastes = [Haste.PAST_CLOCK, Haste.ONE_CYCLE] if keeps_ii else [Haste.SHORTEST]
        ii, failure = fork or (ii, self._attempt(ii))
        while failure:
            schedule.limit = failure.limit
            if ii == 1 and schedule.loop.pragmas.pipeline and self._chain_logic(failure.broken):
                pass  # every release keeps that II, whatever the policy
            elif hastes and failure.broken:
                if schedule.loop.pragmas.pipeline:
                    self.fork = self.fork or (ii, failure)
                self._hurry(failure.broken, hastes.pop(0))
            else:
                ii = failure.ii
            failure = self._attempt(ii)
        schedule.ii = ii
        if ii == target and not self._unbounded:
            schedule.limit = None

    def _hurry(self, broken: tuple[Edge, ...], haste: Haste) -> None:
        if len(self._groups) > MANY_ACCESSES:  # an edge may then stand for those that it implies
            memories = {edge.before.target for edge in broken}
            broken += tuple(Edge(op, op, 0) for op in self._groups if op.target in memories)
        cycles = self._on_cycles(broken)
        if haste == Haste.FED_BACK:
            if not any(op.kind in ("read", "write") for op in cycles):
                self._feed_back(cycles)
            return
        for op in cycles:
            self._schedule.units[op] = self._costs.unit(op, haste)
            if haste >= Haste.SHORTEST:
                self._hurried.add(op)
            if haste >= Haste.PAST_CLOCK:
                self._unbounded.add(op)

    def _feed_back(self, cycles: list[Op]) -> None:
        """Hurry each operator that is alone on its recurrence.

        A choice after it that does not depend on it is the register's own multiplexer.
        """
        units, cores = self._schedule.units, {op for op in cycles if op.kind == "core"}
        follows: set[Op] = set()
        leads: set[Op] = set()
        for op in cycles:
            if any(source in cores or source in follows for source in self._inputs[op]):
                follows.add(op)
        for op in reversed(cycles):
            leads.update(self._inputs[op] if op in cores or op in leads else ())
        closing = set()
        for op in cycles:
            inputs = [source for source in self._inputs[op] if source in cores or source in follows]
            is_choice = op.kind == "select" and set(inputs).isdisjoint(sources(op.args[:1]))
            if op not in cores or not (op in follows or op in leads):
                units[op] = self._costs.unit(op, Haste.FED_BACK)
                closing |= {op} & cores
            if inputs and closing.issuperset(inputs) and (is_choice or op.kind == "set"):
                units[op] = units[op]._replace(ns=0.0)
                closing.add(op)

    def _chain_logic(self, broken: tuple[Edge, ...]) -> bool:
        """Chain a recurrence past the clock, if it is only logic and registers and is not yet."""
        cycles, units = self._on_cycles(broken), self._schedule.units
        is_logic = all(
            op.kind in ("get", "set") or (op.target is None and op.kind != "core") for op in cycles
        )
        if (
            not is_logic
            or any(units[op].latency for op in cycles)
            or self._unbounded >= set(cycles)
        ):
            return False
        self._hurry(broken, Haste.PAST_CLOCK)
        return True

    def _on_cycles(self, broken: tuple[Edge, ...]) -> list[Op]:
        units = self._schedule.units
        feeding = set(
            walk(
                [edge.before for edge in broken], enter=lambda op: op in units or op.target is None
            )
        )
        reached = {edge.after for edge in broken}
        for op in self._schedule.ops:
            if any(source in reached for source in self._inputs[op]):
                reached.add(op)
        ends = {op for edge in broken for op in (edge.before, edge.after)}
        return [op for op in self._schedule.ops if op in ends or (op in reached and op in feeding)]

    def _attempt(self, ii: int) -> _Failure | None:
        """Copy memories no more than the II needs, unless that costs the II itself."""
        self._read_ports = fewest_ports(self._schedule.ops, ii)
        if (failure := self._share(ii)) and any(
            op.target in self._read_ports for op in failure.limit.ops
        ):
            self._read_ports = {}
            return self._share(ii)
        return failure

    def _share(self, ii: int) -> _Failure | None:
        """Likewise, share operators as far as the II allows."""
        units = self._schedule.units
        counts = Counter(pool_of(op, unit) for op, unit in units.items() if unit.is_shared)
        fewest = {name: -(-count // ii) for name, count in counts.items() if count > 1 and ii > 1}
        # Sharing only lengthens a recurrence, and takes far longer to place.
        if fewest and self._carried and (failure := self._settle(ii, self._allocation)):
            return failure
        while fewest:
            if (failure := self._settle(ii, fewest | self._allocation)) is None:
                return None
            blamed = {pool_of(op, units[op]) for op in failure.limit.ops} & set(fewest)
            fewest = {name: n for name, n in fewest.items() if blamed and name not in blamed}
        return self._settle(ii, self._allocation)

    def _settle(self, ii: int, unit_limits: Mapping[str, int]) -> _Failure | None:
        schedule = self._schedule
        start = schedule.start
        floors = dict(self._floors)
        history: list[dict[Edge, int]] = [{}, {}]
        next_ii = ii + max(1, ii // 8)
        for _ in range(min(_MOST_ROUNDS, 6 + len(self._carried))):
            if blocked := self._place(floors, ii, unit_limits):
                crowd = tuple(op for op in schedule.ops if op.target is blocked.target)
                return _Failure(Limit("ports", crowd), next_ii)
            short = {
                e: start[e.before] + e.gap - ii * e.distance - start[e.after] for e in self._carried
            }
            short = {edge: stages for edge, stages in short.items() if stages > 0}
            if not short:
                if start[schedule.exit] < ii:
                    return None
                tested = tuple(op for op in walk(schedule.exit.args) if op in start)
                return _Failure(Limit("exit", tested), max(ii + 1, start[schedule.exit] // 2 + 1))
            stuck = [
                e
                for e, n in short.items()
                if n >= history[-1].get(e, n + 1) >= history[-2].get(e, n + 1)
            ]
            if stuck:
                worst = max(stuck, key=lambda edge: short[edge] / edge.distance)
                next_ii = ii - (-short[worst] // worst.distance)
                break
            worst = max(short, key=short.__getitem__)
            if short in history[:-1]:  # the delay goes round a recurrence of several edges
                short = {e: n for past in history[history.index(short) :] for e, n in past.items()}
                break
            history.append(short)
            for edge, stages in short.items():
                floors[edge.after] = max(floors.get(edge.after, 0), start[edge.after] + stages)
        is_channel = worst.before.kind == worst.after.kind and worst.before.index is None
        is_channel |= worst.before.memory.kind == "stream"
        limit = Limit("channel" if is_channel else "recurrence", tuple(self._on_cycles((worst,))))
        return _Failure(limit, next_ii, tuple(short))

    def _place(
        self, floors: Mapping[Op, int], ii: int | None, unit_limits: Mapping[str, int]
    ) -> Op | None:
        """Returns an operation for which no slot is free, if there is one."""
        start, units = self._schedule.start, self._schedule.units
        inputs, into, hurried = self._inputs, self._into, self._hurried
        budget = self._costs.budget_ns + _TOLERANCE_NS
        reservations = self._reservations = Reservations(
            ii, unit_limits, self._groups, self._read_ports
        )
        finish: dict[Op, _Time] = {}
        check_cancelled()
        self._schedule.rounds += 1
        for op in self._schedule.ops:
            arrival = (floors[op], 0.0) if op in floors else (0, 0.0)
            for edge in into.get(op, ()):
                if start[edge.before] + edge.gap > arrival[0]:
                    arrival = (start[edge.before] + edge.gap, 0.0)
            for source in inputs[op]:
                if finish[source] > arrival:
                    arrival = finish[source]
            unit, (stage, ns) = units[op], arrival
            lead, allowed = ns, budget
            if op in hurried:
                lead, allowed = self._lead(op, arrival, finish), self._costs.recurrence_budget_ns
            if lead and unit.ns and lead + unit.ns > allowed:
                stage, ns = stage + 1, 0.0
            if op in self._groups or (unit_limits and (unit.is_shared or unit.name in unit_limits)):
                if (free := reservations.take_first(op, pool_of(op, unit), stage)) is None:
                    return op
                if free > stage:
                    stage, ns = free, 0.0
            start[op] = stage
            finish[op] = (stage + unit.latency, unit.ns if unit.latency else ns + unit.ns)
        return None

    def _lead(self, op: Op, arrival: _Time, finish: Mapping[Op, _Time]) -> float:
        """The logic before an operation in its stage, less that which it chains with anyway."""
        if op not in self._unbounded:
            return arrival[1]
        others = [finish[source] for source in self._inputs[op] if source not in self._unbounded]
        return max((ns for stage, ns in others if stage == arrival[0]), default=0.0)

    def _sink(self) -> None:
        """Move what only computes or reads down to its first use, to save registers."""
        schedule = self._schedule
        start, units, ii = schedule.start, schedule.units, schedule.ii or 1
        budget = self._costs.budget_ns + _TOLERANCE_NS
        #: For each value: the first stage that needs it, and minus the logic after it there.
        needed: dict[Op, tuple[int, float]] = {}
        for op in reversed(schedule.ops):
            unit = units[op]
            if op in needed and (op.target is None or op.kind in ("read", "get")):
                stage, slack = needed[op]
                latest = stage - (unit.ns - slack > budget and unit.ns > 0 > slack) - unit.latency
                for edge in self._out_of.get(op, ()):
                    latest = min(latest, start[edge.after] + ii * edge.distance - edge.gap)
                if latest > start[op] and op not in self._hurried:
                    self._move(op, latest)
            stage, slack = needed.get(op, (-1, 0.0))
            tail = unit.ns - (slack if stage == start[op] else 0.0)
            need = (start[op], -tail)
            for source in self._inputs[op]:
                if source not in needed or need < needed[source]:
                    needed[source] = need

    def _move(self, op: Op, latest: int) -> None:
        schedule, old = self._schedule, self._schedule.start[op]
        wanted = range(latest, max(old, latest - min(schedule.ii or 1, _MOST_SINK_TRIES)), -1)
        pool = pool_of(op, schedule.units[op])
        schedule.start[op] = self._reservations.move(op, pool, old, wanted)

    def _critical_path(self, wire_ns: Mapping[Op, float]) -> _Chain:
        schedule = self._schedule
        chains: dict[Op, _Chain] = {}
        unchained: _Chain = (0.0, ())
        longest = unchained
        for op in schedule.ops:
            before_ns, before = unchained
            for source in self._inputs[op]:
                is_chained = schedule.ready(source) == schedule.start[op]
                if is_chained and (not before or chains[source][0] > before_ns):
                    before_ns, before = chains[source]
            unit = schedule.units[op]
            chain = (before_ns + wire_ns.get(op, 0) + unit.ns, (*before, op))
            if chain[0] > longest[0]:
                longest = chain
            chains[op] = (unit.ns, (op,)) if unit.latency else chain
        return longest
