"""Each port model moves the right data in the stated number of cycles."""

from dataclasses import replace

import pytest
from cosim.designs import (
    ADD_STREAMS,
    AXI_COPY,
    SCALE,
    copy_call,
    run,
    scale_call,
    stream_call,
    words,
)

from attnsim._boundary import MemoryModel


@pytest.mark.parametrize(
    ("latency", "bytes_per_cycle", "run_of_8_beats"), [(7, 64, 7), (0, 4, 7), (30, 1.6, 17)]
)
def test_m_axi_keeps_its_stated_timing(tmp_path, latency, bytes_per_cycle, run_of_8_beats):
    memory = MemoryModel(latency, bytes_per_cycle)
    first, second = run(AXI_COPY, [copy_call(8), copy_call(1)], tmp_path, memory=memory)
    assert first.buffers == {"target": words(*range(101, 109))}
    # The design takes one cycle to ask, and one to turn from reading to writing.
    assert first.cycles == 2 + 2 * (max(latency, 1) + run_of_8_beats)
    assert second.cycles == 2 + 2 * max(latency, 1)


def test_stalls_cost_cycles_and_repeat_with_their_seed(tmp_path):
    calls = [copy_call(count) for count in (64, 1, 2, 3, 200)]
    runs = [run(AXI_COPY, calls, tmp_path, stalls=0.5, seed=seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert runs[0][-1].buffers == {"target": words(*range(101, 301))}
    assert 700 < runs[0][-1].cycles < 950


def test_a_carried_argument_keeps_what_the_call_before_left(tmp_path):
    second = replace(copy_call(2, size=16, skip=8), carried=frozenset({"target"}))
    outcomes = run(AXI_COPY, [copy_call(2, size=16), second], tmp_path)
    assert [o.buffers["target"] for o in outcomes] == [
        words(101, 102, -1, -1),
        words(101, 102, 103, 104),
    ]


def test_registers_banks_and_bram(tmp_path):
    for gain, outcome in zip(
        (3, -2), run(SCALE, [scale_call(3), scale_call(-2)], tmp_path), strict=True
    ):
        products = [gain * x for x in range(10)]
        assert outcome.buffers == {"y": words(*products), "ap_return": words(sum(products))}
        assert outcome.cycles == 10


def test_without_an_interrupt_pin_the_count_is_at_most_one_poll_late(tmp_path):
    (outcome,) = run(replace(SCALE, defines={"POLLED": "1"}), [scale_call(1)], tmp_path)
    assert outcome.buffers["ap_return"] == words(45)
    assert 10 <= outcome.cycles <= 12


@pytest.mark.parametrize("stalls", [0, 0.4])
def test_streams_of_a_free_running_design(tmp_path, stalls):
    for outcome in run(ADD_STREAMS, [stream_call()] * 2, tmp_path, stalls=stalls):
        assert outcome.buffers["y"] == words(*range(0, 38, 2), 38 | 1 << 16)
        assert outcome.cycles > 25 if stalls else outcome.cycles == 20
