"""Build pure operations, folding and sharing them on the way."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from math import gcd
from typing import Any

from attnsim._compiler.ir.affine import Affine, Terms, Trust, affine
from attnsim._compiler.ir.facts import implies, is_flag
from attnsim._compiler.ir.logic import Logic
from attnsim._compiler.ir.ops import Op, Value, Wrap, bounds, range_of
from attnsim._compiler.ir.patterns import (
    agree_at_edge,
    commuted,
    constant_gap,
    continued,
    covering,
    deciding,
    divide,
    is_index,
    of_kind,
    pieces,
    with_constant,
)
from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.operators.library import fold

_WORD_BITS = 32
_COMMUTING = ("add", "mul", "and", "or", "xor", "eq")
_COMMUTING_CORES = ("_add", "_mul")


class Values(Logic):
    """Makes pure operations. It folds them, and gives equal ones as one object."""

    def __init__(self) -> None:
        super().__init__()
        self._splits: dict[tuple[Op, int, Trust], tuple[Value, Value]] = {}
        self._sums: dict[Terms, Value] = {}

    def rebuild(self, op: Op, args: Sequence[Value]) -> Value:
        """The same operation on other arguments."""
        self.where = op.where
        made: Value
        if op.kind == "core":
            made = self.core(op.label, *args)
        elif op.kind in ("wrap", "within"):
            assert isinstance(op.detail, tuple)
            made = getattr(self, op.kind)(args[0], *op.detail)
        elif op.kind == "concat":
            made = self.concat(list(zip(args, op.widths, strict=True)))
        else:
            made = getattr(self, op.kind + "_" * (op.kind in ("and", "or")))(*args)
        if isinstance(made, Op) and made.kind == op.kind:
            made.name, made.binding = made.name or op.name, made.binding or op.binding
        return made

    def copy(self, op: Op, args: Sequence[Value]) -> Value:
        """As `rebuild`, for arguments so like the operation's own that nothing new can fold."""
        self.where = op.where
        if op.kind in _COMMUTING or (op.kind == "core" and op.label.endswith(_COMMUTING_CORES)):
            args = commuted(*args)
        made = self.make(op.kind, tuple(args), op.lo, op.hi, op.detail)
        if isinstance(made, Op):
            made.name, made.binding = made.name or op.name, made.binding or op.binding
        return made

    def add(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        if isinstance(b, int):
            if isinstance(a, int) or b == 0:
                return a + b if isinstance(a, int) else a
            if a.kind == "add" and isinstance(a.args[1], int):
                return self.add(a.args[0], a.args[1] + b)
            return self.make("add", (a, b), a.lo + b, a.hi + b)
        assert isinstance(a, Op)
        return self.make("add", (a, b), a.lo + b.lo, a.hi + b.hi)

    def sub(self, a: Value, b: Value) -> Value:
        if isinstance(b, int):
            return self.add(a, -b)
        if (gap := constant_gap(a, b)) is not None:
            return gap
        (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
        return self.make("sub", (a, b), a_lo - b_hi, a_hi - b_lo)

    def mul(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        if isinstance(b, int) and b > 0 and b & (b - 1) == 0:
            return self.shl(a, b.bit_length() - 1)
        if isinstance(b, int) and b == -1:
            return self.sub(0, a)
        corners = [x * y for x in bounds(a) for y in bounds(b)]
        return self.make("mul", (a, b), min(corners), max(corners))

    def div(self, a: Value, b: Value) -> Value:
        lo, hi = bounds(a)
        if isinstance(b, int) and b > 0:
            if lo >= 0:
                return self.split(a, b, Trust.NONE)[0]
            if b & (b - 1) == 0:
                rounding = self.select(self.lt(a, 0), b - 1, 0)
                return self.shr(self.add(a, rounding), b.bit_length() - 1)
        if isinstance(b, int):
            return self.make("div", (a, b), *sorted((divide(lo, b), divide(hi, b))))
        most = max(-lo, hi)
        return self.make("div", (a, b), 0 if min(lo, b.lo) >= 0 else -most, most)

    def rem(self, a: Value, b: Value) -> Value:
        lo, hi = bounds(a)
        if isinstance(b, int):
            if b > 0 and lo >= 0:
                return self.split(a, b, Trust.NONE)[1]
            if isinstance(a, int) or b & (b - 1) == 0:
                return self.within(self.sub(a, self.mul(self.div(a, b), b)), -abs(b), abs(b))
        most = max(map(abs, bounds(b))) - 1
        return self.make("rem", (a, b), max(min(lo, 0), -most), min(max(hi, 0), most))

    def split(
        self, value: Value, divisor: int, trust: Trust = Trust.PROMISES
    ) -> tuple[Value, Value]:
        """Quotient and remainder of a value that is not negative, with no divider if it can."""
        if divisor == 1:
            return value, 0
        if isinstance(value, int):
            return divmod(value, divisor)
        if (key := (value, divisor, trust)) not in self._splits:
            self._splits[key] = self._split(value, divisor, trust)
        return self._splits[key]

    def _split(self, value: Value, divisor: int, trust: Trust) -> tuple[Value, Value]:
        for level in dict.fromkeys((min(trust, Trust.NO_OVERFLOW), trust)):
            quotient, rest = affine(value, level).divide(divisor)
            if rest.bounds()[1] < divisor:
                return self.linear(quotient), self.linear(rest)
        if divisor & (divisor - 1) == 0:
            shift, low = divisor.bit_length() - 1, self.linear(rest)
            carry = self.make("shr", (low, shift), 0, bounds(low)[1] >> shift)
            return self.add(self.linear(quotient), carry), self._low_bits(rest, shift)
        whole: Value = 0
        if rest.bounds()[1] < bounds(value)[1]:  # so lanes that are whole blocks apart stay apart
            whole, value = self.linear(quotient), self.linear(rest)
        value = self.within(value, 0, bounds(value)[1])
        carry = self.make("div", (value, divisor), 0, bounds(value)[1] // divisor)
        return self.add(whole, carry), self.make("rem", (value, divisor), 0, divisor - 1)

    def linear(self, form: Affine) -> Value:
        if form.terms not in self._sums:  # the copies of an unrolled access differ in the constant
            total: Value = 0
            for atom, coefficient in form.terms:
                step = self.add if coefficient > 0 else self.sub
                total = step(total, self.mul(atom, abs(coefficient)))
            self._sums[form.terms] = total
        return self.add(self._sums[form.terms], form.constant)

    def _places(self, count: Value) -> Value:
        """A shift's count is never negative, but rebuilding it can loosen its range."""
        lo, hi = bounds(count)
        return count if lo >= 0 else self.within(count, 0, hi) if hi >= 0 else 0

    def shl(self, a: Value, b: Value) -> Value:
        b = self._places(b)
        if isinstance(b, int):
            if b == 0 or isinstance(a, int):
                return a << b if isinstance(a, int) else a
            if inner := with_constant(a, "shl"):
                return self.shl(inner[0], inner[1] + b)
            return self.make("shl", (a, b), a.lo << b, a.hi << b)
        corners = [x << y for x in bounds(a) for y in bounds(b)]
        return self.make("shl", (a, b), min(corners), max(corners))

    def shr(self, a: Value, b: Value) -> Value:
        b = self._places(b)
        if isinstance(b, int) and isinstance(a, Op):
            if b == 0:
                return a
            if inner := with_constant(a, "shr"):
                return self.shr(inner[0], inner[1] + b)
            if inner := with_constant(a, "shl"):
                move = inner[1] - b
                return self.shl(inner[0], move) if move >= 0 else self.shr(inner[0], -move)
            if (kept := deciding(a, -1 << b)) is not a:
                return self.shr(kept, b)
            if a.kind == "concat":
                return self.field(a, b, max(1, sum(a.widths) - b))
            if is_index(a):
                quotient, rest = affine(a, Trust.NONE).divide(1 << b)
                if rest.bounds()[1] < 1 << b:
                    return self.linear(quotient)
        corners = [x >> y for x in bounds(a) for y in bounds(b)]
        return self.make("shr", (a, b), min(corners), max(corners))

    def and_(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        if is_flag(a) and is_flag(b):
            return self.both(a, b)
        if isinstance(b, int):
            if isinstance(a, int):
                return a & b
            if b == -1:
                return a
            if b & (b + 1) == 0:
                return self.wrap(a, b.bit_length(), False) if b else 0
            if b < 0 <= a.lo:
                return self.and_(a, b & (1 << a.hi.bit_length()) - 1)
            if b.bit_length() > _WORD_BITS and b > 0 and (b ^ b << 1).bit_count() <= 4:
                return self._masked(a, b)
        tops = [hi for lo, hi in (bounds(a), bounds(b)) if lo >= 0]
        return self.make("and", (a, b), *((0, min(tops)) if tops else covering(a, b)))

    def _masked(self, value: Value, mask: int) -> Value:
        """Clearing part of a wide word is only wiring."""
        fields: list[tuple[Value, int]] = []
        start = 0
        for digit, run in groupby(f"{mask:b}"[::-1]):
            width = len(list(run))
            fields.append((self.field(value, start, width) if digit == "1" else 0, width))
            start += width
        return self.concat(fields)

    def _merged(self, a: Value, b: Value) -> Value | None:
        """So is filling it in again."""
        fields: list[tuple[Value, int]] = []
        end = 0
        for start, width, part in sorted([*pieces(a), *pieces(b)], key=lambda piece: piece[0]):
            if start < end:
                return None
            fields += [(0, start - end), (part, width)]
            end = start + width
        return self.concat(fields)

    def or_(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        if is_flag(a) and is_flag(b):
            return self.either(a, b)
        if isinstance(b, int) and (isinstance(a, int) or b == 0):
            return a | b if isinstance(a, int) else a
        for high, low in ((a, b), (b, a)):
            shifted = with_constant(high, "shl")
            is_below = shifted and bounds(low)[0] >= 0 and bounds(low)[1] >> shifted[1] == 0
            if shifted and is_below and shifted[1] < _WORD_BITS and is_index(high):
                return self.add(high, low)
        if min(bounds(a)[0], bounds(b)[0]) >= 0 and (merged := self._merged(a, b)) is not None:
            return merged
        return self.make("or", (a, b), *covering(a, b))

    def xor(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        if isinstance(b, int):
            if isinstance(a, int):
                return a ^ b
            if b == 0:
                return a
            if inner := with_constant(a, "xor"):
                return self.xor(inner[0], inner[1] ^ b)
        return self.make("xor", (a, b), *covering(a, b))

    def eq(self, a: Value, b: Value) -> Value:
        a, b = commuted(a, b)
        (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
        if a_hi < b_lo or b_hi < a_lo:
            return 0
        if a is b or isinstance(a, int):
            return 1
        if isinstance(b, int) and is_flag(a):
            return a if b else self.not_(a)
        if isinstance(b, int) and a.kind == "wrap":
            # Where the wrap only renames values, test the original, as other tests of it do.
            (lo, hi), period = bounds(a.args[0]), 1 << a.wrap.bits
            if hi - lo < period:
                return self.eq(a.args[0], lo + (b - lo) % period)
        rest: Value = a
        choices = []
        while isinstance(b, int) and (choice := of_kind(rest, "select")):
            if not isinstance(choice.args[1], int) or not choice.lo <= b <= choice.hi:
                break
            choices.append(choice)
            rest = choice.args[2]
        if choices:
            found = self.eq(rest, b)
            for choice in reversed(choices):
                found = self.select(choice.args[0], int(choice.args[1] == b), found)
            return found
        return self.make("eq", (a, b), 0, 1)

    def lt(self, a: Value, b: Value) -> Value:
        (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
        if a_hi < b_lo or a_lo >= b_hi or a is b:
            return int(a_hi < b_lo)
        if (gap := constant_gap(a, b)) is not None:
            return int(gap < 0)
        return self.make("lt", (a, b), 0, 1)

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        if isinstance(condition, int):
            return a if condition else b
        if negated := with_constant(condition, "xor"):
            return self.select(negated[0], b, a)
        if (inner := of_kind(a, "select")) and implies(condition, inner.args[0]):
            a = inner.args[1]
        if (inner := of_kind(b, "select")) and inner.args[0] is condition:
            b = inner.args[2]
        if a == b or agree_at_edge(condition, a, b):
            return a
        if is_flag(a) and is_flag(b):
            return self.either(self.both(condition, a), self.both(self.not_(condition), b))
        (a_lo, a_hi), (b_lo, b_hi) = bounds(a), bounds(b)
        lo, hi = min(a_lo, b_lo), max(a_hi, b_hi)
        if condition.kind == "lt" and condition.args == (a, b):
            hi = min(a_hi, b_hi)
        elif condition.kind == "lt" and condition.args == (b, a):
            lo = max(a_lo, b_lo)
        return self.make("select", (condition, a, b), lo, hi)

    def at_least(self, value: Value, floor: int) -> Value:
        return self.select(self.lt(value, floor), floor, value)

    def wrap(self, value: Value, bits: int, signed: bool, promised: bool = False) -> Value:
        least, most = range_of(bits, signed)
        lo, hi = bounds(value)
        if least <= lo and hi <= most:
            return value
        if lo == hi:
            return self.add(value, -((lo - least) >> bits << bits))
        assert isinstance(value, Op)
        if value.kind == "wrap" and value.wrap.bits >= bits:
            return self.wrap(value.args[0], bits, signed, promised and value.wrap.promised)
        if (moved := with_constant(value, "shl")) and moved[1] >= bits:
            return 0
        if (kept := deciding(value, (1 << bits) - 1)) is not value:
            return self.wrap(kept, bits, signed)
        if value.kind == "concat" and sum(value.widths) > bits:
            return self.wrap(self.field(value, 0, bits), bits, signed)
        if not promised and is_index(value):
            rest = affine(value, Trust.NONE).divide(1 << bits)[1]
            if rest.bounds()[1] <= most:
                return self.linear(rest)
            if not signed and rest.stride() % 2 == 0:
                return self._low_bits(rest, bits)
        return self._wrap(value, bits, signed, promised)

    def _low_bits(self, form: Affine, bits: int) -> Value:
        """The lowest of them, which the stride leaves alone, stay a constant that names a bank."""
        step = gcd(form.stride(), 1 << bits - 1)
        steps, lowest = form.divide(step)
        digit = self._wrap(self.linear(steps), bits + 1 - step.bit_length(), False, False)
        return self.add(self.mul(digit, step), lowest.constant)

    def _wrap(self, value: Value, bits: int, signed: bool, promised: bool) -> Value:
        return self.make("wrap", (value,), *range_of(bits, signed), Wrap(bits, signed, promised))

    def within(self, value: Value, least: int, most: int) -> Value:
        lo, hi = bounds(value)
        if (least <= lo and hi <= most) or hi < least or most < lo:
            return value
        return self.make("within", (value,), max(lo, least), min(hi, most), (least, most))

    def field(self, value: Value, start: int, bits: int) -> Value:
        """`bits` bits from bit `start`, unsigned."""
        if not (joined := of_kind(value, "concat")):
            return self.wrap(self.shr(value, start), bits, False)
        pieces, position = [], 0
        for part, width in zip(joined.args, joined.widths, strict=True):
            first, last = max(start, position), min(start + bits, position + width)
            if first < last:
                pieces.append((self.field(part, first - position, last - first), last - first))
            position += width
        return self.concat(pieces)

    def concat(self, fields: Sequence[tuple[Value, int]]) -> Value:
        parts: list[Value] = []
        widths: list[int] = []
        for value, width in fields:
            value = self.wrap(value, width, False) if width else 0
            if (inner := of_kind(value, "concat")) and sum(inner.widths) == width:
                parts += inner.args
                widths += inner.widths
            elif parts and (source := continued(parts[-1], widths[-1], value, width)):
                widths[-1] += width
                parts[-1] = self.field(*source, widths[-1])
            elif width:
                parts.append(value)
                widths.append(width)
        if len(parts) <= 1 or not any(parts[1:]):
            return parts[0] if parts else 0
        if len(filled := [at for at, part in enumerate(parts) if part != 0]) == 1:
            return self.shl(parts[filled[0]], sum(widths[: filled[0]]))
        lo = hi = 0
        for part, width in zip(reversed(parts), reversed(widths), strict=True):
            lo, hi = (lo << width) + bounds(part)[0], (hi << width) + bounds(part)[1]
        return self.make("concat", tuple(parts), lo, hi, tuple(widths))

    def core(self, name: str, *operands: Value) -> Value:
        operator = OPERATORS[name]
        if isinstance(operands[0], int) and isinstance(operands[-1], int):
            patterns: Any = (self.wrap(x, 64, False) for x in operands)
            return fold(name, *patterns)
        if name.endswith(_COMMUTING_CORES):
            operands = commuted(*operands)
        return self.make("core", operands, *range_of(operator.result_bits, False), name)
