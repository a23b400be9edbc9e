"""A generated kernel as cocotb's own examples would drive it, for a number of cycles."""

import json
import os
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam
from cocotbext.axi.axi_channels import AxiARSink, AxiAWSink


@cocotb.test()
async def run_for_a_while(dut):
    design = json.loads(Path("design.json").read_text())
    # Vitis's ports have AXI3's two bits of lock, which cocotbext-axi refuses.
    AxiARSink._signal_widths["arlock"] = AxiAWSink._signal_widths["awlock"] = 2
    Clock(dut.ap_clk, 4, "ns").start()
    dut.ap_rst_n.value = 0
    await ClockCycles(dut.ap_clk, 16)
    dut.ap_rst_n.value = 1
    image = bytearray(Path("image.bin").read_bytes())
    for bundle in design["bundles"]:
        AxiRam(AxiBus.from_prefix(dut, f"m_axi_{bundle}"), dut.ap_clk, size=len(image), mem=image)
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_control"), dut.ap_clk)
    for offset, value in design["registers"]:
        await host.write_dword(offset, value)
    await Timer(4 * int(os.environ["CYCLES"]), "ns")
    assert await host.read_dword(0) & 1, "the kernel should still be running"
