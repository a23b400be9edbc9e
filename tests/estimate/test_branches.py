"""Where the data chooses between arms, the estimate takes the longest, and only that."""

import numpy as np
import pytest
from estimate.costed import call_of, estimate_of

LOOP = "for (int i = 0; i < {}; i++) out[i] = i ^ {};"
SHORT, LONG, MIDDLE = LOOP.format(100, 1), LOOP.format(1000, 2), LOOP.format(400, 3)
BRANCHES = {
    "if and else": f"if (mode == 0) {SHORT} else {LONG}",
    "a chain": f"if (mode == 0) {SHORT} else if (mode > 5) {LONG} else {MIDDLE}",
    "tests in a row": f"if (mode == 0) {SHORT} if (mode == 1) {LONG} if (mode == 2) {MIDDLE}",
    "switch": f"switch (mode) {{ case 0: {SHORT} break; case 1: {LONG} break; default: {MIDDLE} }}",
    "nested": f"if (mode < 3) {{ if (mode) {LONG} else {SHORT} }} else {MIDDLE}",
    "on loads": f"if (mode == 0) {SHORT} else if (out[7]) {LONG} else if (out[9]) {MIDDLE}",
}


@pytest.mark.parametrize("body", BRANCHES.values(), ids=BRANCHES)
def test_only_one_arm_counts(tmp_path, body):
    source = f"void top(int mode, int out[1000]) {{ {body} }}"
    worst = estimate_of(tmp_path, source, flow="ip")
    assert 1000 < worst.cycles < 1015
    assert worst.cycles == pytest.approx(worst.cycles_max, abs=3)
    call = call_of(mode=np.int32(0), out=np.zeros(1000, np.int32))
    assert 100 < estimate_of(tmp_path, source, call, flow="ip").cycles < 115


def test_branches_that_can_both_run_add_up(tmp_path):
    source = f"void top(int mode, int out[1000]) {{ if (mode & 1) {LONG} if (mode & 2) {MIDDLE} }}"
    assert 1400 < estimate_of(tmp_path, source, flow="ip").cycles < 1415


def test_only_one_of_many_exclusive_transfers_counts(tmp_path):
    def cycles(cases):
        arms = "".join(f"case {n}: out[{2 * n}] = mode; break;" for n in range(cases))
        source = f"void top(int mode, int* out) {{ switch (mode) {{ {arms} }} }}"
        return estimate_of(tmp_path, source).cycles

    assert cycles(200) == pytest.approx(cycles(4), abs=3)
