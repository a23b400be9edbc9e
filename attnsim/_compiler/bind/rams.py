"""Give each array that is not registers its kind of RAM and its ports."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from attnsim._compiler.ir.ops import Op, Value
from attnsim._compiler.ir.regions import Block, Dataflow, Node, effects
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.netlist import Ram, Site
from attnsim._compiler.schedule.result import Schedule

URAM_WORDS = 4096
MOST_LUTRAM_WORDS = 128
_LEAST_URAM_BITS = 32


class _Access(NamedTuple):
    op: Op
    schedule: Schedule
    #: For each dataflow region around it, its process's place among those that use the RAM at once.
    places: tuple[int, ...]

    @property
    def port(self) -> tuple[tuple[int, ...], int]:
        """Processes that may run at once get ports of their own; those that take turns share."""
        places = list(self.places)
        while places and not places[-1]:
            places.pop()
        return tuple(places), self.schedule.port[self.op]


def plan_rams(
    body: Sequence[Node], schedules: Mapping[Block, Schedule], rules: Mapping[str, int]
) -> dict[Memory, Ram]:
    """`rules` say which arrays become LUTs and UltraRAM unasked."""
    accesses: dict[Memory, list[_Access]] = defaultdict(list)
    for access in _accesses(body, schedules, ()):
        accesses[access.op.memory].append(access)
    return {memory: _plan(memory, found, rules) for memory, found in accesses.items()}


def _accesses(
    body: Sequence[Node],
    schedules: Mapping[Block, Schedule],
    places: tuple[Mapping[Memory, int], ...],
) -> Iterator[_Access]:
    for node in body:
        if isinstance(node, Block):
            for op in (op for op in node.effects if op.kind in ("read", "write")):
                yield _Access(op, schedules[node], tuple(each.get(op.memory, 0) for each in places))
        elif isinstance(node, Dataflow):
            written = {op.memory for op in effects(node.body) if op.kind == "write"}
            earlier: Counter[Memory] = Counter()
            for task in node.tasks:
                used = {op.memory for op in effects(task.body) if not op.memory.is_external}
                at_once = [each for each in used if each.is_ping_pong or each not in written]
                own = {memory: earlier[memory] for memory in at_once}
                yield from _accesses(task.body, schedules, (*places, own))
                earlier.update(at_once)
        else:
            yield from _accesses(node.body, schedules, places)


def _plan(memory: Memory, accesses: Sequence[_Access], rules: Mapping[str, int]) -> Ram:
    ports = [access.port for access in accesses]
    driven: dict[Hashable, set[tuple[Value, int]]] = defaultdict(set)
    for (op, schedule, _), port in zip(accesses, ports, strict=True):
        driven[schedule, schedule.slot(op), port].add((op.args[2], schedule.start[op]))
    writing = {
        port for access, port in zip(accesses, ports, strict=True) if access.op.kind == "write"
    }
    order = sorted(set(ports), key=lambda port: (port not in writing, port))
    if memory.is_external:
        order = [((), number) for number in range(max(number for _, number in ports) + 1)]
    shares_address = not memory.is_external and all(len(found) == 1 for found in driven.values())
    return Ram(
        site_of(memory),
        memory,
        _impl(memory, rules),
        addresses=1 if shares_address else memory.banks,
        ports=len(order),
        writers=len(order) if memory.is_external else max(1, len(writing)),
        copies=_copies(memory, len(order), len(writing)),
        port_for={
            (access.schedule, port[1]): order.index(port)
            for access, port in zip(accesses, ports, strict=True)
        },
    )


def site_of(memory: Memory) -> Site:
    """An array, or the port that it stands for."""
    return Site(
        memory.argument or memory.name, "port" if memory.is_external else "array", memory.where
    )


def _copies(memory: Memory, ports: int, writers: int) -> int:
    """A block has two ports, and every copy gives one of them to the writer."""
    if memory.is_ping_pong or writers > 1:
        return 1
    return max(1, ports - 1) if writers else -(-ports // 2)


def _impl(memory: Memory, rules: Mapping[str, int]) -> Literal["bram", "uram", "lutram"]:
    words, bits = memory.bank_words, memory.bits * memory.reshaped_banks
    asked = memory.storage_impl if memory.storage_impl in ("bram", "uram", "lutram") else None
    if asked == "lutram" or (not asked and words <= MOST_LUTRAM_WORDS):
        return "lutram" if asked or words * bits <= rules["most_lutram_bits"] else "bram"
    suits_uram = 0 < rules["uram_from_words"] <= words * memory.copies <= URAM_WORDS
    wants_uram = asked == "uram" or (not asked and suits_uram and bits >= _LEAST_URAM_BITS)
    # An UltraRAM starts as zeros, whatever the bitstream holds.
    return "uram" if wants_uram and not any(memory.initial.values()) else "bram"
