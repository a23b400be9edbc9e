"""Floats are computed as the hardware computes them, whatever the host's compiler would prefer."""

import numpy as np
import pytest
from simulate.csim.native import run

from attnsim._compiler.operators.library import fold


@pytest.mark.parametrize(("real", "suffix", "form"), [("float", "f", "f32"), ("double", "", "f64")])
def test_elementary_functions_are_the_operators_models(tmp_path, real, suffix, form):
    dtype = np.dtype({"f32": np.float32, "f64": np.float64}[form])
    x = np.random.default_rng(1).uniform(0.1, 20, 200).astype(dtype)
    source = f"""
        #include <cmath>
        void top(const {real} x[200], {real} out[6][200]) {{
          for (int i = 0; i < 200; i++) {{
            out[0][i] = exp{suffix}(x[i]), out[1][i] = std::log(x[i]);
            out[2][i] = sin{suffix}(x[i]), out[3][i] = std::cos(x[i]);
            out[4][i] = pow{suffix}(x[i], 0.5), out[5][i] = __builtin_powi{suffix}(x[i], 3);
          }}
        }}"""
    word = f"u{dtype.itemsize}"
    out = run(tmp_path, source, x=x, out=np.zeros(1200, dtype)).view(word).reshape(6, 200)
    half, three = np.array([0.5, 3], dtype).view(word).tolist()
    operations = [("exp",), ("log",), ("sin",), ("cos",), ("pow", half), ("pow", three)]
    for row, (name, *second) in zip(out, operations, strict=True):
        assert row.tolist() == [fold(f"{form}_{name}", a, *second) for a in x.view(word).tolist()]


def test_nothing_is_fused_or_reordered(tmp_path):
    x = np.random.default_rng(2).normal(size=256).astype(np.float32)
    source = """
        #pragma clang fp reassociate(on) contract(fast)
        void top(const float *x, float *out) {
          float sum = 0;
          for (int i = 0; i < 255; i++) out[i] = x[i] * x[i + 1] + x[0];
          for (int i = 0; i < 256; i++) sum += x[i];
          out[255] = sum;
        }"""
    expected = [*(x[:-1] * x[1:] + x[0]), np.cumsum(x)[-1]]
    np.testing.assert_array_equal(run(tmp_path, source, x=x, out=np.zeros_like(x)), expected)


def test_fmin_and_fmax_skip_nan_and_keep_the_first_zero(tmp_path):
    a, b = np.array([[np.nan, 1, 0.0, -0.0], [2, np.nan, -0.0, 0.0]], np.float32)
    source = """
        #include <cmath>
        void top(const float *a, const float *b, float *out) {
          for (int i = 0; i < 4; i++)
            out[i] = fminf(a[i], b[i]), out[4 + i] = std::fmax(a[i], b[i]);
        }"""
    out = run(tmp_path, source, a=a, b=b, out=np.zeros(8, np.float32))
    assert out.tobytes() == np.array([2, 1, 0.0, -0.0] * 2, np.float32).tobytes()


def test_half_rounds_after_every_operation(tmp_path):
    x = np.random.default_rng(3).normal(size=64).astype(np.float16)
    source = """
        #include <hls_half.h>
        void top(const half *x, half *out) {
          for (int i = 0; i < 64; i++) out[i] = x[i] * x[63 - i] + x[i] / x[0];
        }"""
    out = run(tmp_path, source, x=x, out=np.zeros_like(x))
    np.testing.assert_array_equal(out, x * x[::-1] + x / x[0])


def test_indices_that_wrap_at_different_lengths_stay_in_their_arrays(tmp_path):
    source = """
        void top(const long terms[32], const unsigned char count[1], long out[8]) {
          long sums[8] = {}, ring[32];
          for (int i = 0; i < 32; i++) ring[i] = terms[i];
          for (long i = 0, end = count[0] % 33; i < end; i++) sums[i % 8] += ring[(i + 2) % 32];
          for (int i = 0; i < 8; i++) out[i] = sums[i];
        }"""
    terms = np.arange(32) ** 2
    out = run(tmp_path, source, terms=terms, count=np.uint8([24]), out=np.zeros(8, np.int64))
    assert out.view(np.int64).tolist() == terms[2:26].reshape(3, 8).sum(axis=0).tolist()
