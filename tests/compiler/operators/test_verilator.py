"""The Verilog, through pyverilator, against numpy and against the C models."""

from collections import deque

import numpy as np
import pytest
from compiler.operators.bench import EXPRESSION_BANKS, SWEEP_BANKS, TIMING_BANKS, Bench
from compiler.operators.vectors import errors_against_numpy, model, operands

from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.operators.library import fold


@pytest.fixture(scope="module")
def bench():
    return Bench()


def describe(at, *columns):
    return " ".join(hex(column[at]) for column in columns)


@pytest.mark.parametrize(
    "count", [200_000, pytest.param(1_000_000, marks=pytest.mark.slow, id="million")]
)
@pytest.mark.parametrize("name", OPERATORS)
def test_sweep(bench, name, count):
    operator = OPERATORS[name]
    a, b = operands(operator, count)
    rtl, fast = bench.sweep(name, a, b)

    errors = errors_against_numpy(operator, a, b, rtl)
    print(f"{name}: at most {errors.max():.2f} ULP from numpy on {len(a):,} vectors")
    assert errors.max() <= operator.function.max_ulp, describe(errors.argmax(), a, b, rtl)
    assert (rtl == fast).all(), describe((rtl != fast).argmax(), a, b, rtl, fast)


@pytest.mark.parametrize("name", OPERATORS)
def test_fold_and_the_fast_package_give_the_verilogs_bits(bench, name):
    operator, bank = OPERATORS[name], SWEEP_BANKS[name]
    a, b = operands(operator, 100)
    for i in range(len(a) - 150, len(a)):
        bench.drive(bank, a[i : i + 1], b[i : i + 1])
        bench.tick()
        folded = fold(name, *(int(a[i]), int(b[i]))[: len(operator.operand_bits)])
        assert bench.read(bank, 1)[0][0] == bench.sim["fast_function_o"] == folded


@pytest.mark.parametrize("bank", [*TIMING_BANKS, SWEEP_BANKS["f32_add"]], ids=str)
def test_bank_and_fast_model_show_each_row_on_the_same_cycle(bench, bank):
    rng, operator = np.random.default_rng(3), OPERATORS[bank.name]
    a, b = operands(operator, 1000)
    line = deque([a[:0]] * bank.latency)

    def check(expected):
        for got in bench.read(bank, len(expected)):
            np.testing.assert_array_equal(got, expected)

    # In turn: full rate, stalls, gaps, both, and long enough idle to drain.
    for stall, gap in [(0, 0), (0.4, 0), (0, 0.6), (0.4, 0.4), (0, 1), (0.1, 0.1)]:
        for _ in range(100):
            enable = rng.random() >= stall
            lanes = 0 if rng.random() < gap else rng.integers(1, bank.lanes + 1)
            chosen = rng.integers(len(a), size=lanes)
            result = model(operator, a[chosen], b[chosen])
            bench.drive(bank, a[chosen], b[chosen], enable)
            check(line[0] if line else result)
            bench.tick()
            if enable:
                line.append(result)
                line.popleft()
            check(line[0] if line else result)


@pytest.mark.parametrize("bank", EXPRESSION_BANKS, ids=lambda bank: bank.operands[0])
def test_fast_model_takes_constants_and_expressions(bench, bank):
    rng, seen = np.random.default_rng(4), set()
    for cycle in range(50):
        bench.drive(bank, *rng.integers(0, 2**64, (2, bank.lanes), dtype=np.uint64))
        bench.tick()
        if cycle >= bank.latency:
            rtl, fast = bench.read(bank, bank.lanes)
            np.testing.assert_array_equal(fast, rtl)
            seen.add(rtl.tobytes())
    assert len(seen) > 1
