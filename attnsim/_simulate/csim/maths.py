"""<cmath> as the hardware computes it, under names that LLVM can neither fold nor rewrite."""

import re

from attnsim._compiler import CMATH, MATHS_CALL, OPERATORS

_TYPES = {"16": "half", "32": "float", "64": "double"}
_NATIVE = (*(name for name, function in CMATH.items() if function.is_native), "fabs", "copysign")
_REPLACED = (*(name for name in CMATH if name not in _NATIVE), "powi", "sincos", "minnum", "maxnum")
_BINARY = {"copysign", "minnum", "maxnum", *(name for name in CMATH if CMATH[name].operands == 2)}
_INTRINSIC = re.compile(rf"@llvm\.({'|'.join(_REPLACED)})\.f(16|32|64)(?:\.i32)?")
#: The prefix of the operators' C models, which take and return bit patterns.
MODEL = "@attnsim_f"
_MODELS = [f"@attnsim_{op.name}" for op in OPERATORS.values() if op.function.name in _REPLACED]
#: All that our definitions call.
CALLEES = {*_MODELS, *(f"@llvm.{name}.f{bits}" for name in _NATIVE for bits in _TYPES)}


def bind(text: str) -> str:
    """Send each call of a maths function that the module leaves undefined to our definition."""
    wanted: dict[str, tuple[str, str]] = {}
    for name in re.findall(r"^declare [^@\n]*(@[\w.]+)\(", text, re.MULTILINE):
        if found := _INTRINSIC.fullmatch(name):
            wanted[name] = (found[1], found[2])
        elif found := MATHS_CALL.fullmatch(name):
            function = {"fmin": "minnum", "fmax": "maxnum"}.get(found[1], found[1])
            wanted[name] = (function, "32" if found[2] else "64")

    def rename(found: re.Match[str]) -> str:
        return _name(*wanted[found[0]]) if found[0] in wanted else found[0]

    text = re.sub(r"^declare .*|@[\w.]+", rename, text, flags=re.MULTILINE)
    definitions = [_define(name, bits) for name in (*_REPLACED, *_NATIVE) for bits in _TYPES]
    models = [f"declare i64 {m}(i64, i64) memory(none) nounwind willreturn\n" for m in _MODELS]
    return text + "".join(definitions + models)


def _name(function: str, bits: str) -> str:
    return f"@attnsim.{function}.f{bits}"


def _define(function: str, bits: str) -> str:
    real = result = _TYPES[bits]
    parameters = f"{real} %a, {real} %b" if function in _BINARY else f"{real} %a"
    operands = "ab" if function in _BINARY else "a"
    if function in _NATIVE:
        body = [f"%y = call {real} @llvm.{function}.f{bits}({parameters})"]
    elif function in ("minnum", "maxnum"):
        body = [
            f"%nan = fcmp uno {real} %a, %a",
            f"%beats = fcmp {'olt' if function == 'minnum' else 'ogt'} {real} %b, %a",
            "%take = or i1 %nan, %beats",
            f"%y = select i1 %take, {real} %b, {real} %a",
        ]
    elif function == "powi":
        parameters += ", i32 %n"
        body = [
            f"%b = sitofp i32 %n to {real}",
            f"%y = call {real} {_name('pow', bits)}({real} %a, {real} %b)",
        ]
    elif function == "sincos":
        result = f"{{ {real}, {real} }}"
        body = [
            f"%sin = call {real} {_name('sin', bits)}({parameters})",
            f"%cos = call {real} {_name('cos', bits)}({parameters})",
            f"%first = insertvalue {result} poison, {real} %sin, 0",
            f"%y = insertvalue {result} %first, {real} %cos, 1",
        ]
    elif f"f{bits}" not in CMATH[function].formats:
        body = [f"%{name}.wide = fpext half %{name} to float" for name in operands]
        passed = ", ".join(f"float %{name}.wide" for name in operands)
        body += [f"%wide = call float {_name(function, '32')}({passed})"]
        body += ["%y = fptrunc float %wide to half"]
    else:
        widen, narrow = ("bitcast", "bitcast") if bits == "64" else ("zext", "trunc")
        body = [f"%{name}.bits = bitcast {real} %{name} to i{bits}" for name in operands]
        body += [f"%{name}.word = {widen} i{bits} %{name}.bits to i64" for name in operands]
        second = "%b.word" if function in _BINARY else "0"
        body += [
            f"%word = call i64 {MODEL}{bits}_{function}(i64 %a.word, i64 {second})",
            f"%bits = {narrow} i64 %word to i{bits}",
            f"%y = bitcast i{bits} %bits to {real}",
        ]
    code = "".join(f"  {line}\n" for line in [*body, f"ret {result} %y"])
    header = f"define internal {result} {_name(function, bits)}({parameters}) alwaysinline"
    return f"{header} {{\nentry:\n{code}}}\n"
