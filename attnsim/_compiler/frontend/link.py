"""Link the compiled units behind one entry point, then inline everything into it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from attnsim._compiler.frontend import thread_locals
from attnsim._compiler.frontend.clang import maths_library
from attnsim._compiler.frontend.endless import GOES_ON, with_ways_out
from attnsim._compiler.frontend.llvm import BODY, VARIABLE
from attnsim._compiler.frontend.markers import TOP
from attnsim._compiler.operators.catalogue import CMATH
from attnsim._core import KernelError

#: Takes one pointer for each of `Kernel.arguments`, whatever the top's own calling convention.
ENTRY = "__attnsim_entry"

_NAME = r'@(?:"[^"]*"|[-\w.$]+)'
# These start with plain text, which is searched for, where `^` is tried at every character.
DEFINITION = re.compile(rf"(define (?<![^\n]define )[^\n]*?({_NAME})\(.*\n)({BODY})}}")
_DECLARED = re.compile(r"\ndeclare [^@\n]*@(\S+?)\(")
_CALL = re.compile(rf" call [^\n@]*({_NAME})\((?:.*!dbg (!\d+))?.*")
#: The members of `hls::task` that start one. Each takes the object, and then the function.
TASK_START = re.compile(r"@_ZN3hls4task(?:C[12]|cl|7__route)I")
_TASK_FUNCTION = re.compile(rf"{TASK_START.pattern}.*?, ptr noundef (@[-\w.$]+)[,)].*!dbg (!\d+)")
_UNDECLARED_CALL = re.compile(
    r"\n  (%\S+ = )?call (\w+) \([^()\n]*\.\.\.\) (@(?!__attnsim|f?printf)\w+)\("
)
_PRINTING = re.compile(
    r"@(f?printf|f?puts|putchar|fflush|fputc|_ZNSo.*|_ZSt\w*ostream.*|_ZStls.*)$"
)
#: The calls of <cmath> that stay calls: the operators, and those that are wires or a comparison.
MATHS_CALL = re.compile(rf"@({'|'.join(CMATH)}|fabs|copysign|fmin|fmax)(f?)")
#: An operator takes the place of libm.c's function of the same name.
_OPERATOR_IN_C = re.compile(rf"define [^@\n]*({MATHS_CALL.pattern})\(.*\n{BODY}}}")
#: LLVM would work these out with this machine's libm, whose last bit may not be the operator's.
_INEXACT = "|".join(name for name, function in CMATH.items() if not function.is_native)
_INEXACT_CALL = re.compile(rf"= call [^@\n]*@(?:llvm\.)?(?:{_INEXACT})(?:f|\.f\d+)?\([^()\n]*\)")
_INTRINSIC_CALL = re.compile(r"@llvm\.([a-z0-9]+)\.(?:i\d+\.)?f(32|64)(?:\.i32)?\(")
_CONSTNESS_NOTE = re.compile(r"\n  %\S+ = call ptr @llvm\.invariant\.start.*")
_END_OF_LIFE = re.compile(r"\n  call void @llvm\.lifetime\.end.*")
_FLOAT_REMAINDER = re.compile(r"= frem (?:\w+ )*?(float|double) (\S+), ([^\s,]+)")


@dataclass
class Body:
    """A defined function's text, and its calls as (callee, debug location)."""

    header: str
    text: str
    calls: list[tuple[str, str]]
    #: Those of the calls that are the functions of its `hls::task` objects.
    tasks: list[tuple[str, str]]

    @property
    def subprogram(self) -> str | None:
        found = re.search(r"!dbg (!\d+)", self.header)
        return found[1] if found else None


def is_printing(callee: str) -> bool:
    """Output to a terminal, which hardware drops."""
    return _PRINTING.match(callee) is not None


def bodies_of(text: str) -> dict[str, Body]:
    """The functions that LLVM IR defines, by symbol."""
    return {
        name: Body(header, body, _CALL.findall(body) + tasks, tasks)
        for header, name, body in DEFINITION.findall(text)
        for tasks in [_TASK_FUNCTION.findall(body)]
    }


def with_target(text: str, is_hardware: bool) -> str:
    """The module, with the answer to the question of hls/include/detail/hardware.h."""
    answer = f"{{\nentry:\n  ret i1 {str(is_hardware).lower()}\n}}"
    definition = f"\ndefine internal zeroext i1 @__attnsim_in_hardware() #0 {answer}"
    if not is_hardware:
        text = text.replace(f"= call i1 @{GOES_ON}()", "= icmp eq i1 true, true")
    return re.sub(r"\ndeclare .*@__attnsim_in_hardware\(.*", definition, text)


def link_units(texts: Sequence[str], main_file: str) -> str:
    """The IR of all units as one module, with the maths library where they call it."""
    try:
        text = _link([_name_maths_calls(_CONSTNESS_NOTE.sub("", text)) for text in texts])
    except RuntimeError as error:
        raise KernelError("compile", f"the sources do not link: {error}", file=main_file) from None
    missing = set(_DECLARED.findall(text))
    if any(not name.startswith(("llvm.", "__attnsim")) for name in missing):
        library = _OPERATOR_IN_C.sub(r"declare void \1()", maths_library())
        if missing & set(re.findall(r"^define [^@]*@(\w+)", library, re.MULTILINE)):
            weak = re.sub(r"^define (?!internal)", "define linkonce ", library, flags=re.MULTILINE)
            text = _link([text, weak])
    if _UNDECLARED_CALL.search(text):
        text = _UNDECLARED_CALL.sub(partial(_as_defined, _results(text)), text)
    # `__builtin_constant_p` would tell csim's compiler from the hardware's.
    text = re.sub(r"call i1 @llvm\.is\.constant\.[^)\n]*\)( #\d+)?", "icmp ne i1 true, true", text)
    # In C, an array whose size is a `const int` is variable in name only.
    return re.sub(r"= alloca (.+), i\d+ (\d+), align", r"= alloca [\2 x \1], align", text)


def ready_for_tasks(text: str) -> str:
    """The module, in which code may follow an endless loop, and tasks have their own variables."""
    text = DEFINITION.sub(lambda f: f"{f[1]}{with_ways_out(f[1], f[3])}}}", text)
    text += f"declare i1 @{GOES_ON}()\n" * (GOES_ON in text)
    if variables := thread_locals.names_in(text):
        text = DEFINITION.sub(
            lambda f: f"{f[1]}{thread_locals.with_addresses(f[3], variables)}}}", text
        )
        text += thread_locals.declaration_for(text)
    return text


def _results(text: str) -> dict[str, bool]:
    """For each function that is defined with a fixed list of parameters, whether it is void."""
    headers = ((name, header) for header, name, _ in DEFINITION.findall(text))
    return {name: " void @" in header for name, header in headers if "...)" not in header}


def _as_defined(is_void: Mapping[str, bool], call: re.Match[str]) -> str:
    """C calls a function that it has no prototype of as `int f(...)`, which LLVM cannot inline."""
    result, type_, name = call.groups()
    if name not in is_void:
        return call[0]
    if is_void[name] and result:
        return f"\n  {result}freeze {type_} 0\n  call void {name}("
    return f"\n  {result or ''}call {type_} {name}("


def _link(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    import llvmlite.binding as llvm  # 30 ms, spent while clang runs

    module, *others = map(llvm.parse_assembly, texts)
    for other in others:
        module.link_in(other)
    return str(module)


def _name_maths_calls(text: str) -> str:
    """Call by its C name each maths intrinsic that is no operator, so that libm.c supplies it."""
    declarations = {}

    def rename(found: re.Match[str]) -> str:
        base = {"roundeven": "rint"}.get(found[1], found[1])
        if found.string.startswith("declare", found.string.rfind("\n", 0, found.start()) + 1):
            return found[0]
        if MATHS_CALL.fullmatch(f"@{base}") or base in ("minnum", "maxnum"):
            return found[0]
        if base in ("minimum", "maximum", "minimumnum", "maximumnum", "canonicalize", "powi"):
            return found[0]
        name = base + ("f" if found[2] == "32" else "")
        declarations[name] = f"declare void @{name}()\n"
        if base in ("frexp", "modf", "sincos"):
            declarations[f"{name}.pair"] = _returning_a_pair(base, name)
            return f"@{name}.pair("
        return f"@{name}("

    def remainder(found: re.Match[str]) -> str:
        type_, name = found[1], "fmodf" if found[1] == "float" else "fmod"
        declarations[name] = f"declare void @{name}()\n"
        return f"= call {type_} @{name}({type_} {found[2]}, {type_} {found[3]})"

    text = _INTRINSIC_CALL.sub(rename, _FLOAT_REMAINDER.sub(remainder, text))
    for name, declaration in declarations.items():
        if not re.search(rf"^(declare|define) [^\n]*@{name}\(", text, re.MULTILINE):
            text += declaration
    return text


def _returning_a_pair(base: str, name: str) -> str:
    """These intrinsics return both results, where the C functions store through pointers."""
    real = "double" if name == base else "float"
    second = "i32" if base == "frexp" else real
    pair = f"{{ {real}, {second} }}"
    code = [f"%first = alloca {real}", f"%second = alloca {second}"]
    if base == "sincos":
        code += [f"call void @{name}({real} %x, ptr %first, ptr %second)"]
        code += [f"%a = load {real}, ptr %first"]
    else:
        code += [f"%a = call {real} @{name}({real} %x, ptr %second)"]
    code += [f"%b = load {second}, ptr %second", f"%half = insertvalue {pair} poison, {real} %a, 0"]
    code += [f"%both = insertvalue {pair} %half, {second} %b, 1", f"ret {pair} %both"]
    body = "".join(f"  {line}\n" for line in code)
    return f"define internal {pair} @{name}.pair({real} %x) nounwind {{\nentry:\n{body}}}\n"


def find_top(bodies: dict[str, Body]) -> str:
    """The symbol of the function that is marked as the top."""
    return next(name for name, body in bodies.items() if f"@{TOP}(" in body.text)


def inline_into_entry(text: str) -> str:
    """The module with one function, whose variables are in SSA form and loops canonical."""

    def force(found: re.Match[str]) -> str:
        header, name, body = found.groups()
        if name == f"@{ENTRY}" or is_printing(name):
            return found[0]
        header = re.sub(
            r"^define (linkonce\w* |weak\w* |internal |private |available_externally )?(hidden )?",
            "define internal ",
            re.sub(r" comdat(\([^)]*\))?", "", header),
        )
        return f"{re.sub(r' #[0-9]+', ' alwaysinline', header)}{_name_allocas(body)}}}"

    text = re.sub(r"\n@llvm\.((compiler\.)?used|global_[cd]tors) = .*", "\n", text)
    text = DEFINITION.sub(force, with_target(text, is_hardware=True))
    text = text.replace(" noinline ", " ").replace(" optnone ", " ")
    # Calls through constant pointers only become direct once SROA has run, hence two rounds.
    passes = ["global_dead_code_eliminate", "sroa", *["always_inliner", "sroa", "simplify_cfg"] * 2]
    passes += ["sroa", "dead_code_elimination", "global_dead_code_eliminate"]
    text = _END_OF_LIFE.sub("", run_passes(text, [*passes, "loop_simplify", "lcssa"]))
    return thread_locals.THREAD_LOCAL.sub(r"freeze ptr \1", text)


def _name_allocas(body: str) -> str:
    """Attach each variable to its alloca, since a declaration vanishes with an empty block."""
    declared = dict(re.findall(r"#dbg_declare\(ptr (%[^,]+), (!\d+), !DIExpression\(\)", body))

    def attach(found: re.Match[str]) -> str:
        return f"{found[0]}, {VARIABLE} {declared[found[1]]}" if found[1] in declared else found[0]

    return re.sub(r"\n  (%\S+) = alloca .*", attach, body) if declared else body


def run_passes(text: str, passes: Sequence[str]) -> str:
    """The IR after LLVM's passes of these names."""
    import llvmlite.binding as llvm  # 30 ms, spent while clang runs

    llvm.initialize_native_target()
    text = _INEXACT_CALL.sub(r"\g<0> nobuiltin", text)
    module = llvm.parse_assembly(text, llvm.create_context())
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0))
    manager = llvm.create_new_module_pass_manager()
    for name in passes:
        getattr(manager, f"add_{name}_pass")()
    manager.run(module, builder)
    return str(module)
