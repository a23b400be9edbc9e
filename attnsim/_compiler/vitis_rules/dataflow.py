"""Find the dataflow regions that Vitis refuses. It runs once loops are unrolled."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from attnsim._compiler.ir.affine import affine
from attnsim._compiler.ir.facts import excludes
from attnsim._compiler.ir.ops import Op, Value, walk
from attnsim._compiler.ir.regions import (
    Block,
    Dataflow,
    Loop,
    Node,
    Task,
    decisions,
    effects,
    nodes,
    values_in,
)
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.ir.values import Values
from attnsim._compiler.passes.banks import locate
from attnsim._compiler.passes.dataflow import tasks_of
from attnsim._compiler.passes.races import meet_later
from attnsim._compiler.vitis_rules import rules
from attnsim._core import Diagnostic

_VERBS = {"load": "read", "pop": "read", "store": "write", "push": "write"}


class _Use(NamedTuple):
    """An access, with its process and all that decides whether it runs."""

    process: Task
    op: Op
    conditions: tuple[Value, ...]


def check_dataflow(body: list[Node], notes: list[Diagnostic]) -> None:
    """Add a diagnostic to `notes` for each rule that a region breaks."""
    for node in nodes(body):
        if isinstance(node, Dataflow) and not node.runs_freely:
            notes += _shared_channels(_uses(_processes(node)))
        elif isinstance(node, Loop) and len(node.body) == 3:
            region = node.body[1]
            if isinstance(region, Dataflow) and region.name == node.name:
                notes += _across_iterations(node, _processes(region))


def _processes(region: Dataflow) -> list[Task]:
    """As Vitis forms them: it makes one process of all the arms of a branch."""
    found: list[Task] = []
    before: Value = 1
    for task in tasks_of(region):
        guard = next((decisions(node)[0] for node in nodes(task.body) if decisions(node)), 1)
        if isinstance(guard, Op) and (guard is before or excludes(guard, before)):
            found[-1].body += task.body
        else:
            found.append(task)
        before = guard
    return found


def _uses(processes: Sequence[Task]) -> list[_Use]:
    def inside(process: Task, body: Sequence[Node], outer: tuple[Value, ...]) -> Iterator[_Use]:
        for node in body:
            if isinstance(node, Block):
                moves = (op for op in node.effects if op.kind in _VERBS)
                yield from (_Use(process, op, (*outer, op.predicate)) for op in moves)
            else:
                yield from inside(process, node.body, (*outer, *decisions(node)))

    found = (use for process in processes for use in inside(process, process.body, ()))
    return [use for use in found if not use.op.memory.is_marked_shared]


def _shared_channels(uses: Sequence[_Use]) -> Iterator[Diagnostic]:
    values = Values()
    banks = cache(lambda memory, index: locate(values, memory, index).banks)
    written = {use.op.memory for use in uses if use.op.kind == "store"}
    sharers_of = Counter(memory for memory, _ in {(use.op.memory, use.process) for use in uses})
    users: dict[Hashable, dict[Task, Op]] = defaultdict(dict)
    for process, op, _ in uses:
        memory, claims = op.memory, list[Hashable]()
        if memory.bundle is not None:
            claims = [(memory.bundle, op.kind)]
        elif sharers_of[memory] <= _most_users(memory):
            continue
        elif memory.kind == "stream":
            claims = [(memory, bank, op.kind) for bank in banks(memory, op.args[1])]
        elif memory in written and _is_exclusive(process, op):
            claims = [(memory, memory.channel_of(bank)) for bank in banks(memory, op.args[1])]
        for claim in claims:
            users[claim].setdefault(process, op)
    reported = set[Hashable]()
    for sharers in users.values():
        memory = (op := list(sharers.values())[-1]).memory
        subject, most = memory.bundle or memory, _most_users(memory)
        rule = rules.SHARED_RESULT if memory.is_external else rules.SHARED_ARRAY
        if memory.bundle or memory.kind == "stream":
            rule = rules.SHARED_BUNDLE if memory.bundle else rules.SHARED_STREAM
        if len(sharers) > most and (subject, op.kind) not in reported:
            reported.add((subject, op.kind))
            *first, (last, op) = list(sharers.items())[: most + 1]
            names = f"{', '.join(f'`{task.name}`' for task, _ in first)} and `{last.name}`"
            yield rule.broken_at(op.where, processes=names, verb=_VERBS[op.kind], name=subject.name)


def _most_users(memory: Memory) -> int:
    """Of a bank, of one end of a FIFO, or of one side of a bundle."""
    return 1 if memory.kind == "stream" or memory.is_external else 2


def _is_exclusive(process: Task, op: Op) -> bool:
    """Whether an access counts towards its array's users.

    Vitis merges loops that share an array, and passes registers from process to process.
    """
    if process.call is None or op.memory.is_registers or not op.memory.shape:
        return False
    return op.kind == "store" or not op.memory.is_external


def _across_iterations(loop: Loop, processes: Sequence[Task]) -> Iterator[Diagnostic]:
    if loop.levels[0].trips is not None and loop.again != 1:
        where = loop.again.where if isinstance(loop.again, Op) else None
        yield rules.EXIT_FROM_DATAFLOW.broken_at(where or loop.where, name=loop.name)
    by_array: dict[Memory, list[_Use]] = defaultdict(list)
    for use in _uses(processes):
        memory = use.op.memory
        if memory.kind in ("local", "static") and memory not in loop.locals and memory.shape:
            by_array[memory].append(use)
    stale = [_stale_read(uses, loop) for uses in by_array.values()]
    for use in filter(None, [*stale, *_scalars_fed_back(loop, processes)]):
        words = {"reader": use.process.name, "loop": loop.name, "name": use.op.memory.name}
        yield rules.KEPT_ACROSS_ITERATIONS.broken_at(use.op.where, **words)


def _stale_read(uses: Sequence[_Use], loop: Loop) -> _Use | None:
    """A read of an array between two processes that needs what an earlier iteration wrote."""
    counter = loop.levels[0].counter
    stores = [use for use in uses if use.op.kind == "store"]
    loads = [use for use in uses if use.op.kind == "load"]
    if not stores or all(use.process is stores[0].process for use in uses):
        return None
    is_occasional = all(_depends_on(counter, store.conditions) for store in stores)
    is_appended = all(affine(store.op.args[1]).coefficient(counter) for store in stores)
    for load in loads:
        is_early = uses.index(load) < uses.index(stores[0])
        is_left = is_occasional and not _depends_on(counter, load.conditions)
        is_left |= is_appended and not _depends_on(counter, load.op.args[1:])
        if (is_early or is_left) and any(meet_later(s.op, load.op, loop) for s in stores):
            return load
    return None


def _scalars_fed_back(loop: Loop, processes: Sequence[Task]) -> Iterator[_Use]:
    """Reads of a variable that another process gave its value in the iteration before."""
    makers = {op: process for process in processes for op in effects(process.body)}
    sources = {
        store.memory: {makers[op] for op in walk(store.args[-1:]) if op in makers}
        for store in effects(loop.body[-1:])
        if store.kind == "store"
    }
    for process in processes if any(sources.values()) else ():
        for op in walk(values_in(process.body), enter=_is_transparent):
            is_carried = op.kind == "load" and op not in makers and not loop.is_invariant(op)
            if is_carried and sources.get(op.memory, set()) - {process}:
                yield _Use(process, op, ())


def _depends_on(counter: Op, values: Iterable[Value]) -> bool:
    return counter in walk(values, enter=_is_transparent)


def _is_transparent(op: Op) -> bool:
    """A pure operation, or a parameter."""
    return op.target is None
