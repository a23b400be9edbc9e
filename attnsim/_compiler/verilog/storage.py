"""The hardware behind each memory: registers, RAMs, and the pins of an array argument."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import product

from attnsim._compiler.ir.ops import Op, Value, bits_for
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.expressions import Expressions
from attnsim._compiler.verilog.syntax import Assign, Instance, Module, Signal, Statement, constant

#: An access, its block's schedule, and the number of the process that runs it; 0 is the top's.
Access = tuple[Op, Schedule, int]


def _contents(memory: Memory) -> dict[tuple[int, int], int]:
    """Initial values by (bank, address)."""
    if not memory.partitions:
        return {(0, cell): value for cell, value in memory.initial.items()}
    placed = {}
    for cell, position in enumerate(product(*map(range, memory.shape))):
        if memory.initial.get(cell):
            bank = address = 0
            for dimension, index in enumerate(position):
                factor, depth = memory.factor(dimension), memory.bank_shape[dimension]
                is_block = factor > 1 and memory.partitions[dimension].kind == "block"
                digit, row = divmod(index, depth) if is_block else divmod(index, factor)[::-1]
                bank, address = bank * factor + digit, address * depth + row
            placed[bank, address] = memory.initial[cell]
    return placed


def build_registers(module: Module, memory: Memory) -> Signal:
    initial = None
    if memory.kind == "static":
        initial = sum(value << bank * memory.bits for (bank, _), value in _contents(memory).items())
    return module.register(memory.name, memory.banks * memory.bits, initial)


@dataclass
class Ram:
    """Vectors packed as in `attnsim_ram`. `addresses` is how many a port has: 1, or one a bank."""

    memory: Memory
    addresses: int
    port: dict[Op, int] = field(default_factory=dict)
    ports: int = 0
    writers: int = 0
    read: Signal = field(init=False)
    address: Signal = field(init=False)
    write: Signal = field(init=False)
    data_in: Signal = field(init=False)
    data_out: Signal = field(init=False)

    @property
    def address_bits(self) -> int:
        return bits_for(0, self.memory.bank_words - 1)

    def declare(self, module: Module) -> None:
        memory, lanes = self.memory, self.memory.banks
        sizes = {
            "read": self.ports * self.addresses,
            "address": self.ports * self.addresses * self.address_bits,
            "write": self.writers * lanes,
            "data_in": self.writers * lanes * memory.bits,
        }
        for role, bits in sizes.items():
            setattr(self, role, module.driven(module.net(f"{memory.name}_{role}", bits)))
        self.data_out = module.net(f"{memory.name}_data_out", self.ports * lanes * memory.bits)

    def result(self, op: Op, bank: int | str) -> Signal:
        row = self.data_out.lane(self.port[op], self.memory.banks * self.memory.bits)
        return row.lane(bank, self.memory.bits)

    def drive(self, op: Op, values: Expressions) -> list[Statement]:
        port, lanes, bits = self.port[op], self.memory.banks, self.memory.bits
        address = values.text(op.args[2], self.address_bits)
        # Every bank that it might reach gets the address, so a wrong guess disturbs no other.
        slots = [port * self.addresses + bank for bank in (op.banks if self.addresses > 1 else [0])]
        made = [Assign(self.address.lane(slot, self.address_bits), address, "=") for slot in slots]
        bank = values.index(op.args[1])
        if op.rotation and self.addresses > 1:  # its neighbours use this port of the other banks
            row = self.address.lane(port, lanes * self.address_bits)
            made = [Assign(row.lane(bank, self.address_bits), address, "=")]
        if op.kind == "write":
            made.append(Assign(self.write.lane(port, lanes).lane(bank, 1), "1'b1", "="))
            word = self.data_in.lane(port, lanes * bits).lane(bank, bits)
            made.append(Assign(word, values.text(op.args[3], bits), "="))
        elif self.memory.is_external:
            made.append(Assign(self.read.lane(port, lanes).lane(bank, 1), "1'b1", "="))
        else:
            made += [Assign(self.read.lane(slot, 1), "1'b1", "=") for slot in slots]
        return list(made)


def plan_ram(memory: Memory, accesses: Sequence[Access]) -> Ram:
    """Processes that may run at once get ports of their own; those that take turns share."""
    writing = {process for op, _, process in accesses if op.kind == "write"}
    names: dict[Op, tuple[int, int]] = {}
    driven: dict[Hashable, set[tuple[Value, int]]] = defaultdict(set)
    for op, schedule, process in accesses:
        is_apart = not memory.is_external and (memory.is_ping_pong or process not in writing)
        names[op] = (process if is_apart else 0, schedule.port[op])
        driven[schedule, schedule.slot(op), names[op]].add((op.args[2], schedule.start[op]))
    writers = sorted({names[op] for op in names if op.kind == "write"})
    order = writers + sorted(set(names.values()) - set(writers))
    if memory.is_external:
        order = writers = [(0, port) for port in range(max(port for _, port in order) + 1)]
    shares_address = not memory.is_external and all(len(found) == 1 for found in driven.values())
    ram = Ram(
        memory,
        1 if shares_address else memory.banks,
        ports=len(order),
        writers=max(1, len(writers)),
    )
    ram.port = {op: order.index(name) for op, name in names.items()}
    return ram


def build_ram(module: Module, ram: Ram) -> None:
    memory, name = ram.memory, module.unique(f"{ram.memory.name}_ram")
    parameters: dict[str, int | str] = {
        "WIDTH": memory.bits,
        "DEPTH": memory.bank_words,
        "LANES": memory.banks,
        "ADDRESSES": ram.addresses,
        "PORTS": ram.ports,
        "WRITERS": ram.writers,
    }
    if any(memory.initial.values()):
        rows = [0] * memory.bank_words
        for (bank, address), value in _contents(memory).items():
            rows[address] |= value << bank * memory.bits
        module.files[f"{name}.mem"] = "".join(f"{row:x}\n" for row in rows)
        parameters |= {"PRELOADED": constant(1, 1), "FILE": f'"{name}.mem"'}
    elif memory.kind == "static":
        parameters["ZEROED"] = constant(1, 1)
    pins = {
        "read_i": ram.read,
        "address_i": ram.address,
        "write_i": ram.write,
        "data_i": ram.data_in,
    }
    connections = {"clk_i": Signal(module.clock, 1), **pins, "data_o": ram.data_out}
    module.instances.append(Instance("attnsim_ram", name, parameters, connections))
