"""The small designs in rtl/, with a call for each."""

from pathlib import Path

import numpy as np

from attnsim._core import (
    Argument,
    AxiMaster,
    Call,
    Field,
    MemoryModel,
    MemoryPort,
    Pin,
    Register,
    Rtl,
    Split,
    StreamPort,
)
from attnsim._simulate.cosim.runner import cosimulate

RTL = Path(__file__).parent / "rtl"
MEMORY = MemoryModel(latency_cycles=7, bytes_per_cycle=64)


def run(rtl, calls, work_dir, **options):
    return cosimulate(rtl, calls, work_dir, **{"memory": MEMORY, "max_cycles": 200_000} | options)


def words(*values):
    return np.array(values, "<i4").tobytes()


def output(name, kind="memory", word_bytes=4, **more):
    return Argument(name, kind, word_bytes, 8 * word_bytes, reads=False, writes=True, **more)


AXI_COPY = Rtl(
    "axi_copy",
    RTL,
    ("axi_copy.sv",),
    (
        Argument("source", "memory", 4, 32),
        output("target"),
        *(Argument(name, "scalar", 4, 32) for name in ("words", "skip", "fault")),
    ),
    {
        "source": AxiMaster("gmem", Pin("source")),
        "target": AxiMaster("gmem", Pin("target")),
        **{name: Pin(name) for name in ("words", "skip", "fault")},
    },
    "pins",
)
FAULTS = "none drop_valid move_address early_last write_source early_done hang spin finish fatal"


def copy_call(count=8, *, size=None, skip=0, fault="none", writable=None):
    size = 4 * count if size is None else size
    buffers = {
        "source": words(*range(100, 100 + size))[:size],
        "target": b"\xff" * size,
        "words": words(count),
        "skip": words(skip),
        "fault": words(FAULTS.split().index(fault)),
    }
    return Call(buffers, {"target": writable or ((0, size),)})


SCALE = Rtl(
    "scale",
    RTL,
    ("scale.sv",),
    (
        Argument("x", "memory", 4, 32, shape=(10,)),
        output("y", shape=(10,)),
        Argument("gain", "scalar", 4, 32),
        output("ap_return", "scalar"),
    ),
    {
        "x": MemoryPort(("x_0", "x_1"), (Split("cyclic", 2),)),
        "y": MemoryPort(("y",), protocol="bram"),
        "gain": Register("ctl", 0x18, 32),
        "ap_return": Register("ctl", 0x10, 32),
    },
    Register("ctl", 0, 32),
)


def scale_call(gain):
    buffers = {"x": words(*range(10)), "y": b"\xff" * 40, "gain": words(gain)}
    return Call(buffers | {"ap_return": b"\xff" * 4}, {"y": ((0, 40),), "ap_return": ((0, 4),)})


PACKET = (Field("data", 0, 16), Field("last", 2, 1))
ADD_STREAMS = Rtl(
    "add_streams",
    RTL,
    ("add_streams.sv",),
    (
        Argument("a", "stream", 2, 16),
        Argument("b", "stream", 2, 16),
        output("y", "stream", fields=PACKET),
    ),
    {"a": StreamPort("a", "axis"), "b": StreamPort("b", "ap_fifo"), "y": StreamPort("y", "axis")},
    "none",
    reset="ap_rst",
    reset_active_low=False,
)


def stream_call(a=20, b=20, y=20):
    a_words, b_words = (np.arange(count, dtype="<u2").tobytes() for count in (a, b))
    return Call({"a": a_words, "b": b_words, "y": b"\xff" * 4 * y}, {"y": ((0, 4 * y),)})
