"""Assignments, branches, loops and declarations, nested at random. Each is a list of lines."""

from dataclasses import replace

from compiler.programs.expressions import bound, condition, element, expression, literal
from compiler.programs.scope import INT, Counter, Variable

# Short nests are unrolled whole under a pipeline, so this bounds the hardware too.
_MOST_REPEATS = 96


def block(scope, count, depth):
    lines = []
    for _ in range(count):
        if scope.chance(0.15):
            variable = Variable(scope.name("t"), scope.any_type())
            lines.append(f"{variable.declaration} = {expression(scope, variable.type)};")
            scope = scope.seeing(variable)
        lines += statement(scope, depth)
    return lines


def statement(scope, depth):
    roll = scope.random.random()
    if scope.exits and roll < 0.08:
        return [f"if ({condition(scope)} && {condition(scope, 0)}) {scope.pick(*scope.exits)}"]
    if depth <= 0 or roll < 0.5:
        return assignment(scope)
    if roll < 0.68:
        return branch(scope, depth)
    if roll < 0.73:
        return switch(scope, depth)
    return loop(scope, depth) if 2 * scope.repeats <= _MOST_REPEATS else assignment(scope)


def assignment(scope):
    variable = scope.pick(*(v for v in scope.variables if v.writable))
    type_ = variable.type
    target, value = element(scope, variable), expression(scope, type_, scope.pick(1, 2, 2))
    if type_.is_real:
        sign = scope.pick("=", "=", "+=", "+=", "-=")
    else:
        wraps = type_.name.startswith("u") or type_.bits < 32
        sign = scope.pick("=", "^=", *(("+=", "+=", "-=") if wraps else ("=",)))
    return [f"{target} {sign} {value};"]


def branch(scope, depth):
    lines = [f"if ({condition(scope)}) {{", *block(scope, scope.pick(1, 2), depth - 1)]
    if scope.chance(0.2):
        lines += [f"}} else if ({condition(scope)}) {{", *block(scope, 1, depth - 1)]
    if scope.chance(0.5):
        lines += ["} else {", *block(scope, 1, depth - 1)]
    return [*lines, "}"]


def switch(scope, depth):
    lines = [f"switch ({bound(scope, 5)}) {{"]
    labels = [f"case {value}" for value in scope.random.sample(range(6), 3)]
    for label in labels + ["default"] * scope.chance(0.6):
        lines += [
            f"{label}: {{",
            *block(scope, 1, depth - 2),
            *["break;"] * scope.chance(0.75),
            "}",
        ]
    return [*lines, "}"]


def loop(scope, depth):
    name = scope.name("i")
    longest = 8 if depth > 1 or scope.repeats > 1 else 32
    trips = min(scope.pick(1, 2, 3, 4, 5, 8, 8, 12, 16, 21, 32), longest)
    trips = min(trips, _MOST_REPEATS // scope.repeats)
    limit, is_fixed = str(trips), True
    if scope.chance(0.05 if scope.in_pipeline else 0.35):
        is_fixed = False
        if scope.counters and scope.chance(0.6):
            outer = scope.pick(*scope.counters)
            limit, trips = f"{outer.name} + 1", outer.most + 1
        else:
            limit = bound(scope, trips)
    opening, closing, may_continue = _loop_ends(scope, name, limit, trips, is_fixed)
    pragmas = _loop_pragmas(scope, trips, is_fixed)
    exits = ["break;", *["continue;"] * may_continue, *(e for e in scope.exits if "return" in e)]
    inner = replace(
        scope.counting(name, trips),
        in_pipeline=scope.in_pipeline or any("pipeline" in text for text in pragmas),
        exits=tuple(exits) if scope.chance(0.6) else (),
    )
    is_perfect = depth > 1 and scope.chance(0.3) and 2 * inner.repeats <= _MOST_REPEATS
    body = loop(inner, depth - 1) if is_perfect else block(inner, scope.pick(1, 2, 3), depth - 1)
    return [opening, *map(scope.pragma, pragmas), *body, closing]


def _loop_ends(scope, i, limit, trips, is_fixed):
    """The first and last lines of a loop in which `i` stays below `limit`."""
    style = scope.pick(*["up"] * 6, "down", "step", "while", "do", "endless", "inclusive")
    n = f"{i}_end"
    start, end = ("", limit) if is_fixed else (f", {n} = {limit}", n)
    label = f"{scope.name('loop')}: " * scope.chance(0.3)
    match style:
        case "down":
            return f"{label}for (int {i} = {limit} - 1; {i} >= 0; {i}--) {{", "}", True
        case "step":
            first, step = scope.pick(0, 1), scope.pick(2, 3)
            return (
                f"{label}for (int {i} = {first}{start}; {i} < {end}; {i} += {step}) {{",
                "}",
                True,
            )
        case "inclusive":
            return f"{label}for (int {i} = 0{start}; {i} <= {end} - 1; ++{i}) {{", "}", True
        case "while":
            return f"{{ int {i} = 0{start}; while ({i} < {end}) {{", f"{i}++; }} }}", False
        case "do":
            return f"{{ int {i} = 0{start}; do {{", f"}} while (++{i} < {end}); }}", True
        case "endless":
            return f"for (int {i} = 0{start};; {i}++) {{", f"if ({i} + 1 >= {end}) break; }}", False
    type_ = scope.pick("int", "int", "int", "unsigned", "uint8_t", "int16_t", "int64_t", "size_t")
    test = scope.pick("<", "<", "<", "!=")
    return f"{label}for ({type_} {i} = 0{start}; {i} {test} {end}; {i}++) {{", "}", True


def _loop_pragmas(scope, trips, is_fixed):
    pragmas = []
    if not scope.in_pipeline and scope.chance(0.55):
        pragmas.append(f"pipeline {scope.pick('', '', 'II=1', 'II=1', 'II=2', 'II=3', 'off')}")
    if scope.chance(0.2):
        whole = is_fixed and trips <= 8 and not pragmas
        pragmas.append("unroll" if whole else f"unroll factor={scope.pick(2, 2, 3, 4)}")
    if not is_fixed and scope.chance(0.5):
        pragmas.append(f"loop_tripcount min=0 max={scope.pick(trips, 1, 1000)}")
    if scope.chance(0.1):
        pragmas.append(f"loop_flatten {scope.pick('', 'off')}")
    return pragmas


def local_array(scope, type_=None, shape=None):
    """A variable, and the lines that declare it, fill it and say how it is stored."""
    shape = shape or scope.pick((3,), (8,), (12,), (16,), (32,), (4, 4), (3, 6), (2, 3, 4))
    variable = Variable(scope.name("a"), type_ or scope.any_type(), shape)
    style = scope.pick("zeros", "list", "static", "loop", "loop", "loop")
    if style == "loop":
        names = [scope.name("i") for _ in shape]
        counters = [Counter(name, extent - 1) for name, extent in zip(names, shape, strict=True)]
        loops = "".join(
            f"for (int {i.name} = 0; {i.name} <= {i.most}; {i.name}++) " for i in counters
        )
        value = expression(replace(scope, counters=tuple(counters)), variable.type, 1)
        target = variable.name + "".join(f"[{name}]" for name in names)
        line = f"{variable.declaration}; {loops}{target} = {value};"
    else:
        values = "0" if style == "zeros" else literals(scope, variable)
        line = f"{'static ' * (style == 'static')}{variable.declaration} = {{{values}}};"
    return variable, [line, *storage_pragmas(scope, variable)]


def literals(scope, variable):
    return ", ".join(literal(scope, variable.type) for _ in range(variable.words))


def storage_pragmas(scope, variable):
    named, roll = f"variable={variable.name}", scope.random.random()
    if roll < 0.5:
        pragma = scope.pick(*["array_partition"] * 4, "array_reshape")
        dim = f"dim={scope.random.randint(1, len(variable.shape))}"
        factor = f"factor={scope.pick(2, 2, 3, 4)}"
        kinds = (f"cyclic {factor} {dim}", f"type=block {factor} {dim}", f"complete {dim}")
        return [scope.pragma(f"{pragma} {named} {scope.pick(*kinds, 'type=complete dim=0')}")]
    if roll < 0.7:
        type_ = scope.pick("ram_1p", "ram_2p", "ram_s2p", "ram_t2p")
        options = f"impl={scope.pick('bram', 'lutram', 'uram')} {scope.pick('', '', 'latency=2')}"
        return [scope.pragma(f"bind_storage {named} type={type_} {options}")]
    return [scope.pragma(f"resource {named} core=RAM_2P_BRAM")] if roll < 0.75 else []


def local_scalar(scope, type_=None):
    variable = Variable(scope.name("s"), type_ or scope.any_type())
    if scope.chance(0.15):
        return variable, [f"static {variable.declaration} = {literal(scope, variable.type)};"]
    return variable, [f"{variable.declaration} = {expression(scope, variable.type, 1)};"]


def sink(scope, text, type_=INT):
    """A statement through which a value reaches an output."""
    if type_.is_real:
        return f"real_sum += (float)({text});"
    return f"hash = hash * 31u + (uint32_t)({text});"
