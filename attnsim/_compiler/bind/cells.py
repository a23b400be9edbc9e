"""List the cells of each module, each with the part of the source that it is built for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from attnsim._compiler.bind.rams import site_of
from attnsim._compiler.ir.ops import REQUESTS, Op
from attnsim._compiler.ir.regions import Arm, Block, If, Invoke, Loop, Node, effects
from attnsim._compiler.ir.storage import Bundle, Memory
from attnsim._compiler.lower.interface import Interface
from attnsim._compiler.netlist import (
    Adapter,
    Cell,
    Controller,
    Delay,
    Fifos,
    Logic,
    Module,
    Mux,
    Netlist,
    Operators,
    Pool,
    Registers,
    Site,
)
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths

#: A port has one multiplexer for the address, and one for the word or the length.
_MUXES_A_PORT = 2


class _Use(NamedTuple):
    op: Op
    #: A RAM's port, or else the kind of access.
    way: int | str


def add_cells(
    netlist: Netlist,
    schedules: Mapping[Block, Schedule],
    widths: Widths,
    interface: Interface,
    fifo_depth: int,
) -> None:
    """Fill in the `cells` of every module. Its memories and pools must be known."""
    lister, top = _Lister(netlist, schedules, widths, fifo_depth), netlist.top
    for module in top.tree():
        module.cells += lister.own_logic(module)
    for module in top.tree():
        for pool in module.pools.values():
            module.cells += lister.operators(pool)
        for memory in module.memories:
            module.cells += lister.storage(memory, module.site)
    for memory in (memory for memory in lister.users if memory.is_external):
        top.cells += lister.muxes(memory, site_of(memory)._replace(where=top.site.where))
    top.cells += _ports(interface, top.site, lister.drivers)


class _Lister:
    def __init__(
        self, netlist: Netlist, schedules: Mapping[Block, Schedule], widths: Widths, fifo_depth: int
    ) -> None:
        self._rams, self._schedules, self._widths = netlist.rams, schedules, widths
        self._fifo_depth, self._module = fifo_depth, netlist.top
        self._sites: dict[Block, Site] = {}
        #: For each memory, the places that drive it, by the pipeline or module that they are in.
        self.users: dict[Memory, dict[Hashable, list[_Use]]] = defaultdict(
            lambda: defaultdict(list)
        )
        #: For each bundle: by channel, how many places drive it.
        self.drivers: dict[Bundle | None, Counter[str]] = defaultdict(Counter)
        #: The banks that any call uses, whichever module serves it.
        self._used: dict[Memory, set[int]] = defaultdict(set)
        for op in effects(netlist.top.body):
            if op.kind in ("set", "push", "pop", "can_push", "can_pop", "level"):
                self._used[op.memory].update(_banks(op))

    def own_logic(self, module: Module) -> Iterator[Cell]:
        self._module, first = module, module.calls[0] if module.calls else None
        yield (
            self._counters(first)
            if isinstance(first, Loop)
            else Controller(module.site, handshakes=1)
        )
        if isinstance(first, Invoke):
            yield Registers(module.site, sum(self._widths[op] for op in first.parameters))
            yield Mux(module.site, "variable", len(module.calls), len(first.parameters))
            for end in module.rewiring[0]:
                inputs = len({rewiring[end] for rewiring in module.rewiring})
                if not any(end[0] in inner.memories for inner in module.tree()):
                    yield Mux(module.site, "ram", inputs, 1)
        outlined = {call for child in module.children for call in child.calls}
        yield from self._body(module.body, module.site, outlined)

    def _body(self, body: Sequence[Node], site: Site, outlined: Container[Node]) -> Iterator[Cell]:
        for node in body:
            if isinstance(node, Block):
                yield from self._block(self._schedules[node], site)
            elif isinstance(node, Loop) and node not in outlined:
                yield (counters := self._counters(node))
                yield from self._body(node.body, counters.site, outlined)
            elif isinstance(node, If | Arm):
                yield from self._body(node.body, site, outlined)

    def _counters(self, loop: Loop) -> Controller:
        bits = tuple(self._widths[level.counter] for level in loop.levels)
        return Controller(Site(loop.name, "loop", loop.where), counters=bits)

    def _block(self, schedule: Schedule, site: Site) -> Iterator[Cell]:
        self._sites[schedule.block] = site
        logic: Counter[Unit] = Counter()
        for op, unit in schedule.units.items():
            if not unit.is_shared and (unit.lut or unit.dsp or op.kind == "core"):
                logic[unit] += op.lanes
            if op.target is not None and op.kind != "get" and op.target.bundle is None:
                user = schedule if schedule.loop else self._module
                self.users[op.memory][user].append(_Use(op, schedule.port.get(op, op.kind)))
            elif op.kind in (*REQUESTS, "write_data"):
                self.drivers[op.memory.bundle][op.kind] += 1
        yield from (Logic(site, unit, number) for unit, number in logic.items())
        for wire in schedule.long_wires:
            yield Logic(site, Unit(wire.kind, 0, wire.ns, lut=wire.lut, ff=wire.ff), 1)
        states = schedule.ii or schedule.length
        yield Controller(site, states=states, overlapped_iterations=schedule.length // states)
        delays: Counter[tuple[int, int]] = Counter()
        for op, stages in _lifetimes(schedule):
            delays[self._widths[op], -(-stages // (schedule.ii or stages))] += op.lanes
        for (bits, length), number in delays.items():
            yield Delay(site, bits, length, number, schedule.ii == 1)

    def operators(self, pool: Pool) -> Iterator[Cell]:
        """Each operator is put down to the widest of the blocks that use it."""
        units = (self._schedules[block].units for block in pool.seats)
        users = sum(op.lanes for each in units for op, unit in each.items() if unit == pool.unit)
        unclaimed = set(range(pool.size))
        turns = -(-users // len(unclaimed))
        for block, seats in sorted(pool.seats.items(), key=lambda each: -len(each[1])):
            if claimed := unclaimed.intersection(seats):
                unclaimed -= claimed
                yield Operators(self._sites[block], pool.unit, len(claimed), turns)

    def storage(self, memory: Memory, holder: Site) -> Iterator[Cell]:
        site = site_of(memory) if memory.shape or memory.kind == "stream" else holder
        if memory.kind == "stream":
            depth = memory.depth or self._fifo_depth
            yield Fifos(site, memory, depth, tuple(sorted(self._used[memory])))
        elif memory.is_registers:
            yield Registers(site, memory.bits * len(self._used[memory]))
        else:
            yield self._rams[memory]
        yield from self.muxes(memory, site)

    def muxes(self, memory: Memory, site: Site) -> Iterator[Cell]:
        users = self.users[memory].values()
        if memory.kind == "stream" or memory.is_registers:
            found = Counter(_drivers(use for uses in users for use in uses).values())
            feeds: Literal["fifo", "variable"] = "variable" if memory.is_registers else "fifo"
            yield from (Mux(site, feeds, inputs, number) for inputs, number in found.items())
        else:
            found = Counter(_ram_muxes(users, memory.is_external))
            for inputs, number in found.items():
                yield Mux(site, "ram" if inputs > 1 else "enable", inputs, number)


def _drivers(uses: Iterable[_Use]) -> Counter[tuple[int | str, int]]:
    """By way and bank, how many of the uses drive it."""
    return Counter((way, bank) for op, way in uses for bank in _banks(op))


def _ram_muxes(users: Collection[list[_Use]], is_port: bool) -> Iterator[int]:
    """The inputs of each. A pipeline chooses among its own accesses, and then takes its turn.

    The enables of a RAM of our own are switched even for one pipeline, which may be idle.
    """
    for kinds in (("read", "write"), ("write",)):  # the address and enable, then those of writing
        turns: Counter[tuple[int | str, int]] = Counter()
        for uses in users:
            own = _drivers(use for use in uses if use.op.kind in kinds)
            yield from (inputs for inputs in own.values() if inputs > 1)
            turns.update(own.keys())
        for inputs in turns.values():
            yield from [inputs] * (_MUXES_A_PORT if inputs > 1 else not is_port)


def _banks(op: Op) -> Iterator[int]:
    step = op.bank_step or 1
    for bank in op.banks or (0,):
        yield from range(bank, bank + op.lanes * step, step)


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


def _ports(
    interface: Interface, top: Site, drivers: Mapping[Bundle | None, Counter[str]]
) -> Iterator[Cell]:
    for bundle in interface.bundles.values():
        yield Adapter(site := Site(bundle.name, "port", top.where), bundle)
        yield from (Mux(site, "ram", inputs, _MUXES_A_PORT) for inputs in drivers[bundle].values())
