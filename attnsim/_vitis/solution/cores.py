"""Open stand-ins for the encrypted floating-point cores in Vitis's Verilog.

Vitis leaves a Tcl script for each core, which is parsed and never run. The stand-in has the core's
name and ports, computes with `attnsim_fp_pkg`, and answers after the declared latency.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from attnsim._compiler import FUNCTIONS, MathsFunction
from attnsim._core import KernelError
from attnsim._simulate import read_latin1

_MAX_LATENCY = 1000
_VALUE = r'\s+(?:\{([^}]*)\}|"([^"]*)"|([^\s\]]+))'
#: By the widths of exponent and fraction. The hidden bit counts.
_FLOATS = {(5, 11): "f16", (8, 24): "f32", (11, 53): "f64"}
_PRECISIONS = {
    "half": (5, 11),
    "single": (8, 24),
    "double": (11, 53),
    **{f"{sign}int{bits}": (bits, 0) for sign in ("", "u") for bits in (32, 64)},
}
_ONE = {"f16": "16'h3c00", "f32": "32'h3f800000", "f64": "64'h3ff0000000000000"}
#: The cores that are one of our operators as it is.
_ONE_OPERATOR = {function.vitis_core: function for function in FUNCTIONS}
#: The code on the operation channel. Bits 3, 4 and 5 select less, equal and greater.
_COMPARISONS = {
    "unordered": 0x04,
    "less_than": 0x0C,
    "equal": 0x14,
    "less_than_or_equal": 0x1C,
    "greater_than": 0x24,
    "not_equal": 0x2C,
    "greater_than_or_equal": 0x34,
}


@dataclass(frozen=True)
class Core:
    """An IP core that a solution's Verilog instantiates, with its settings."""

    module: str
    #: The name in Vivado's IP catalogue.
    kind: str
    #: Keys and values in lower case.
    settings: Mapping[str, str]
    script: str

    def unknown(self, what: str) -> KernelError:
        return KernelError(
            "unknown_core",
            f"core `{self.module}` is {what}, for which attnsim has no model",
            file=self.script,
            hint=f"Put your own Verilog model of module `{self.module}` beside the other files.",
        )

    def number(self, key: str) -> int:
        if not re.fullmatch(r"\d{1,6}", self.settings.get(key, "")):
            raise self.unknown(f"a core with no number for `{key}`")
        return int(self.settings[key])

    def widths(self, side: str) -> tuple[int, int]:
        if named := _PRECISIONS.get(self.settings.get(f"{side}_precision_type", "")):
            return named
        return self.number(f"c_{side}_exponent_width"), self.number(f"c_{side}_fraction_width")

    def format(self, side: str) -> str:
        widths = self.widths(side)
        if widths not in _FLOATS:
            raise self.unknown("on floats of {} exponent and {} fraction bits".format(*widths))
        return _FLOATS[widths]


def read_cores(script: Path) -> Iterator[Core]:
    """The cores that a script of Vitis's creates."""
    text = re.sub(r"(?m)^\s*#.*", "", read_latin1(script)).replace("\\\n", " ")
    for command in re.split(r"\bcreate_ip\b", text)[1:]:
        options, settings = (
            {key.lower(): "".join(value) for key, *value in re.findall(pattern, command, re.I)}
            for pattern in (rf"\s-(name|module_name){_VALUE}", rf"CONFIG\.(\w+){_VALUE}")
        )
        if re.fullmatch(r"\w+", options.get("module_name", ""), re.ASCII):
            lowered = {key: value.strip().lower() for key, value in settings.items()}
            yield Core(options["module_name"], options.get("name", "?"), lowered, script.name)


def stand_in(core: Core, ports: Collection[str]) -> str:
    """The Verilog of a core whose instances connect `ports`."""
    if core.kind != "floating_point":
        raise core.unknown(f"Vivado's `{core.kind}`")
    latency = core.number("c_latency")
    if latency > _MAX_LATENCY:
        raise core.unknown(f"{latency} cycles deep")
    operation = core.settings.get("operation_type", "add_subtract")
    in_bits = sum(core.widths("a"))
    out_bits = 8 if operation == "compare" else sum(core.widths("result"))
    inputs = {"aclk": (1, "0"), "aclken": (1, "1"), "aresetn": (1, "1"), "s_axis_a_tlast": (1, "0")}
    for channel in ("a", "b", "c", "operation"):
        inputs[f"s_axis_{channel}_tvalid"] = (1, "1")
        inputs[f"s_axis_{channel}_tdata"] = (8 if channel == "operation" else in_bits, "0")
    outputs = {f"m_axis_result_t{name}": 1 for name in ("valid", "last")}
    outputs["m_axis_result_tdata"] = out_bits
    if strange := sorted(set(ports) - inputs.keys() - outputs.keys()):
        raise core.unknown(f"a floating-point core with the port `{strange[0]}`")

    header = [f"input wire [{bits - 1}:0] {n}" for n, (bits, _) in inputs.items() if n in ports]
    header += [f"output wire [{bits - 1}:0] {n}" for n, bits in outputs.items() if n in ports]
    body = [f"wire [{bits - 1}:0] {n} = {v};" for n, (bits, v) in inputs.items() if n not in ports]
    body += [f"wire [{bits - 1}:0] {n};" for n, bits in outputs.items() if n not in ports]
    body += [f"wire [{in_bits - 1}:0] {name} = s_axis_{name}_tdata;" for name in "abc"]
    body.append("wire valid = s_axis_a_tvalid & s_axis_b_tvalid & s_axis_c_tvalid;")
    declarations, result = _logic(core, operation, in_bits)
    body += [*declarations, f"wire [{out_bits - 1}:0] result = {result};"]
    body += [
        f"attnsim_core_delay #(.WIDTH({out_bits + 2}), .LATENCY({latency})) delay (",
        "  .clk_i(aclk), .en_i(aclken), .d_i({valid, s_axis_a_tlast, result}),",
        "  .q_o({m_axis_result_tvalid, m_axis_result_tlast, m_axis_result_tdata}));",
    ]
    ports_text, body_text = ",\n  ".join(header), "\n  ".join(body)
    return f"module {core.module} (\n  {ports_text}\n);\n  {body_text}\nendmodule\n"


def _call(function: str, *operands: str) -> str:
    return f"attnsim_fp_pkg::{function}({', '.join(operands)})"


def _logic(core: Core, operation: str, bits: int) -> tuple[list[str], str]:
    """Declarations, and the result as an expression of the operands `a`, `b` and `c`."""
    if operation == "fixed_to_float":
        return [], _from_integer(core, bits)
    form = core.format("a")

    def widened(value: str) -> str:
        return value if form == "f64" else _call(f"{form}_to_f64", value)

    def narrowed(value: str) -> str:
        return value if form == "f64" else _call(f"f64_to_{form}", value)

    choice = core.settings.get("add_sub_value", "both")
    subtracts = {"add": "1'b0", "subtract": "1'b1"}.get(choice, "s_axis_operation_tdata[0]")

    def signed(value: str) -> str:
        return f"({value} ^ {{{subtracts}, {bits - 1}'b0}})"

    product = _call(f"{form}_mul", "a", "b")
    # Versal's cores add the precision to these names.
    plain = re.sub(r"_(primitive|s|h)\b", "", re.sub(r"_[sh]$", "", operation))
    if plain in _ONE_OPERATOR:
        return [], _one_operator(_ONE_OPERATOR[plain], form)
    match plain:
        case "add_subtract":
            return [], _call(f"{form}_add", "a", signed("b"))
        case "reciprocal":
            return [], _call(f"{form}_div", _ONE[form], "a")
        case "rec_square_root":
            return [], narrowed(_call("f64_div", _ONE["f64"], _call("f64_sqrt", widened("a"))))
        case "absolute":
            return [], f"{{1'b0, a[{bits - 2}:0]}}"
        case "float_to_float":
            target = core.format("result")
            return [], "a" if target == form else _call(f"{form}_to_{target}", "a")
        case "compare":
            return _comparison(core, form)
        case "unfused_multiply_add":
            return [], _call(f"{form}_add", product, signed("c"))
        case "fma" if form != "f64":  # the product is exact in a double
            exact = _call("f64_mul", widened("a"), widened("b"))
            return [], narrowed(_call("f64_add", exact, widened(signed("c"))))
        case "accumulator" if "primitive" not in operation:  # the core's own sum is wider, too
            return _accumulator("f64", widened(signed("a"))), narrowed("sum_d")
        case "accumulator":
            return _accumulator(form, signed("a")), "sum_d"
        case "unfused_multiply_accumulator":
            return _accumulator(form, signed(product)), "sum_d"
    raise core.unknown(f"the floating-point operation `{operation}`")


def _one_operator(function: MathsFunction, form: str) -> str:
    operands = "ab"[: function.operands]
    if form in function.formats:
        return _call(f"{form}_{function.name}", *operands)
    singles = (_call(f"{form}_to_f32", operand) for operand in operands)
    return _call(f"f32_to_{form}", _call(f"f32_{function.name}", *singles))


def _from_integer(core: Core, bits: int) -> str:
    if core.widths("a")[1] or bits > 64:
        raise core.unknown("a conversion from something other than an integer of up to 64 bits")
    if core.settings.get("a_precision_type", "").startswith("uint"):
        return _call(f"{core.format('result')}_from_u64", "64'(a)")
    return _call(f"{core.format('result')}_from_i64", "64'($signed(a))")


def _comparison(core: Core, form: str) -> tuple[list[str], str]:
    chosen = core.settings.get("c_compare_operation", "programmable")
    order = f"wire [3:0] order = {_call(f'{form}_cmp', 'a', 'b')};"
    if chosen == "condition_code":
        return [order], "{4'b0, order[3:2], order[0], order[1]}"
    if chosen != "programmable" and chosen not in _COMPARISONS:
        raise core.unknown(f"the comparison `{chosen}`")
    code = _COMPARISONS.get(chosen, "s_axis_operation_tdata")
    declarations = [order, f"wire [7:0] code = {code};"]
    return declarations, "{7'b0, code[5:3] == 0 ? order[3] : |(code[5:3] & order[2:0])}"


def _accumulator(form: str, term: str) -> list[str]:
    """`sum_d` is the running sum. TLAST marks a sum's final term."""
    top = int(form[1:]) - 1
    return [
        f"reg [{top}:0] sum_q = 0;",
        f"wire [{top}:0] sum_d = valid ? {_call(f'{form}_add', 'sum_q', term)} : sum_q;",
        "always @(posedge aclk)",
        "  if (!aresetn) sum_q <= 0;",
        "  else if (aclken) sum_q <= valid && s_axis_a_tlast ? 0 : sum_d;",
    ]
