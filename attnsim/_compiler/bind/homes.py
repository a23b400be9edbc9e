"""Put each memory in the innermost module that all of its accesses come from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from attnsim._compiler.ir.regions import Invoke, Loop, Task, effects
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.netlist import End, Module


def place_memories(top: Module) -> None:
    """The calls that share an instance also share its local variables."""
    _place(top, (op.memory for op in effects(top.body) if not op.memory.is_external))


def _place(module: Module, memories: Iterable[Memory]) -> None:
    here = dict.fromkeys(memories)
    accesses = Counter(op.memory for op in effects(module.body) if op.memory in here)
    for child in module.children:
        inside = Counter(op.memory for call in child.calls for op in effects(call.body))
        stand_ins = [_by_memory(rewiring) for rewiring in child.rewiring]
        rewired = {old[0] for each in child.rewiring for old, new in each.items() if old != new}
        moved = []
        for memory in dict.fromkeys(op.memory for op in effects(child.body)):
            each_calls = [stand_in.get(memory, memory) for stand_in in stand_ins]
            is_only_here = all(m in here and inside[m] == accesses[m] for m in each_calls)
            is_scratch = all(map(_is_scratch, each_calls, child.calls))
            if is_only_here and (memory not in rewired or is_scratch):
                moved.append(memory)
                for each in set(each_calls):
                    del here[each]
        _place(child, moved)
    module.memories = list(here)


def _by_memory(rewiring: Mapping[End, End]) -> dict[Memory, Memory]:
    pairs = ((old, new) for (old, _), (new, _) in rewiring.items())
    return {old: new for old, new in pairs if isinstance(old, Memory) and isinstance(new, Memory)}


def _is_scratch(memory: Memory, call: Invoke | Task | Loop) -> bool:
    """It holds nothing from one call to the next."""
    is_own = memory.declared_in is None or (
        isinstance(call, Invoke) and call.call in memory.declared_in
    )
    return is_own and memory.kind != "static"
