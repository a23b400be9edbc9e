"""The golden models against cases worked out by hand, and against plain loops."""

import itertools
import math

import numpy as np
import pytest

from attnsim._workloads.families.maths import alibi_slopes, rope_tables
from attnsim._workloads.golden.cases import make_cases
from attnsim._workloads.spec.catalogue import load_workload


def kept_keys(queries, keys, **mask):
    """With equal scores and V the identity, a row's output shows which keys it sees."""
    sizes = {"heads": 1, "seq_len": queries, "kv_len": keys, "head_dim": keys}
    workload = load_workload({"kind": "sdpa", **sizes, **mask})
    inputs = {"q": np.zeros((1, queries, keys)), "k": np.eye(keys)[None], "v": np.eye(keys)[None]}
    out = workload.golden(inputs)["out"][0]
    work = workload.work()
    assert work.flop - work.masked_flop == 4 * keys * np.count_nonzero(out)
    assert np.isfinite(out).all()
    return " ".join("".join(str(int(weight > 0)) for weight in row) for row in out)


@pytest.mark.parametrize(
    ("queries", "keys", "mask", "kept"),
    [
        (2, 5, {}, "10000 11000"),
        (2, 5, {"align": "bottom_right"}, "11110 11111"),
        (5, 2, {}, "10 11 11 11 11"),
        (5, 2, {"align": "bottom_right"}, "00 00 00 10 11"),
        (4, 4, {"window": 2}, "1000 1100 0110 0011"),
        (5, 2, {"window": 2}, "10 11 01 00 00"),
        (2, 5, {"window": 2, "align": "bottom_right"}, "00110 00011"),
        (4, 4, {"mask": "none", "window": 1, "lookahead": 1}, "1100 0110 0011 0001"),
        (2, 3, {"mask": "none"}, "111 111"),
    ],
)
def test_masks_against_literal_ones(queries, keys, mask, kept):
    assert kept_keys(queries, keys, **mask) == kept


@pytest.mark.parametrize(
    ("heads", "exponents"),
    [
        (6, [2, 4, 6, 8, 1, 3]),
        (8, [1, 2, 3, 4, 5, 6, 7, 8]),
        (12, [1, 2, 3, 4, 5, 6, 7, 8, 0.5, 1.5, 2.5, 3.5]),
    ],
)
def test_alibi_slopes_are_pinned(heads, exponents):
    np.testing.assert_allclose(alibi_slopes(heads), [2.0**-exponent for exponent in exponents])


def test_two_keys_by_hand():
    workload = load_workload({"kind": "sdpa", "heads": 1, "seq_len": 2, "head_dim": 4})
    q = np.array([[[9, 9, 9, 9], [2 * math.log(3), 0, 0, 0]]])
    k = np.array([[[1.0, 0, 0, 0], [0, 0, 0, 0]]])
    v = np.array([[[4.0, 0, 0, 0], [0, 4, 0, 0]]])
    out = workload.golden({"q": q, "k": k, "v": v})["out"]
    np.testing.assert_allclose(out, [[[4, 0, 0, 0], [3, 1, 0, 0]]])


def test_six_heads_on_two_and_a_constant_v_at_any_size_of_score():
    workload = load_workload("sdpa_tiny")
    v = np.broadcast_to(np.array([3.0, 7.0])[:, None, None], (2, 16, 32))
    for case in make_cases(workload):
        out = workload.golden({**case.steps[0], "v": v})["out"]
        np.testing.assert_allclose(out.T, np.broadcast_to([3, 3, 3, 7, 7, 7], (32, 16, 6)))


def test_rope_tables_by_hand():
    cos, sin = rope_tables(3, 4, 100.0, "half")
    np.testing.assert_allclose(sin[2], np.sin([2, 0.2, 2, 0.2]))
    cos, _ = rope_tables(3, 4, 100.0, "adjacent")
    np.testing.assert_allclose(cos[2], np.cos([2, 2, 0.2, 0.2]))


def test_adjacent_pairs_are_half_pairs_on_interleaved_rows():
    half, adjacent = (
        load_workload({"base": "qwen25_tiny", "rope": r}) for r in ("half", "adjacent")
    )
    inputs = dict(make_cases(half, only="typical")[0].steps[0])
    expected = half.golden(inputs)["out"]
    for name in ("wq", "wk", "bq", "bk"):
        split = inputs[name].reshape(-1, 2, 8, *inputs[name].shape[1:])
        inputs[name] = split.swapaxes(1, 2).reshape(inputs[name].shape)
    inputs["rope_cos"], inputs["rope_sin"] = rope_tables(16, 16, 1e6, "adjacent")
    np.testing.assert_allclose(adjacent.golden(inputs)["out"], expected, atol=1e-5)


def test_decoding_token_by_token_equals_the_whole_layer():
    layer, decode = (
        load_workload({"base": base, "batch": 2, "window": 5, "alibi": True})
        for base in ("qwen3_tiny", "qwen3_decode_tiny")
    )
    inputs = make_cases(layer, only="typical")[0].steps[0]
    state = dict.fromkeys(("k_cache", "v_cache"), np.full((2, 2, 16, 32), 9.0))
    for position, expected in enumerate(layer.golden(inputs)["out"].swapaxes(0, 1)):
        token = {"x": inputs["x"][:, position], "position": np.array(position)}
        state = decode.golden({**inputs, **state, **token})
        np.testing.assert_allclose(state["out"], expected, atol=1e-12)


@pytest.mark.parametrize("align", ["top_left", "bottom_right"])
@pytest.mark.parametrize("mask", [{"mask": "causal"}, {"mask": "none"}, {"lookahead": 1}], ids=str)
@pytest.mark.parametrize(("queries", "keys"), [(5, 5), (3, 6), (6, 3), (1, 4)])
def test_alibi_is_flash_attentions_and_only_new_answers_get_a_new_digest(
    queries, keys, mask, align
):
    sizes = {"seq_len": queries, "kv_len": keys, "heads": 2, "head_dim": 4, "mask": "none"}
    workload = load_workload({"kind": "sdpa", "alibi": True, "align": align} | sizes | mask)
    (case,) = make_cases(workload, only="typical")
    q, k, v = (case.steps[0][name].astype(float) for name in "qkv")
    i, j = np.ogrid[:queries, :keys]
    ahead = mask.get("lookahead", 0 if mask.get("mask") == "causal" else 99)
    seen = j <= i + ahead + (keys - queries) * (align == "bottom_right")

    def answer(distance):
        weights = seen * np.exp(q @ k.swapaxes(1, 2) / 2 - [[[2**-4]], [[2**-8]]] * distance)
        return weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)

    expected = case.expected["out"][0]
    np.testing.assert_allclose(expected, answer(abs(i + keys - queries - j)), atol=1e-12)
    assert bool(workload.revision()) != np.allclose(expected, answer(i - j), atol=1e-12)


def test_mla_against_loops():
    for case in make_cases(load_workload("mla_decode_tiny"))[:4]:
        inputs = {name: values.astype(float) for name, values in case.steps[0].items()}
        for b, i, head in itertools.product(range(3), range(2), range(2)):
            slots = range(int(inputs["lengths"][b]) - 1 + i)
            keys = [inputs["kv_cache"][int(inputs["block_table"][b][j // 8])][j % 8] for j in slots]
            scores = [inputs["q"][b][i][head] @ key / math.sqrt(24) for key in keys]
            lse = np.logaddexp.reduce(scores)
            out = sum(math.exp(s - lse) * key[:16] for s, key in zip(scores, keys, strict=True))
            np.testing.assert_allclose(case.expected["out"][0, b, i, head], out, atol=1e-9)
            assert case.expected["lse"][0, b, head, i] == pytest.approx(lse)


def test_mla_cache_holds_nan_wherever_no_token_is():
    for case in make_cases(load_workload("mla_decode_tiny")):
        inputs = case.steps[0]
        assert np.isfinite(inputs["kv_cache"]).sum() == inputs["lengths"].sum() * 24


def test_block_scaled_product_by_hand():
    workload = load_workload({"kind": "scaled_gemm", "m": 1, "n": 2, "k": 4, "block_size": 2})
    inputs = {"x": [[1, 2, 3, 4]], "xs": [[1, 10]], "w": [[1, 1, 1, 1], [1, 0, 0, -1]]}
    inputs["ws"] = [[1, 1], [2, 0.5]]
    y = workload.golden({name: np.array(rows, float) for name, rows in inputs.items()})["y"]
    assert y.tolist() == [[73, -18]]


@pytest.mark.parametrize("scales", ["tensor", "row"])
def test_int8_with_scales_is_near_the_float_answer(scales):
    exact = make_cases(load_workload("sdpa_tiny"))[0]
    case = make_cases(load_workload({"base": "sdpa_tiny", "format": "int8", "scales": scales}))[0]
    assert np.abs(case.steps[0]["k"]).max() == 127
    assert 0 < np.abs(case.expected["out"] - exact.expected["out"]).max() < 0.15
