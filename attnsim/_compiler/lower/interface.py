"""Which kind of port each argument gets, from its INTERFACE pragmas and the flow's defaults."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd

from attnsim._compiler.frontend.debug import CType, array_of, opaque
from attnsim._compiler.frontend.pragmas import Pragma
from attnsim._compiler.frontend.signature import RETURN, Parameter
from attnsim._compiler.ir.storage import Bundle, Memory
from attnsim._compiler.lower.variables import Variable, unsupported
from attnsim._core import Diagnostic, Target

MAX_WORD_BITS = 4096
_WIRES = ("ap_none", "ap_stable", "ap_vld", "ap_ovld", "ap_hs", "ap_ack")
PORT_MODES = ("m_axi", "s_axilite", "axis", "ap_fifo", "ap_memory", "bram", *_WIRES)
CONTROL_MODES = ("ap_ctrl_hs", "ap_ctrl_chain", "ap_ctrl_none")


@dataclass(frozen=True)
class PortRequest:
    """What one INTERFACE pragma asks for. A word that it leaves out is empty."""

    pragma: Pragma
    port: str
    mode: str
    bundle: str
    offset: str
    channel: int | None
    #: Attributes of its m_axi `Bundle`.
    settings: Mapping[str, int]
    #: The kind of RAM outside, which limits the ports of an ap_memory or bram argument.
    storage_type: str


@dataclass(eq=False)
class Port:
    """`mode` is m_axi, ap_memory, bram, axis, ap_fifo or scalar."""

    parameter: Parameter
    mode: str
    variable: Variable
    #: The scalar, or the buffer's address, is a register behind s_axilite.
    in_register: bool

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def memory(self) -> Memory:
        return next(iter(self.variable.memories.values()))


@dataclass
class Interface:
    """The top function's ports."""

    ports: list[Port] = field(default_factory=list)
    bundles: dict[str, Bundle] = field(default_factory=dict)
    lite_bundle: str = "control"
    #: Start and done are register bits, and not pins.
    controlled_by_register: bool = False


def plan_interface(
    parameters: Sequence[Parameter],
    requests: Sequence[PortRequest],
    unindexed: set[str],
    target: Target,
    notes: list[Diagnostic],
) -> Interface:
    """`unindexed` names the pointers that are only dereferenced as they are."""
    interface = Interface(controlled_by_register=target.flow == "kernel")
    given: dict[str, dict[str, PortRequest]] = {p.name: {} for p in parameters}
    lite_bundles = []
    for request in requests:
        pragma, name, mode = request.pragma, request.port, request.mode
        if mode == "s_axilite" and request.bundle:
            lite_bundles.append(request.bundle)
            if lite_bundles[-1] != lite_bundles[0]:
                notes.append(
                    pragma.warning(f"all s_axilite ports share the bundle `{lite_bundles[0]}`")
                )
        if name == "return":
            interface.controlled_by_register |= mode == "s_axilite"
            if mode == "ap_ctrl_none":
                notes.append(
                    pragma.warning("ap_ctrl_none is built with start and done, to be timed")
                )
        elif name not in given or mode not in PORT_MODES:
            problem = (
                f"`{name}` is no argument of the top" if name not in given else "it has no mode"
            )
            notes.append(pragma.warning(f"pragma INTERFACE is ignored: {problem}"))
        else:
            given[name][mode] = request
    interface.lite_bundle = lite_bundles[0] if lite_bundles else "control"

    for parameter in parameters:
        modes = given[parameter.name]
        mode = _mode(parameter, set(modes), parameter.name in unindexed, target)
        for other, request in modes.items():
            if other not in (mode, "s_axilite") and not (mode == "scalar" and other in _WIRES[:4]):
                notes.append(
                    request.pragma.warning(f"`{parameter.name}` is built as {mode}, not as {other}")
                )
        in_register = "s_axilite" in modes or target.flow == "kernel"
        bundle = None
        if mode == "m_axi":
            bundle = _bundle(interface, modes.get("m_axi"), target)
            in_register = "m_axi" not in modes or modes["m_axi"].offset != "direct"
        elif parameter.name == RETURN:
            in_register = interface.controlled_by_register
        variable = _variable(parameter, mode, bundle)
        if mode in ("ap_memory", "bram") and mode in modes:
            for memory in variable.memories.values():
                memory.storage_type = modes[mode].storage_type or None
        interface.ports.append(
            Port(parameter, mode, variable, in_register and mode in ("scalar", "m_axi"))
        )
    return interface


def _mode(parameter: Parameter, given: set[str], is_unindexed: bool, target: Target) -> str:
    shape, word = parameter.type.unwrap_arrays()
    streamed = next((mode for mode in ("axis", "ap_fifo") if mode in given), None)
    if word.kind == "stream":
        return streamed or ("axis" if target.flow == "kernel" else "ap_fifo")
    if parameter.by_value:
        return "scalar"
    if "m_axi" in given or (not shape and 8 * word.size > MAX_WORD_BITS):
        return "m_axi"
    if not shape or (shape == (0,) and is_unindexed and (given or target.flow == "ip")):
        return "scalar"
    if streamed:
        return streamed
    if all(shape) and (given & {"ap_memory", "bram"} or target.flow == "ip"):
        return "bram" if "bram" in given else "ap_memory"
    return "m_axi"


def _bundle(interface: Interface, request: PortRequest | None, target: Target) -> Bundle:
    default = f"gmem{len(interface.bundles)}" if target.m_axi_auto_max_ports else "gmem"
    name, is_kernel = (request and request.bundle) or default, target.flow == "kernel"
    if request and request.channel:
        name += f"_{request.channel}"
    latency = 64 * is_kernel if target.m_axi_latency is None else target.m_axi_latency
    widen = 512 * is_kernel if target.m_axi_max_widen_bits is None else target.m_axi_max_widen_bits
    bundle = interface.bundles.setdefault(name, Bundle(name, latency, widen))
    for attribute, value in request.settings.items() if request else ():
        setattr(bundle, attribute, value)
    return bundle


def _variable(parameter: Parameter, mode: str, bundle: Bundle | None) -> Variable:
    """A port moves whole words, so its variable hides their members."""
    shape, word = parameter.type.unwrap_arrays()
    cell = word if word.kind in ("number", "stream") else opaque(word.size)
    if mode == "m_axi":
        cell, shape = opaque(gcd(128, *(leaf.size for leaf in word.leaves()))), (0,)
    elif 8 * word.size > MAX_WORD_BITS and mode != "scalar":
        message = f"a word of `{parameter.name}` is wider than {MAX_WORD_BITS} bits"
        raise unsupported(message, parameter.location)
    elif mode == "scalar":
        cell, shape = word, ()
    elif word.kind == "stream":
        shape = () if shape == (0,) else shape
    type_ = cell
    for extent in reversed(shape):
        type_ = array_of(type_, extent)

    def make(name: str, shape: tuple[int, ...], leaf: CType) -> Memory:
        if mode == "scalar":
            return Memory(name, "local", shape, leaf.bits, parameter.location, leaf.signed)
        memory = new_memory(name, shape, leaf)
        if mode != "scalar" and leaf.kind != "stream":
            kinds = {"m_axi": "axi", "axis": "stream", "ap_fifo": "stream"}
            memory.kind = kinds.get(mode, "array_port")  # type: ignore[assignment]
        memory.where, memory.argument = parameter.location, parameter.name
        memory.bundle, memory.element_bytes = bundle, word.size
        return memory

    variable = Variable(parameter.name, type_, make)
    variable.word_size = word.size
    return variable


def new_memory(name: str, shape: tuple[int, ...], leaf: CType) -> Memory:
    """A local array of numbers, or of streams."""
    if leaf.kind != "stream":
        return Memory(name, "local", shape, leaf.bits, signed=leaf.signed, payload_bits=leaf.bits)
    word = leaf.inner
    bits = word.bits if word.kind == "number" else 8 * word.size
    depth = leaf.count or None
    return Memory(
        name, "stream", shape, bits, None, word.signed, depth=depth, payload_bits=word.used_bits
    )
