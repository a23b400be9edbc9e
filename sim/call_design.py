"""The cocotb test that `attnsim run` starts. It makes the plan's calls, and judges nothing."""

import pickle
from pathlib import Path
from typing import Any

import cocotb

from attnsim._simulate.cosim.bench.native import NativePorts
from attnsim._simulate.cosim.bench.session import Session
from attnsim._simulate.cosim.plan import PLAN_FILE, Plan


@cocotb.test()
async def call_design(dut: Any) -> None:
    plan: Plan = pickle.loads(Path(PLAN_FILE).read_bytes())
    if plan.pin_level:
        from attnsim._simulate.cosim.bench.pins import PinPorts

        await Session(plan, PinPorts(dut, plan, watchdog=True)).run()
    else:
        ports = NativePorts(dut, plan)
        await Session(plan, ports).run()
        ports.close()
