"""Types, and what a statement can see."""

import itertools
import math
import random
from dataclasses import dataclass, field, replace

#: The length of every argument whose type does not state one.
POINTER_WORDS, STREAM_WORDS = 64, 12


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    is_real: bool = False

    def __str__(self):
        return self.name


INTEGERS = [Type(f"{sign}int{bits}_t", bits) for bits in (8, 16, 32, 64) for sign in ("", "u")]
INT, UNSIGNED, LONG, ULONG = INTEGERS[4:]
HALF, FLOAT, DOUBLE = (
    Type(*each, is_real=True) for each in (("half", 16), ("float", 32), ("double", 64))
)


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    shape: tuple = ()
    writable: bool = True

    @property
    def words(self):
        return math.prod(self.shape)

    @property
    def declaration(self):
        extents = "".join(f"[{extent}]" for extent in self.shape)
        return f"{'' if self.writable else 'const '}{self.type} {self.name}{extents}"


@dataclass(frozen=True)
class Counter:
    """A loop's variable, which stays from 0 to `most`."""

    name: str
    most: int


@dataclass
class Program:
    """What all of one program's functions share."""

    random: random.Random
    is_c: bool
    reals: list
    #: Lines that come before the top function.
    definitions: list = field(default_factory=list)
    #: Functions without side effects, as (name, result, parameters).
    functions: list = field(default_factory=list)
    includes: set = field(default_factory=set)
    serial: itertools.count = field(default_factory=itertools.count)


@dataclass(frozen=True)
class Scope:
    program: Program
    variables: tuple = ()
    counters: tuple = ()
    #: How often this code runs in one call of its function, at most.
    repeats: int = 1
    in_pipeline: bool = False
    #: The statements that may cut this code short.
    exits: tuple = ()

    @property
    def random(self):
        return self.program.random

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, stem):
        return f"{stem}{next(self.program.serial)}"

    def any_type(self):
        return self.pick(*self.program.reals) if self.chance(0.45) else self.pick(INT, *INTEGERS)

    def seeing(self, *variables):
        return replace(self, variables=(*self.variables, *variables))

    def counting(self, name, trips):
        counters = (*self.counters, Counter(name, max(trips - 1, 0)))
        return replace(self, counters=counters, repeats=self.repeats * max(trips, 1))

    def arrays(self, *, writable=False, least=1):
        """Those of one dimension."""
        found = [v for v in self.variables if len(v.shape) == 1 and v.words >= least]
        return [v for v in found if v.writable or not writable]

    def pragma(self, text):
        """In one of the spellings that people use."""
        name, _, options = text.partition(" ")
        text = f"{self.pick(name.upper(), name.upper(), name.lower())} {options}".strip()
        return self.pick(*[f"#pragma HLS {text}"] * 4, f'_Pragma("HLS {text}")', f"HLS({text})")
