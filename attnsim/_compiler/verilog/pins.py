"""The top's pins, with Vitis's names, and the wires by which the modules use them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from attnsim._compiler.design import Design
from attnsim._compiler.ir.ops import bits_for
from attnsim._compiler.ir.regions import effects
from attnsim._compiler.ir.storage import AXIS_DEPTH, Memory
from attnsim._compiler.lower.interface import Port
from attnsim._compiler.lower.variables import unsupported
from attnsim._compiler.netlist import Ram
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
from attnsim._compiler.verilog.syntax import Assign, ModuleText, Signal, identifier
from attnsim._core import Argument, AxiMaster, MemoryPort, Pin, Register, Split, StreamPort
from attnsim._core import Port as BoundaryPort

_SIDEBAND = ("data", "keep", "strb", "user", "last", "id", "dest")


class Pins:
    """Builds the edge of the top module, and describes it for a test bench."""

    def __init__(self, design: Design, scope: Scope) -> None:
        self._design, self._scope, self._module = design, scope, scope.text
        self._kinds: dict[Memory, set[str]] = defaultdict(set)
        for op in effects(design.body):
            self._kinds[op.memory].add(op.kind)
        self.control = Control(scope.text, design.interface)
        #: A scalar argument's value, or a buffer's address.
        self.inputs: dict[str, Signal] = {}
        self.outputs: dict[str, Signal] = {}
        #: Conditions that all hold once the last output has left.
        self.drained: list[str] = []
        self.ports: dict[str, BoundaryPort] = {}
        self.arguments: list[Argument] = []
        for bundle in design.interface.bundles.values():
            hold_bundle(scope, bundle)
        self._connect_arguments()

    def _connect_arguments(self) -> None:
        written = {memory.name for memory in self._kinds if memory.kind == "scalar_port"}
        declared = {port: port.parameter.argument() for port in self._design.interface.ports}
        for port in sorted(declared, key=lambda port: declared[port].reads):
            argument, name = declared[port], identifier(port.name)
            where = port.parameter.location
            self._module.port_group = f"Argument {port.name} ({port.mode})" + (
                f", {where.file}:{where.line}" if where else ""
            )
            if port.mode == "scalar":
                argument = replace(argument, writes=port.name in written)
                self.ports[port.name] = self._scalar(port, argument, argument.word_bits)
            elif port.mode == "m_axi":
                assert port.memory.bundle is not None
                base = self._scalar(port, replace(argument, writes=False), 64)
                self._scope.sources[Wire(port.memory, 0, "base")] = self.inputs[port.name]
                self.ports[port.name] = AxiMaster(identifier(port.memory.bundle.name), base)
            elif port.mode in ("axis", "ap_fifo"):
                is_output = "push" in self._kinds[port.memory]
                argument = replace(argument, reads=not is_output, writes=is_output)
                self.ports[port.name] = self._stream(port, argument, name)
            else:
                self.ports[port.name] = self._array(port, name)
            declared[port] = argument
        self.arguments = list(declared.values())
        self.control.finish_registers()
        self._module.port_group = "For a test bench"

    def _scalar(self, port: Port, argument: Argument, bits: int) -> Register | Pin:
        module, name = self._module, identifier(port.name)
        if argument.writes:
            self.outputs[port.name] = module.register(f"{name}_result", bits, 0)
        if port.in_register:
            register, self.inputs[port.name] = self.control.allot(
                name, bits, self.outputs.get(port.name)
            )
            return register
        both = argument.reads and argument.writes
        pin = Pin(
            name + "_i" * both if argument.reads else None,
            name + "_o" * both if argument.writes else None,
        )
        if pin.input:
            self.inputs[port.name] = module.port("input", pin.input, bits)
        if pin.output:
            module.wires.append(
                Assign(module.port("output", pin.output, bits), self.outputs[port.name])
            )
        if pin.output and argument.reads:
            pin = replace(pin, valid=f"{pin.output}_ap_vld")
            module.wires.append(
                Assign(module.port("output", f"{pin.output}_ap_vld"), self.control.done)
            )
        return pin

    def _stream(self, port: Port, argument: Argument, name: str) -> StreamPort:
        module, memory, kind = self._module, port.memory, "push" if argument.writes else "pop"
        if memory.banks > 1 or self._kinds[memory] >= {"push", "pop"}:
            problem = "an array of streams" if memory.banks > 1 else "both read and written"
            hint = "Give the top one stream argument for each direction of each channel."
            raise unsupported(f"the port `{port.name}` is {problem}", port.parameter.location, hint)
        toward, back = ("output", "input") if argument.writes else ("input", "output")

        def pin(direction: str, suffix: str, bits: int = 1) -> Signal:
            return module.port(
                "input" if direction == "input" else "output", f"{name}_{suffix}", bits
            )

        if port.mode == "ap_fifo":
            roles = ("din", "full_n", "write") if argument.writes else ("dout", "empty_n", "read")
            data, can, go = (
                pin(toward, roles[0], memory.bits),
                pin("input", roles[1]),
                pin("output", roles[2]),
            )
            sent, word = ([go, data], None) if argument.writes else ([go], data)
            hold_channel(self._scope, (memory, 0), kind, can, sent, word)
            self._scope.sources[Wire(memory, 0, ("level", WORD))] = can
            return StreamPort(name, "ap_fifo")

        nets = build_fifo(module, name, memory.bits, AXIS_DEPTH)
        hold_fifo_end(self._scope, (memory, 0), nets, kind)
        names = [member.name for member in argument.fields]
        is_packet = len(names) > 1 and names[0] == "data" and set(names) <= set(_SIDEBAND)
        fields = (
            [(f.name, 8 * f.offset_bytes, f.bits) for f in argument.fields]
            if is_packet
            else [("data", 0, memory.bits)]
        )
        pins = {
            low: pin(toward, f"T{role.upper()}", -(-bits // 8) * 8 if role == "data" else bits)
            for role, low, bits in fields
        }
        valid, ready = pin(toward, "TVALID"), pin(back, "TREADY")
        if argument.writes:
            for _, low, bits in fields:
                module.wires.append(
                    Assign(pins[low], f"{pins[low].bits}'({nets['data_o'].part(low, bits)})")
                )
            module.wires += [Assign(valid, nets["valid_o"]), Assign(nets["pop_i"], ready)]
            self.drained.append(f"!{nets['valid_o']}")
        else:
            word_text = " | ".join(
                f"{memory.bits}'({pins[low].part(0, bits)}) << {low}" for _, low, bits in fields
            )
            module.wires.append(Assign(nets["data_i"], word_text))
            module.wires.append(Assign(ready, f"{nets['ready_o']} && !{self.control.idle}"))
            module.wires.append(Assign(nets["push_i"], f"{valid} && {ready}"))
        return StreamPort(name, "axis")

    def _array(self, port: Port, name: str) -> MemoryPort:
        module, memory = self._module, port.memory
        digits = [""]
        for dimension in sorted(memory.partitions):
            digits = [f"{before}_{i}" for before in digits for i in range(memory.factor(dimension))]
        banks = tuple(name + digit for digit in digits)
        splits = tuple(
            Split(
                memory.partitions[d].kind if d in memory.partitions else "cyclic", memory.factor(d)
            )
            for d in range(len(memory.shape) if memory.partitions else 0)
        )
        unused = Ram(self._scope.module.site, memory, addresses=memory.banks)
        ram = self._design.netlist.rams.get(memory, unused)
        nets = declare_ram(self._scope, ram)
        for number in range(ram.ports):
            for bank, prefix in enumerate(banks):
                _array_pins(
                    module,
                    ram,
                    nets,
                    prefix,
                    number,
                    number * len(banks) + bank,
                    port.mode == "bram",
                )
        return MemoryPort(banks, splits, "bram" if port.mode == "bram" else "ap_memory")


def _array_pins(
    module: ModuleText,
    ram: Ram,
    nets: Mapping[str, Signal],
    prefix: str,
    number: int,
    slot: int,
    is_bram: bool,
) -> None:
    bits, address = ram.memory.bits, nets["address"].lane(slot, ram.address_bits)
    write, data = nets["write"].lane(slot, 1), nets["data_in"].lane(slot, bits)
    enable = f"{nets['read'].lane(slot, 1)} || {write}"
    outputs: list[tuple[str, int, str | Signal]]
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
        answer = module.port("input", f"{prefix}_Dout{end}", 8 * size)
    else:
        end = str(number)
        outputs = [
            ("address", address.bits, address),
            ("ce", 1, enable),
            ("we", 1, write),
            ("d", bits, data),
        ]
        answer = module.port("input", f"{prefix}_q{end}", bits)
    for role, size, value in outputs:
        module.wires.append(Assign(module.port("output", f"{prefix}_{role}{end}", size), value))
    module.wires.append(Assign(nets["data_out"].lane(slot, bits), answer.part(0, bits)))
