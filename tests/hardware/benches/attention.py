"""The attention core at its pins, with cocotbext-axi as host and memory, against exact numpy."""

import logging

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam
from hardware.benches.pins import pauses

REGISTERS = {"q": 0x10, "k": 0x1C, "v": 0x28, "out": 0x34}
GUARD = b"\xa5" * 128


def exact(q, k, v, fraction):
    """In units of v's last place."""
    k, v = (np.repeat(tensor, len(q) // len(k), axis=0).astype(float) for tensor in (k, v))
    scores = q @ k.swapaxes(1, 2) / 4.0**fraction / np.sqrt(q.shape[2])
    scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    return weights / weights.sum(axis=2, keepdims=True) @ v


def stimuli(q_shape, kv_shape, width, fraction):
    rng = np.random.default_rng(0)
    low, high = -(2 ** (width - 1)), 2 ** (width - 1) - 1

    def anything(shape):
        return rng.integers(low, high, shape, endpoint=True)

    def typical(shape):
        return rng.normal(0, 1.5 * 2**fraction, shape).clip(low, high).astype(int)

    def extremes(shape):
        return rng.choice([low, high], shape)

    ramp = np.broadcast_to(np.arange(kv_shape[1])[:, None], kv_shape)
    ones = np.full(q_shape, 2**fraction)
    yield "typical", typical(q_shape), typical(kv_shape), extremes(kv_shape)
    yield "full range", anything(q_shape), anything(kv_shape), anything(kv_shape)
    yield "rising maximum", ones, (ramp * 2**fraction // 4).clip(low, high), extremes(kv_shape)
    yield "highest scores", np.full(q_shape, low), np.full(kv_shape, low), np.full(kv_shape, low)
    yield "lowest scores", np.full(q_shape, low), high - ramp, anything(kv_shape)
    yield "highest values", typical(q_shape), typical(kv_shape), np.full(kv_shape, high)


@cocotb.test(timeout_time=500, timeout_unit="us")
async def every_result_is_within_one_unit(dut):
    names = ("SEQ_LEN", "HEADS", "KV_HEADS", "HEAD_DIM", "WIDTH", "FRACTION")
    seq_len, heads, kv_heads, head_dim, width, fraction = (int(dut[name].value) for name in names)
    dtype = f"<i{width // 8}"

    Clock(dut.ap_clk, 1, "ns", impl="gpi").start(start_high=False)
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    dut.ap_rst_n.value = 0
    clocking = {"clock": dut.ap_clk, "reset": dut.ap_rst_n, "reset_active_level": False}
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_control"), **clocking)
    ram = AxiRam(AxiBus.from_prefix(dut, "m_axi_gmem"), size=1 << 40, **clocking)
    await ClockCycles(dut.ap_clk, 2)
    dut.ap_rst_n.value = 1
    await host.write_dwords(0x04, [1, 1])

    reads, writes = ram.read_if, ram.write_if
    channels = (reads.ar_channel, reads.r_channel, writes.aw_channel, writes.w_channel)
    shapes = (heads, seq_len, head_dim), (kv_heads, seq_len, head_dim)
    for call, (name, q, k, v) in enumerate(stimuli(*shapes, width, fraction)):
        # No reset between calls. Each moves the tensors, and starves another channel.
        for index, channel in enumerate((*channels, writes.b_channel)):
            channel.set_pause_generator(pauses(0.9 if index + 1 == call else 0.0))
        at = {tensor: (offset << 30) + 3968 - 128 * call for tensor, offset in REGISTERS.items()}
        for tensor, data in zip(REGISTERS, (q, k, v, ~q), strict=True):
            ram.write(at[tensor] - len(GUARD), GUARD + data.astype(dtype).tobytes() + GUARD)
            await host.write_qword(REGISTERS[tensor], at[tensor])
        await host.write_dword(0x00, 1)
        await RisingEdge(dut.interrupt)
        written = ram.read(at["out"] - len(GUARD), q.size * width // 8 + 2 * len(GUARD))
        await host.write_dword(0x0C, 1)

        assert written[: len(GUARD)] == written[-len(GUARD) :] == GUARD
        got = np.frombuffer(written[len(GUARD) : -len(GUARD)], dtype).reshape(q.shape)
        worst = np.abs(got - exact(q, k, v, fraction)).max()
        assert worst < 1, f"{name}: {worst:.2f} units off"
