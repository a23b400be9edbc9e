"""The batched bench for a Python that has no shared library, which cocotb cannot embed."""

import asyncio
import pickle
from pathlib import Path

from attnsim._simulate.cosim.bench.native import NativePorts
from attnsim._simulate.cosim.bench.session import Session
from attnsim._simulate.cosim.plan import PLAN_FILE

if __name__ == "__main__":
    plan = pickle.loads(Path(PLAN_FILE).read_bytes())
    ports = NativePorts(None, plan)
    asyncio.run(Session(plan, ports).run())
    ports.close()
