"""Expressions without side effects. None overflows a signed type or shows the bits of a NaN."""

from compiler.programs.scope import DOUBLE, FLOAT, HALF, INT, INTEGERS, LONG, ULONG, UNSIGNED

PRELUDE = """\
#define HLS_TEXT(text) _Pragma(#text)
#define HLS(text) HLS_TEXT(HLS text)
typedef _Float16 half;
static inline int32_t whole(float x) { return x > -1e9f && x < 1e9f ? (int32_t)x : 7; }
static inline int64_t whole64(double x) { return x > -1e18 && x < 1e18 ? (int64_t)x : -7; }
""".splitlines()

# Each keeps its argument where the result is a number, since NaN would hide what follows.
_FUNCTIONS = (
    *("exp{f}(fmin{f}({a}, 3))", "log{f}(fabs{f}({a}) + 1)", "sqrt{f}(fabs{f}({a}))"),
    *("fabs{f}({a})", "fmax{f}({a}, {b})", "fmin{f}({a}, {b})") * 2,
    *("sin{f}({a})", "cos{f}({a})", "pow{f}(fabs{f}({a}) + 1, fmin{f}({b}, 2))"),
    *("floor{f}({a})", "ceil{f}({a})", "round{f}({a})", "trunc{f}({a})", "rint{f}({a})"),
    *("tanh{f}({a})", "exp2{f}(fmin{f}({a}, 4))", "log2{f}(fabs{f}({a}) + 1)"),
    *("copysign{f}({a}, fmax{f}({b}, -9))", "ldexp{f}({a}, -2)"),
)


def expression(scope, type_, depth=2):
    if depth <= 0 or scope.chance(0.12):
        return _leaf(scope, type_)
    functions = scope.program.functions
    roll = scope.random.random()
    if roll < 0.1:
        yes, no = (expression(scope, type_, depth - 1) for _ in range(2))
        return f"({type_})({condition(scope, depth - 1)} ? {yes} : {no})"
    if roll < 0.18:
        other = scope.any_type()
        return convert(expression(scope, other, depth - 1), other, type_)
    if roll < 0.24 and functions:
        name, result, parameters = scope.pick(*functions)
        passed = ", ".join(expression(scope, parameter, depth - 2) for parameter in parameters)
        return convert(f"{name}({passed})", result, type_)
    a, b = (expression(scope, type_, depth - 1) for _ in range(2))
    if roll < 0.28 and not scope.program.is_c:
        return f"std::{scope.pick('max', 'min')}<{type_}>({a}, {b})"
    return (_real if type_.is_real else _integer)(scope, type_, a, b)


def convert(text, source, target):
    if source == target:
        return text
    if source.is_real and not target.is_real:
        text = f"whole{'64' if source == DOUBLE else ''}({text} * 16)"
    elif target.is_real and not source.is_real:
        # A large integer would drown every real that it is added to.
        scale = 2 ** (source.bits - 3)
        if source.bits > 8:
            wide = FLOAT if target == HALF else target
            return f"({target})(({wide}){text} * ({wide}){1 / scale!r})"
    return f"({target}){text}"


def _real(scope, type_, a, b):
    if scope.chance(0.22):
        text = scope.pick(*_FUNCTIONS).format(f="" if type_ == DOUBLE else "f", a=a, b=b)
        return f"({type_}){text}"
    quotient = f"({a} / ({b} * {b} + ({type_})0.5))"
    return scope.pick(*[f"({a} {sign} {b})" for sign in "++--**"], f"(- {a})", quotient)


def _integer(scope, type_, a, b):
    wide, width = (ULONG, 64) if type_.bits == 64 else (UNSIGNED, 32)
    sign = scope.pick(*"++-*")
    choices = [
        *[f"{a} {sign} {b}" if type_.bits < 16 else f"({wide}){a} {sign} ({wide}){b}"] * 4,
        f"(int16_t){a} {sign} (int16_t){b}",
        f"({LONG})({INT}){a} {sign} ({INT}){b}",
        *[f"{a} {scope.pick(*'&|^^')} {b}"] * 2,
        f"~{a}",
        f"{a} >> {scope.random.randrange(type_.bits)}",
        f"({wide}){a} << {scope.random.randrange(type_.bits)}",
        f"{a} >> ({b} & {width - 1})",
        f"({wide}){a} << ({b} & {width - 1})",
        f"{a} {scope.pick(*'/%')} {scope.pick(2, 3, 7, 8, 10, 16, -4, -5)}",
        f"{a} {scope.pick(*'/%')} ({scope.pick('1 +', '-2 -')} (int)({b} & 63))",
        f"{a} {scope.pick('<', '>=', '==')} {b}",
        scope.pick(f"abs((int16_t){a})", f"__builtin_popcount({a})", f"__builtin_clz({a} | 1)"),
    ]
    return f"({type_})({scope.pick(*choices)})"


def literal(scope, type_):
    if type_.is_real:
        value = scope.pick(0.0, 1.0, 0.5, 2.0, -1.0, *[round(scope.random.uniform(-3, 3), 3)] * 5)
        return f"({type_}){value}"
    value = scope.pick(0, 1, 2, 3, -1, 255, scope.random.getrandbits(type_.bits - 1))
    return f"({type_}){value}"


def _leaf(scope, type_):
    if scope.counters and scope.chance(0.12):
        return f"({type_}){scope.pick(*scope.counters).name}"
    if not scope.variables or scope.chance(0.12):
        return literal(scope, type_)
    alike = [v for v in scope.variables if v.type.is_real == type_.is_real]
    variable = scope.pick(*(alike if alike and scope.chance(0.85) else scope.variables))
    return convert(element(scope, variable), variable.type, type_)


def element(scope, variable):
    indices = [index(scope, extent) for extent in variable.shape]
    if len(indices) == 1 and scope.chance(0.1):
        return f"(*({variable.name} + ({indices[0]})))"
    return variable.name + "".join(f"[{each}]" for each in indices)


def index(scope, extent):
    """From 0 to `extent - 1`: mostly affine in the counters, and sometimes taken from data."""
    if scope.chance(0.12):
        integers = [v for v in scope.variables if not v.type.is_real]
        if integers:
            return f"(uint8_t){element(scope, scope.pick(*integers))} % {extent}"
    terms, reach = [], 0
    for counter in reversed(scope.counters):
        stride = scope.pick(reach + 1, reach + 1, 1, 2)
        if scope.chance(0.8) and reach + stride * counter.most < extent:
            terms.append(counter.name if stride == 1 else f"{stride} * {counter.name}")
            reach += stride * counter.most
    if not terms and scope.counters and scope.chance(0.7):
        return f"({scope.counters[-1].name} + {scope.random.randrange(4)}) % {extent}"
    start = scope.pick(0, scope.random.randrange(extent - reach))
    if terms and scope.chance(0.12):
        return " - ".join([str(start + reach), *terms])
    return " + ".join([*terms, str(start)] if start or not terms else terms)


def condition(scope, depth=1):
    roll = scope.random.random()
    if roll < 0.2 and depth > 0:
        left, right = (condition(scope, depth - 1) for _ in range(2))
        return f"({left} {scope.pick('&&', '||', '&& !')} {right})"
    if roll < 0.45 and scope.counters:
        counter = scope.pick(*scope.counters)
        other = scope.pick(scope.random.randint(0, counter.most), scope.pick(*scope.counters).name)
        return f"({counter.name} {scope.pick('==', '!=', '<', '>=', '% 2 ==')} {other})"
    if roll < 0.6:
        return f"(({expression(scope, scope.pick(*INTEGERS), 0)} & {scope.pick(1, 3, 4)}) == 0)"
    type_ = scope.any_type()
    a, b = (expression(scope, type_, depth - 1) for _ in range(2))
    return f"({a} {scope.pick('<', '<=', '>', '>=', '<', '>', '!=')} {b})"


def bound(scope, most):
    """From 0 to `most`, and known only at run time."""
    return f"(int)((uint8_t){expression(scope, INT, 0)} % {most + 1})"
