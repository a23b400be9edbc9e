"""Linear forms of values, for addresses and loop bounds."""

from __future__ import annotations

from enum import IntEnum
from math import gcd
from typing import NamedTuple

from attnsim._compiler.ir.ops import Op, Value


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
        terms = [term for term in total.items() if term[1]]
        return Affine(tuple(sorted(terms, key=_age) if terms[1:] else terms), constant)

    def times(self, scale: int) -> Affine:
        terms = [(atom, scale * coefficient) for atom, coefficient in self.terms if scale]
        return Affine(tuple(terms), scale * self.constant)

    def coefficient(self, atom: Op) -> int:
        return next((c for a, c in self.terms if a is atom), 0)

    def bounds(self) -> tuple[int, int]:
        lo = hi = self.constant
        for atom, coefficient in self.terms:
            lo += coefficient * (atom.lo if coefficient > 0 else atom.hi)
            hi += coefficient * (atom.hi if coefficient > 0 else atom.lo)
        return lo, hi

    def stride(self) -> int:
        """What every change in the value is a multiple of; 0 for a constant."""
        return gcd(*[coefficient for _, coefficient in self.terms])

    def divide(self, divisor: int) -> tuple[Affine, Affine]:
        """`self = quotient * divisor + rest`, where the least `rest` is in [0, divisor)."""
        whole, rest, least = [], [], self.constant
        for atom, coefficient in self.terms:
            if coefficient % divisor:
                rest.append((atom, coefficient))
                least += coefficient * (atom.lo if coefficient > 0 else atom.hi)
            else:
                whole.append((atom, coefficient // divisor))
        carry = least // divisor
        return Affine(tuple(whole), carry), Affine(tuple(rest), self.constant - carry * divisor)


def _age(term: tuple[Op, int]) -> tuple[int, int]:
    return term[0].born, term[0].serial


def affine(value: Value, trust: Trust = Trust.PROMISES) -> Affine:
    """The value as a constant plus multiples of other values."""
    if isinstance(value, int):
        return Affine((), value)
    if value.forms and (known := value.forms.get(trust)):
        return known
    pending = [value]
    while True:
        op = pending[-1]
        forms = []
        for argument in op.args if _is_linear(op, trust) else ():
            if isinstance(argument, int):
                forms.append(Affine((), argument))
            elif argument.forms and trust in argument.forms:
                forms.append(argument.forms[trust])
            else:
                pending.append(argument)
                break
        else:
            op.forms = op.forms or {}
            form = op.forms[trust] = _form(op, forms)
            if pending.pop() is value:
                return form


def _is_linear(op: Op, trust: Trust) -> bool:
    if op.kind in ("mul", "shl"):
        return isinstance(op.args[1], int)
    if op.kind == "wrap":
        return trust >= (Trust.NO_OVERFLOW if op.wrap.promised else Trust.ALL)
    return op.kind in ("add", "sub") or (op.kind == "within" and trust >= Trust.PROMISES)


def _form(op: Op, operands: list[Affine]) -> Affine:
    """With no `operands`, the operation is an atom."""
    if not operands:
        return Affine(((op, 1),))
    first, *others = operands
    if op.kind in ("add", "sub"):
        return first.plus(others[0], 1 if op.kind == "add" else -1)
    if others:
        return first.times(others[0].constant if op.kind == "mul" else 1 << others[0].constant)
    return first
