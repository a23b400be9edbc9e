"""The resources that csynth would count, item by item."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from attnsim._compiler.design import Design
from attnsim._compiler.ir.ops import Op
from attnsim._compiler.ir.regions import Block, Call, Dataflow, Loop, Node, Task, effects, loops
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule
from attnsim._core.figures import Resources
from attnsim._estimate.memories import adapter_cost, control_cost, fifo_cost, ram_cost
from attnsim._estimate.overlap import call_depth, in_waves
from attnsim._estimate.split_ports import ports_of, reported_ii

#: What csynth charges for a delay line of any depth from three stages, per 32 bits.
_SHIFT_REGISTER_LUT, _SHIFT_REGISTER_FF = 32, 64

#: By port and kind of access: a bank, each time that it is used so.
_Uses = dict[tuple[int, str], list[int]]


def count_resources(design: Design) -> tuple[Resources, int]:
    """As csynth counts, and the 18 Kb blocks that the memories really need."""
    census = _Census(design)
    totals: Counter[str] = Counter()
    for item, cost in census.items().items():
        for resource, amount in asdict(cost).items():
            totals[resource] += round(amount * design.costs.weights.get(resource, {}).get(item, 1))
    total = Resources(**totals)
    return total, total.bram_18k + census.uncounted_blocks


def itemise(design: Design) -> Mapping[str, Resources]:
    """Before the learned correction."""
    return _Census(design).items()


def _mux_lut(inputs: int) -> int:
    """csynth's figure for a multiplexer, which hardly depends on its width."""
    return 0 if inputs < 2 else 5 * inputs + 4 * (inputs == 2) - 1


class _Census:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._users: Counter[Unit] = Counter()
        self._accesses: dict[Memory, _Uses] = defaultdict(dict)
        self._seen: set[Hashable] = set()
        self._loops_of: dict[Call, list[Loop]] = defaultdict(list)
        for loop in loops(design.body):
            for call in loop.calls:
                self._loops_of[call].append(loop)
        self.uncounted_blocks = 0
        self._process(design.body, 1)
        # A function that is built once may still be called on several arrays.
        declared = {(memory.name, memory.where) for memory in self._accesses}
        for op in effects(design.body):
            if (op.memory.name, op.memory.where) not in declared:
                self._accesses.setdefault(op.memory, {})
        for memory, accesses in self._accesses.items():
            self._storage(memory, accesses)
        for bundle in design.interface.bundles.values():
            ports, cost = ports_of(bundle, self._accesses), asdict(adapter_cost(bundle))
            self._add("adapters", **{resource: ports * n for resource, n in cost.items()})
        self._add("adapters", **vars(control_cost(design.interface)))

    def items(self) -> dict[str, Resources]:
        return {item: Resources(**counts) for item, counts in self._counts.items()}

    def _add(self, item: str, times: int = 1, /, **amounts: int) -> None:
        counts = self._counts[item]
        for resource, amount in amounts.items():
            counts[resource] += times * amount

    def _process(self, body: Sequence[Node], depth: int) -> None:
        """Operators are shared within a process, and never between two."""
        outer, self._seen = self._seen, set()
        self._add("control", lut=20, ff=3)
        with self._own_operators() as demand:
            demand.update(self._demand(body, depth))
        self._seen = outer

    @contextmanager
    def _own_operators(self) -> Iterator[Counter[Unit]]:
        demand: Counter[Unit] = Counter()
        outer, self._users = self._users, Counter()
        yield demand
        for unit, count in demand.items():
            self._add("operators", dsp=count * unit.dsp, lut=count * unit.lut, ff=count * unit.ff)
            self._add("sharing", lut=2 * count * _mux_lut(-(-self._users[unit] // count)))
        self._users = outer

    def _demand(self, body: Sequence[Node], depth: int) -> Counter[Unit]:
        """Counts a body's own logic, and returns the shared operators that it needs at once."""
        demand: Counter[Unit] = Counter()
        for node in body:
            if isinstance(node, Block):
                demand |= self._block(self._design.schedules[node])
        return demand | self._demand_of_loops(body, depth)

    def _demand_of_loops(self, body: Sequence[Node], depth: int) -> Counter[Unit]:
        demand: Counter[Unit] = Counter()
        for wave in in_waves(body, depth):
            together: Counter[Unit] = Counter()
            for step in wave:
                first = step.nodes[0]
                callees = first.calls[depth:] if isinstance(first, Loop) else ()
                deciding = callees[:1] if len(step.nodes) > 1 else callees
                if any(call.inline is False for call in deciding):
                    with self._own_operators() as own:
                        own.update(self._step(step.nodes, depth, len(wave)))
                else:
                    together += self._step(step.nodes, depth, len(wave))
            demand |= together
        return demand

    def _step(self, nodes: Sequence[Node], depth: int, alongside: int) -> Counter[Unit]:
        if len(nodes) > 1:
            return self._demand_of_loops(nodes, depth + 1)
        (node,) = nodes
        if isinstance(node, Loop) and self._is_new(node, alongside):
            bits = sum(self._design.widths[level.counter] for level in node.levels)
            self._add("control", lut=20 + 32 * len(node.levels) + 3 * bits, ff=2 * bits)
            return self._demand(node.body, len(node.calls))
        if isinstance(node, Dataflow) and self._is_new(node, alongside):
            for task in node.body:
                if isinstance(task, Task):
                    self._process(task.body, call_depth(task.body))
        return Counter()

    def _is_new(self, node: Loop | Dataflow, alongside: int) -> bool:
        """A function that is called again, later, is not built again."""
        is_kept = isinstance(node, Dataflow) or any(not call.inline for call in node.calls[1:])
        if not is_kept:
            return True
        # A template's instances differ in their loops' lengths, somewhere.
        family = self._loops_of[node.calls[-1]] if isinstance(node, Loop) else loops([node])
        key = (node.where, node.name, *(loop.constant_trips for loop in family))
        is_repeat = alongside == 1 and key in self._seen
        self._seen.add(key)
        return not is_repeat

    def _block(self, schedule: Schedule) -> Counter[Unit]:
        busy: Counter[tuple[Unit, int]] = Counter()
        for op, unit in schedule.units.items():
            if unit.is_shared:
                busy[unit, schedule.slot(op)] += op.lanes
                self._users[unit] += op.lanes
            elif op.target is not None:
                self._add("bank_muxes", op.lanes, lut=unit.lut)
                banks = self._accesses[op.memory].setdefault(
                    (schedule.port.get(op, 0), op.kind), []
                )
                step = op.bank_step or 1
                for bank in op.banks or (0,):
                    banks += range(bank, bank + op.lanes * step, step)
            elif _is_address_product(op, unit, schedule):
                self._add("logic", dsp=1)
            else:
                self._add("logic", op.lanes, dsp=unit.dsp, lut=unit.lut, ff=unit.ff)
        states = schedule.ii or schedule.length
        self._add("control", lut=5 * states, ff=states + 2 * (schedule.length // states))
        self._registers(schedule)
        demand: Counter[Unit] = Counter()
        for (unit, _), count in busy.items():
            demand[unit] = max(demand[unit], count - schedule.spare[unit])
        if schedule.ii and (ii := reported_ii(schedule)) < schedule.ii:
            users: Counter[Unit] = Counter()
            for (unit, _), count in busy.items():
                users[unit] += count
            demand |= Counter({unit: -(-count // ii) for unit, count in users.items()})
        return demand

    def _registers(self, schedule: Schedule) -> None:
        for op, stages in _lifetimes(schedule):
            bits = self._design.widths[op]
            copies = -(-stages // (schedule.ii or stages))
            self._add("registers", op.lanes, ff=bits * (copies if copies < 3 else 1))
            if copies >= 3:
                words = op.lanes * -(-bits // 32)
                item = "delays" if schedule.ii == 1 else "slow_delays"
                self._add(item, lut=_SHIFT_REGISTER_LUT * words, ff=_SHIFT_REGISTER_FF * words)

    def _storage(self, memory: Memory, accesses: _Uses) -> None:
        if memory.kind == "stream":
            self._add("port_muxes", lut=9 * sum(len(set(banks)) for banks in accesses.values()))
            if not memory.is_external and not memory.is_token:
                cost, needed = fifo_cost(memory, self._design.target.fifo_depth)
                self._add("fifos", **vars(cost))
                self.uncounted_blocks += needed - cost.bram_18k
        elif memory.is_registers:
            writers = Counter(accesses.get((0, "set"), ())).values()
            self._add("variables", lut=sum(map(_mux_lut, writers)), ff=memory.bits * len(writers))
        else:
            ports: dict[int, Counter[int]] = defaultdict(Counter)
            for (port, _), banks in accesses.items():
                ports[port].update(banks)
            for users in ports.values():
                self._add("port_muxes", lut=2 * sum(map(_mux_lut, users.values())))
            if not memory.is_external:
                readers = len({port for port, kind in accesses if kind == "read"})
                self._add("rams", **vars(ram_cost(memory, readers, self._design.costs.memories)))


def _lifetimes(schedule: Schedule) -> Iterator[tuple[Op, int]]:
    """Each value that outlives the stage that makes it, and by how many stages."""
    last_use = dict.fromkeys(schedule.exports, -1)
    for op in schedule.ops:
        for source in schedule.operands[op]:
            if source in schedule.start:
                last_use[source] = max(last_use.get(source, 0), schedule.start[op])
    for op, stage in last_use.items():
        stages = max(stage - schedule.ready(op), op in schedule.exports)
        if stages > 0:
            yield op, stages


def _is_address_product(op: Op, unit: Unit, schedule: Schedule) -> bool:
    """In a flattened nest, Vitis finds `row * length + column` with a DSP slice."""
    if op.kind != "mul" or unit.name == "add" or not isinstance(op.args[1], int):
        return False
    levels = schedule.loop.levels if schedule.loop else []
    return len(levels) > 1 and any(op.args[0] is level.counter for level in levels)
