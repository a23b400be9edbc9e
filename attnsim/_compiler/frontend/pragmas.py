"""The syntax of `#pragma HLS`, and which pragmas and options attnsim models."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field

from attnsim._compiler.frontend.places import Location
from attnsim._compiler.frontend.tokens import words
from attnsim._core.diagnostics import Diagnostic

#: Options whose value is a constant expression, which the C++ compiler evaluates for us.
NUMERIC = frozenset(
    {"ii", "factor", "dim", "depth", "min", "max", "avg", "latency", "distance", "limit"}
    | {"max_read_burst_length", "max_write_burst_length", "max_widen_bitwidth", "channel"}
)
_SPLIT = "variable type factor dim complete cyclic block off"
#: Each pragma's options and bare words. Those that change nothing here are listed all the same.
_MODELLED = {
    name: frozenset(options.split())
    for name, options in {
        "aggregate": "variable compact none auto",
        "allocation": "instances limit type operation function core",
        "array_partition": _SPLIT,
        "array_reshape": _SPLIT + " object",
        "bind_op": "variable op impl latency",
        "bind_storage": "variable type impl latency",
        "dataflow": "disable_start_propagation",
        "dependence": "variable type direction dependent distance class inter intra true false "
        "raw war waw array pointer",
        "disaggregate": "variable",
        "expression_balance": "off",
        "inline": "off recursive region",
        "interface": "mode port bundle offset depth latency name register register_mode "
        "storage_type max_read_burst_length max_write_burst_length max_widen_bitwidth "
        "num_read_outstanding num_write_outstanding channel both forward reverse off "
        "m_axi s_axilite axis ap_fifo ap_memory bram "
        "ap_none ap_stable ap_vld ap_ovld ap_hs ap_ack ap_ctrl_hs ap_ctrl_chain ap_ctrl_none",
        "loop_flatten": "off",
        "loop_tripcount": "min max avg",
        "pipeline": "ii off",
        "resource": "variable core latency",
        "stable": "variable",
        "stream": "variable depth type dim fifo pipo off",
        "top": "name",
        "unroll": "factor off skip_exit_check",
    }.items()
}
_NOT_MODELLED = frozenset(
    {"alias", "array_map", "array_stencil", "cache", "data_pack", "function_instantiate", "latency"}
    | {"loop_merge", "occurrence", "performance", "protocol", "reset", "shared"}
)
#: Pragmas whose variable is found by its address, which follows it into any function.
_BY_ADDRESS = frozenset(
    {"array_partition", "array_reshape", "bind_storage", "dependence", "resource", "stream"}
)
_CASE_SENSITIVE = frozenset({"variable", "port", "bundle", "name", "instances"})


@dataclass(frozen=True)
class Pragma:
    """Its marker call takes the variable's address, if any, then each of `numbers` in order."""

    name: str
    location: Location
    options: Mapping[str, str] = field(default_factory=dict)
    flags: frozenset[str] = frozenset()
    numbers: Mapping[str, str] = field(default_factory=dict)

    @property
    def variable(self) -> str | None:
        return self.options.get("variable") if self.name in _BY_ADDRESS else None

    def choice(self, option: str, *allowed: str) -> str | None:
        """An option that may also be given as a bare word, like `type=cyclic` and `cyclic`."""
        return self.options.get(option) or next((a for a in allowed if a in self.flags), None)

    @property
    def is_off(self) -> bool:
        return "off" in self.flags or self.options.get("off") in ("true", "1")

    def warning(self, message: str, hint: str | None = None) -> Diagnostic:
        return Diagnostic("warning", "pragma", message, *self.location, hint)


def parse_pragma(
    text: str, location: Location, macros: Mapping[str, str], notes: list[Diagnostic]
) -> Pragma | None:
    """Parse what follows `#pragma HLS`. Whatever is dropped leaves a warning in `notes`."""
    items = _items(text)
    name = items.pop(0)[0].lower() if items else ""
    if name not in _MODELLED:
        notes.append(_unknown(name, location))
        return None
    options, numbers, flags = {}, {}, set()
    for key, value in items:
        if value is None and key.lower() not in _MODELLED[name]:
            key = macros.get(key, key)
        key = key.lower()
        if key not in _MODELLED[name] or value == "" or (value is None and key in NUMERIC):
            problem = "has no value" if key in _MODELLED[name] else "is not modelled"
            message = f"`{key}` of pragma {name.upper()} {problem}, and is ignored"
            notes.append(Diagnostic("warning", "pragma", message, *location))
        elif value is None:
            flags.add(key)
        elif key in NUMERIC:
            numbers[key] = value
        else:
            value = macros.get(value, value).strip('"')
            options[key] = value if key in _CASE_SENSITIVE else value.lower()
    pragma = Pragma(name, location, options, frozenset(flags), numbers)
    if name in _BY_ADDRESS and not pragma.variable:
        notes.append(pragma.warning(f"pragma {name.upper()} names no variable, and is ignored"))
        return None
    return pragma


def _unknown(name: str, location: Location) -> Diagnostic:
    if name in _NOT_MODELLED:
        message = f"pragma {name.upper()} is not modelled, and is ignored"
        return Diagnostic("warning", "pragma", message, *location)
    near = difflib.get_close_matches(name, _MODELLED, n=1)
    hint = f"Did you mean {near[0].upper()}?" if near else None
    return Diagnostic("warning", "pragma", f"unknown pragma `{name}` is ignored", *location, hint)


def _items(text: str) -> list[tuple[str, str | None]]:
    """Split `a b = N / 2 c=x` into bare words and pairs. A value ends where two operands meet."""
    tokens = words(text)
    items: list[tuple[str, str | None]] = []
    index = 0
    while index < len(tokens):
        key = tokens[index][0]
        index += 1
        if key in ",;":
            continue
        if index == len(tokens) or tokens[index][0] != "=":
            items.append((key, None))
            continue
        start = index = index + 1
        depth, after_operand = 0, False
        while index < len(tokens):
            word = tokens[index][0]
            is_operand = word[0].isalnum() or word[0] in '_"'
            if depth == 0 and (word in ",;" or (is_operand and after_operand)):
                break
            depth += (word in "([") - (word in ")]")
            after_operand = is_operand or word in ")]"
            index += 1
        value = text[tokens[start].start() : tokens[index - 1].end()] if index > start else ""
        items.append((key, value))
    return items
