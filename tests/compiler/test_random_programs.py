"""On random programs, RTL equals the native run bit for bit, and takes the estimated cycles.

fuzz.py runs the same check on many more seeds, and shrinks what fails.
"""

import json
import re
from pathlib import Path

import pytest
from compiler import differential
from compiler.differential import check
from compiler.programs import generate

from attnsim._compiler import write_verilog
from attnsim._compiler.verilog import rolling
from attnsim._simulate import MANIFEST_FILE, read_manifest, write_manifest

SEEDS = [*range(20), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(20, 60))]
REGRESSIONS = sorted(Path(__file__).with_name("regressions").iterdir())


@pytest.mark.parametrize("seed", SEEDS)
def test_rtl_agrees_with_csim_and_with_the_estimate(tmp_path, seed):
    name, text = generate(seed)
    (tmp_path / name).write_text(text)
    check(tmp_path / name, tmp_path)


@pytest.mark.parametrize("source", REGRESSIONS, ids=lambda source: source.stem)
def test_a_program_that_once_failed(tmp_path, source):
    check(source, tmp_path)


def test_a_shift_loop_in_a_folder_that_has_no_digest(tmp_path, monkeypatch):
    def write_with_a_loop(design, folder):
        write_manifest(write_verilog(design, folder))
        entries = json.loads((folder / MANIFEST_FILE).read_text())
        del entries["digest"]
        (folder / MANIFEST_FILE).write_text(json.dumps(entries))
        return read_manifest(folder)

    monkeypatch.setattr(rolling, "_reads_a_neighbour", lambda _: False)
    monkeypatch.setattr(differential, "write_verilog", write_with_a_loop)
    check(REGRESSIONS[0].with_name("shift_register.cpp"), tmp_path)


def test_the_programs_reach_across_the_language():
    programs = [generate(seed) for seed in range(60)]
    assert programs[7] == generate(7)
    assert {name.partition(".")[2] for name, _ in programs} == {"c", "cpp"}
    everything = "\n".join(text for _, text in programs)
    pragmas = re.findall(r"(?:#pragma HLS |\"HLS | HLS\()(\w+)", everything)
    assert {pragma.lower() for pragma in pragmas} >= {
        *("interface", "pipeline", "unroll", "array_partition", "array_reshape", "inline"),
        *("loop_flatten", "loop_tripcount", "dependence", "bind_storage", "bind_op", "dataflow"),
    }
    assert set(re.findall(r"\w+", everything)) >= {
        *("template", "struct", "static", "memcpy", "memset", "while", "break", "continue"),
        *("switch", "goto", "double", "ap_int", "ap_fixed", "vector", "stream", "m_axi", "axis"),
    }
