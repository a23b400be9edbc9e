"""Values as C, with a guard on every use that could tell one period of a loop from the next."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from attnsim._compiler import Op, Value, bits_for, bounds, range_of, walk
from attnsim._estimate.timing.slice import Slice
from attnsim._estimate.timing.state import Drift, State

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "shl": "<<"}
#: Sums of values this wide fit a `Word`.
_WORD_BITS = 60
#: A narrower wrap is taken to recur, and a wider one never to happen.
_RECURRING_WRAP_BITS = 16


class Code(NamedTuple):
    """A C expression, and how it moves with the linear words."""

    text: str
    drift: Drift = ()


def width_of(*values: Value) -> int:
    """The bits of a C integer that holds all of the values: a multiple of 64."""
    bits = max(bits_for(*bounds(value)) for value in values)
    return 64 if bits <= _WORD_BITS else max(2, bits // 64 + 1) * 64


def type_of(width: int) -> str:
    """The C type of this width."""
    return "Word" if width == 64 else f"_BitInt({width})"


def literal(number: int) -> str:
    """The number as C, however wide it is."""
    return f"({number}{'ll' if abs(number) >> 63 == 0 else 'wb'})"


def wrapped(text: str, width: int, bits: int, signed: bool) -> str:
    """`text` must have at least `bits` bits."""
    spare, type_ = width - bits, type_of(width)
    if signed:
        return f"({type_})({text}) << {spare} >> {spare}"
    return f"({type_})({text}) & ({type_}){literal((1 << bits) - 1)}"


def _sum(a: Drift, b: Drift, scale: int) -> Drift:
    total = dict(a)
    for word, coefficient in b:
        total[word] = total.get(word, 0) + scale * coefficient
    return tuple(sorted(item for item in total.items() if item[1]))


class Scope:
    """A run of statements within which no value changes."""

    def __init__(
        self, state: State, slice_: Slice, lines: list[str], atom: Callable[[Op], Code]
    ) -> None:
        self.lines, self._state, self._atom = lines, state, atom
        self._is_recomputed = slice_.is_recomputed
        self._made: dict[Op, Code] = {}

    def code(self, value: Value) -> Code:
        if isinstance(value, int):
            return Code(literal(value))
        for op in walk([value], self._made, self._is_recomputed):
            if self._is_recomputed(op):
                text, drift = self._compute(op)
                self.lines.append(f"{type_of(width_of(op))} x{op.serial} = {text};")
                self._made[op] = Code(f"x{op.serial}", drift)
            else:
                self._made[op] = self._atom(op)
        return self._made[value]

    def text(self, value: Value, modulus: int = 0) -> str:
        """For a use of the value itself, or of its remainder by `modulus`."""
        return self._pinned(self.code(value), modulus)

    def formula(self, op: Op) -> str:
        """For keeping its result."""
        return self._pinned(self._compute(op), 0)

    def _pinned(self, code: Code, modulus: int) -> str:
        text, drift = code
        if drift:
            self.lines.append(f"pin({self._state.guard(drift, modulus)});")
        return text

    def count(self, value: Value) -> str:
        """A number of trips or words, as a `Word`."""
        text = self.text(value)
        if width_of(value) == 64:
            return text
        return f"(Word)({text} < 0 ? 0 : {text} < ENDLESS ? {text} : ENDLESS)"

    def _compute(self, op: Op) -> Code:
        width = width_of(op, *op.args)
        if width == 64 and (drifting := self._drifting(op)):
            return drifting
        type_, kind = type_of(width), op.kind
        if kind == "wrap":
            bits, signed, _ = op.wrap
            text = self.text(op.args[0], 1 << bits if bits <= _RECURRING_WRAP_BITS else 0)
            return Code(wrapped(text, width, bits, signed))
        first, last = op.args[0], op.args[-1]
        modulus = last if kind == "rem" and isinstance(last, int) and width == 64 else 0
        modulus = abs(modulus) if bounds(first)[0] >= 0 else 0
        operands = [f"({type_}){self.text(argument, modulus)}" for argument in op.args]
        a, b = operands[0], operands[-1]
        if kind in _OPERATORS:
            return Code(f"{a} {_OPERATORS[kind]} {b}")
        if kind == "concat":
            starts = [sum(op.widths[:position]) for position in range(len(operands))]
            parts = zip(operands, starts, op.args, strict=True)
            return Code(" | ".join(f"{text} << {start}" for text, start, part in parts if part))
        forms = {
            "shr": f"{a} >> (int)({b} < {width} ? {b} : {width - 1})",
            "div": f"{b} == -1 ? -{a} : {b} ? {a} / {b} : 0",
            "rem": f"{b} && {b} != -1 ? {a} % {b} : 0",
            "eq": f"{a} == {b}",
            "lt": f"{a} < {b}",
            "select": f"{a} ? {operands[len(operands) // 2]} : {b}",
            "within": a,
            "parameter": a,
        }
        return Code(forms[kind])

    def _drifting(self, op: Op) -> Code | None:
        """An operation that follows a drift, or compares two values that have one."""
        kind, factor = op.kind, op.args[-1]
        a, b = self.code(op.args[0]), self.code(factor)
        if not a.drift and not b.drift:
            return None
        if kind in ("add", "sub"):
            drift = _sum(a.drift, b.drift, 1 if kind == "add" else -1)
            return Code(f"{a.text} {_OPERATORS[kind]} {b.text}", drift)
        if kind in ("mul", "shl") and isinstance(factor, int):
            scale = factor if kind == "mul" else 1 << factor
            return Code(f"{a.text} * {literal(scale)}", _sum((), a.drift, scale))
        if kind in ("eq", "lt"):
            guard = self._state.guard(_sum(a.drift, b.drift, -1))
            test = "at_zero" if kind == "eq" else "below_zero"
            return Code(f"{test}({guard}, {a.text} - {b.text})")
        if kind == "wrap" and op.wrap.bits > _RECURRING_WRAP_BITS:
            bits, signed, _ = op.wrap
            lo, hi = map(literal, range_of(bits, signed))
            self.lines.append(f"keep_within({self._state.guard(a.drift)}, {a.text}, {lo}, {hi});")
            return Code(wrapped(a.text, 64, bits, signed), a.drift)
        return a if kind in ("within", "parameter") else None
