"""One module's text as it grows, with ports derived from what it uses but does not hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from attnsim._compiler.ir.ops import bits_for
from attnsim._compiler.netlist import Module
from attnsim._compiler.verilog.syntax import (
    Assign,
    If,
    Instance,
    ModuleText,
    Signal,
    Statement,
    constant,
)


class Wire(NamedTuple):
    """One role of a memory, a channel or a row of operators. `thing` and `number` are an `End`."""

    thing: Hashable
    number: int
    role: Hashable


class _Driver(NamedTuple):
    """The first of its signals is zero whenever the others do not count."""

    signals: Sequence[Signal]
    condition: str | None = None


@dataclass
class _Request:
    """All that drives one wire, in one module."""

    names: Sequence[str]
    #: Set by the module's own stages.
    own: Sequence[Signal] | None = None
    others: list[_Driver] = field(default_factory=list)


class Scope:
    """A wire is read or driven by its name alone, and finds its way to the module that holds it."""

    def __init__(self, module: Module, text: ModuleText, parent: Scope | None) -> None:
        self.module, self.text, self.parent = module, text, parent
        self.children: list[Scope] = []
        #: By port, what the parent joins it to.
        self.connections: dict[str, str | Signal] = {}
        #: What the memories and operators that lie here give, and what they take.
        self.sources: dict[Wire, Signal] = {}
        self.sinks: dict[Wire, Sequence[Signal]] = {}
        #: By thing, how to make a sink that is built only if it is driven.
        self.sink_makers: dict[Hashable, Callable[[Wire], Sequence[Signal]]] = {}
        self._requests: dict[Wire, _Request] = {}
        self._reached: dict[tuple[Scope, str], Signal] = {}
        if parent:
            parent.children.append(self)
            self.instance = parent.text.unique(module.site.name.partition("<")[0])
            for name in (text.clock, "ap_rst_n"):
                self.connections[name] = text.port("input", name)

    @cached_property
    def caller(self) -> Signal:
        """In the parent: which of the calls this instance is serving."""
        assert self.parent
        bits = bits_for(0, len(self.module.calls) - 1)
        return self.parent.text.register(f"{self.instance}_call", bits)

    def input(self, name: str, bits: int, value: str | Signal) -> Signal:
        port = self.text.new_port("input", name, bits)
        self.connections[port.name] = value
        return port

    def output(self, name: str, bits: int = 1) -> tuple[Signal, Signal]:
        """A new port, and the parent's net on it."""
        port = self.text.new_port("output", name, bits)
        return port, self._net_on(port)

    def _net_on(self, port: Signal) -> Signal:
        assert self.parent
        net = self.parent.text.net(f"{self.instance}_{_stem(port)}", port.bits)
        self.connections[port.name] = net
        return net

    def _outside(self, wire: Wire) -> dict[Wire, str | None]:
        """The parent's wires that stand for this one, and in which calls each does."""
        calls: dict[Wire, list[int]] = defaultdict(list)
        for number, rewiring in enumerate(self.module.rewiring):
            ends: Mapping[Hashable, tuple[Hashable, int]] = rewiring  # type: ignore[assignment]
            calls[Wire(*ends.get(wire[:2], wire[:2]), wire.role)].append(number)
        if len(calls) == 1:
            return dict.fromkeys(calls)
        return {theirs: self._serves(numbers) for theirs, numbers in calls.items()}

    def _serves(self, calls: Iterable[int]) -> str:
        tests = [f"{self.caller} == {constant(call, self.caller.bits)}" for call in calls]
        return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"

    def read(self, wire: Wire) -> Signal:
        if wire not in self.sources:
            assert self.parent, wire
            *others, last = [(self.parent.read(w), c) for w, c in self._outside(wire).items()]
            choice = "".join(f"{condition} ? {signal} : " for signal, condition in others)
            self.sources[wire] = self.input(_stem(last[0]), last[0].bits, f"{choice}{last[0]}")
        return self.sources[wire]

    def reach(self, owner: Scope, signal: Signal) -> Signal:
        """A register of any module, as it is named in this one."""
        if owner is self:
            return signal
        key, whole = (owner, signal.name), owner.text.whole(signal)
        if key not in self._reached:
            below: Scope | None = owner
            while below and below.parent is not self:
                below = below.parent
            if below:
                port, self._reached[key] = below.output(_stem(whole), whole.bits)
                below.text.wires.append(Assign(port, below.reach(owner, whole)))
            else:
                assert self.parent
                outside = self.parent.reach(owner, whole)
                self._reached[key] = self.input(_stem(whole), whole.bits, outside)
        return signal._replace(name=self._reached[key].name)

    def drive(self, wire: Wire, sizes: Mapping[str, int]) -> Sequence[Signal]:
        """Signals that the combinational block sets, and that are zero wherever it does not."""
        request = self._requests.setdefault(wire, _Request(list(sizes)))
        if request.own is None:
            request.own = [*map(self.text.driven, self._terminals(wire, sizes))]
        return request.own

    def offer(
        self, wire: Wire, signals: Mapping[str, Signal], condition: str | None = None
    ) -> None:
        """Add finished signals to those that drive a wire."""
        request = self._requests.setdefault(wire, _Request(list(signals)))
        request.others.append(_Driver(list(signals.values()), condition))

    def _terminals(self, wire: Wire, sizes: Mapping[str, int]) -> Sequence[Signal]:
        if wire not in self.sinks and wire.thing in self.sink_makers:
            self.sinks[wire] = self.sink_makers[wire.thing](wire)
        if wire in self.sinks:
            return self.sinks[wire]
        assert self.parent, wire
        return [self.text.new_port("output", name, bits) for name, bits in sizes.items()]

    def finish(self) -> None:
        """Merge all that drives each wire, from the innermost modules outwards."""
        for child in self.children:
            child.finish()
            self.text.instances.append(
                Instance(child.text.name, child.instance, {}, child.connections)
            )
        for wire, request in self._requests.items():
            merged = self._merge(wire, request)
            if self.parent and wire not in self.sinks:
                nets = dict(zip(request.names, map(self._net_on, merged), strict=True))
                for theirs, condition in self._outside(wire).items():
                    self.parent.offer(theirs, nets, condition)
        for wire in (wire for wire in self.sinks if wire not in self._requests):
            for signal in self.sinks[wire]:
                self.text.driven(signal)

    def _merge(self, wire: Wire, request: _Request) -> Sequence[Signal]:
        merged, drivers = request.own, request.others
        if merged is None:
            columns = zip(request.names, *(driver.signals for driver in drivers), strict=True)
            sizes = {name: max(signal.bits for signal in column) for name, *column in columns}
            merged = self._terminals(wire, sizes)
            pairs = list(zip(merged, drivers[0].signals, strict=True))
            is_plain = all(ours.is_whole and ours.bits == theirs.bits for ours, theirs in pairs)
            if is_plain and drivers[1:] == [] and drivers[0].condition is None:
                self.text.wires += [Assign(ours, theirs) for ours, theirs in pairs]
                return merged
            merged = [*map(self.text.driven, merged)]
        # Processes may drive different banks in one cycle. Calls never overlap.
        at_once = len(self.children) > 1 and any(c.module.is_process for c in self.children)
        for signals, condition in drivers:
            copies: list[Statement] = []
            for whole, theirs in zip(merged, signals, strict=True):
                ours = whole.part(0, theirs.bits)
                copies.append(Assign(ours, f"{ours} | {theirs}" if at_once else theirs, "="))
            is_active = " && ".join(filter(None, (condition, f"{signals[0]} != '0")))
            self.text.combinational.append(If(is_active, copies))
        return merged


def _stem(signal: Signal) -> str:
    return signal.name.removesuffix("_q").removesuffix("_i").removesuffix("_o")
