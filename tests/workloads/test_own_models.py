"""Plug-ins, and tensors from the user's files."""

import json

import numpy as np
import pytest
from workloads.pretend import trial_of, verdicts_on

import attnsim
from attnsim._core import UsageError
from attnsim._workloads.golden.cases import make_cases
from attnsim._workloads.spec.catalogue import load_workload

PLUGIN = """\
kind: plugin
plugin: model.py
axes: {rows: 3, cols: 8}
signature:
  x: {axes: [rows, cols]}
  y: {axes: [rows], role: output}
flop: 48
"""
MODEL = 'def golden(inputs):\n    return {"y": (inputs["x"] ** 2).sum(1)}\n'
KERNEL = """
void energy(const float x[ATTN_ROWS][ATTN_COLS], float y[ATTN_ROWS]) {
  for (int r = 0; r < ATTN_ROWS; r++) {
    float sum = 0;
    for (int c = 0; c < ATTN_COLS; c++) sum += x[r][c] * x[r][c];
    y[r] = sum;
  }
}
"""


@pytest.fixture
def plugin(tmp_path):
    def write(model):
        (tmp_path / "model.py").write_text(model)
        (tmp_path / "energy.yaml").write_text(PLUGIN)
        return tmp_path / "energy.yaml"

    return write


def test_a_plugin_judges_a_kernel(plugin, tmp_path):
    (tmp_path / "kernel.cpp").write_text(KERNEL)
    for model, status in ((MODEL, "correct"), (MODEL.replace("** 2", "** 3"), "incorrect")):
        report = attnsim.evaluate(tmp_path / "kernel.cpp", workload=plugin(model), stages=["csim"])
        assert (report.status, report.flop) == (status, 48)


def test_a_plugin_may_bring_stimuli(plugin):
    model = MODEL + 'def stimuli(rng):\n    return {"twos": {"x": [[2] * 8] * 3}}\n'
    (case,) = make_cases(load_workload(plugin(model)))
    assert (case.name, case.expected["y"].tolist()) == ("twos", [[32, 32, 32]])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("", "model.py: the plug-in defines no function `golden"),
        ("def golden(\n", "model.py:1: the plug-in raised SyntaxError"),
        (MODEL.replace('["x"]', '["z"]'), "model.py:2: the plug-in raised KeyError"),
        (MODEL.replace("sum(1)", "sum(0)"), r"gives `y` the shape \(8,\), not y\[3\]"),
        (MODEL.replace("** 2", "/ 0"), "a NaN or an infinity in `y`"),
    ],
)
def test_a_faulty_plugin_is_told_where(plugin, model, message):
    with pytest.raises(UsageError, match=message):
        make_cases(load_workload(plugin(model)))[0].outputs()


def recorded(tmp_path, keys=None, **tensors):
    np.savez(tmp_path / "own.npz", **tensors)
    return {"base": "sdpa_tiny", "data": tmp_path / "own.npz", **(keys or {})}


def test_recorded_tensors_run_first_and_random_ones_still_follow(tmp_path):
    trial = trial_of(recorded(tmp_path, V=np.full((1, 2, 16, 32), 3, np.int8)))
    assert [case.name for case in trial.cases[:2]] == ["recorded", "typical"]
    verdicts = verdicts_on(trial, lambda case: {"out": np.full((1, 6, 16, 32), 3.0)})
    assert [verdict.passed for verdict in verdicts[:2]] == [True, False]


@pytest.mark.parametrize(("mask", "severity"), [("causal", "note"), ("none", "warning")])
def test_a_recorded_output_checks_the_workloads_keys(tmp_path, mask, severity):
    case = make_cases(load_workload("sdpa_tiny"), seed=9)[0]
    workload = recorded(tmp_path, {"mask": mask}, **case.steps[0], out=case.expected["out"])
    assert [(d.code, d.severity) for d in trial_of(workload).warnings()[1:]] == [
        ("reference", severity)
    ]


def test_safetensors_in_bfloat16(tmp_path):
    entry = {"dtype": "BF16", "shape": [2, 16, 32], "data_offsets": [2, 2050]}
    header = json.dumps({"__metadata__": {}, "v": entry}).encode()
    file = tmp_path / "own.safetensors"
    file.write_bytes(len(header).to_bytes(8, "little") + header + b"\0\0" + b"\x20\xc0" * 1024)
    case = make_cases(load_workload({"base": "sdpa_tiny", "data": file}))[0]
    assert (case.steps[0]["v"] == -2.5).all()
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(UsageError, match=r"not a \.npz or \.safetensors file"):
        make_cases(load_workload({"base": "sdpa_tiny", "data": file}))


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"query": np.ones(3)}, "`query` is not a tensor of sdpa_tiny"),
        ({"v": np.ones((16, 2, 32))}, r"`v` has the shape \(16, 2, 32\), but the workload has v\["),
        ({"v": np.full((2, 16, 32), np.nan)}, "`v` holds a NaN"),
        ({"v": np.array([{}])}, "`v` has the type object"),
        ({}, "holds no tensors"),
    ],
)
def test_a_wrong_file_of_tensors_says_why(tmp_path, tensors, message):
    with pytest.raises(UsageError, match=message):
        make_cases(load_workload(recorded(tmp_path, **tensors)))
