"""Who holds each RAM port and each shared operator, slot by slot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import inf

from attnsim._compiler.ir.facts import Alternatives, excludes
from attnsim._compiler.ir.ops import Op, Value, in_other_banks
from attnsim._compiler.ir.storage import Memory

#: A table, or a RAM with one writer and many readers, is copied until it has this many ports.
_MOST_READ_PORTS = 256
#: An access that could share a port tries so many busy stages, and as many before the first free.
_MOST_TRIES = 32


def is_copied(memory: Memory) -> bool:
    """Whether it is held as often as its readers need."""
    kind = memory.storage_type
    return (
        kind in ("ram_1wnr", "rom_np") or (memory.is_constant and not kind) or memory.read_ports > 2
    )


def _most_ports(memory: Memory) -> int:
    return 1 + memory.read_ports if memory.read_ports > 2 else _MOST_READ_PORTS


def fewest_ports(ops: Sequence[Op], ii: int | None) -> dict[Memory, range]:
    """For each copied memory, the ports that are enough for a block's reads.

    Outside a pipeline, a RAM gets no copies unasked. Port 0 reads too, unless the block writes.
    """
    copied = [op for op in ops if op.kind in ("read", "write") and is_copied(op.memory)]
    written, reads = {op.memory for op in copied if op.kind == "write"}, Counter[Memory]()
    for users in users_of_banks(op for op in copied if op.kind == "read"):
        reads[users[0].memory] = max(reads[users[0].memory], len(_needing_a_port(users)))
    found = {}
    for memory, count in reads.items():
        first = int(memory in written)
        if ii or memory.read_ports > 2:
            needed = first + -(-count // (ii or count))
            found[memory] = range(first, max(2, min(needed, _most_ports(memory))))
    return found


def ports_for(op: Op) -> Sequence[int]:
    """The ports that may serve an access, best first."""
    memory, is_read = op.memory, op.kind == "read"
    kind = memory.storage_type or ""
    if kind.endswith("_1p"):
        return (0,)
    if is_copied(memory):
        return range(not memory.is_constant, _most_ports(memory)) if is_read else (0,)
    if kind == "ram_s2p":
        return (0,) if is_read else (1,)
    if kind == "ram_2p":
        return (0, 1) if is_read else (1,)
    return (0, 1)


def users_of_banks(accesses: Iterable[Op]) -> Iterable[tuple[Op, ...]]:
    """The accesses that may reach each bank, once for all the banks that have the same."""
    alike: dict[tuple[Memory, tuple[int, ...]], list[Op]] = defaultdict(list)
    position: dict[Op, int] = {}
    for op in accesses:
        alike[op.memory, op.banks].append(op)
        position[op] = len(position)
    groups = list(alike.values())
    reached_by: dict[tuple[Memory, int], list[int]] = defaultdict(list)
    for number, (memory, banks) in enumerate(alike):
        for bank in banks:
            reached_by[memory, bank].append(number)
    return [
        tuple(sorted(chain(*map(groups.__getitem__, numbers)), key=position.__getitem__))
        for numbers in dict.fromkeys(map(tuple, reached_by.values()))
    ]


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
    manners: dict[Hashable, Op] = {}
    for op in users:
        near = chain(
            islice(manners.values(), _MOST_TRIES), islice(reversed(manners.values()), _MOST_TRIES)
        )
        is_alternative = (op.predicate != 1 or op.rotation) and any(
            other.kind == op.kind and _never_meet(other, op) for other in near
        )
        if not is_alternative and found.setdefault((op.kind, op.args[2]), op) is op:
            manners[op.kind, op.predicate, op.rotation] = op
    return tuple(found.values())


def _never_meet(a: Op, b: Op) -> bool:
    return in_other_banks(a, b) or excludes(a.predicate, b.predicate)


def bank_groups(ops: Iterable[Op]) -> dict[Op, list[int]]:
    """The banks that each read and write may reach. Those with the same users have one number."""
    groups: dict[Op, list[int]] = {op: [] for op in ops if op.kind in ("read", "write")}
    for number, users in enumerate(users_of_banks(groups)):
        for op in users:
            groups[op].append(number)
    return groups


class _Holders:
    """The accesses that share one port in one slot. They are of one kind, and in one stage."""

    def __init__(self, stage: int, op: Op) -> None:
        self.stage, self.ops = stage, [op]
        self._predicates: Alternatives | None = None

    def admit(self, op: Op, stage: int) -> bool:
        if stage != self.stage or op.kind != self.ops[0].kind:
            return False
        if len(self.ops) > _MOST_TRIES:
            if self._predicates is None:
                self._predicates = Alternatives()
                for other in self.ops:
                    self._predicates.add(other.predicate)
            if self._predicates.are_excluded_by(op.predicate):
                return True
        return all(other.args[2] == op.args[2] or _never_meet(other, op) for other in self.ops)

    def add(self, op: Op) -> None:
        self.ops.append(op)
        if self._predicates:
            self._predicates.add(op.predicate)


def _next_open(closed: dict[int, int], stage: int) -> int:
    """`closed` leads from a stage to a later one, and is shortened on the way."""
    passed = []
    while stage in closed:
        passed.append(stage)
        stage = closed[stage]
    closed.update(dict.fromkeys(passed, stage))
    return stage


class Reservations:
    """The ports and operators that are taken in one attempt at a schedule."""

    def __init__(
        self,
        ii: int | None,
        unit_limits: Mapping[str, int],
        groups: Mapping[Op, Sequence[int]],
        read_ports: Mapping[Memory, range],
    ) -> None:
        """`groups` are those of `bank_groups`, and `read_ports` those of `fewest_ports`."""
        self._read_ports = read_ports
        self._ii, self._unit_limits, self._groups = ii, unit_limits, groups
        self._units: Counter[tuple[str, int]] = Counter()
        self._holders: dict[tuple[int, int, int], _Holders] = {}
        #: The addresses on a port of any bank. Where there is one, the banks can be one wide RAM.
        self._addresses: dict[tuple[Memory, int, int], Counter[tuple[Value, int]]] = defaultdict(
            Counter
        )
        #: For each manner of use, the stages that have refused it.
        self._closed: dict[Hashable, dict[int, int]] = defaultdict(dict)
        #: The stage of the last access to each address, where another can share its port.
        self._last: dict[Hashable, int] = {}
        #: For each slot, the accesses that could not move to it since one last left it.
        self._refused: dict[int, set[Hashable]] = defaultdict(set)
        self.port: dict[Op, int] = {}

    def _slot(self, stage: int) -> int:
        return stage % self._ii if self._ii else stage

    def take_first(self, op: Op, unit: str, earliest: int) -> int | None:
        """Take the first stage that is free, if any is. Nothing may have been moved yet."""
        if op not in self._groups:
            return self._take_operator(unit, earliest) if unit in self._unit_limits else earliest
        banks = (op.kind, *self._groups[op])
        # Until these banks have refused an access, none needs a search.
        if banks not in self._closed and self._take_port(op, earliest, self._slot(earliest)):
            self._last[banks, op.args[2]] = earliest
            return earliest
        for stage in self._stages_for_access(op, banks, earliest):
            if self._ii and stage >= earliest + self._ii:
                break
            if self._take_port(op, stage, self._slot(stage)):
                self._last[banks, op.args[2]] = stage
                return stage
        return None

    def _take_operator(self, unit: str, earliest: int) -> int | None:
        closed, stage = self._closed[unit], earliest
        while True:
            if stage in closed:
                stage = _next_open(closed, stage)
            if self._ii and stage >= earliest + self._ii:
                return None
            if self._units[key := (unit, self._slot(stage))] < self._unit_limits[unit]:
                self._units[key] += 1
                return stage
            closed[stage] = stage + 1

    def _open_stages(self, manner: Hashable, stage: int) -> Iterator[int]:
        """A stage is closed once the next is asked for."""
        closed = self._closed[manner]
        while True:
            yield (stage := _next_open(closed, stage))
            closed[stage] = stage + 1

    def _stages_for_access(self, op: Op, banks: Hashable, earliest: int) -> Iterator[int]:
        manner, unshared = (banks, op.predicate, op.rotation), self._closed[banks]
        repeated = self._last.get((banks, op.args[2]), -1)
        for stage in islice(self._open_stages(manner, earliest), _MOST_TRIES):
            if earliest <= repeated < stage:
                yield repeated
                repeated = -1
            yield stage
            unshared.setdefault(stage, stage + 1)
        free = _next_open(unshared, earliest)
        for stage in self._open_stages(manner, max(earliest, free - _MOST_TRIES)):
            yield stage
            unshared.setdefault(stage, stage + 1)

    def move(self, op: Op, unit: str, old: int, wanted: Iterable[int]) -> int:
        """Give up a stage for the first of those wanted that is free, if any is."""
        self._release(op, unit, old)
        self._refused.pop(self._slot(old), None)
        is_plain = op in self._groups and op.predicate == 1 and not op.rotation
        manner = (op.kind, *self._groups[op]) if is_plain else op
        for stage in wanted:
            if manner not in (refused := self._refused[self._slot(stage)]):
                if self._take(op, unit, stage):
                    return stage
                refused.add(manner)
        is_back = self._take(op, unit, old)
        assert is_back
        return old

    def _take(self, op: Op, unit: str, stage: int) -> bool:
        slot = self._slot(stage)
        if op in self._groups:
            return self._take_port(op, stage, slot)
        if unit in self._unit_limits:
            if self._units[unit, slot] >= self._unit_limits[unit]:
                return False
            self._units[unit, slot] += 1
        return True

    def _release(self, op: Op, unit: str, stage: int) -> None:
        slot = self._slot(stage)
        if op in self.port:
            port = self.port.pop(op)
            in_use, address = self._addresses[op.memory, slot, port], (op.args[2], stage)
            in_use[address] -= 1
            if not in_use[address]:
                del in_use[address]
            for group in self._groups[op]:
                (others := self._holders[group, slot, port].ops).remove(op)
                if not others:
                    del self._holders[group, slot, port]
        elif unit in self._unit_limits:
            self._units[unit, slot] -= 1

    def _take_port(self, op: Op, stage: int, slot: int) -> bool:
        memory, address, groups, holders = op.memory, op.args[2], self._groups[op], self._holders
        best, best_rank = None, 3
        for port in (op.kind == "read" and self._read_ports.get(memory)) or ports_for(op):
            for group in groups:
                if (held := holders.get((group, slot, port))) and not held.admit(op, stage):
                    break
            else:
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
        for group in groups:
            if held := holders.get((group, slot, best)):
                held.add(op)
            else:
                holders[group, slot, best] = _Holders(stage, op)
        return True
