import pytest
from hardware.icarus import ADAPTERS, HW, run_bench

from attnsim._toolchain import run_tool, tool

SOURCES = [*ADAPTERS, *sorted((HW / "attention").glob("*.sv"))]
NAMES = ("SEQ_LEN", "HEADS", "KV_HEADS", "HEAD_DIM", "WIDTH", "FRACTION", "ENGINES", "AXI_WIDTH")
SHAPES = {
    "a whole group at once": (7, 6, 2, 8, 16, 8, 0, 512),
    "two batches a token, three words a row": (5, 4, 1, 6, 16, 12, 2, 32),
    "long sweeps": (48, 2, 2, 2, 16, 11, 1, 64),
    "bytes": (9, 2, 1, 5, 8, 4, 2, 8),
    "one of everything": (1, 1, 1, 1, 16, 8, 1, 16),
}


def lint(parameters, folder):
    settings = [f"-G{name}={value}" for name, value in parameters.items()]
    command = [tool("verilator"), "--lint-only", "-Wall", "--top-module", "attnsim_attention"]
    return run_tool([*command, *settings, *SOURCES], cwd=folder, timeout_s=120)


@pytest.mark.parametrize("shape", SHAPES)
def test_results_are_within_one_unit_of_exact(shape, tmp_path):
    parameters = dict(zip(NAMES, SHAPES[shape], strict=True))
    run_bench("attention", "attnsim_attention", SOURCES, parameters, tmp_path)


@pytest.mark.parametrize("shape", SHAPES)
def test_lint_is_clean(shape, tmp_path):
    result = lint(dict(zip(NAMES, SHAPES[shape], strict=True)), tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("name", "value"), [("KV_HEADS", 3), ("ENGINES", 3), ("WIDTH", 12), ("AXI_WIDTH", 96)]
)
def test_a_bad_parameter_is_named(name, value, tmp_path):
    result = lint({"HEAD_DIM": 4, name: value}, tmp_path)
    assert result.returncode != 0
    assert f"{name} must" in result.stderr
