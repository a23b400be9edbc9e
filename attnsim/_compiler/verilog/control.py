"""Start and done, and the s_axilite registers, laid out as Vitis lays them out."""

from __future__ import annotations

from typing import Literal

from attnsim._compiler.ir.ops import bits_for
from attnsim._compiler.lower.interface import Interface
from attnsim._compiler.verilog.syntax import (
    Assign,
    Instance,
    ModuleText,
    Signal,
    constant,
    identifier,
)
from attnsim._core import Register

_FIRST_OFFSET = 0x10
_LITE_INPUTS = {
    "AWVALID": 1,
    "WDATA": 32,
    "WSTRB": 4,
    "WVALID": 1,
    "BREADY": 1,
    "ARVALID": 1,
    "RREADY": 1,
}
_LITE_OUTPUTS = {"AWREADY": 1, "WREADY": 1, "BRESP": 2, "BVALID": 1, "ARREADY": 1}
_LITE_OUTPUTS |= {"RDATA": 32, "RRESP": 2, "RVALID": 1}


class Control:
    """A top module's clock, reset, start and done, as pins or as registers."""

    def __init__(self, module: ModuleText, interface: Interface) -> None:
        self._module, self._bundle = module, identifier(interface.lite_bundle)
        self._by_register = interface.controlled_by_register
        module.port("input", module.clock)
        on_axi = any(p.in_register or p.mode in ("m_axi", "axis") for p in interface.ports)
        self.reset = "ap_rst_n" if on_axi or self._by_register else "ap_rst"
        pin = module.port("input", self.reset)
        if self.reset == "ap_rst":
            module.wires.append(Assign(module.net("ap_rst_n"), f"!{pin}"))
        if self._by_register:
            self.start, self.done, self.idle = map(module.net, ("ap_start", "ap_done", "ap_idle"))
        else:
            self.start = module.port("input", "ap_start")
            self.done, self.idle = (
                module.port("output", "ap_done"),
                module.port("output", "ap_idle"),
            )
            module.wires.append(Assign(module.port("output", "ap_ready"), self.done))
        self._words = 0
        #: Each argument's first word, its value, and its result if it has one.
        self._slots: list[tuple[int, Signal, Signal | None]] = []

    @property
    def boundary(self) -> Register | Literal["pins"]:
        return Register(self._bundle, 0, 32) if self._by_register else "pins"

    def allot(self, name: str, bits: int, result: Signal | None) -> tuple[Register, Signal]:
        """Vitis leaves a word free after each argument."""
        first, value = self._words, self._module.net(f"{name}_argument", bits)
        self._slots.append((first, value, result))
        self._words += -(-bits // 32) + 1
        return Register(self._bundle, _FIRST_OFFSET + 4 * first, bits), value

    def finish_registers(self) -> None:
        if not self._words and not self._by_register:
            return
        module, words = self._module, max(1, self._words)
        module.port_group = f"The host's registers, behind s_axilite bundle {self._bundle}"
        address_bits = bits_for(0, _FIRST_OFFSET + 4 * words - 1)
        held, results, mask = module.net("argument_words", 32 * words), ["'0"], 0
        for first, value, result in self._slots:
            module.wires.append(Assign(value, held.part(32 * first, value.bits)))
            if result is not None:
                results.append(f"{held.bits}'({result}) << {32 * first}")
                mask |= (1 << -(-result.bits // 32)) - 1 << first
        connections: dict[str, str | Signal] = {"clk_i": module.clock, "rst_ni": "ap_rst_n"}
        for role, bits in ({"AWADDR": address_bits, "ARADDR": address_bits} | _LITE_INPUTS).items():
            connections[f"s_{role.lower()}_i"] = module.port(
                "input", f"s_axi_{self._bundle}_{role}", bits
            )
        for role, bits in _LITE_OUTPUTS.items():
            connections[f"s_{role.lower()}_o"] = module.port(
                "output", f"s_axi_{self._bundle}_{role}", bits
            )
        connections |= {"words_o": held, "results_i": " | ".join(results)}
        connections |= {"done_i": self.done, "idle_i": self.idle, "ready_i": self.done}
        if self._by_register:
            connections |= {
                "start_o": self.start,
                "interrupt_o": module.port("output", "interrupt"),
            }
        else:
            connections |= {f"{pin}_o": module.net(f"host_{pin}") for pin in ("start", "interrupt")}
        parameters: dict[str, int | str] = {"ADDR_WIDTH": address_bits, "WORDS": words}
        parameters["RESULT_MASK"] = constant(mask, words)
        module.instances.append(
            Instance("attnsim_axil_regs", module.unique("registers"), parameters, connections)
        )
