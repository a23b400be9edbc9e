"""Build the tree of modules: one for each process, and one for the calls that take turns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence

from attnsim._compiler.bind.likeness import Describer, Likeness
from attnsim._compiler.bind.waves import Waves
from attnsim._compiler.frontend.places import place_of
from attnsim._compiler.ir.regions import (
    Block,
    Dataflow,
    If,
    Invoke,
    Loop,
    Node,
    nodes,
    own_nodes,
)
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.netlist import End, Module, Ram, Site
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths
from attnsim._core import Diagnostic

#: In operations and stages. To keep a module readable, its long loops become modules too.
_LONG_MODULE, _LONG_LOOP = 1000, 60
_MOST_NESTED = 3


def build_tree(
    site: Site,
    body: list[Node],
    schedules: Mapping[Block, Schedule],
    widths: Widths,
    rams: Mapping[Memory, Ram],
    waves: Waves,
    notes: list[Diagnostic],
) -> Module:
    """The top module, with its children but nothing in them yet."""
    top = Module(site, [], body)
    _Instantiator(schedules, Describer(schedules, widths, rams), waves, notes).fill(top)
    return top


def _plain_loops(body: Sequence[Node]) -> Iterator[Loop]:
    """The loops with no call or process in them: each innermost nest, taken whole."""
    for node in body:
        inner = [] if isinstance(node, Block | Invoke | Dataflow) else node.body
        regions = [each for each in nodes(inner) if not isinstance(each, Block)]
        is_plain = not any(isinstance(each, Invoke | Dataflow) for each in regions)
        if isinstance(node, Loop) and is_plain and len(regions) <= _MOST_NESTED:
            yield node
        else:
            yield from _plain_loops(inner)


class _Instantiator:
    def __init__(
        self,
        schedules: Mapping[Block, Schedule],
        describer: Describer,
        waves: Waves,
        notes: list[Diagnostic],
    ) -> None:
        self._describer, self._waves, self._notes = describer, waves, notes
        self._schedules = schedules
        self._likenesses: dict[Node, Likeness] = {}
        self._circuits: dict[Hashable, int] = {}
        self._readers: dict[Block, set[Block]] = defaultdict(set)
        for block, schedule in schedules.items():
            for home in schedule.imports.values():
                self._readers[home].add(block)

    def fill(self, module: Module) -> None:
        calls = Counter(n.call.symbol for n in own_nodes(module.body) if isinstance(n, Invoke))
        instances: dict[Hashable, dict[Module, list[End]]] = defaultdict(dict)
        outlined = set(self._to_outline(module.body))
        # A body is built once, so the calls that share one that is built go to that instance.
        built: dict[Node, Module] = {}
        for wave in self._all_waves(module.body, outlined):
            busy = {built[n.body[0]] for n in wave if isinstance(n, Invoke) and n.body[0] in built}
            for node in wave:
                if isinstance(node, Dataflow):
                    for task in node.tasks:
                        site = Site(task.name, "function", task.where)
                        module.children.append(Module(site, [task], task.body, [{}]))
                elif isinstance(node, Loop) and node in outlined:
                    site = Site(node.name, "loop", node.where)
                    module.children.append(Module(site, [node], node.body, [{}]))
                elif isinstance(node, Invoke):
                    circuit, ends = self._likeness(node, is_repeated=calls[node.call.symbol] > 1)
                    alike = instances[circuit]
                    free = (each for each in alike if each not in busy)
                    if not (child := built.get(node.body[0]) or next(free, None)):
                        site = Site(node.name, "function", node.where)
                        child = built[node.body[0]] = Module(site, [], node.body)
                        alike[child] = ends
                        module.children.append(child)
                    child.calls.append(node)
                    child.rewiring.append(dict(zip(alike[child], ends, strict=True)))
                    busy.add(child)
        self._check_limits(module)
        for child in module.children:
            self.fill(child)

    def _to_outline(self, body: Sequence[Node]) -> list[Node]:
        """The long loops of a long module, but none whose calls share an instance with others."""
        sizes = {node: self._size(node) for node in _plain_loops(body)}
        is_long = len(sizes) > 1 and sum(sizes.values()) > _LONG_MODULE
        return [node for node, size in sizes.items() if is_long and size > _LONG_LOOP]

    def _size(self, loop: Node) -> int:
        schedules = (self._schedules[node] for node in nodes([loop]) if isinstance(node, Block))
        return sum(each.length + sum(op.lanes for op in each.ops) for each in schedules)

    def _all_waves(self, body: Sequence[Node], outlined: Container[Node]) -> Iterator[list[Node]]:
        for wave in self._waves(body):
            yield wave
            for node in (node for node in wave if node not in outlined):
                inner = node.arms if isinstance(node, If) else [node] * isinstance(node, Loop)
                for each in inner:
                    assert not isinstance(each, Block)
                    yield from self._all_waves(each.body, outlined)

    def _likeness(self, call: Invoke, is_repeated: bool) -> Likeness:
        """A call whose own registers are read after it has ended is like no other."""
        first = call.body[0]
        if first not in self._likenesses:
            blocks = {node for node in nodes(call.body) if isinstance(node, Block)}
            is_closed = is_repeated and all(self._readers[block] <= blocks for block in blocks)
            circuit, ends = self._describer.likeness(call) if is_closed else (call, [])
            number = self._circuits.setdefault(circuit, len(self._circuits))
            self._likenesses[first] = Likeness(number, ends)
        return self._likenesses[first]

    def _check_limits(self, module: Module) -> None:
        firsts = (child.calls[0] for child in module.children)
        calls = [first.call for first in firsts if not isinstance(first, Loop) and first.call]
        built = Counter(call.symbol for call in calls)
        for call in {call.symbol: call for call in calls}.values():
            if call.limit and built[call.symbol] > call.limit:
                message = (
                    f"`{call.function}` has {built[call.symbol]} instances, "
                    f"past its ALLOCATION limit of {call.limit}"
                )
                hint = "Only calls in turn, on arrays of one size and partition, share an instance."
                self._notes.append(
                    Diagnostic("warning", "pragma", message, *place_of(call.where), hint)
                )
