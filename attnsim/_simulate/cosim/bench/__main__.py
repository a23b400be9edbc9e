"""The batched bench for a Python that has no shared library, which cocotb cannot embed."""

import asyncio

from attnsim._simulate.cosim.bench.native import NativePorts
from attnsim._simulate.cosim.bench.session import Session
from attnsim._simulate.cosim.plan import read_plan

if __name__ == "__main__":
    plan = read_plan()
    ports = NativePorts(None, plan)
    asyncio.run(Session(plan, ports).run())
    ports.close()
