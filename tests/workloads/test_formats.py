import ml_dtypes
import numpy as np
import pytest

from attnsim._workloads.spec.codec import decode, encode, poison
from attnsim._workloads.spec.formats import parse_format


@pytest.mark.parametrize(
    ("name", "number", "code", "rounded"),
    [
        ("float", -2.0, 0xC0000000, -2.0),
        ("half", 1e9, 0x7BFF, 65504.0),
        ("bf16", 1 + 2**-8, 0x3F80, 1.0),
        ("bf16", 1 + 3 * 2**-8, 0x3F82, 1 + 2**-6),
        ("fp8", 1000.0, 0x7E, 448.0),
        ("fp8", -(2**-9), 0x81, -(2**-9)),
        ("e5m2", 1.3, 0x3D, 1.25),
        ("float8_e4m3", 1000.0, 0x77, 240.0),
        ("F8_E4M3", 1000.0, 0x7E, 448.0),
        ("torch.float8_e4m3fnuz", 1.0, 0x40, 1.0),
        ("fp4", -100.0, 0xF, -6.0),
        ("int8_t", -200, 0x80, -128),
        ("ap_uint<3>", -1, 0, 0),
        ("int64", -(2**62), 0xC000000000000000, -(2**62)),
        ("ap_fixed<16, 5>", -1.5, 0xF400, -1.5),
        ("ap_fixed<16,5,AP_RND,AP_SAT>", 99, 0x7FFF, 16 - 2**-11),
        ("ap_fixed<12,4>", -0.25, 0xFFC0, -0.25),
        ("ap_ufixed<8,-2>", 0.125, 0x80, 0.125),
        ("ap_fixed<32,8>", 128, 0x7FFFFFFF, 128 - 2**-24),
    ],
)
def test_literal_codes(name, number, code, rounded):
    format = parse_format(name)
    assert encode(np.array([number], float), format).tolist() == [code]
    assert decode(np.array([code], np.uint64), format).tolist() == [rounded]


def test_every_e4m3_code_follows_its_definition():
    codes = np.arange(256)
    exponent, fraction = codes >> 3 & 15, codes & 7
    size = np.where(exponent, (8 + fraction) * 2.0 ** (exponent - 10), fraction * 2.0**-9)
    numbers = np.where(codes & 127 == 127, np.nan, np.where(codes & 128, -size, size))
    np.testing.assert_array_equal(decode(codes, parse_format("fp8")), numbers)


@pytest.mark.parametrize(
    "name", [name for name in dir(ml_dtypes) if "float" in name and not name.endswith("fnu")]
)
def test_a_floats_name_means_what_it_does_in_ml_dtypes(name):
    format, facts = parse_format(name), ml_dtypes.finfo(name)
    assert (format.name, format.bits, format.largest) == (name, facts.bits, float(facts.max))
    assert (format.fraction_bits, format.bias) == (facts.nmant, 1 - facts.minexp)
    (poisoned,) = decode(np.array([poison(format)]), format)
    assert np.isnan(poisoned) if format.bits >= 8 else poisoned == format.largest


def test_bits_above_a_number_do_not_count():
    assert decode(np.array([0xA100, 0x0F00]), parse_format("ap_fixed<12,4>")).tolist() == [1, -1]
    assert decode(np.array([0x17]), parse_format("fp4")).tolist() == [6]


@pytest.mark.parametrize("name", ["double", "float", "half", "bf16", "fp8", "e5m2", "e4m3fnuz"])
def test_a_floats_poison_is_nan(name):
    format = parse_format(name)
    assert np.isnan(decode(np.array([poison(format)], np.uint64), format))
