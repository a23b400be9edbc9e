from dataclasses import replace

import pytest
from compiler.compiling import design_of, pipelines

from attnsim._compiler.ir.regions import effects
from attnsim._compiler.schedule.check import check
from attnsim._core import InternalError

SUMS = """
    void top(float a[256], float b[16][32], float c[16][32], float* out) {
      float sum = 0, parts[16] = {}, window[256];
    #pragma HLS ARRAY_PARTITION variable=parts complete
    #pragma HLS BIND_STORAGE variable=window type=ram_1p
      serial: for (int i = 0; i < 256; i++) {
    #pragma HLS PIPELINE II=1
        sum += window[i] = a[i];
      }
      rotating: for (int i = 0; i < 256; i++) {
    #pragma HLS PIPELINE II=1
        parts[i % 16] += a[i];
      }
      outer: for (int k = 0; k < 16; k++) inner: for (int j = 0; j < 32; j++) {
    #pragma HLS PIPELINE II=1
        c[0][j] += b[k][j];
      }
      crowded: for (int i = 0; i < 250; i++) {
    #pragma HLS PIPELINE II=1
        a[i] = window[i] * window[i + 1] * window[i + 2];
      }
      *out = sum + parts[3];
    }"""


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    return pipelines(design_of(tmp_path_factory.mktemp("sums"), SUMS, flow="ip"))


def test_a_running_float_sum_limits_the_ii(sums):
    serial = sums["serial"]
    assert serial.ii > 2 and serial.limit.kind == "recurrence"
    assert [op.detail for op in serial.limit.ops if op.kind == "core"] == ["f32_add"]


@pytest.mark.parametrize("name", ["rotating", "outer_inner"])
def test_sums_that_take_turns_run_every_cycle(sums, name):
    assert (sums[name].ii, sums[name].limit) == (1, None)


def test_a_single_port_serves_one_read_a_cycle(sums):
    assert (sums["crowded"].ii, sums["crowded"].limit.kind) == (3, "ports")


def test_keeping_the_ii_gives_up_the_clock(tmp_path):
    serial = pipelines(design_of(tmp_path, SUMS, flow="ip", policy="keep-ii"))["serial"]
    assert (serial.ii, round(serial.critical_ns, 3)) == (1, 15.145)


def test_the_checker_rejects_a_broken_schedule(sums):
    with pytest.raises(InternalError, match="overtakes a `set` that it depends on"):
        check(replace(sums["serial"], ii=1))
    with pytest.raises(InternalError, match="collides with a `read` on one port"):
        check(replace(sums["crowded"], ii=1, edges=[]))


def test_bursts_span_what_is_consecutive(tmp_path):
    design = design_of(
        tmp_path,
        """
        void top(const int* whole, const int* strided, const int* gathered, int* out) {
        #pragma HLS INTERFACE m_axi port=strided bundle=second
        #pragma HLS INTERFACE m_axi port=gathered bundle=third
          rows: for (int i = 0; i < 80; i++) columns: for (int j = 0; j < 96; j++) {
        #pragma HLS PIPELINE
            out[96 * i + j] = whole[96 * i + j] + strided[200 * i + j] + gathered[3 * j];
          }
        }""",
    )
    requests = {op.memory.name: op.detail for op in effects(design.body) if "request" in op.kind}
    assert {name: transfer.spans for name, transfer in requests.items()} == {
        "whole": ("rows", "columns"),
        "out": ("rows", "columns"),
        "strided": ("columns",),
        "gathered": (),
    }
    assert requests["gathered"].obstacle == "its addresses are not consecutive"


def test_a_tree_whose_stride_an_outer_loop_sets_unrolls(tmp_path):
    design = design_of(
        tmp_path,
        """
        void top(float a[99][8], float out[99]) {
        #pragma HLS ARRAY_PARTITION variable=a complete dim=2
          rows: for (int i = 0; i < 99; i++) {
        #pragma HLS PIPELINE
            float terms[8];
            for (int j = 0; j < 8; j++) terms[j] = a[i][j];
            for (int gap = 1; gap < 8; gap *= 2)
              for (int j = 0; j < 8; j += 2 * gap) terms[j] += terms[j + gap];
            out[i] = terms[0];
          }
        }""",
        flow="ip",
    )
    rows = pipelines(design)["rows"]
    assert (rows.ii, sum(op.kind == "core" for op in rows.ops)) == (1, 7)


@pytest.mark.parametrize("row", ["rows[i % 3 == 0]", "(i % 3 ? rows[0] : rows[1])"])
def test_a_row_that_a_flag_chooses_keeps_each_column_in_its_bank(tmp_path, row):
    design = design_of(
        tmp_path,
        f"""
        void top(int rows[2][8], int out[99]) {{
        #pragma HLS ARRAY_PARTITION variable=rows complete dim=2
          sums: for (int i = 0; i < 99; i++) {{
        #pragma HLS PIPELINE
            const int *row = {row};
            int sum = 0;
            for (int j = 0; j < 8; j++) sum += row[j];
            out[i] = sum;
          }}
        }}""",
        flow="ip",
    )
    sums = pipelines(design)["sums"]
    assert sums.ii == 1
    assert sorted(bank for op in sums.ops if op.kind == "read" for bank in op.banks) == [*range(8)]


def test_a_recurrence_of_logic_through_many_registers_is_chained_whole(tmp_path):
    source = """
        #include <ap_fixed.h>
        using Number = ap_fixed<32, 16, AP_TRN, AP_SAT>;
        void top(const Number x[64], const Number gains[16], Number y[64]) {
        #pragma HLS ARRAY_PARTITION variable=gains complete
          Number taps[16] = {}, back = 0;
          lattice: for (int i = 0; i < 64; i++) {
        #pragma HLS PIPELINE II=1
            Number on = x[i];
            for (int j = 1; j < 16; j++) {
              const Number was = on, tap = taps[j];
              taps[j] = back;
              on = gains[j - 1] * was - gains[j] * tap;
              back = gains[j - 1] * tap + gains[j] * was;
            }
            y[i] = on + back;
          }
        }"""
    schedule = pipelines(design_of(tmp_path, source, flow="ip", clock_ns=5))["lattice"]
    assert schedule.ii == 1
    assert schedule.critical_ns > 50
