"""The tests that `make` runs when it is given none, and a model for your own."""

from typing import Any

import cocotb

from attnsim.cocotb import Bench


@cocotb.test()
async def every_stimulus_matches_the_golden_model(dut: Any) -> None:
    """Call the design once for each stimulus, and check its outputs."""
    bench = Bench(dut)
    for case in bench.cases:
        bench.load(bench.stimulus(case))
        await bench.start()
        cocotb.log.info("%s: %d cycles", case, await bench.done())
        bench.check()
