"""The host's part in a call: load the buffers, program the registers, start, wait and read back."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from attnsim._core import AxiMaster, MemoryPort, Register
from attnsim._simulate.cosim.plan import Plan, address_buffer, layout_buffer

Ranges = Sequence[tuple[int, int]]


class DesignFault(AssertionError):
    """The design broke a rule, which fails a user's test. `code` is a diagnostic's code."""

    def __init__(self, code: str, message: str, file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.code, self.message, self.file, self.line = code, message, file, line


def never_finishes(max_cycles: int) -> DesignFault:
    """The fault of a call that passes its limit of cycles."""
    return DesignFault("timeout", f"the design is not done {max_cycles:,} cycles after its start")


class Ports(Protocol):
    """The models around a design: the harness's in C++, or Python's on the design's own pins."""

    @property
    def now(self) -> int:
        """Cycles since the simulation began."""

    def share(self, name: str, data: bytearray, writable: Ranges) -> None:
        """Let the models read `data`, and write its `writable` ranges in place."""

    async def reset(self) -> None: ...
    async def write_register(self, bundle: str, offset: int, value: int) -> None: ...
    async def read_register(self, bundle: str, offset: int) -> int: ...
    async def start(self) -> None: ...

    async def done(self, max_cycles: int, on_batch: Callable[[], None]) -> int:
        """Wait for the call's end, calling `on_batch` now and then. Returns the cycles it took."""


class Driver:
    """Calls a design through either kind of `Ports`."""

    def __init__(self, plan: Plan, ports: Ports) -> None:
        self.plan = plan
        self.ports = ports
        self.buffers: dict[str, bytearray] = {}
        self.arguments = {argument.name: argument for argument in plan.rtl.arguments}
        self._written: set[str] = set()

    def load(self, name: str, data: bytes | bytearray, writable: Ranges = ()) -> None:
        self.buffers[name] = bytearray(data)
        self.ports.share(name, self.buffers[name], _merged(writable, len(data)))
        (self._written.add if writable else self._written.discard)(name)
        argument, port = self.arguments[name], self.plan.rtl.ports[name]
        if isinstance(port, AxiMaster):
            self.ports.share(address_buffer(name), bytearray(self._address(name)), ())
        elif isinstance(port, MemoryPort) and port.splits:
            from attnsim._simulate.cosim.banks import bank_words  # numpy takes 0.1 s to import

            for bank in range(len(port.banks)):
                words = bank_words(argument, port, bank, len(data) // argument.word_bytes)
                self.ports.share(layout_buffer(name, bank), bytearray(words.tobytes()), ())

    def _address(self, name: str) -> bytes:
        region, size = self.plan.wiring.regions[name], len(self.buffers[name])
        if size > region.stop - region.start:
            raise DesignFault(
                "port",
                f"the design's addresses have too few bits for the {size:,} bytes of `{name}`, "
                "with room around each buffer",
            )
        return region.start.to_bytes(8, "little")

    async def start(self) -> None:
        for name, data in self.buffers.items():
            port = self.plan.rtl.ports[name]
            if isinstance(port, AxiMaster) and isinstance(port.base, Register):
                await self._write(port.base, self._address(name))
            elif isinstance(port, Register) and self.arguments[name].reads:
                await self._write(port, data)
        await self.ports.start()

    async def done(self, max_cycles: int, on_batch: Callable[[], None] = lambda: None) -> int:
        cycles = await self.ports.done(max_cycles, on_batch)
        for name in sorted(self._written):
            port, data = self.plan.rtl.ports[name], self.buffers[name]
            if isinstance(port, Register):
                offsets = _word_offsets(port, len(data))
                words = [await self.ports.read_register(port.bundle, o) for o in offsets]
                value = b"".join(word.to_bytes(4, "little") for word in words)
                data[:] = value.ljust(len(data), b"\0")[: len(data)]
        return cycles

    async def _write(self, register: Register, data: bytes | bytearray) -> None:
        for offset in _word_offsets(register, len(data)):
            word = data[offset - register.offset :][:4]
            await self.ports.write_register(register.bundle, offset, int.from_bytes(word, "little"))


def _word_offsets(register: Register, size: int) -> range:
    return range(register.offset, register.offset + min(size, -(-register.bits // 8)), 4)


def _merged(ranges: Iterable[tuple[int, int]], size: int) -> Ranges:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], min(max(stop, merged[-1][1]), size))
        else:
            merged.append((start, min(stop, size)))
    return merged
