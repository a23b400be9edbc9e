"""Give each array that is not registers its kind of RAM, its ports, and blocks to serve them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, count
from typing import Literal, NamedTuple

from attnsim._compiler.ir.ops import Op, Value
from attnsim._compiler.ir.regions import Block, Dataflow, Loop, Node, Task, effects, own_nodes
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.netlist import Ram, Site
from attnsim._compiler.schedule.result import Schedule

URAM_WORDS = 4096
_LEAST_URAM_BITS = 32


class _Port(NamedTuple):
    """Processes that may be in one bank at once get ports of their own. The others share."""

    #: Which of those that only read it, for each dataflow region around them.
    readers: tuple[int, ...] = ()
    #: The schedule's number for the port.
    number: int = 0
    #: Which of those that hand a ping-pong buffer on. They are never in the same half.
    holder: int = 0


class _Access(NamedTuple):
    op: Op
    schedule: Schedule
    port: _Port


def plan_rams(
    body: Sequence[Node], schedules: Mapping[Block, Schedule], rules: Mapping[str, int]
) -> dict[Memory, Ram]:
    """`rules` say which arrays become LUTs and UltraRAM unasked."""
    finder = _Finder(schedules)
    finder.visit_process(body, {}, 0)
    return {
        memory: _plan(memory, _with_fewest_writers(found), memory in finder.used_by_bank, rules)
        for memory, found in finder.accesses.items()
    }


class _Finder:
    def __init__(self, schedules: Mapping[Block, Schedule]) -> None:
        self._schedules = schedules
        self.accesses: dict[Memory, list[_Access]] = defaultdict(list)
        #: The streams of blocks that the process being visited writes.
        self._filled: set[Memory] = set()
        #: The arrays in which processes may be at once, each in banks of its own.
        self.used_by_bank: set[Memory] = set()

    def visit_process(
        self, body: Sequence[Node], ports: Mapping[Memory, _Port], depth: int
    ) -> None:
        blocks = (node for node in own_nodes(body, through_calls=True) if isinstance(node, Block))
        written = {op.memory for block in blocks for op in block.effects if op.kind == "write"}
        outer, self._filled = self._filled, written
        self.visit(body, ports, depth)
        self._filled = outer

    def visit(self, body: Sequence[Node], ports: Mapping[Memory, _Port], depth: int) -> None:
        """`depth` counts the dataflow regions around the body."""
        for node in body:
            if isinstance(node, Block):
                schedule = self._schedules[node]
                for op in (op for op in node.effects if op.kind in ("read", "write")):
                    port = ports.get(op.memory, _Port())._replace(number=schedule.port[op])
                    if op.memory.part:  # a stream of blocks, whose two ends may be in any regions
                        port = _Port(number=port.number, holder=op.memory not in self._filled)
                    self.accesses[op.memory].append(_Access(op, schedule, port))
            elif isinstance(node, Dataflow):
                self._region(node, ports, depth)
            else:
                self.visit(node.body, ports, depth)

    def _region(self, region: Dataflow, ports: Mapping[Memory, _Port], depth: int) -> None:
        written = {op.memory for op in effects(region.body) if op.kind == "write"}
        taken: dict[Memory, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        used: dict[Memory, set[frozenset[int]]] = defaultdict(set)
        for task in region.tasks:
            own = dict(ports)
            repeats = (n for n in task.body if isinstance(n, Loop) and n.repeats_region)
            ping_pongs = {memory for loop in repeats for memory in loop.locals}
            for memory, banks in _banks_of(task).items():
                used[memory].add(frozenset(banks))
                place = next(n for n in count() if banks.isdisjoint(taken[memory][n]))
                taken[memory][place] |= banks
                port = own.get(memory, _Port())
                if memory in ping_pongs:
                    own[memory] = port._replace(holder=place)
                elif place and memory not in written and not memory.is_external:
                    firsts = (0,) * (depth - len(port.readers))
                    own[memory] = port._replace(readers=(*port.readers, *firsts, place))
            self.visit_process(task.body, own, depth + 1)
        for memory, found in used.items():
            if any(ours.isdisjoint(theirs) for ours, theirs in combinations(found, 2)):
                self.used_by_bank.add(memory)


def _banks_of(task: Task) -> dict[Memory, set[int]]:
    found: dict[Memory, set[int]] = defaultdict(set)
    for op in (op for op in effects(task.body) if op.kind in ("read", "write")):
        found[op.memory].update(map(op.memory.channel_of, op.lane_banks))
    return found


def _with_fewest_writers(accesses: list[_Access]) -> list[_Access]:
    """Where both ports write, a block that writes only through the second swaps the two."""
    writes = {(schedule, port.number) for op, schedule, port in accesses if op.kind == "write"}
    if len({number for _, number in writes}) < 2 or accesses[0].op.memory.is_external:
        return accesses
    swapped = {schedule for schedule, _ in writes if (schedule, 0) not in writes}
    return [
        _Access(op, schedule, port._replace(number=port.number ^ (schedule in swapped)))
        for op, schedule, port in accesses
    ]


def _plan(
    memory: Memory, accesses: Sequence[_Access], is_used_by_bank: bool, rules: Mapping[str, int]
) -> Ram:
    driven: dict[Hashable, set[tuple[Value, int]]] = defaultdict(set)
    for op, schedule, port in accesses:
        driven[schedule, schedule.slot(op), port].add((op.args[2], schedule.start[op]))
    writing = {port for op, _, port in accesses if op.kind == "write"}
    order = sorted({port for *_, port in accesses}, key=lambda port: (port not in writing, port))
    if memory.is_external:
        order = [_Port(number=n) for n in range(max(port.number for port in order) + 1)]
    shares_address = not (memory.is_external or is_used_by_bank)
    shares_address &= all(len(found) == 1 for found in driven.values())
    ram = Ram(
        site_of(memory),
        memory,
        impl_of(memory, rules),
        addresses=1 if shares_address else memory.banks,
        ports=len(order),
        writers=len(order) if memory.is_external else max(1, len(writing)),
        port_for={(each.block, each.port[op]): order.index(port) for op, each, port in accesses},
    )
    if not memory.is_external:
        _choose_blocks(ram, order, len(writing))
        ram.unread_copies = _unread_copies(ram, accesses)
        ram.simple_banks = memory.banks - _true_dual_port_banks(accesses)
    return ram


def _unread_copies(ram: Ram, accesses: Sequence[_Access]) -> int:
    if ram.copies == 1 or ram.writers > 1 or ram.memory.reshaped_banks > 1:
        return 0
    read: dict[int, int] = defaultdict(int)
    for op, schedule, _ in accesses:
        read[ram.seats[ram.port_of(op, schedule)] // 2] |= op.bank_mask * (op.kind == "read")
    return sum(ram.memory.banks - read[copy].bit_count() for copy in range(1, ram.copies))


def _true_dual_port_banks(accesses: Sequence[_Access]) -> int:
    """How many banks may be read twice, or written twice, in one cycle."""
    used: dict[Hashable, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for op, schedule, port in accesses:
        used[schedule, schedule.slot(op), op.kind][port.number] |= op.bank_mask
    twice = 0
    for by_port in used.values():
        once = 0
        for banks in by_port.values():
            twice, once = twice | once & banks, once | banks
    return twice.bit_count()


def _choose_blocks(ram: Ram, ports: Sequence[_Port], writers: int) -> None:
    """A block has two ports, and a LUT only one that writes. The first `writers` of them write."""
    in_half = [port._replace(holder=0) for port in ports]
    distinct, half_writers = list(dict.fromkeys(in_half)), len(set(in_half[:writers]))
    seats, half_seats = _seats(len(ports), writers), _seats(len(distinct), half_writers)
    is_crowded = max(half_seats) // 2 < max(seats) // 2 or (writers > 1 and len(ports) > 2)
    if len(distinct) < len(ports) and (is_crowded or (writers > 1 and ram.impl == "lutram")):
        seats, writers = [half_seats[distinct.index(port)] for port in in_half], half_writers
        ram.parts = ram.memory.shape[0]
    ram.copies = max(seats) // 2 + 1
    if ram.parts * ram.copies > 1:
        ram.seats = tuple(seats)
    ram.is_xored = writers > 1 and ram.impl == "lutram"


def _seats(ports: int, writers: int) -> list[int]:
    """For each port, twice its copy plus its side. A lone writer keeps side 0 of every copy.

    Two writers leave both sides to the further readers, which run only while nothing writes.
    """
    return [max(0, 2 * port - 1) if writers == 1 else port for port in range(ports)]


def site_of(memory: Memory) -> Site:
    """An array, or the port that it stands for."""
    return Site(
        memory.argument or memory.name, "port" if memory.is_external else "array", memory.where
    )


def impl_of(memory: Memory, rules: Mapping[str, int]) -> Literal["bram", "uram", "lutram"]:
    """What an array is built of."""
    words, bits = memory.bank_words, memory.bits * memory.reshaped_banks
    asked = memory.storage_impl if memory.storage_impl in ("bram", "uram", "lutram") else None
    is_small = words <= rules["most_lutram_words"] and words * bits <= rules["most_lutram_bits"]
    if asked == "lutram" or (not asked and is_small):
        return "lutram"
    suits_uram = 0 < rules["uram_from_words"] <= words * memory.copies <= URAM_WORDS
    wants_uram = asked == "uram" or (not asked and suits_uram and bits >= _LEAST_URAM_BITS)
    # An UltraRAM starts as zeros, whatever the bitstream holds.
    return "uram" if wants_uram and not any(memory.initial.values()) else "bram"
