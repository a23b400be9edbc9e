"""The top's pins, with Vitis's names, and the wires by which the modules use them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Literal

from attnsim._compiler.bind.terminals import bank_names, is_one_wide_input
from attnsim._compiler.design import Design
from attnsim._compiler.ir.ops import bits_for
from attnsim._compiler.ir.storage import AXIS_DEPTH, Memory
from attnsim._compiler.lower.interface import Port
from attnsim._compiler.lower.variables import unsupported
from attnsim._compiler.netlist import Ram, Terminal
from attnsim._compiler.verilog.channels import (
    WORD,
    build_fifo,
    hold_bundle,
    hold_channel,
    hold_fifo_end,
)
from attnsim._compiler.verilog.control import Control
from attnsim._compiler.verilog.memories import declare_ram
from attnsim._compiler.verilog.scope import Scope, Wire
from attnsim._compiler.verilog.syntax import Assign, If, ModuleText, Signal, identifier
from attnsim._compiler.verilog.terminals import Terminals
from attnsim._core import (
    Argument,
    AxiMaster,
    MemoryPort,
    Pin,
    Register,
    RegisterArray,
    Split,
    StreamPort,
)
from attnsim._core import Port as BoundaryPort

_SIDEBAND = ("data", "keep", "strb", "user", "last", "id", "dest")


class Pins:
    """Builds the edge of the top module, and describes it for a test bench."""

    def __init__(self, design: Design, scope: Scope) -> None:
        self._design, self._scope, self._module = design, scope, scope.text
        #: The kinds of operation on each argument, and on each port of its RAM.
        self._kinds: dict[Memory | tuple[Memory, int], set[str]] = defaultdict(set)
        for schedule in design.schedules.values():
            for op in schedule.effects:
                self._kinds[op.memory].add(op.kind)
                if op.memory.kind == "array_port" and op in schedule.port:
                    port = design.netlist.rams[op.memory].port_of(op, schedule)
                    self._kinds[op.memory, port].add(op.kind)
        self.control = Control(scope.text, design.interface)
        self.terminals = Terminals(scope.text, self.control)
        #: A scalar argument's value, and the register for its result.
        self.inputs: dict[str, Signal] = {}
        self.outputs: dict[str, Signal] = {}
        #: Conditions that all hold once the last output has left.
        self.drained = self.terminals.drained
        self.ports: dict[str, BoundaryPort] = {}
        for bundle in design.interface.bundles.values():
            hold_bundle(scope, bundle)
        self.arguments = [self._connect(port) for port in design.interface.ports]
        self.control.finish()
        self._module.port_group = "For a test bench"

    def _connect(self, port: Port) -> Argument:
        argument, where = port.parameter.argument(), port.parameter.location
        terminals = self._design.netlist.terminals[port]
        self._module.port_group = f"Argument {port.name} ({port.protocol or port.mode})" + (
            f", {where.file}:{where.line}" if where else ""
        )
        if port.mode == "scalar":
            ways = {terminal.is_output for terminal in terminals}
            argument = replace(argument, reads=False in ways, writes=True in ways)
            self.ports[port.name] = self._scalar(port, terminals)
        elif port.mode == "m_axi":
            assert port.memory.bundle is not None
            base = self._scalar(port, terminals) if terminals else None
            if base is None:
                self.inputs[port.name] = self._module.net(f"{port.name}_base", 64)
                self._module.wires.append(Assign(self.inputs[port.name], "'0"))
            self._scope.sources[Wire(port.memory, 0, "base")] = self.inputs[port.name]
            place = self._design.interface.place_of(port.memory.bundle)
            self.ports[port.name] = AxiMaster(identifier(port.memory.bundle.name), base, place)
        elif port.mode in ("axis", "ap_fifo"):
            is_output = not self._kinds[port.memory].isdisjoint(("push", "can_push"))
            argument = replace(argument, reads=not is_output, writes=is_output)
            self.ports[port.name] = self._stream(port, argument, terminals)
        else:
            self.ports[port.name] = self._array(port, terminals)
        return argument

    def _scalar(self, port: Port, terminals: list[Terminal]) -> Register | Pin:
        for terminal in terminals:
            if terminal.is_output:
                self.outputs[port.name], _ = self.terminals.result_of(port, terminal)
            else:
                self.inputs[port.name] = self.terminals.value_of(port, terminal)
        return self.terminals.boundary(port, terminals)

    def _stream(self, port: Port, argument: Argument, terminals: list[Terminal]) -> BoundaryPort:
        _check_stream(port, argument, is_read="pop" in self._kinds[port.memory])
        names = tuple(map(identifier, bank_names(port)))
        for bank, name in enumerate(names):
            if port.mode == "axis":
                self._axis(port, argument, name, bank)
            else:
                self._fifo(port, argument, name, bank, terminals)
        if port.lite_bundle or port.is_volatile:
            return self.terminals.boundary(port, terminals)
        protocol: Literal["ap_hs", "ap_fifo"] = "ap_hs" if terminals else "ap_fifo"
        prefix, banks = (identifier(port.name), names) if names[1:] else (names[0], ())
        return StreamPort(prefix, "axis" if port.mode == "axis" else protocol, banks)

    def _fifo(
        self, port: Port, argument: Argument, name: str, bank: int, terminals: list[Terminal]
    ) -> None:
        module, memory = self._module, port.memory
        if terminals:
            can, go, data = self._handshake(port, terminals[bank])
        elif argument.writes:
            data = module.port("output", f"{name}_din", memory.bits)
            can, go = module.port("input", f"{name}_full_n"), module.port("output", f"{name}_write")
        else:
            data = module.port("input", f"{name}_dout", memory.bits)
            can, go = module.port("input", f"{name}_empty_n"), module.port("output", f"{name}_read")
        if argument.writes:
            hold_channel(self._scope, (memory, bank), "push", can, [go, data])
        else:
            hold_channel(self._scope, (memory, bank), "pop", can, [go], data)
        self._scope.sources[Wire(memory, bank, ("level", WORD))] = can

    def _handshake(self, port: Port, terminal: Terminal) -> tuple[Signal, Signal, Signal]:
        """The kernel's `can`, `go` and word."""
        module = self._module
        can, go = (module.net(f"{terminal.name}_{role}") for role in ("can", "go"))
        if terminal.is_output:
            data = module.net(f"{terminal.name}_word", terminal.bits)
            result, may_go = self.terminals.result_of(port, terminal)
            module.clocked.append(If(f"ap_rst_n && {go}", [Assign(result, f"{{1'b1, {data}}}")]))
        else:
            data, may_go = self.terminals.receive(port, terminal, go)
        module.wires.append(Assign(can, may_go))
        return can, go, data

    def _axis(self, port: Port, argument: Argument, name: str, bank: int) -> None:
        module, memory = self._module, port.memory

        def pin(role: str, bits: int = 1, *, goes_back: bool = False) -> Signal:
            is_ours = argument.writes != goes_back
            return module.port("output" if is_ours else "input", f"{name}_T{role.upper()}", bits)

        nets = build_fifo(module, name, memory.bits, AXIS_DEPTH)
        hold_fifo_end(self._scope, (memory, bank), nets, "push" if argument.writes else "pop")
        fields = [(f.name, 8 * f.offset_bytes, f.bits) for f in argument.fields]
        if not _is_packet(port, argument):
            fields = [("data", 0, memory.bits)]
        pins = {
            low: pin(role, -(-bits // 8) * 8 if role == "data" else bits)
            for role, low, bits in fields
        }
        valid, ready = pin("valid"), pin("ready", goes_back=True)
        is_in_call = memory not in self._design.interface.free_ports
        if argument.writes:
            for _, low, bits in fields:
                module.wires.append(
                    Assign(pins[low], f"{pins[low].bits}'({nets['data_o'].part(low, bits)})")
                )
            module.wires += [Assign(valid, nets["valid_o"]), Assign(nets["pop_i"], ready)]
            self.drained += [f"!{nets['valid_o']}"] * is_in_call
        else:
            word_text = " | ".join(
                f"{memory.bits}'({pins[low].part(0, bits)}) << {low}" for _, low, bits in fields
            )
            module.wires.append(Assign(nets["data_i"], word_text))
            has_room = f"{nets['ready_o']}" + f" && !{self.control.idle}" * is_in_call
            module.wires.append(Assign(ready, has_room))
            module.wires.append(Assign(nets["push_i"], f"{valid} && {ready}"))

    def _array(self, port: Port, terminals: list[Terminal]) -> BoundaryPort:
        memory, banks = port.memory, tuple(map(identifier, bank_names(port)))
        splits = tuple(
            Split(
                memory.partitions[d].kind if d in memory.partitions else "cyclic", memory.factor(d)
            )
            for d in range(len(memory.shape) if memory.partitions else 0)
        )
        unused = Ram(self._scope.module.site, memory, addresses=memory.banks)
        ram = self._design.netlist.rams.get(memory, unused)
        nets = declare_ram(self._scope, ram)
        if is_one_wide_input(port, is_written="write" in self._kinds[memory]):
            word = self.terminals.value_of(port, *terminals)
            self._module.wires.append(Assign(nets["data_out"], f"{{{ram.ports}{{{word}}}}}"))
            pin = self.terminals.boundary(port, terminals)
            assert isinstance(pin, Pin)
            return replace(pin, is_packed=True)
        by_bank: dict[int, list[Terminal]] = defaultdict(list)
        for terminal in terminals:
            by_bank[terminal.bank].append(terminal)
        for bank, prefix in enumerate(banks):
            sides = [_side(ram, nets, number * len(banks) + bank) for number in range(ram.ports)]
            if not terminals:
                for number, side in enumerate(sides):
                    kinds = self._kinds[memory, number] or ("read", "write")
                    _array_pins(self._module, side, prefix, number, kinds, port.mode == "bram")
            elif memory.bank_words == 1:
                self._single_word(port, by_bank[bank], sides)
            else:
                assert port.lite_bundle
                self.control.hosts[port.lite_bundle].place_ram(by_bank[bank][0], sides[0])
        if not port.lite_bundle:
            return MemoryPort(banks, splits, "bram" if port.mode == "bram" else "ap_memory")
        registers = (self.terminals.boundary(port, each) for each in by_bank.values())
        in_registers = tuple(each for each in registers if isinstance(each, Register))
        return RegisterArray(in_registers, terminals[0].stride_bytes, splits)

    def _single_word(
        self, port: Port, terminals: list[Terminal], sides: list[Mapping[str, Signal]]
    ) -> None:
        """The body uses it as a RAM, but outside it is a scalar."""
        module, first, last = self._module, terminals[0], terminals[-1]
        word = "'0" if first.is_output else str(self.terminals.value_of(port, first))
        if last.is_output:
            data, writes = module.net(f"{last.name}_word", last.bits), module.net(f"{last.name}_go")
            chosen = "".join(f"{side['write_i']} ? {side['data_i']} : " for side in sides[:0:-1])
            module.wires += [
                Assign(data, f"{chosen}{sides[0]['data_i']}"),
                Assign(writes, " || ".join(str(side["write_i"]) for side in sides)),
            ]
            if not last.is_held:
                self.terminals.send(port, last, data, writes)
            else:
                result, _ = self.terminals.result_of(port, last)
                module.clocked.append(
                    If(f"ap_rst_n && {writes}", [Assign(result, f"{{1'b1, {data}}}")])
                )
            if first is not last:
                changed = module.register(f"{last.name}_changed")
                module.clocked.append(
                    Assign(changed, f"!{self.control.idle} && ({changed} || {writes})")
                )
                word = f"{changed} ? {result.part(0, last.bits)} : {word}"
        for side in sides:
            answer: str | Signal = word
            if first is not last:  # A read must not see the write of its own cycle.
                answer = module.register(f"{first.name}_read", first.bits)
                module.clocked.append(If(str(side["read_i"]), [Assign(answer, word)]))
            module.wires.append(Assign(side["data_o"], answer))


def _check_stream(port: Port, argument: Argument, *, is_read: bool) -> None:
    if argument.writes and is_read:
        problem = "both read and written"
    elif port.memory.banks > 1 and argument.kind != "stream":
        problem = "a partitioned array, and streamed"
    elif port.memory.banks > 1 and port.lite_bundle:
        problem = "an array of direct I/Os behind s_axilite"
    else:
        return
    hint = "Give the top one stream argument for each direction of each channel."
    raise unsupported(f"the port `{port.name}` is {problem}", port.parameter.location, hint)


def _is_packet(port: Port, argument: Argument) -> bool:
    """Its members are TDATA and the side channels."""
    word, names = port.parameter.type.unwrap_arrays()[1], [f.name for f in argument.fields]
    looks_like_one = len(names) > 1 and names[0] == "data" and set(names) <= set(_SIDEBAND)
    return looks_like_one or bool((word.inner if word.kind == "stream" else word).signals)


def _side(ram: Ram, nets: Mapping[str, Signal], slot: int) -> Mapping[str, Signal]:
    """One port of one bank, by the pins of `attnsim_ram`."""
    return {
        "read_i": nets["read"].lane(slot, 1),
        "write_i": nets["write"].lane(slot, 1),
        "address_i": nets["address"].lane(slot, ram.address_bits),
        "data_i": nets["data_in"].lane(slot, ram.memory.bits),
        "data_o": nets["data_out"].lane(slot, ram.memory.bits),
    }


def _array_pins(
    module: ModuleText,
    side: Mapping[str, Signal],
    prefix: str,
    number: int,
    kinds: Container[str],
    is_bram: bool,
) -> None:
    """An ap_memory port has pins only for the `kinds` of access that use it."""
    address, write, data = side["address_i"], side["write_i"], side["data_i"]
    bits, enable = data.bits, f"{side['read_i']} || {write}"
    outputs: list[tuple[str, int, str | Signal]]
    answer: str | Signal = "'0"
    if is_bram:
        size, end = 1 << bits_for(0, max(8, bits) - 1) - 3, "_" + "AB"[number]
        outputs = [
            ("Addr", 32, f"32'({address}) * {size}"),
            ("EN", 1, enable),
            ("WEN", size, f"{{{size}{{{write}}}}}"),
            ("Din", 8 * size, f"{8 * size}'({data})"),
            ("Clk", 1, module.clock),
            ("Rst", 1, "!ap_rst_n"),
        ]
        answer = module.port("input", f"{prefix}_Dout{end}", 8 * size).part(0, bits)
    else:
        end, outputs = str(number), [("address", address.bits, address), ("ce", 1, enable)]
        if "write" in kinds:
            outputs += [("we", 1, write), ("d", bits, data)]
        if "read" in kinds:
            answer = module.port("input", f"{prefix}_q{end}", bits)
    for role, size, value in outputs:
        module.wires.append(Assign(module.port("output", f"{prefix}_{role}{end}", size), value))
    module.wires.append(Assign(side["data_o"], answer))
