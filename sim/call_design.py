"""The cocotb test that `attnsim run` starts. It makes the plan's calls, and judges nothing."""

from typing import Any

import cocotb

from attnsim import _simulate
from attnsim._simulate import BenchSession, NativePorts, read_plan


@cocotb.test()
async def call_design(dut: Any) -> None:
    """Make the plan's calls, on the design's own pins or through the shell."""
    plan = read_plan()
    if plan.pin_level:
        await BenchSession(plan, _simulate.PinPorts(dut, plan, watchdog=True)).run()
    else:
        ports = NativePorts(dut, plan)
        await BenchSession(plan, ports).run()
        ports.close()
