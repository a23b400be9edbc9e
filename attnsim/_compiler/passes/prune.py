"""Remove effects that nothing can observe, and the loops that they leave empty."""

from __future__ import annotations

from collections import defaultdict

from attnsim._compiler.ir.ops import Op, Value
from attnsim._compiler.ir.regions import (
    Block,
    Invoke,
    Loop,
    Node,
    decisions,
    effects,
    nodes,
)
from attnsim._compiler.ir.storage import Memory

_READS = ("load", "get", "read")
_WRITES = ("store", "set", "write")


def mark_constants(body: list[Node]) -> None:
    """A static that is never written is a table."""
    written = {op.memory for op in effects(body) if op.kind == "store"}
    for op in effects(body):
        if op.memory.kind == "static" and op.memory not in written:
            op.memory.is_constant = True


def prune(body: list[Node]) -> list[Node]:
    """Changes the nodes in place. An empty loop goes, and may leave more effects unobserved."""
    while True:
        before = sum(1 for _ in nodes(body))
        body = _without_dead(body, _live_effects(body), set())
        if sum(1 for _ in nodes(body)) == before:
            return body


def _place(op: Op) -> int | None:
    """The cell, or after banking the bank, if it is a constant."""
    return op.args[1] if isinstance(op.args[1], int) else None


def _live_effects(body: list[Node]) -> set[Op]:
    pending: list[Value] = []
    writers: dict[Memory, dict[int | None, list[Op]]] = defaultdict(lambda: defaultdict(list))
    for node in nodes(body):
        pending += decisions(node)
    for op in effects(body):
        if op.kind in _WRITES and not (op.memory.is_external or op.memory.is_kept):
            writers[op.memory][_place(op)].append(op)
        elif op.kind not in (*_READS, "can_pop", "can_push", "level"):
            pending.append(op)
    live: set[Op] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, int) or value in live:
            continue
        live.add(value)
        pending += value.args
        if not value.is_pure and value.kind in _READS and (waiting := writers.get(value.memory)):
            place = _place(value)
            for key in list(waiting) if place is None else (place, None):
                pending += waiting.pop(key, ())
    return live


def _without_dead(body: list[Node], live: set[Op], shared: set[object]) -> list[Node]:
    """`shared` gathers the bodies that later calls repeat."""
    kept: list[Node] = []
    for node in body:
        if isinstance(node, Block):
            node.effects = [op for op in node.effects if op in live]
            if kept and isinstance(kept[-1], Block):
                kept[-1].effects += node.effects
                continue
        else:
            node.body = _without_dead(node.body, live, shared)
            if isinstance(node, Invoke):
                node.parameters = [parameter for parameter in node.parameters if parameter in live]
            may_not_end = isinstance(node, Loop) and node.levels[0].trips is None
            is_empty = all(isinstance(n, Block) and not n.effects for n in node.body)
            if isinstance(node, Invoke) and node.sharing:
                shared.update([] if is_empty else [node.sharing.body])
                is_empty = node.sharing.body not in shared
            if is_empty and not may_not_end:
                continue
        kept.append(node)
    return kept
