"""ARRAY_PARTITION of an m_axi argument, which Vitis answers with a port for each part.

Our hardware keeps one port and warns of it. These figures count something which the Verilog
lacks, so they have rows of their own in the report's `area`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from math import prod

from attnsim._compiler import Design, Schedule, Site
from attnsim._estimate.prices import Price, adapter_price, unit_price


def split_port_extras(design: Design) -> Iterator[tuple[Site, str, Price]]:
    """The further adapters, and the operators that keep up with them, each with its item."""
    memories = [port.memory for port in design.interface.ports if port.mode == "m_axi"]
    for bundle in design.interface.bundles.values():
        splits = (memory.port_splits.values() for memory in memories if memory.bundle is bundle)
        if more := max((prod(parts for _, parts in split) for split in splits), default=1) - 1:
            site = Site(f"{bundle.name}, as Vitis splits it", "port", design.kernel.location)
            price = adapter_price(bundle, design.costs)
            yield site, "adapters", {key: more * amount for key, amount in price.items()}
    for pool in (pool for module in design.netlist.top.tree() for pool in module.pools.values()):
        size = pool.size
        for schedule in (design.schedules[block] for block in pool.seats):
            if schedule.loop and (ii := reported_ii(schedule)) < (schedule.ii or 1):
                users = sum(op.lanes for op, unit in schedule.units.items() if unit == pool.unit)
                more = max(0, -(-users // ii) - size)
                site = Site(
                    f"{schedule.loop.name}, on Vitis's split ports", "loop", schedule.loop.where
                )
                yield site, "operators", unit_price(pool.unit, more)
                size += more


def reported_ii(schedule: Schedule) -> int:
    """The II that the busiest of those ports would allow."""
    ii, limit = schedule.ii or 1, schedule.limit
    crowd = limit.ops if limit and limit.kind == "channel" else ()
    if not any(op.target and op.target.port_splits for op in crowd):
        return ii
    moves = {op.transfer: op for op in schedule.ops if op.kind in ("read_data", "write_data")}
    words: Counter[Hashable] = Counter()
    for transfer, op in moves.items():
        for offset in range(0, transfer.run_bytes, transfer.word_bytes):
            at, port = transfer.first_byte + offset, 0
            for stride, parts in op.memory.port_splits.values():
                port = port * parts + at // stride % parts
            words[op.memory.bundle, op.kind, port] += 1
    assert schedule.loop is not None
    return min(ii, max([schedule.loop.target_ii or 1, *words.values()]))
