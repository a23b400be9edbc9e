"""Foresee whether a loop's length becomes a constant once the loops around it are unrolled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from attnsim._compiler.ir.logic import literals
from attnsim._compiler.ir.ops import Op, Value, is_pure, walk
from attnsim._compiler.ir.regions import Loop, effects
from attnsim._compiler.ir.storage import Memory


def becomes_constant(loop: Loop, pipeline: Loop, unrolled: Sequence[Loop]) -> bool:
    """`unrolled` are all the loops under the pipeline; one of them may set this one's stride."""
    counters = {each.levels[0].counter for each in unrolled}
    stores: dict[Memory, list[Value]] = defaultdict(list)
    for op in effects(pipeline.body):
        if op.kind == "store" and not op.memory.shape and op.memory in pipeline.locals:
            stores[op.memory].append(op.args[2])
    trips = loop.levels[0].trips
    deciders: Collection[Value] = literals(loop.again) if trips is None else [trips]
    return any(_rests_on(decider, counters, stores) for decider in deciders)


def _rests_on(value: Value, counters: set[Op], stores: dict[Memory, list[Value]]) -> bool:
    pending, seen = [value], set[Memory]()
    while pending:
        for op in walk([pending.pop()]):
            if is_pure(op) or op in counters or op.target in seen:
                continue
            if op.kind != "load" or op.memory not in stores:
                return False
            seen.add(op.memory)
            pending += stores[op.memory]
    return True
