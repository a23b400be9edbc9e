"""Tensors in the bytes of a kernel's arguments."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from workloads.pretend import trial_of

from attnsim._core import Argument, Field, KernelError, Outcome, UsageError
from attnsim._workloads.marshal.buffers import Packer, read_outputs
from attnsim._workloads.spec.codec import round_to

SMALL = {"kind": "sdpa", "heads": 2, "seq_len": 3, "head_dim": 4}
COUNTING = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
INPUTS = {"q": COUNTING, "k": COUNTING + 100, "v": COUNTING + 200}
SIDE_CHANNELS = (
    Field("data", 0, 32),
    Field("keep", 4, 4),
    Field("user", 5, 1),
    Field("last", 6, 1),
)


def floats(name, *shape):
    return Argument(name, "memory", 4, 32, "float32", shape=shape or (None,), file="k.cpp", line=7)


def words(name, bits, format=None):
    return Argument(name, "memory", bits // 8, bits, format or f"uint{bits}", shape=(None,))


def packets(name):
    return Argument(name, "stream", 8, 56, "float32", writes=True, fields=SIDE_CHANNELS)


def call_with(bind=None, workload=SMALL, inputs=INPUTS, **arguments):
    wiring = trial_of(workload, bind=bind, **arguments).wiring
    return wiring, Packer(wiring).call(inputs)


def numbers(call, name):
    return np.frombuffer(call.buffers[name], np.float32).tolist()


def test_arguments_bind_by_name_in_any_case_and_outputs_start_poisoned():
    _, call = call_with(q=None, Q=floats("Q", 2, 3, 4), out=floats("OUT", 24))
    assert numbers(call, "Q") == list(range(24))
    assert np.isnan(numbers(call, "OUT")).all()
    assert call.writable == {"OUT": ((0, 96),)}


def test_rope_tables_may_be_left_out_and_nothing_else():
    trial = trial_of("qwen3_tiny", rope_cos=None, rope_sin=None)
    assert "rope_cos" not in trial.calls()[0].buffers
    assert trial.board == "qwen3_tiny"
    with pytest.raises(
        KernelError, match=r"no argument of the kernel holds the input q_norm\[32\]"
    ):
        trial_of("qwen3_tiny", q_norm=None)


def test_an_argument_that_binds_to_nothing_is_shown_the_tensors():
    with pytest.raises(KernelError) as caught:
        call_with(q=floats("query"), k=floats("key"))
    first, second = caught.value.diagnostics
    assert str(first) == (
        "k.cpp:7: argument `query` binds to nothing. The tensors of custom: "
        "q[2][3][4], k[2][3][4], v[2][3][4], out[2][3][4].\n"
        "  Rename it, or put `arguments: {query: {tensor: NAME}}` in a binding file."
    )
    assert "`key`" in second.message


@pytest.mark.parametrize("shape", [(24,), (6, 4), (2, 12), (None, 4), (2, 3, 2, 2), (1, 2, 3, 4)])
def test_an_array_may_split_or_join_axes(shape):
    assert numbers(call_with(q=floats("q", *shape))[1], "q") == list(range(24))


@pytest.mark.parametrize("shape", [(25,), (2, 4, 4), (3, 2, 4), (None, 4, 3), (None, 5), (4, 6)])
def test_other_sizes_get_a_shape_diagnostic(shape):
    with pytest.raises(KernelError) as caught:
        call_with(q=floats("q", *shape))
    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.code, diagnostic.line) == ("shape", 7)
    assert diagnostic.message.endswith("but custom has q[2][3][4].")


def test_a_layout_reorders_inputs_and_outputs():
    layout = {"layout": ["batch", "dim", "head", "seq"]}
    wiring, call = call_with({"q": layout, "out": layout})
    assert numbers(call, "q")[:8] == [0, 4, 8, 12, 16, 20, 1, 5]
    outputs, faults = read_outputs(wiring, call, Outcome({"out": call.buffers["q"]}))
    assert (outputs["out"].tolist(), faults) == (COUNTING.tolist(), [])


def test_padding_is_zeros_going_in_and_ignored_coming_out():
    pad = {"pad": {"seq": 4, "dim": 5}}
    wiring, call = call_with({"q": pad, "out": pad}, q=floats("q", 2, 4, 5))
    assert numbers(call, "q")[:21] == [0, 1, 2, 3, 0, 4, 5, 6, 7, 0, 8, 9, 10, 11, *[0] * 6, 12]
    outputs, _ = read_outputs(wiring, call, Outcome({"out": call.buffers["q"]}))
    assert outputs["out"].tolist() == COUNTING.tolist()


def test_lanes_pack_from_the_low_bits_even_across_bytes():
    entry = {"format": "ap_fixed<12,8>", "lanes": 5}
    inputs = INPUTS | {"q": COUNTING - 1}
    bind = {"q": entry, "out": entry}
    wiring, call = call_with(bind, inputs=inputs, q=words("q", 64), out=words("out", 64))
    assert len(call.buffers["q"]) == 5 * 8
    assert struct.unpack_from("<Q", call.buffers["q"]) == (0x030_020_010_000_FF0,)
    outputs, _ = read_outputs(wiring, call, Outcome({"out": call.buffers["q"]}))
    assert outputs["out"].tolist() == inputs["q"].tolist()


@pytest.mark.parametrize(
    "argument",
    [
        words("q", 512),
        Argument("q", "memory", 64, 512, "float32", lanes=16, shape=(2,)),
        Argument("q", "memory", 64, 512, "uint64", lanes=8, shape=(None,)),
        Argument("q", "memory", 64, 512, None, shape=(None,)),
    ],
    ids=["ap_uint", "vector", "vector of integers", "bus"],
)
def test_wide_words_carry_the_workloads_format(argument):
    assert numbers(call_with(q=argument)[1], "q") == [*range(24), *[0] * 8]


@pytest.mark.parametrize(
    ("format", "argument", "start"),
    [
        ("int4", words("q", 512), "f0 21"),
        ("int4", words("q", 8), "f0 21"),
        ("uint4", words("q", 32), "00 21"),
        ("int2", words("q", 16), "5c"),
        ("fp4", words("q", 64), "a0 42"),
        ("int6", words("q", 32), "c0 1f 08"),
        ("ap_fixed<12,4>", words("q", 32), "00 00 f0 00 00 01 20 00"),
        ("int4", Argument("q", "memory", 2, 16, "uint8", lanes=2, shape=(None,)), "f0 21"),
        # Each of these has one number an element, as C++ lays them out.
        ("int4", Argument("q", "memory", 1, 4, "int4", shape=(None,)), "00 ff 01 02"),
        ("int4", Argument("q", "memory", 1, 8, "int4", shape=(None,)), "00 ff 01 02"),
        ("int4", Argument("q", "memory", 4, 32, "int4", lanes=4, shape=(None,)), "00 ff 01 02"),
        ("int4", Argument("q", "memory", 1, 8, "int8", shape=(2, 3, 4)), "00 ff 01 02"),
    ],
)
def test_narrow_numbers_fill_a_word_going_in_and_coming_out(format, argument, start):
    values = np.resize([0.0, -1, 1, 2], COUNTING.shape)
    bind = {name: {"format": format} for name in ("q", "out")}
    out = replace(argument, name="out")
    wiring, call = call_with(bind, inputs=INPUTS | {"q": values}, q=argument, out=out)
    assert call.buffers["q"].hex(" ").startswith(start)
    outputs, faults = read_outputs(wiring, call, Outcome({"out": call.buffers["q"]}))
    assert (outputs["out"].tolist(), faults) == (round_to(values, wiring.formats["q"]).tolist(), [])


def test_a_vector_of_narrow_numbers_gives_each_whole_bytes():
    vector = Argument("q", "memory", 8, 60, "ap_fixed<12,8>", lanes=4, shape=(None,))
    assert struct.unpack_from("<4h", call_with(q=vector)[1].buffers["q"]) == (0, 16, 32, 48)


def test_tensors_share_a_buffer_at_offsets_counted_in_numbers():
    bind = {"all": ["q", {"tensor": "k", "offset": 30}, "out", "v"]}
    wiring, call = call_with(bind, q=None, k=None, v=None, out=floats("all"))
    assert [numbers(call, "all")[n] for n in (23, 30, 78)] == [23, 100, 200]
    assert call.writable == {"all": ((54 * 4, 78 * 4),)}
    spoilt = b"\1" + call.buffers["all"][1:]
    (fault,) = read_outputs(wiring, call, Outcome({"all": spoilt}))[1]
    assert (fault.code, fault.message) == (
        "out_of_bounds",
        "the kernel changed all[0], which is read-only.",
    )


def test_an_output_may_take_an_inputs_place():
    _, call = call_with({"q": ["q", {"tensor": "out", "offset": 0}]}, out=None)
    assert (numbers(call, "q"), call.writable) == (list(range(24)), {"q": ((0, 96),)})


def test_slices_spread_a_tensor_over_arguments():
    bind = {
        f"{tensor}{n}": {"tensor": tensor, "slice": {"head": [n, n + 1]}}
        for tensor in ("q", "out")
        for n in (0, 1)
    }
    wiring, call = call_with(bind, q=None, out=None, **{name: floats(name) for name in bind})
    assert numbers(call, "q1") == list(range(12, 24))
    outcome = Outcome({f"out{n}": call.buffers[f"q{n}"] for n in (0, 1)})
    assert read_outputs(wiring, call, outcome)[0]["out"].tolist() == COUNTING.tolist()


def test_values_sizes_and_scratch():
    scalars = {name: Argument(name, "scalar", 4, 32, "int32") for name in ("layer", "SEQ_LEN")}
    scalars["gain"] = Argument("gain", "scalar", 4, 32, "float32")
    bind = {"layer": {"value": -2}, "gain": {"value": 2}, "spill": {"scratch_bytes": "0x10"}}
    _, call = call_with(bind, spill=floats("spill"), **scalars)
    packed = b"".join(call.buffers[name] for name in scalars)
    assert struct.unpack("<iif", packed) == (-2, 3, 2.0)
    assert np.isnan(numbers(call, "spill")).tolist() == [True] * 4
    assert call.writable.keys() == {"out", "spill"}


def test_streams_carry_tlast_and_an_outputs_is_checked():
    bind = {"q": {"last": "dim"}, "k": {"last": "seq"}, "out": {"last": "dim"}}
    wiring, call = call_with(bind, **{name: packets(name) for name in ("q", "k", "v", "out")})
    sent = {name: list(struct.iter_unpack("<f4B", call.buffers[name])) for name in "qkv"}
    assert sent["q"][2:4] == [(2, 15, 0, 0, 0), (3, 15, 0, 1, 0)]
    assert [[n for n, word in enumerate(sent[name]) if word[3]] for name in "kv"] == [
        [11, 23],
        [23],
    ]

    def faults(received):
        return [f.message for f in read_outputs(wiring, call, Outcome({"out": received}))[1]]

    assert faults(call.buffers["q"]) == []
    assert faults(call.buffers["k"]) == ["TLAST of `out` is low on word 3; a packet has 4 words."]
    assert faults(call.buffers["q"][:-8]) == ["`out` received 23 words, not 24."]
    assert faults(call.buffers["q"] * 2) == ["`out` received 48 words, not 24."]


def test_a_breach_of_protocol_fails_though_the_numbers_are_right():
    trial = trial_of(SMALL, case="typical", out=replace(floats("out"), kind="stream", writes=True))
    right = trial.cases[0].expected["out"].astype(np.float32).tobytes()
    assert [trial.judge([Outcome({"out": sent})])[0].accepted for sent in (right, right * 2)] == [
        1,
        0,
    ]


def test_a_cache_is_loaded_once_a_stimulus_and_then_carried():
    calls = trial_of("qwen3_decode_tiny").calls()
    assert [bool(call.carried) for call in calls[:6]] == [0, 1, 1, 1, 0, 1]
    assert calls[1].carried == {"k_cache", "v_cache"}
    assert calls[0].writable.keys() == {"k_cache", "v_cache", "out"}
    assert struct.unpack("<i", calls[3].buffers["position"]) == (15,)


def test_an_index_must_fit_its_type():
    narrow = Argument("position", "scalar", 1, 3, "uint3")
    with pytest.raises(KernelError, match="uint3 cannot hold `position`"):
        trial_of("qwen3_decode_tiny", position=narrow).calls()


@pytest.mark.parametrize(
    ("bind", "message"),
    [
        ({"qq": "q"}, "the kernel has no argument `qq`."),
        ({"q": "query"}, "custom has no tensor `query`."),
        ({"q": {"layout": ["head", "seq"]}}, "`layout` must name each axis of `q` once"),
        ({"q": {"layout": ["head", "token", "dim"]}}, "`q` has no axis `token`."),
        ({"q": {"lanes": 2}}, "a word of `q` is too narrow for 2 lanes of float32."),
        ({"q": ["q", {"tensor": "k", "offset": 23}]}, "`q` and `k` overlap in `q`."),
        ({"q": {"offset": 2**29}}, "the limit is 1,073,741,824."),
        ({"q": {"pad": {"seq": 2}}}, "`pad` makes `seq` 2 long, but it holds 3."),
        ({"q": {"last": "dim"}}, "`q` has no TLAST"),
        ({"out": {"slice": {"seq": [0, 2]}}}, "no `slice` holds out[0, 2, 0]."),
        ({"out": {"slice": {"seq": [0, 4]}}}, "0 <= start < stop <= 3."),
        ({"q": {"value": 300, "format": "int8"}}, "cannot hold the `value` 300."),
    ],
)
def test_a_binding_that_cannot_be_met_says_why(bind, message):
    with pytest.raises(UsageError) as caught:
        call_with(bind)
    assert message in caught.value.diagnostics[0].message


def test_a_blank_call_is_laid_out_as_a_real_one():
    count = Argument("count", "scalar", 4, 32, "int32")
    bind = {"count": {"value": 3}, "spare": {"scratch_bytes": 40}}
    wiring, call = call_with(bind, count=count, spare=floats("spare"), out=packets("out"))
    blank = Packer(wiring).blank_call()
    assert blank.writable == call.writable
    assert {name: len(data) for name, data in blank.buffers.items()} == {
        name: len(data) for name, data in call.buffers.items()
    }
