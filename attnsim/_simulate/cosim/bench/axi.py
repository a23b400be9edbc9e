"""cocotbext-axi's memory and host, on the design's own pins.

They were written apart from the harness, so a design that passes on both has met two readings of
AXI. The memory answers as soon as it can: it has no `MemoryModel`.
"""

import logging
import traceback
import warnings
from collections.abc import Awaitable, Iterator
from types import SimpleNamespace
from typing import Any

from cocotb.types import LogicArray
from cocotbext import axi  # type: ignore[import-untyped]

from attnsim._simulate.cosim.bench.driver import DesignFault
from attnsim._simulate.cosim.bench.wires import POISON, Buffer, Model, Shared, SteadyOffer, resolved
from attnsim._simulate.cosim.plan import PortModel

_LOG = logging.getLogger("cocotb.attnsim_axi")
_LOG.setLevel(logging.ERROR)
# It still uses cocotb 1's spellings, which is nothing that a user's test can mend.
warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")
#: cocotbext-axi waits for edges of these, so it gets the real handles.
_HANDSHAKES = ("valid", "ready")


class _Signal:
    """A payload pin whose X bits read as poison, or a constant in place of a pin that is absent."""

    def __init__(self, handle: Any = None, bits: int = 0, constant: int = 0) -> None:
        self._handle, self._constant = handle, constant
        self._bits = bits or len(handle)

    def __len__(self) -> int:
        return self._bits

    @property
    def value(self) -> Any:
        number = self._constant if self._handle is None else resolved(self._handle)
        return LogicArray.from_unsigned(number % (1 << self._bits), self._bits)

    @value.setter
    def value(self, value: int) -> None:
        if self._handle is not None:
            self._handle.value = int(value) % (1 << len(self._handle))

    def setimmediatevalue(self, value: object) -> None:
        """Only ever asked to make an idle bus X."""


def _entity(model: Model, fields: dict[str, tuple[int, int]]) -> Any:
    """The model's pins under cocotbext-axi's names. `fields` gives widths, and values if absent."""
    signals: dict[str, Any] = {
        role.lower(): pin if role.lower().endswith(_HANDSHAKES) else _Signal(pin)
        for role, pin in model.pins.items()
    }
    for name, (bits, constant) in fields.items():
        signals[name] = _Signal(model.pins.get(name.upper()), bits, constant)
    return SimpleNamespace(**signals, _name="attnsim_axi", _log=_LOG)


def _bus(kind: Any, model: Model, fields: dict[str, tuple[int, int]]) -> Any:
    """A design may lack RREADY or BREADY, which cocotbext-axi allows only once a bus is made."""
    absent = [name for name in ("rready", "bready") if name.upper() not in model.pins]
    bus = kind.from_entity(_entity(model, fields | dict.fromkeys(absent, (1, 1))))
    for half in (bus, getattr(bus, "read", None), getattr(bus, "write", None)):
        for name in absent:
            if channel := getattr(half, name[0], None):
                delattr(channel, name)
    return bus


class AxiMemory(Model):
    """The memory behind one m_axi bundle."""

    def __init__(self, shared: Shared, model: PortModel, clock: Any) -> None:
        super().__init__(shared, model)
        size = self.settings["bus_bytes"].bit_length() - 1
        fields = {"rid": (32, 0), "bid": (32, 0), "rlast": (1, 0)}
        self._offers: dict[str, SteadyOffer] = {}
        for c in ("ar", "aw"):
            fields |= {
                f"{c}id": (32, 0),
                f"{c}len": (8, 0),
                f"{c}size": (3, size),
                f"{c}burst": (2, 1),
            }
        if "AWVALID" in self.pins and "WLAST" not in self.pins:
            if "AWLEN" in self.pins:
                raise DesignFault(
                    "port", f"cocotbext-axi needs a WLAST beside {self.names['AWLEN']}"
                )
            fields["wlast"] = (1, 1)
        channels, halves = [], []
        if "ARVALID" in self.pins:
            reader = _Reader(_bus(axi.AxiReadBus, self, fields), clock, target=self)
            channels += [reader.ar_channel, reader.r_channel]
            halves.append(reader)
            self._watch("AR", "ADDR LEN SIZE BURST ID")
        if "AWVALID" in self.pins:
            writer = _Writer(_bus(axi.AxiWriteBus, self, fields), clock, target=self)
            channels += [writer.aw_channel, writer.w_channel, writer.b_channel]
            halves.append(writer)
            self._watch("AW", "ADDR LEN SIZE BURST ID")
            self._watch("W", "DATA STRB LAST")
        if shared.has_stalls:
            for channel in channels:
                channel.set_pause_generator(self._pauses())
        self._parts = [*channels, *halves]

    def set_reset(self, active: bool) -> None:
        for part in self._parts:
            part.assert_reset(active)
        for offer in self._offers.values():
            offer.forget()

    def _watch(self, channel: str, payload: str) -> None:
        roles = [channel + name for name in payload.split()]
        self._offers[channel] = SteadyOffer(self, f"{channel}VALID", f"{channel}READY", roles)

    def _pauses(self) -> Iterator[bool]:
        while True:
            yield self.shared.stalls()

    def edge(self) -> None:
        for channel, offer in self._offers.items():
            if offer.happens():
                self.require_call(f"{channel}VALID")

    def _locate(self, address: int, role: str) -> tuple[Buffer, int]:
        places = [
            (self.shared.buffers[name], address - base)
            for name, base in zip(self.settings["arguments"], self.settings["bases"], strict=True)
            if name in self.shared.buffers
        ]
        if not places:
            where = f"{self.names[role]} is {address:#x} at cycle {self.shared.now}"
            raise DesignFault("out_of_bounds", f"{where}, but no argument is on that bundle")
        return min(places, key=lambda place: max(-place[1], place[1] - len(place[0].data) + 1))

    # cocotbext-axi would turn an exception from these two into an error response.

    async def read(self, address: int, length: int) -> bytes:
        try:
            buffer, offset = self._locate(address, "ARADDR")
            if not 0 <= offset < len(buffer.data):
                raise buffer.refuse("read", offset, self.names["ARADDR"], self.shared.now)
        except DesignFault as fault:
            self.shared.fault = self.shared.fault or fault
            return bytes(length)
        return bytes(buffer.data[offset : offset + length]).ljust(length, bytes([POISON]))

    async def write(self, address: int, data: bytes) -> None:
        try:
            buffer, offset = self._locate(address, "AWADDR")
            buffer.write(offset, data, self.names["AWADDR"], self.shared.now)
        except DesignFault as fault:
            self.shared.fault = self.shared.fault or fault

    async def reporting(self, process: Awaitable[None], role: str) -> None:
        """cocotbext-axi states AXI's rules as assertions."""
        try:
            await process
        except (AssertionError, ValueError) as error:
            rule = traceback.extract_tb(error.__traceback__)[-1].line or str(error)
            fault = self.violation(
                role, "starts a burst that breaks AXI's rules", f": `{rule}` fails"
            )
            self.shared.fault = self.shared.fault or fault


class _Reader(axi.AxiSlaveRead):  # type: ignore[misc]
    async def _process_read(self) -> None:
        await self.target.reporting(super()._process_read(), "ARVALID")


class _Writer(axi.AxiSlaveWrite):  # type: ignore[misc]
    async def _process_write(self) -> None:
        await self.target.reporting(super()._process_write(), "AWVALID")


class AxiLiteHost(Model):
    """The host on one s_axilite bundle."""

    #: The last edge at which the design took part of a request.
    accepted_at = 0

    def __init__(self, shared: Shared, model: PortModel, clock: Any) -> None:
        super().__init__(shared, model)
        self.master = axi.AxiLiteMaster(_bus(axi.AxiLiteBus, self, {}), clock)

    def set_reset(self, active: bool) -> None:
        writer, reader = self.master.write_if, self.master.read_if
        channels = (writer.aw_channel, writer.w_channel, writer.b_channel)
        for part in (*channels, reader.ar_channel, reader.r_channel, writer, reader):
            part.assert_reset(active)

    def edge(self) -> None:
        if any(self.high(f"{c}VALID") and self.high(f"{c}READY") for c in ("AW", "W", "AR")):
            self.accepted_at = self.shared.now
        for answer in ("BVALID", "RVALID"):
            self.high(answer)
