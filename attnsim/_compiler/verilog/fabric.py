"""Everything that processes share: the top's pins, memories and channels."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from attnsim._compiler.design import Design, own_nodes
from attnsim._compiler.ir.ops import Op, bits_for
from attnsim._compiler.ir.regions import Block
from attnsim._compiler.ir.storage import AXIS_DEPTH, Bundle, Memory
from attnsim._compiler.lower.interface import Port
from attnsim._compiler.lower.variables import unsupported
from attnsim._compiler.verilog.channels import Channel, build_bundle, build_fifo, fifo_end
from attnsim._compiler.verilog.control import Control
from attnsim._compiler.verilog.storage import Access, Ram, build_ram, build_registers, plan_ram
from attnsim._compiler.verilog.syntax import Assign, Module, Signal, identifier
from attnsim._core.boundary import Argument, AxiMaster, MemoryPort, Pin, Register, Split, StreamPort
from attnsim._core.boundary import Port as BoundaryPort

_SIDEBAND = ("data", "keep", "strb", "user", "last", "id", "dest")


class Fabric:
    def __init__(self, design: Design, module: Module) -> None:
        self._design, self._module = design, module
        self._accesses: dict[Memory, list[Access]] = defaultdict(list)
        for number, body in enumerate(design.processes()):
            for block in (node for node in own_nodes(body) if isinstance(node, Block)):
                for op in block.effects:
                    self._accesses[op.memory].append((op, design.schedules[block], number))
        self.control = Control(module, design.interface)
        #: A scalar argument's value, or a buffer's address.
        self.inputs: dict[str, Signal] = {}
        self.outputs: dict[str, Signal] = {}
        self.registers: dict[Memory, Signal] = {}
        self.rams: dict[Memory, Ram] = {}
        #: By memory or bundle, bank, and the kind of operation.
        self.channels: dict[tuple[Memory | Bundle, int, str], Channel] = {}
        self.levels: dict[tuple[Memory, int], Signal] = {}
        #: Conditions that all hold once the last output has left.
        self.drained: list[str] = []
        self.ports: dict[str, BoundaryPort] = {}
        self.arguments: list[Argument] = []

        for bundle in design.interface.bundles.values():
            built = build_bundle(module, bundle, identifier(bundle.name))
            self.channels |= {(bundle, 0, kind): channel for kind, channel in built.items()}
        self._connect_arguments()
        for memory, accesses in self._accesses.items():
            if not memory.is_external:
                self._build_memory(memory, accesses)

    def _kinds(self, memory: Memory) -> set[str]:
        return {op.kind for op, _, _ in self._accesses.get(memory, ())}

    def _connect_arguments(self) -> None:
        written = {memory.name for memory in self._accesses if memory.kind == "scalar_port"}
        declared = {port: port.parameter.argument() for port in self._design.interface.ports}
        for port in sorted(declared, key=lambda port: declared[port].reads):
            argument, name = declared[port], identifier(port.name)
            if port.mode == "scalar":
                argument = replace(argument, writes=port.name in written)
                self.ports[port.name] = self._scalar(port, argument, argument.word_bits)
            elif port.mode == "m_axi":
                assert port.memory.bundle is not None
                base = self._scalar(port, replace(argument, writes=False), 64)
                self.ports[port.name] = AxiMaster(identifier(port.memory.bundle.name), base)
            elif port.mode in ("axis", "ap_fifo"):
                is_output = "push" in self._kinds(port.memory)
                argument = replace(argument, reads=not is_output, writes=is_output)
                self.ports[port.name] = self._stream(port, argument, name)
            else:
                self.ports[port.name] = self._array(port, name)
            declared[port] = argument
        self.arguments = list(declared.values())
        self.control.finish_registers()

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
        if memory.banks > 1 or self._kinds(memory) >= {"push", "pop"}:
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
            word = module.driven(data) if argument.writes else data
            self.channels[memory, 0, kind] = Channel(can, module.driven(go), (word,))
            self.levels[memory, 0] = can
            return StreamPort(name, "ap_fifo")

        nets = build_fifo(module, name, memory.bits, AXIS_DEPTH)
        self.channels[memory, 0, kind] = fifo_end(module, nets, kind, is_internal=False)
        self.levels[memory, 0] = nets["count_o"]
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
        accesses = self._accesses.get(memory)
        ram = self.rams[memory] = (
            plan_ram(memory, accesses) if accesses else Ram(memory, memory.banks, {}, 1, 1)
        )
        ram.declare(module)
        for number in range(ram.ports):
            for bank, prefix in enumerate(banks):
                _array_pins(
                    module, ram, prefix, number, number * len(banks) + bank, port.mode == "bram"
                )
        return MemoryPort(banks, splits, "bram" if port.mode == "bram" else "ap_memory")

    def _build_memory(self, memory: Memory, accesses: list[Access]) -> None:
        module = self._module
        if memory.is_registers:
            self.registers[memory] = build_registers(module, memory)
        elif memory.kind != "stream":
            self.rams[memory] = plan_ram(memory, accesses)
            self.rams[memory].declare(module)
            build_ram(module, self.rams[memory])
        else:
            depth = memory.depth or self._design.target.fifo_depth
            for bank in sorted({bank for op, _, _ in accesses for bank in op.banks}):
                name = f"{memory.name}_{bank}" if memory.banks > 1 else memory.name
                nets = build_fifo(module, name + "_turn" * memory.is_token, memory.bits, depth)
                self.levels[memory, bank] = nets["count_o"]
                for kind in ("push", "pop"):
                    self.channels[memory, bank, kind] = fifo_end(
                        module, nets, kind, is_internal=True
                    )

    def channel(self, op: Op, bank: int) -> Channel:
        kind = op.kind.removeprefix("can_")
        return self.channels[op.memory.bundle or op.memory, bank, kind]


def _array_pins(
    module: Module, ram: Ram, prefix: str, number: int, slot: int, is_bram: bool
) -> None:
    bits, address = ram.memory.bits, ram.address.lane(slot, ram.address_bits)
    write, data = ram.write.lane(slot, 1), ram.data_in.lane(slot, bits)
    enable = f"{ram.read.lane(slot, 1)} || {write}"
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
    module.wires.append(Assign(ram.data_out.lane(slot, bits), answer.part(0, bits)))
