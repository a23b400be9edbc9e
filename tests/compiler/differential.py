"""Hold a kernel's RTL against its native run, and its cycles against the estimate."""

import math
import random
import re
from dataclasses import dataclass

import numpy as np
from compiler.programs import POINTER_WORDS, STREAM_WORDS

from attnsim._compiler import synthesise, write_verilog
from attnsim._compiler.frontend.kernel import parse
from attnsim._core import Call, MemoryModel, Sources, Target
from attnsim._estimate import estimate
from attnsim._simulate import cosimulate, run_csim
from attnsim._simulate.csim import LONG_CALL_MACS

CALLS = 2
MAX_CYCLES = 2_000_000
STAGES = ("csim", "compile", "cosim", "estimate")

#: Bytes a cycle, and how many channels there are.
_CHANNELS = ((57.6, 32, 64), (17.056, 1, 64), (6.4, 2, 16))


class Disagreement(AssertionError):
    """`kind` is `output` or `cycles`."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Settings:
    seed: int
    target: Target
    memory: MemoryModel


def settings_of(source):
    """All that varies besides the source follows from its `// seed N` comment."""
    found = re.search(r"// seed (\d+)", source.read_text())
    seed = int(found[1]) if found else 0
    choose = random.Random(f"settings {seed}").choice
    target = Target(
        costs=choose(["alveo", "alveo", "zynq"]),
        clock_ns=choose([4.0, 4.0, 3.33, 10.0]),
        policy=choose(["keep-clock", "keep-clock", "keep-ii"]),
        flow=choose(["kernel", "ip"]),
        pipeline_loops=choose([64, 0, 0]),
    )
    return Settings(seed, target, MemoryModel(choose([64, 64, 20]), *_CHANNELS[seed % 3]))


def check(source, work_dir, until="estimate", settings=None):
    """Raises `Disagreement`, or whatever a stage raises. `until` is the last of STAGES to run."""
    settings = settings or settings_of(source)
    kernel = parse(Sources((source,), top="top"), work_dir / "parse")
    calls = [random_call(kernel.arguments, settings.seed, number) for number in range(CALLS)]
    macs = 32 * max(sum(map(len, call.buffers.values())) for call in calls)
    native = run_csim(kernel, calls, lambda: calls, work_dir / "csim", max(macs, LONG_CALL_MACS))
    if until == "csim":
        return
    design = synthesise(kernel, settings.target)
    rtl = write_verilog(design, work_dir / "rtl")
    if until == "compile":
        return
    limits = {"max_cycles": MAX_CYCLES, "expected_cycles": 10_000}  # few enough for a quick build
    outcomes = cosimulate(rtl, calls, work_dir, memory=settings.memory, **limits)
    for number, (call, ours, theirs) in enumerate(zip(calls, outcomes, native, strict=True)):
        for argument in kernel.arguments:
            if argument.name in theirs.buffers:
                got = ours.buffers.get(argument.name, call.buffers[argument.name])
                _compare(argument, got, theirs.buffers[argument.name], number)
    if until == "cosim":
        return
    predicted = estimate(design, settings.memory, work_dir / "estimate", calls[0]).cycles
    counted = outcomes[0].cycles
    if predicted != counted:
        raise Disagreement("cycles", f"cosim counts {counted} cycles; the estimate is {predicted}")


def random_call(arguments, seed, number):
    """Outputs start random too, so a kernel may read them. A stream named `out...` is written."""
    buffers, writable = {}, {}
    for argument in arguments:
        chooser = np.random.default_rng([seed, number, *argument.name.encode()])
        is_stream = argument.kind == "stream"
        words = math.prod(extent or POINTER_WORDS for extent in argument.shape)
        words *= STREAM_WORDS if is_stream else 1
        if dtype := _float_type(argument):
            data = chooser.normal(0, 1.5, words * argument.lanes).astype(dtype)
        else:
            data = chooser.integers(0, 256, (words, argument.word_bytes), np.uint8)
            data &= _mask(argument)
        buffers[argument.name] = data.tobytes()
        if argument.name.startswith("out") if is_stream else argument.writes:
            writable[argument.name] = ((0, data.nbytes),)
    return Call(buffers, writable)


def _float_type(argument):
    return argument.format if argument.format in ("float16", "float32", "float64") else None


def _mask(argument):
    bits = (1 << argument.word_bits) - 1
    return np.frombuffer(bits.to_bytes(argument.word_bytes, "little"), np.uint8)


def _compare(argument, got, expected, number):
    if len(got) != len(expected):
        message = f"`{argument.name}` has {len(got)} bytes in RTL, and {len(expected)} natively"
        raise Disagreement("output", message)
    if dtype := _float_type(argument):
        got, expected = np.frombuffer(got, dtype), np.frombuffer(expected, dtype)
        same_bits = got.view(f"u{got.itemsize}") == expected.view(f"u{got.itemsize}")
        wrong = ~(same_bits | (np.isnan(got) & np.isnan(expected)))
    else:
        got, expected = (
            np.frombuffer(data, np.uint8).reshape(-1, argument.word_bytes) & _mask(argument)
            for data in (got, expected)
        )
        wrong = (got != expected).any(axis=1)
    if wrong.any():
        first = int(wrong.argmax())
        ours, theirs = (
            words[first] if dtype else f"0x{words[first][::-1].tobytes().hex()}"
            for words in (got, expected)
        )
        message = f"{argument.name}[{first}] is {ours} in RTL and {theirs} natively"
        raise Disagreement("output", f"{message}, in call {number + 1}; {wrong.sum()} words differ")
