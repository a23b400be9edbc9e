"""A long run's calls go to several simulators, and nothing that is reported depends on that."""

import pytest
from compiler.compiling import design_of
from simulate.cosim.designs import AXI_COPY, copy_call, run

from attnsim._simulate import SimulationError
from attnsim._simulate.cosim import runner
from attnsim._simulate.cosim.shares import cut

SHARED = {"expected_cycles": 10**6, "restarts": [1, 2, 3]}


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(runner, "cores", lambda: 2)


@pytest.mark.parametrize(
    ("restarts", "cores", "shares"),
    [
        ([1, 2, 3, 4, 5], 2, ["abc", "def"]),
        ([1, 2, 3, 4, 5], 8, ["ab", "cd", "ef"]),
        ([1, 4, 5], 2, ["abcd", "ef"]),
        ([2, 4], 2, ["abcdef"]),
        ([], 8, ["abcdef"]),
    ],
)
def test_each_share_spans_two_stimuli_and_begins_with_one(restarts, cores, shares):
    assert cut("abcdef", restarts, cores) == shares


def test_shares_give_the_outcomes_of_one_simulator(tmp_path):
    calls = [copy_call(count) for count in (8, 3, 20, 5)]
    assert run(AXI_COPY, calls, tmp_path, **SHARED) == run(AXI_COPY, calls, tmp_path / "alone")
    assert (tmp_path / "cosim0" / "result.json").exists()


def test_a_fault_in_a_later_share_is_placed_as_by_one_simulator(tmp_path):
    calls = [copy_call(), copy_call(), copy_call(), copy_call(8, size=28)]
    faults = []
    for options in (SHARED, {}):
        with pytest.raises(SimulationError) as caught:
            run(AXI_COPY, calls, tmp_path, **options)
        faults.append((caught.value.call, caught.value.cycle, caught.value.diagnostics))
    assert faults[0] == faults[1]
    assert faults[0][0] == 3


@pytest.mark.parametrize(
    ("body", "keeps_state"),
    [
        ("static int calls; out[0] = in[0] + (calls++ == 4);", True),
        ("static int seen[64]; out[0] = seen[in[0] & 63]; seen[in[1] & 63] = 1;", True),
        ("static const int table[4] = {3, 1, 4, 1}; out[0] = table[in[0] & 3];", False),
        ("int seen[64] = {}; seen[in[1] & 63] = 1; out[0] = seen[in[0] & 63];", False),
    ],
)
def test_only_a_design_with_no_state_may_be_shared(tmp_path, body, keeps_state):
    design = design_of(tmp_path, f"void top(const int in[2], int out[1]) {{ {body} }}")
    assert design.keeps_state() == keeps_state
