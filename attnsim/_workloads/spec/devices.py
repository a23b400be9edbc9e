"""FPGA parts and boards: what fits, and how quick their memory is."""

import functools
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from attnsim._core import MemoryModel, UsageError, data_dir, valid_utf8
from attnsim._workloads.spec.document import Document, Schema, Version, read_document, suggest

_Amount = Annotated[int, Field(ge=0, le=10**10)]


class Memory(Schema):
    """Off-chip memory. Each m_axi bundle takes one channel."""

    kind: Literal["hbm", "ddr"]
    channels: Annotated[int, Field(ge=1, le=1024)]
    channel_gbps: Annotated[float, Field(ge=0.01, le=10_000)]
    latency_cycles: Annotated[int, Field(ge=1, le=10_000)] = 64

    @property
    def gbps(self) -> float:
        return self.channels * self.channel_gbps


class Device(Schema):
    """An FPGA part, with the memory of its board."""

    version: Version = 1
    name: str
    description: str = ""
    part: str
    aliases: tuple[str, ...] = ()
    #: Operator costs: a name in `configs/costs/`, or the path of a YAML file.
    costs: str
    dsp: _Amount
    bram_18k: _Amount
    lut: _Amount
    ff: _Amount
    uram: _Amount
    memory: Memory

    def memory_model(self, clock_ns: float) -> MemoryModel:
        return MemoryModel(self.memory.latency_cycles, self.memory.channel_gbps * clock_ns)


def load_device(device: str | Path = "u280", *, root: Path | None = None) -> Device:
    """A device by name, by part number in any package and speed grade, or from a YAML file."""
    text = str(device).strip()
    if text.lower().endswith((".yaml", ".yml")):
        return _from_file(Document({}).path(("device",), text, root), root)
    found = _shipped(text)
    if found is None:
        raise UsageError(
            "settings",
            f"unknown device `{text}`.",
            hint=f"{suggest(text, _files())} A part number or a YAML file will do too.",
        )
    return found


def shipped_devices() -> list[Device]:
    """The devices in `configs/devices/`."""
    return [_load_shipped(name) for name in _files()]


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((data_dir("configs") / "devices").glob("*.yaml"))}


@functools.cache
def _load_shipped(name: str) -> Device:
    return read_document(_files()[name]).parse(Device)


def _shipped(text: str) -> Device | None:
    wanted = text.lower().strip("{}")
    # xcu280-fsvh2892-2L-e, xilinx_u280_gen3x16_xdma_1_202211_1 and "Alveo U280" all say u280.
    words = [word.removeprefix("xc") for word in re.split(r"[-_\s]+", wanted)]
    for word in words:
        if word in _files():
            return _load_shipped(word)
    for device in shipped_devices():
        die = device.part.lower().split("-")[0]
        if wanted.startswith(die) or {die.removeprefix("xc"), *device.aliases} & {*words}:
            return device
    return None


def _from_file(path: Path, root: Path | None) -> Device:
    document = read_document(path)
    data = {"name": valid_utf8(path.stem), **document.data}
    if (name := data.pop("base", None)) is not None:
        base = _shipped(str(name))
        if base is None:
            message = f"`base` is {name}, which is not a shipped device."
            raise document.error(("base",), message, suggest(str(name), _files()))
        inherited = base.model_dump()
        if isinstance(data.get("memory"), dict):
            data["memory"] = inherited["memory"] | data["memory"]
        data = inherited | data
    device = Document(data, path, document.places).parse(Device, keys=["base"])
    if device.costs.lower().endswith((".yaml", ".yml")):
        costs = document.path(("costs",), device.costs, root).resolve()
        return device.model_copy(update={"costs": str(costs)})
    tables = {"alveo", "zynq", *(each.stem for each in data_dir("configs").glob("costs/*.yaml"))}
    if device.costs not in tables:
        message = f"`costs` is {device.costs}, which is neither a shipped table nor a YAML file."
        raise document.error(("costs",), message, suggest(device.costs, sorted(tables)))
    return device
