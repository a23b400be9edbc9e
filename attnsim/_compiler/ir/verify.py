"""Check what every pass may assume of a body, and name the pass that broke it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attnsim._compiler.frontend.places import Location, place_of
from attnsim._compiler.ir.facts import is_flag
from attnsim._compiler.ir.ops import HELD, Op, Value
from attnsim._compiler.ir.regions import Block, If, Invoke, Loop, Node, Task, control_values
from attnsim._core import InternalError

_Problem = tuple[str, Location | None]


def verify(body: Sequence[Node], after: str) -> None:
    """Raises `InternalError`. `after` names the pass that made the body."""
    for problem, where in _Verifier().body(body, None):
        file, line = place_of(where)
        message = f"invalid IR after the pass `{after}`: {problem}"
        raise InternalError("internal", message, file=file, line=line)


class _Verifier:
    def __init__(self) -> None:
        #: Effects that have run, and values that are made from them and from open loops and calls.
        self._known: set[Op] = set()

    def body(self, body: Sequence[Node], owner: Node | None) -> Iterator[_Problem]:
        where = None if owner is None or isinstance(owner, Block) else owner.where
        if isinstance(owner, If):
            if len(owner.arms) != len(body):
                yield "an `If` holds something other than arms", where
        elif [isinstance(node, Block) for node in body] != [True, False] * (len(body) // 2) + [
            True
        ]:
            yield "blocks and regions do not alternate", where
        for node in body:
            yield from self._effects(node) if isinstance(node, Block) else self._region(node)

    def _region(self, node: Node) -> Iterator[_Problem]:
        assert not isinstance(node, Block)
        yield from self._reads(control_values(node), node.where)
        if not isinstance(node, Task | If) and not is_flag(node.guard):
            yield f"the guard of `{node.name}` is not one bit", node.where
        held = [level.counter for level in node.levels] if isinstance(node, Loop) else []
        held += node.parameters if isinstance(node, Invoke) else []
        self._known.update(held)
        yield from self.body(node.body, node)
        if isinstance(node, Loop):
            yield from self._reads([node.again], node.where)
        self._known.difference_update(held)

    def _effects(self, block: Block) -> Iterator[_Problem]:
        known = self._known
        for op in block.effects:
            if op.target is None or op in known:
                yield f"`{op.kind}` is no effect, or stands in two places", op.where
            if op.predicate != 1 and not is_flag(op.predicate):
                yield f"the predicate of a `{op.kind}` is not one bit", op.where
            if problem := self._fault_in(op.args):
                yield problem, op.where
            known.add(op)

    def _reads(self, values: Sequence[Value], where: Location | None) -> Iterator[_Problem]:
        if problem := self._fault_in(values):
            yield problem, where

    def _fault_in(self, values: Sequence[Value]) -> str | None:
        pending, known = list(values), self._known
        while pending:
            if isinstance(op := pending.pop(), int) or op in known:
                continue
            if op.kind in HELD:
                return f"a {op.kind} is read outside its loop or call"
            if op.target is not None:
                return f"the result of a `{op.kind}` of `{op.target.name}` is read before it"
            if op.lo > op.hi:
                return f"a `{op.kind}` has an empty range"
            known.add(op)
            pending += op.args
        return None
