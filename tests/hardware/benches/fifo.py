import random
from collections import deque

import cocotb
from cocotb.triggers import RisingEdge
from hardware.benches.pins import reset


@cocotb.test()
@cocotb.parametrize((("pushes", "pops"), [(1, 1), (0.9, 0.3), (0.3, 0.9), (0.5, 0.5)]))
async def follows_a_queue_cycle_by_cycle(dut, pushes, pops):
    await reset(dut, "push_i", "pop_i")
    depth, held = int(dut.DEPTH.value), deque()
    for _ in range(200):
        dut.push_i.value = push = random.random() < pushes
        dut.pop_i.value = pop = random.random() < pops
        dut.data_i.value = word = random.getrandbits(len(dut.data_i))
        await RisingEdge(dut.clk_i)
        room = len(held) < depth
        assert dut.count_o.value == len(held)
        assert dut.ready_o.value == room
        assert dut.valid_o.value == bool(held)
        if held:
            assert dut.data_o.value == held[0]
            if pop:
                held.popleft()
        if push and room:
            held.append(word)
