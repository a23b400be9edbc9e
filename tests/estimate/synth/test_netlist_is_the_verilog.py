"""On random integer programs, Yosys finds the multipliers and RAMs that the area is priced from."""

import re
from collections import Counter, defaultdict

import pytest
from compiler.differential import settings_of
from compiler.programs.integers import generate_integers

from attnsim._compiler import Logic, Operators, Ram, parse, synthesise, write_verilog
from attnsim._core import Sources
from attnsim._estimate.synth.cells import leaf_cells
from attnsim._toolchain import run_tool, tool

SEEDS = [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))]
#: It stops at cells on whole words, and merges none: two like multipliers stay two.
COARSE = "hierarchy -top top; proc -norom; opt_expr; opt_clean; wreduce t:$mul; memory_collect"


def in_the_netlist(design):
    """The bits of each multiplier's operands, and RAMs by their words and bits."""
    multipliers, rams = [], Counter()
    for cell in design.netlist.cells():
        if isinstance(cell, Logic | Operators):
            if sizes := re.fullmatch(r"(?:mul|div)_(\d+)x(\d+)", cell.unit.name):
                multipliers += [(int(sizes[1]), int(sizes[2]))] * cell.number
        elif isinstance(cell, Ram):
            memory, joined = cell.memory, cell.memory.reshaped_banks
            number = memory.banks // joined * cell.parts * cell.copies * (1 + cell.is_xored)
            if any(memory.initial.values()):
                # One file fills every bank, so the Verilog holds whole rows for each address.
                number, joined = number * joined * cell.addresses // memory.banks, memory.banks
            rams[memory.bank_words // cell.parts, memory.bits * joined] += number
    return multipliers, rams


def in_the_verilog(rtl):
    script = f"read_verilog -sv -defer {' '.join(rtl.files)}; {COARSE}; write_rtlil coarse.il"
    result = run_tool([tool("yosys"), "-q", "-p", script], cwd=rtl.folder, timeout_s=600)
    assert result.returncode == 0, result.stderr
    modules = defaultdict(Counter)
    text = (rtl.folder / "coarse.il").read_text()
    for module, body in re.findall(r"(?ms)^module (\S+)$(.*?)^end$", text):
        for kind, settings in re.findall(r"(?ms)^  cell (\S+) (.*?)^  end$", body):
            size = {k: int(v) for k, v in re.findall(r"parameter \\(\w+) (\d+)\n", settings)}
            if kind == "$mul":
                kind = ("mul", *sorted((size["A_WIDTH"], size["B_WIDTH"]), reverse=True))
            elif kind == "$mem_v2":
                kind = ("ram", size["SIZE"], size["WIDTH"])
            modules[module][kind] += 1
    cells = [*leaf_cells(modules, "\\top").elements()]
    return [c[1:] for c in cells if c[0] == "mul"], Counter(c[1:] for c in cells if c[0] == "ram")


@pytest.mark.parametrize("seed", SEEDS)
def test_yosys_finds_the_same_multipliers_and_rams(seed, tmp_path):
    name, text = generate_integers(seed)
    source = tmp_path / name
    source.write_text(text)
    kernel = parse(Sources((source,), top="top"), tmp_path / "parse")
    design = synthesise(kernel, settings_of(source).target)
    priced, priced_rams = in_the_netlist(design)
    found, found_rams = in_the_verilog(write_verilog(design, tmp_path / "rtl"))
    assert len(found) == len(priced), (found, priced)
    # None is larger than it is priced, but for the sign bit of an unsigned operand.
    for side in (0, 1):
        sizes = zip(*(sorted(m[side] for m in each) for each in (found, priced)), strict=True)
        assert all(theirs <= ours + 1 for theirs, ours in sizes), (found, priced)
    assert found_rams == priced_rams
