import ctypes
import subprocess
import sys

import numpy as np
import pytest
import yaml
from compiler.operators.vectors import exact_reference, model, to_bits

from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.operators.library import fold, shared_library
from attnsim._compiler.operators.tables import generated_files
from attnsim._core import data_dir


def test_committed_tables_and_lists_are_the_generators():
    for path, content in generated_files().items():
        assert path.read_text() == content, "run `python -m attnsim._compiler.operators.tables`"


def test_every_operator_has_a_price():
    cores = yaml.safe_load((data_dir("configs") / "costs" / "alveo.yaml").read_text())["cores"]
    assert [op.name for op in OPERATORS.values() if not {op.name, op.priced_as} & set(cores)] == []


def test_import_is_light():
    code = "import sys, attnsim._compiler.operators.library; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_fold_ignores_bits_past_an_operand():
    assert fold("f32_add", 0xFFFFFFFF_3F800000, 0x3F800000) == 0x40000000
    assert fold("f32_from_i64", -2) == 0xC0000000


def test_fold_counts_operands():
    with pytest.raises(TypeError, match=r"^f32_add takes 2 operand\(s\), not 1$"):
        fold("f32_add", 1)


@pytest.mark.parametrize("name", ["f16_sqrt", "f16_to_f32", "f16_to_f64", "f16_to_i64"])
def test_every_half(name):
    a = np.arange(1 << 16, dtype=np.uint64)
    expected = exact_reference(OPERATORS[name], a, a)
    np.testing.assert_array_equal(model(OPERATORS[name], a, a), expected)


@pytest.mark.parametrize(("form", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_pow_is_exact_where_the_result_is_whole(form, dtype):
    pairs = [(base, power) for base in range(-12, 13) for power in range(7)]
    a, b = (to_bits(np.array(column, dtype)) for column in zip(*pairs, strict=True))
    expected = to_bits(np.array([base**power for base, power in pairs], dtype))
    np.testing.assert_array_equal(model(OPERATORS[f"{form}_pow"], a, b), expected)


def test_bank_model_packs_lanes_of_any_width():
    library = shared_library()
    library.attnsim_bank_operator.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.attnsim_bank_operator(b"f32_to_i64"))
    a, y = np.array([1.5, -1, 300], np.float32).tobytes(), ctypes.c_uint32(0)
    library.attnsim_bank_run(handle, 3, a, 32, None, 1, ctypes.byref(y), 9)
    assert y.value == 1 | 0x1FF << 9 | 300 << 18
    assert library.attnsim_bank_operator(b"f32_unknown") is None
