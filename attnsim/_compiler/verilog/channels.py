"""Handshaken hardware: FIFOs, and the adapters between a kernel and its m_axi pins."""

from __future__ import annotations

from dataclasses import dataclass

from attnsim._compiler.ir.storage import OUTSTANDING, Bundle
from attnsim._compiler.verilog.syntax import Assign, Instance, Module, Signal, constant


@dataclass(frozen=True)
class Channel:
    """One end of a handshake: the kernel may raise `go` while `can` is high."""

    can: Signal
    go: Signal
    #: What the kernel drives, in the order of an operation's arguments; or the word that it takes.
    data: tuple[Signal, ...] = ()
    #: Only another of the kernel's own processes can end a wait on it.
    is_internal: bool = False


def _controls(module: Module) -> dict[str, str | Signal]:
    return {"clk_i": module.clock, "rst_ni": "ap_rst_n"}


def build_fifo(module: Module, name: str, bits: int, depth: int) -> dict[str, Signal]:
    """Returns the nets on its pins, none of them driven yet."""
    sizes = {"push_i": 1, "data_i": bits, "ready_o": 1, "pop_i": 1, "data_o": bits, "valid_o": 1}
    nets = {
        pin: module.net(f"{name}_{pin}", size) for pin, size in (sizes | {"count_o": 32}).items()
    }
    parameters = {"WIDTH": bits, "DEPTH": depth}
    instance = Instance(
        "attnsim_fifo", module.unique(f"{name}_fifo"), parameters, _controls(module) | nets
    )
    module.instances.append(instance)
    return nets


def fifo_end(module: Module, nets: dict[str, Signal], kind: str, is_internal: bool) -> Channel:
    if kind == "push":
        data = (module.driven(nets["data_i"]),)
        return Channel(nets["ready_o"], module.driven(nets["push_i"]), data, is_internal)
    return Channel(nets["valid_o"], module.driven(nets["pop_i"]), (nets["data_o"],), is_internal)


def _axi_pins(data_bits: int) -> list[tuple[str, int, bool]]:
    """Each pin's name and width, and whether the kernel drives it."""
    address = {"VALID": 1, "ADDR": 64, "ID": 1, "LEN": 8, "SIZE": 3, "BURST": 2, "LOCK": 2}
    address |= {"CACHE": 4, "PROT": 3, "QOS": 4, "REGION": 4, "USER": 1}
    channels = {
        "AW": address,
        "W": {"VALID": 1, "DATA": data_bits, "STRB": data_bits // 8, "LAST": 1, "ID": 1, "USER": 1},
        "AR": address,
        "R": {"VALID": 1, "DATA": data_bits, "LAST": 1, "ID": 1, "USER": 1, "RESP": 2},
        "B": {"VALID": 1, "RESP": 2, "ID": 1, "USER": 1},
    }
    pins = []
    for channel, roles in channels.items():
        is_ours = channel not in ("R", "B")
        pins += [(channel + role, bits, is_ours) for role, bits in roles.items()]
        pins.append((f"{channel}READY", 1, not is_ours))
    return pins


_READER_PINS = (
    "ARADDR",
    "ARLEN",
    "ARSIZE",
    "ARBURST",
    "ARVALID",
    "ARREADY",
    "RDATA",
    "RVALID",
    "RREADY",
)
_WRITER_PINS = (
    *("AWADDR", "AWLEN", "AWSIZE", "AWBURST", "AWVALID", "AWREADY"),
    *("WDATA", "WSTRB", "WLAST", "WVALID", "WREADY", "BVALID", "BREADY"),
)
#: Normal memory, bufferable and modifiable.
_CACHE = 0b0011


def build_bundle(module: Module, bundle: Bundle, name: str) -> dict[str, Channel]:
    """Returns the channels by the kind of operation that uses each."""
    bits = bundle.data_bits
    pins, is_output = {}, {}
    for role, size, is_output[role] in _axi_pins(bits):
        pins[role] = module.port(
            "output" if is_output[role] else "input", f"m_axi_{name}_{role}", size
        )
    channels: dict[str, Channel] = {}
    unused = {role for role in pins if is_output[role]}
    for side, roles, longest, is_needed in (
        ("read", _READER_PINS, bundle.max_read_burst, bundle.reads),
        ("write", _WRITER_PINS, bundle.max_write_burst, bundle.writes),
    ):
        if not is_needed:
            continue
        connections = _controls(module)

        def net(
            pin: str, size: int = 1, side: str = side, found: dict[str, str | Signal] = connections
        ) -> Signal:
            found[pin] = signal = module.net(f"{name}_{side}_{pin[:-2]}", size)
            return module.driven(signal) if pin.endswith("_i") else signal

        request = (net("req_addr_i", 64), net("req_count_i", 32), net("req_size_i", 3))
        channels[f"{side}_request"] = Channel(net("req_ready_o"), net("req_valid_i"), request)
        if side == "read":
            channels["read_data"] = Channel(
                net("data_valid_o"), net("data_ready_i"), (net("data_o", bits),)
            )
        else:
            word = (net("data_i", bits), net("strobe_i", bits // 8))
            channels["write_data"] = Channel(net("data_ready_o"), net("data_valid_i"), word)
            channels["write_response"] = Channel(net("resp_valid_o"), net("resp_ready_i"))
        connections |= {f"m_{r.lower()}_{'o' if is_output[r] else 'i'}": pins[r] for r in roles}
        adapter = "attnsim_axi_reader" if side == "read" else "attnsim_axi_writer"
        parameters = {"DATA_WIDTH": bits, "MAX_BURST": longest, "OUTSTANDING": OUTSTANDING}
        module.instances.append(
            Instance(adapter, module.unique(f"{name}_{side}"), parameters, connections)
        )
        unused -= set(roles)
    for role in sorted(unused):
        module.wires.append(
            Assign(pins[role], constant(_CACHE * role.endswith("CACHE"), pins[role].bits))
        )
    return channels
