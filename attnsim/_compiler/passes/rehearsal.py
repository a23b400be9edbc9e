"""Run the code that fills a table at compile time, with the operators' bit-exact models.

Where inputs decide whether a region runs, or how often, every case is followed. So is every call
of the kernel, until no new state turns up. Blocks run as generated Python, for speed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, count
from typing import Any, NamedTuple

from attnsim._compiler.ir.logic import literals
from attnsim._compiler.ir.ops import Op, Value, bounds, walk
from attnsim._compiler.ir.patterns import divide
from attnsim._compiler.ir.regions import Block, Loop, Node, Task, decisions
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.operators.library import fold

#: Past these, the table stays a RAM that the hardware fills.
_MOST_OPERATIONS = 60_000_000
_MOST_STATES = 32
#: What it costs to start a block, and how many cells are copied or compared for one operation.
_BLOCK_OPERATIONS, _CELLS_PER_OPERATION = 30, 8
_FORMULAS = {
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}"},
    **{"div": "divide({0}, {1})", "rem": "{0} - {1} * divide({0}, {1})"},
    **{"shl": "{0} << {1}", "shr": "{0} >> {1}", "and": "{0} & {1}", "or": "{0} | {1}"},
    **{"xor": "{0} ^ {1}", "eq": "+({0} == {1})", "lt": "+({0} < {1})"},
    **{"select": "{1} if {0} else {2}", "parameter": "{0}"},
}


class Fill(NamedTuple):
    """The part of a body that decides what a table holds. No input reaches any of it."""

    table: Memory
    needed: Collection[Op | Memory]
    #: The reads that a ROM would have to serve.
    readers: Collection[Op]
    #: Each node that holds any of those, with the literals of its guard that are among them.
    conditions: Mapping[Node, Sequence[Op]]


def contents_of(fill: Fill, body: Sequence[Node]) -> list[int] | None:
    """The bits of each cell, if every reader always finds the same."""
    try:
        return _Rehearsal(fill).run(body)
    except _NoRomError:
        return None


class _NoRomError(Exception):
    """Readers find different contents, or it takes too long to tell."""


class _State(NamedTuple):
    #: Counters, and the results of loads.
    values: dict[Op, int]
    cells: dict[Memory, list[int]]

    def copy(self) -> _State:
        return _State(dict(self.values), {memory: [*row] for memory, row in self.cells.items()})


_Step = Callable[[list[_State]], list[_State]]


def _first_contents(memory: Memory) -> list[int]:
    """A local starts as all ones, which is csim's poison."""
    cells = [(1 << memory.bits) - 1 if memory.kind == "local" else 0] * memory.cells
    for at, bits in memory.initial.items():
        cells[at] = bits
    return cells


def _wrapped(text: str, bits: int, signed: bool) -> str:
    mask, half = (1 << bits) - 1, 1 << bits - 1
    return f"({text} + {half:#x} & {mask:#x}) - {half:#x}" if signed else f"{text} & {mask:#x}"


def _name(value: Value) -> str:
    return f"({value:#x})" if isinstance(value, int) else f"x{value.serial}"


def _formula(op: Op) -> str:
    args = [_name(argument) for argument in op.args]
    if op.kind == "wrap":
        return _wrapped(args[0], *op.wrap[:2])
    if op.kind == "within":  # the promise does not hold on a path that is not taken
        return f"min(max({args[0]}, {op.lo:#x}), {op.hi:#x})"
    if op.kind == "concat":
        starts = accumulate(op.widths, initial=0)
        return " | ".join(f"{part} << {start}" for part, start in zip(args, starts, strict=False))
    if op.kind == "core":
        return f"fold({op.label!r}, {', '.join(_wrapped(x, 64, False) for x in args)})"
    return _FORMULAS[op.kind].format(*args)


class _Rehearsal:
    """Turns each node into a step, from the states before it to those after it."""

    def __init__(self, fill: Fill) -> None:
        self._fill = fill
        self._found: list[int] | None = None
        self._operations = 0
        self._memories = [item for item in fill.needed if isinstance(item, Memory)]
        self._size = sum(memory.cells for memory in self._memories) // _CELLS_PER_OPERATION
        #: By position in the program: where each of a state's values is set, and last read.
        self._position = self._loop_start = 0
        self._set_at: dict[Op, int] = {}
        self._read_at: dict[Op, int] = {}
        #: For the regions before this place that inputs may skip: their conditions, and a flag.
        self._skips: list[tuple[frozenset[Op], Op]] = []

    def run(self, body: Sequence[Node]) -> list[int] | None:
        call = self._body(body)
        scratch = [memory for memory in self._memories if memory.kind == "local"]

        def whole_call(states: list[_State]) -> list[_State]:
            fresh = {memory: _first_contents(memory) for memory in scratch}
            return [_State({}, state.cells | fresh) for state in call(states)]

        first = _State({}, {memory: _first_contents(memory) for memory in self._memories})
        self._repeat(whole_call, [first], range(0))
        return self._found

    def _spend(self, operations: int) -> None:
        self._operations += operations
        if self._operations > _MOST_OPERATIONS:
            raise _NoRomError

    def _read(self, cells: list[int]) -> None:
        self._spend(len(cells) // _CELLS_PER_OPERATION)
        if self._found is None:
            self._found = [*cells]
        elif self._found != cells:
            raise _NoRomError

    def _distinct(self, states: Iterable[_State], span: range) -> list[_State]:
        """Values that are set and used up within `span` no longer tell states apart."""
        kept: list[_State] = []
        for values, cells in states:
            self._spend(self._size + _BLOCK_OPERATIONS)
            live = {
                op: value
                for op, value in values.items()
                if self._set_at[op] < span.start or self._read_at.get(op, 0) >= span.stop
            }
            if (state := _State(live, cells)) not in kept:
                kept.append(state)
        if len(kept) > _MOST_STATES:
            raise _NoRomError
        return kept

    def _repeat(self, step: _Step, states: list[_State], span: range) -> list[_State]:
        """The states after any number of steps."""
        states, known = self._distinct(states, span), 0
        while fresh := [state.copy() for state in states[known:]]:
            states, known = self._distinct([*states, *step(fresh)], span), len(states)
        return states

    def _body(self, body: Sequence[Node]) -> _Step:
        skips = len(self._skips)
        steps = [self._node(node) for node in body if node in self._fill.conditions]
        del self._skips[skips:]

        def run(states: list[_State]) -> list[_State]:
            for step in steps:
                states = step(states)
            return states

        return run

    def _node(self, node: Node) -> _Step:
        if isinstance(node, Block):
            block = self._function(node.effects, [])

            def run_block(states: list[_State]) -> list[_State]:
                for state in states:
                    block(state)
                return states

            return run_block
        guard, known = (
            1 if isinstance(node, Task) else decisions(node)[0],
            self._fill.conditions[node],
        )
        unknown, excuses = literals(guard).difference(known), self._excuses(guard)
        holds, skipped = self._function([], [*known, *excuses]), Op("input", (), 0, 1)
        self._set_at[skipped] = self._position
        inside = self._loop(node) if isinstance(node, Loop) else self._body(node.body)
        span = range(self._loop_start, self._position + 1)
        self._skips += [(unknown, skipped)] * bool(unknown)
        wanted = [1] * len(known) + [0] * len(excuses)

        def run(states: list[_State]) -> list[_State]:
            entering: list[_State] = []
            passing: list[_State] = []
            for state in states:
                state.values.pop(skipped, None)
                (entering if holds(state) == wanted else passing).append(state)
            for state in entering if unknown else ():
                passing.append(state.copy())
                passing[-1].values[skipped] = 1
            states = passing + inside(entering) if entering else passing
            return self._distinct(states, span) if len(states) > 1 else states

        return run

    def _excuses(self, condition: Value) -> list[Op]:
        """Flags, any of which says that inputs have made the condition false."""
        return [skipped for unknown, skipped in self._skips if unknown <= literals(condition)]

    def _iteration(self, loop: Loop) -> tuple[_Step, range]:
        outer, self._loop_start = self._loop_start, self._position + 1
        body, span = self._body(loop.body), range(self._loop_start, self._position + 1)
        self._loop_start = outer
        return body, span

    def _loop(self, loop: Loop) -> _Step:
        counter, trips, _ = loop.levels[0]
        if counter not in self._fill.needed:
            (body, span), must_run = self._iteration(loop), trips is None or bounds(trips)[0] > 0
            return lambda states: self._repeat(body, body(states) if must_run else states, span)
        length = self._function([], [] if trips is None else [trips])
        self._set_at[counter] = self._position
        (body, _), again = self._iteration(loop), self._function([], [loop.again])

        def run_from(first: _State) -> Iterable[_State]:
            states = [first]
            for turn in count() if trips is None else range(*length(first)):
                for state in states:
                    state.values[counter] = turn
                after, states = body(states), []
                for state in after:
                    if loop.again == 1 or all(again(state)):
                        states.append(state)
                    else:
                        yield state
                if not states:
                    return
                self._spend(_BLOCK_OPERATIONS)
            yield from states

        return lambda states: [last for first in states for last in run_from(first)]

    def _function(
        self, effects: Sequence[Op], results: Sequence[Value]
    ) -> Callable[[_State], list[int]]:
        """Python that runs those of `effects` that matter, and then computes `results`."""
        self._position += 1
        names: dict[str, Any] = {"divide": divide, "fold": fold, "read": self._read}
        lines: list[str] = []
        made: set[Op] = set()

        def compute(values: Iterable[Value]) -> None:
            for op in walk(values, made, lambda op: op.target is None):
                made.add(op)
                if op.target is None and op.args:
                    lines.append(f"{_name(op)} = {_formula(op)}")
                else:
                    names[f"op{op.serial}"], self._read_at[op] = op, self._position
                    lines.append(f"{_name(op)} = values.get(op{op.serial}, {op.lo:#x})")

        for op in effects:
            names |= {f"op{op.serial}": op, f"memory{op.serial}": op.memory}
            row = f"cells[memory{op.serial}]"
            if op in self._fill.readers:
                compute(excuses := self._excuses(op.predicate))
                lines.append(f"if not any([{', '.join(map(_name, excuses))}]): read({row})")
            if op not in self._fill.needed:
                continue
            compute(op.args if op.kind == "store" else op.args[1:])
            memory, index = op.memory, _name(op.args[1])
            is_inside = f"0 <= {index} < {memory.cells}"
            if op.kind == "store":
                bits = _wrapped(_name(op.args[2]), memory.bits, False)
                lines.append(f"if {_name(op.predicate)} and {is_inside}: {row}[{index}] = {bits}")
            else:
                cell = _wrapped(f"{row}[{index}]", memory.bits, memory.signed)
                lines.append(f"values[op{op.serial}] = {_name(op)} = {cell} if {is_inside} else 0")
                self._set_at[op] = self._position
                made.add(op)
        compute(results)
        names["spend"] = self._spend
        lines += [
            f"spend({len(lines) + _BLOCK_OPERATIONS})",
            f"return [{', '.join(map(_name, results))}]",
        ]
        exec("\n    ".join(["def run(state):", "values, cells = state", *lines]), names)
        return names["run"]  # type: ignore[no-any-return]
