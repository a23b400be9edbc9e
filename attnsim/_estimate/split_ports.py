"""ARRAY_PARTITION of an m_axi argument, which Vitis answers with a port for each part.

Our hardware keeps one port and warns of it, so only csynth's figures follow Vitis here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from math import prod

from attnsim._compiler.ir.storage import Bundle, Memory
from attnsim._compiler.passes.bursts import Transfer
from attnsim._compiler.schedule.result import Schedule


def ports_of(bundle: Bundle, memories: Iterable[Memory]) -> int:
    splits = (memory.port_splits.values() for memory in memories if memory.bundle is bundle)
    return max((prod(parts for _, parts in split) for split in splits), default=1)


def reported_ii(schedule: Schedule) -> int:
    """The II that the busiest of those ports would allow."""
    ii, limit = schedule.ii or 1, schedule.limit
    if not limit or limit.kind != "channel" or not any(op.memory.port_splits for op in limit.ops):
        return ii
    moves = {op.detail: op for op in schedule.ops if op.kind in ("read_data", "write_data")}
    words: Counter[Hashable] = Counter()
    for transfer, op in moves.items():
        assert isinstance(transfer, Transfer)
        for offset in range(0, transfer.run_bytes, transfer.word_bytes):
            at, port = transfer.first_byte + offset, 0
            for stride, parts in op.memory.port_splits.values():
                port = port * parts + at // stride % parts
            words[op.memory.bundle, op.kind, port] += 1
    assert schedule.loop is not None
    return min(ii, max([schedule.loop.target_ii or 1, *words.values()]))
