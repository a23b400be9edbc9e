"""The cocotb test that `attnsim run` starts. It makes the plan's calls, and judges nothing."""

from typing import Any

import cocotb

from attnsim._simulate.cosim.bench.native import NativePorts
from attnsim._simulate.cosim.bench.session import Session
from attnsim._simulate.cosim.plan import read_plan


@cocotb.test()
async def call_design(dut: Any) -> None:
    """Make the plan's calls, on the design's own pins or through the shell."""
    plan = read_plan()
    if plan.pin_level:
        from attnsim._simulate.cosim.bench.pins import PinPorts

        await Session(plan, PinPorts(dut, plan, watchdog=True)).run()
    else:
        ports = NativePorts(dut, plan)
        await Session(plan, ports).run()
        ports.close()
