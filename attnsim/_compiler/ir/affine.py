"""Linear forms of values, for addresses and loop bounds."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from math import gcd
from typing import NamedTuple

from attnsim._compiler.ir.ops import Op, Value, walk


class Trust(IntEnum):
    """Which operations a form may look through."""

    NONE = 0
    #: Wraps that a valid program never triggers.
    NO_OVERFLOW = 1
    #: Those, and the promise that an index is inside its array.
    PROMISES = 2
    #: Every wrap: the form then holds only modulo a power of two.
    ALL = 3


Terms = tuple[tuple[Op, int], ...]


class Affine(NamedTuple):
    """`terms` are (atom, coefficient), oldest atom first, with no zero coefficient."""

    terms: Terms = ()
    constant: int = 0

    def plus(self, other: Affine, scale: int = 1) -> Affine:
        constant = self.constant + scale * other.constant
        if not other.terms:
            return Affine(self.terms, constant)
        total = dict(self.terms)
        for atom, coefficient in other.terms:
            total[atom] = total.get(atom, 0) + scale * coefficient
        return Affine(_ordered(total.items()), constant)

    def times(self, scale: int) -> Affine:
        return Affine().plus(self, scale)

    def coefficient(self, atom: Op) -> int:
        return next((c for a, c in self.terms if a is atom), 0)

    def bounds(self) -> tuple[int, int]:
        lo = self.constant + sum(c * (a.lo if c > 0 else a.hi) for a, c in self.terms)
        hi = self.constant + sum(c * (a.hi if c > 0 else a.lo) for a, c in self.terms)
        return lo, hi

    def stride(self) -> int:
        """What every change in the value is a multiple of; 0 for a constant."""
        return gcd(*(coefficient for _, coefficient in self.terms))

    def divide(self, divisor: int) -> tuple[Affine, Affine]:
        """`self = quotient * divisor + rest`, where the least `rest` is in [0, divisor)."""
        whole = tuple((a, c // divisor) for a, c in self.terms if c % divisor == 0)
        rest = Affine(tuple(term for term in self.terms if term[1] % divisor), self.constant)
        carry = rest.bounds()[0] // divisor
        return Affine(whole, carry), Affine(rest.terms, rest.constant - carry * divisor)


def _ordered(terms: Iterable[tuple[Op, int]]) -> Terms:
    return tuple(sorted((t for t in terms if t[1]), key=lambda t: (t[0].born, t[0].serial)))


def affine(value: Value, trust: Trust = Trust.PROMISES) -> Affine:
    """The value as a constant plus multiples of other values."""
    if isinstance(value, int):
        return Affine((), value)
    if value.forms is None or trust not in value.forms:

        def is_open(op: Op) -> bool:
            return (op.forms is None or trust not in op.forms) and _is_linear(op, trust)

        for op in walk([value], enter=is_open):
            if op.forms is None:
                op.forms = {}
            if trust not in op.forms:
                op.forms[trust] = _form(op, trust)
    assert value.forms is not None
    return value.forms[trust]


def _is_linear(op: Op, trust: Trust) -> bool:
    if op.kind in ("mul", "shl"):
        return isinstance(op.args[1], int)
    if op.kind == "wrap":
        return trust >= (Trust.NO_OVERFLOW if op.wrap.promised else Trust.ALL)
    return op.kind in ("add", "sub") or (op.kind == "within" and trust >= Trust.PROMISES)


def _form(op: Op, trust: Trust) -> Affine:
    if not _is_linear(op, trust):
        return Affine(((op, 1),))
    first, *others = (affine(argument, trust) for argument in op.args)
    if op.kind in ("add", "sub"):
        return first.plus(others[0], 1 if op.kind == "add" else -1)
    if others:
        return first.times(others[0].constant if op.kind == "mul" else 1 << others[0].constant)
    return first
