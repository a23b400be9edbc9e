// The floating-point operators that generated Verilog calls. docs/operators.md defines each.
package attnsim_fp_pkg;

  // Widths of the exponent and fraction fields.
  localparam int E16 = 5, M16 = 10;
  localparam int E32 = 8, M32 = 23;
  localparam int E64 = 11, M64 = 52;

  function automatic logic [15:0] f16_add(input logic [15:0] a, input logic [15:0] b);
    f16_add = 16'(attnsim_ieee_pkg::add(E16, M16, 64'(a), 64'(b)));
  endfunction

  function automatic logic [15:0] f16_mul(input logic [15:0] a, input logic [15:0] b);
    f16_mul = 16'(attnsim_ieee_pkg::mul(E16, M16, 64'(a), 64'(b)));
  endfunction

  function automatic logic [15:0] f16_div(input logic [15:0] a, input logic [15:0] b);
    f16_div = 16'(attnsim_ieee_pkg::div(E16, M16, 64'(a), 64'(b)));
  endfunction

  function automatic logic [15:0] f16_sqrt(input logic [15:0] a);
    f16_sqrt = 16'(attnsim_ieee_pkg::sqrt(E16, M16, 64'(a)));
  endfunction

  function automatic logic [3:0] f16_cmp(input logic [15:0] a, input logic [15:0] b);
    f16_cmp = attnsim_ieee_pkg::compare(E16, M16, 64'(a), 64'(b));
  endfunction

  function automatic logic [15:0] f16_from_i64(input logic [63:0] a);
    f16_from_i64 = 16'(attnsim_ieee_pkg::from_integer(E16, M16, a[63], a));
  endfunction

  function automatic logic [15:0] f16_from_u64(input logic [63:0] a);
    f16_from_u64 = 16'(attnsim_ieee_pkg::from_integer(E16, M16, 1'b0, a));
  endfunction

  function automatic logic [63:0] f16_to_i64(input logic [15:0] a);
    f16_to_i64 = attnsim_ieee_pkg::to_integer(E16, M16, 64'(a));
  endfunction

  function automatic logic [31:0] f16_to_f32(input logic [15:0] a);
    f16_to_f32 = 32'(attnsim_ieee_pkg::convert(E16, M16, E32, M32, 64'(a)));
  endfunction

  function automatic logic [63:0] f16_to_f64(input logic [15:0] a);
    f16_to_f64 = attnsim_ieee_pkg::convert(E16, M16, E64, M64, 64'(a));
  endfunction

  function automatic logic [31:0] f32_add(input logic [31:0] a, input logic [31:0] b);
    f32_add = 32'(attnsim_ieee_pkg::add(E32, M32, 64'(a), 64'(b)));
  endfunction

  function automatic logic [31:0] f32_mul(input logic [31:0] a, input logic [31:0] b);
    f32_mul = 32'(attnsim_ieee_pkg::mul(E32, M32, 64'(a), 64'(b)));
  endfunction

  function automatic logic [31:0] f32_div(input logic [31:0] a, input logic [31:0] b);
    f32_div = 32'(attnsim_ieee_pkg::div(E32, M32, 64'(a), 64'(b)));
  endfunction

  function automatic logic [31:0] f32_sqrt(input logic [31:0] a);
    f32_sqrt = 32'(attnsim_ieee_pkg::sqrt(E32, M32, 64'(a)));
  endfunction

  function automatic logic [3:0] f32_cmp(input logic [31:0] a, input logic [31:0] b);
    f32_cmp = attnsim_ieee_pkg::compare(E32, M32, 64'(a), 64'(b));
  endfunction

  function automatic logic [31:0] f32_from_i64(input logic [63:0] a);
    f32_from_i64 = 32'(attnsim_ieee_pkg::from_integer(E32, M32, a[63], a));
  endfunction

  function automatic logic [31:0] f32_from_u64(input logic [63:0] a);
    f32_from_u64 = 32'(attnsim_ieee_pkg::from_integer(E32, M32, 1'b0, a));
  endfunction

  function automatic logic [63:0] f32_to_i64(input logic [31:0] a);
    f32_to_i64 = attnsim_ieee_pkg::to_integer(E32, M32, 64'(a));
  endfunction

  function automatic logic [15:0] f32_to_f16(input logic [31:0] a);
    f32_to_f16 = 16'(attnsim_ieee_pkg::convert(E32, M32, E16, M16, 64'(a)));
  endfunction

  function automatic logic [63:0] f32_to_f64(input logic [31:0] a);
    f32_to_f64 = attnsim_ieee_pkg::convert(E32, M32, E64, M64, 64'(a));
  endfunction

  function automatic logic [31:0] f32_exp(input logic [31:0] a);
    f32_exp = 32'(attnsim_elementary_pkg::exp(E32, M32, 64'(a)));
  endfunction

  function automatic logic [31:0] f32_log(input logic [31:0] a);
    f32_log = 32'(attnsim_elementary_pkg::log(E32, M32, 64'(a)));
  endfunction

  function automatic logic [31:0] f32_pow(input logic [31:0] a, input logic [31:0] b);
    f32_pow = 32'(attnsim_elementary_pkg::pow(E32, M32, 64'(a), 64'(b)));
  endfunction

  function automatic logic [31:0] f32_sin(input logic [31:0] a);
    f32_sin = 32'(attnsim_elementary_pkg::sin_or_cos(E32, M32, 1'b0, 64'(a)));
  endfunction

  function automatic logic [31:0] f32_cos(input logic [31:0] a);
    f32_cos = 32'(attnsim_elementary_pkg::sin_or_cos(E32, M32, 1'b1, 64'(a)));
  endfunction

  function automatic logic [63:0] f64_add(input logic [63:0] a, input logic [63:0] b);
    f64_add = attnsim_ieee_pkg::add(E64, M64, a, b);
  endfunction

  function automatic logic [63:0] f64_mul(input logic [63:0] a, input logic [63:0] b);
    f64_mul = attnsim_ieee_pkg::mul(E64, M64, a, b);
  endfunction

  function automatic logic [63:0] f64_div(input logic [63:0] a, input logic [63:0] b);
    f64_div = attnsim_ieee_pkg::div(E64, M64, a, b);
  endfunction

  function automatic logic [63:0] f64_sqrt(input logic [63:0] a);
    f64_sqrt = attnsim_ieee_pkg::sqrt(E64, M64, a);
  endfunction

  function automatic logic [3:0] f64_cmp(input logic [63:0] a, input logic [63:0] b);
    f64_cmp = attnsim_ieee_pkg::compare(E64, M64, a, b);
  endfunction

  function automatic logic [63:0] f64_from_i64(input logic [63:0] a);
    f64_from_i64 = attnsim_ieee_pkg::from_integer(E64, M64, a[63], a);
  endfunction

  function automatic logic [63:0] f64_from_u64(input logic [63:0] a);
    f64_from_u64 = attnsim_ieee_pkg::from_integer(E64, M64, 1'b0, a);
  endfunction

  function automatic logic [63:0] f64_to_i64(input logic [63:0] a);
    f64_to_i64 = attnsim_ieee_pkg::to_integer(E64, M64, a);
  endfunction

  function automatic logic [15:0] f64_to_f16(input logic [63:0] a);
    f64_to_f16 = 16'(attnsim_ieee_pkg::convert(E64, M64, E16, M16, a));
  endfunction

  function automatic logic [31:0] f64_to_f32(input logic [63:0] a);
    f64_to_f32 = 32'(attnsim_ieee_pkg::convert(E64, M64, E32, M32, a));
  endfunction

  function automatic logic [63:0] f64_exp(input logic [63:0] a);
    f64_exp = attnsim_elementary_pkg::exp(E64, M64, a);
  endfunction

  function automatic logic [63:0] f64_log(input logic [63:0] a);
    f64_log = attnsim_elementary_pkg::log(E64, M64, a);
  endfunction

  function automatic logic [63:0] f64_pow(input logic [63:0] a, input logic [63:0] b);
    f64_pow = attnsim_elementary_pkg::pow(E64, M64, a, b);
  endfunction

  function automatic logic [63:0] f64_sin(input logic [63:0] a);
    f64_sin = attnsim_elementary_pkg::sin_or_cos(E64, M64, 1'b0, a);
  endfunction

  function automatic logic [63:0] f64_cos(input logic [63:0] a);
    f64_cos = attnsim_elementary_pkg::sin_or_cos(E64, M64, 1'b1, a);
  endfunction

endpackage
