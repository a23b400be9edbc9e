"""Who holds each RAM port and each shared operator, slot by slot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from attnsim._compiler.ir.logic import excludes
from attnsim._compiler.ir.ops import Op, Value, in_other_banks
from attnsim._compiler.ir.storage import Memory

#: A table, or a RAM with one writer and many readers, is copied until it has this many ports.
_MOST_READ_PORTS = 256


def ports_for(op: Op) -> Sequence[int]:
    """The ports that may serve an access, best first."""
    memory, kind = op.memory, op.memory.storage_type or ""
    is_read = op.kind == "read"
    if kind.endswith("_1p"):
        return (0,)
    if kind == "ram_1wnr" or kind == "rom_np" or (memory.is_constant and not kind):
        return range(not memory.is_constant, _MOST_READ_PORTS) if is_read else (0,)
    if memory.read_ports > 2:
        return range(1, 1 + memory.read_ports) if is_read else (0,)
    if kind == "ram_s2p":
        return (0,) if is_read else (1,)
    if kind == "ram_2p":
        return (0, 1) if is_read else (1,)
    return (0, 1)


def users_of_banks(accesses: Iterable[Op]) -> Iterable[tuple[Op, ...]]:
    """The accesses that may reach each bank, once for all the banks that have the same."""
    users: dict[tuple[Memory | None, int], list[Op]] = defaultdict(list)
    for op in accesses:
        for bank in op.banks:
            users[op.target, bank].append(op)
    return dict.fromkeys(map(tuple, users.values()))


def port_demand(ops: Sequence[Op], stop_past: float = inf) -> tuple[int, tuple[Op, ...]]:
    """The least II that the RAMs' ports allow, and the accesses to the busiest bank."""
    least, busiest = 1, tuple[Op, ...]()
    for users in users_of_banks(op for op in ops if op.kind in ("read", "write")):
        accesses = _needing_a_port(users)
        reads, writes = ([op for op in accesses if op.kind == kind] for kind in ("read", "write"))
        for group in filter(None, (reads, writes, reads + writes)):
            need = -(-len(group) // len({*ports_for(group[0]), *ports_for(group[-1])}))
            if need > least:
                least, busiest = need, accesses
        if least > stop_past:
            break
    return least, busiest


def _needing_a_port(users: Sequence[Op]) -> tuple[Op, ...]:
    """Less those that repeat another, or are never in the bank when another is."""
    found: dict[tuple[str, Value], Op] = {}
    for op in users:
        is_alternative = (op.predicate != 1 or op.rotation) and any(
            o.kind == op.kind and (in_other_banks(o, op) or excludes(o.predicate, op.predicate))
            for o in found.values()
        )
        if not is_alternative:
            found.setdefault((op.kind, op.args[2]), op)
    return tuple(found.values())


class Reservations:
    """The table of ports and shared operators that are taken in each slot."""

    def __init__(self, ii: int | None, unit_limits: Mapping[str, int]) -> None:
        self._ii, self._unit_limits = ii, unit_limits
        self._units: Counter[tuple[str, int]] = Counter()
        self._holders: dict[tuple[Memory, int, int, int], list[tuple[Op, int]]] = defaultdict(list)
        #: The addresses on a port of any bank. Where there is one, the banks can be one wide RAM.
        self._addresses: dict[tuple[Memory, int, int], Counter[tuple[Value, int]]] = defaultdict(
            Counter
        )
        self.port: dict[Op, int] = {}

    def _slot(self, stage: int) -> int:
        return stage % self._ii if self._ii else stage

    def take(self, op: Op, unit: str, stage: int) -> bool:
        slot = self._slot(stage)
        if op.kind in ("read", "write"):
            return self._take_port(op, stage, slot)
        if unit in self._unit_limits:
            if self._units[unit, slot] >= self._unit_limits[unit]:
                return False
            self._units[unit, slot] += 1
        return True

    def release(self, op: Op, unit: str, stage: int) -> None:
        slot = self._slot(stage)
        if op in self.port:
            port = self.port.pop(op)
            in_use, address = self._addresses[op.memory, slot, port], (op.args[2], stage)
            in_use[address] -= 1
            if not in_use[address]:
                del in_use[address]
            for bank in op.banks:
                self._holders[op.memory, bank, slot, port].remove((op, stage))
        elif unit in self._unit_limits:
            self._units[unit, slot] -= 1

    def _take_port(self, op: Op, stage: int, slot: int) -> bool:
        memory, address = op.memory, op.args[2]
        best, best_rank = None, 3
        for port in ports_for(op):
            if all(
                when == stage
                and other.kind == op.kind
                and (
                    other.args[2] == address
                    or in_other_banks(other, op)
                    or excludes(other.predicate, op.predicate)
                )
                for bank in op.banks
                for other, when in self._holders[memory, bank, slot, port]
            ):
                in_use = self._addresses[memory, slot, port]
                rank = 0 if (address, stage) in in_use else 2 if in_use else 1
                if rank < best_rank:
                    best, best_rank = port, rank
                if rank < 2 or port > 1:
                    break
        if best is None:
            return False
        self.port[op] = best
        self._addresses[memory, slot, best][address, stage] += 1
        for bank in op.banks:
            self._holders[memory, bank, slot, best].append((op, stage))
        return True
