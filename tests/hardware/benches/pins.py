"""What the benches share: a clock, a reset and valid/ready handshakes."""

import itertools
import random

from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge


async def reset(dut, *inputs):
    Clock(dut.clk_i, 1, "ns", impl="gpi").start(start_high=False)
    for name in inputs:
        dut[name].value = 0
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 2)
    dut.rst_ni.value = 1
    await RisingEdge(dut.clk_i)


def cycle():
    """At a rising edge, the number of the cycle that it ends."""
    return int(get_sim_time("ns"))


def pauses(share):
    return (random.random() < share for _ in itertools.count())


async def send(clock, valid, ready, pins, items, idle=0.0):
    """Offer each item, a tuple of values for `pins`. Returns the cycles that took them."""
    taken = []
    for item in items:
        while random.random() < idle:
            valid.value = 0
            await RisingEdge(clock)
        valid.value = 1
        for pin, value in zip(pins, item, strict=True):
            pin.value = value
        await RisingEdge(clock)
        while not ready.value:
            await RisingEdge(clock)
        taken.append(cycle())
    valid.value = 0
    return taken


async def receive(clock, valid, ready, sample, count, refuse=0.0):
    """Take `count` items. Returns the cycle and the `sample()` of each."""
    taken = []
    while len(taken) < count:
        ready.value = willing = random.random() >= refuse
        await RisingEdge(clock)
        if willing and valid.value:
            taken.append((cycle(), sample()))
    ready.value = 0
    return taken
