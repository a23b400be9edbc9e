"""Every stand-in for a floating-point core, side by side in one design."""

import numpy as np
import pytest

from attnsim._core import Call, MemoryModel
from attnsim._evaluate import read_design
from attnsim._simulate import cosimulate
from attnsim._workloads import Binding

A, B, C = np.float32([2.25, -0.3, 7.1])

#: Settings, the operation channel's code, and the result.
CORES = [
    ("operation_type Add_Subtract add_sub_value Both", 0, A + B),
    ("operation_type Add_Subtract add_sub_value Both", 1, A - B),
    ("operation_type Add_Subtract add_sub_value Subtract", 0, A - B),
    ("operation_type Multiply", 0, A * B),
    ("operation_type Divide", 0, A / B),
    ("operation_type Square_Root", 0, np.float32(1.5)),
    ("operation_type Reciprocal", 0, 1 / A),
    ("operation_type Rec_Square_Root", 0, np.float32(1 / 1.5)),
    ("operation_type Exponential", 0, np.float32(np.exp(2.25))),
    ("operation_type Logarithm", 0, np.float32(np.log(2.25))),
    ("operation_type Unfused_Multiply_Add add_sub_value Add", 0, A * B + C),
    ("operation_type Unfused_Multiply_Add add_sub_value Subtract", 0, A * B - C),
    ("operation_type FMA add_sub_value Add", 0, np.float32(float(A) * float(B) + float(C))),
    ("operation_type Float_to_Float result_precision_type Double", 0, np.float64(2.25)),
    ("operation_type Float_to_Float result_precision_type Half", 0, np.float16(2.25)),
    ("operation_type Fixed_to_Float a_precision_type Int32", 0, np.float32(A.view(np.int32))),
    ("operation_type Compare", 0x24, np.uint8(1)),
    ("operation_type Compare", 0x1C, np.uint8(0)),
    ("operation_type Compare", 0x04, np.uint8(0)),
    ("operation_type Compare c_compare_operation Not_Equal", 0, np.uint8(1)),
    # Fed on every cycle, with TLAST on the third. Two cycles later they show the next sum's second.
    ("operation_type Accumulator add_sub_value Add", 0, 2 * A),
    ("operation_type Unfused_Multiply_Accumulator_S add_sub_value Add", 0, 2 * (A * B)),
]

TOP = """\
(* CORE_GENERATION_INFO="cores,hls_ip_2024_2" *)
module cores(input ap_clk, ap_rst, ap_start, input [31:0] a, b, c,
             output ap_ready, ap_done{outputs});
reg [3:0] step;
always @(posedge ap_clk) step <= ap_start ? step + 1 : 0;
assign {{ap_ready, ap_done}} = {{2{{step == 6}}}};
{instances}
endmodule
"""
INSTANCE = """\
core{0} u{0}(.aclk(ap_clk), .aclken(ap_start), .s_axis_a_tdata(a), .s_axis_b_tdata(b),
  .s_axis_c_tdata(c), .s_axis_a_tlast(step == 2), .s_axis_operation_tdata(8'd{1}),
  .m_axis_result_tdata(y{0}));
"""


@pytest.mark.parametrize("simulator", ["verilator", pytest.param("icarus", marks=pytest.mark.slow)])
def test_each_core_computes_its_operation_at_its_latency(tmp_path, simulator):
    script = ""
    for index, (settings, _, _) in enumerate(CORES):
        words = (
            f"a_precision_type Single result_precision_type Single c_latency 2 {settings}".split()
        )
        pairs = " ".join(f"CONFIG.{k} {v}" for k, v in zip(words[::2], words[1::2], strict=True))
        script += f"create_ip -name floating_point -module_name core{index}\nset_property {pairs}\n"
    (tmp_path / "cores_ip.tcl").write_text(script)
    outputs = "".join(f", output [{8 * y.nbytes - 1}:0] y{i}" for i, (_, _, y) in enumerate(CORES))
    instances = "".join(INSTANCE.format(i, code) for i, (_, code, _) in enumerate(CORES))
    (tmp_path / "cores.v").write_text(TOP.format(outputs=outputs, instances=instances))

    rtl = read_design([tmp_path], Binding(), None, tmp_path / ".work").rtl
    expected = {f"y{index}": y.tobytes() for index, (_, _, y) in enumerate(CORES)}
    buffers = {"a": A.tobytes(), "b": B.tobytes(), "c": C.tobytes()}
    buffers |= {name: bytes(len(word)) for name, word in expected.items()}
    call = Call(buffers, {name: ((0, len(word)),) for name, word in expected.items()})
    options = {"memory": MemoryModel(1, 1), "max_cycles": 100, "simulator": simulator}
    assert cosimulate(rtl, [call], tmp_path / ".work", **options)[0].buffers == expected
