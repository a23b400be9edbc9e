"""Shapes of code that people write and that random nesting would rarely reach. All are valid C."""

from dataclasses import replace

from compiler.programs.expressions import bound, condition, expression
from compiler.programs.scope import FLOAT, INT, UNSIGNED, Scope, Variable
from compiler.programs.statements import assignment, block, local_array, local_scalar, sink


def pipeline(scope):
    return [scope.pragma(f"pipeline {scope.pick('', 'II=1', 'II=2')}")] * scope.chance(0.75)


def drain(scope, array):
    words = f"((const {array.type} *){array.name})" if len(array.shape) > 1 else array.name
    return f"for (int j = 0; j < {array.words}; j++) {sink(scope, f'{words}[j]', array.type)}"


def copies(scope):
    source = scope.pick(*scope.arrays(least=16))
    buffer, lines = local_array(scope, source.type, (16,))
    word = f"sizeof({source.type})"

    def count():
        return scope.pick(scope.random.randint(1, 12), bound(scope, 12))

    lines += [
        f"memcpy({buffer.name} + {scope.pick(0, 3)}, &{source.name}[{bound(scope, 4)}], {count()} "
        f"* {word});",
        f"memset({buffer.name} + {scope.pick(0, 4)}, {scope.pick(0, 0, 33)}, "
        f"{scope.pick(2, bound(scope, 3))} * {word});",
    ]
    if scope.chance(0.3):
        to, start = scope.pick((0, 2), (3, 1))
        lines.append(f"memmove({buffer.name} + {to}, {buffer.name} + {start}, 9 * {word});")
    targets = [a for a in scope.arrays(writable=True, least=16) if a.type == source.type]
    if targets:
        lines.append(f"memcpy({scope.pick(*targets).name} + 2, {buffer.name}, {count()} * {word});")
    return [*lines, drain(scope, buffer)]


def ping_pong(scope):
    type_ = scope.any_type()
    (one, first), (other, second) = (local_array(scope, type_, (8,)) for _ in range(2))
    front, back = scope.name("front"), scope.name("back")
    inner = scope.seeing(*[Variable(front, type_, (8,), writable=False)] * 6).counting("j", 8)
    return [
        *first,
        *second,
        f"{type_} *{front} = {one.name}, *{back} = {other.name};",
        f"for (int pass = 0, passes = {scope.pick(2, 3, bound(scope, 4))}; pass < passes; "
        f"pass++) {{",
        "for (int j = 0; j < 8; j++) {",
        *pipeline(scope),
        f"{back}[j] = {expression(inner, type_)};",
        "}",
        f"{{ {type_} *spare = {front}; {front} = {back}; {back} = spare; }}",
        "}",
        drain(scope, Variable(front, type_, (8,))),
    ]


def pointer_walk(scope):
    source, target = (
        scope.pick(*scope.arrays(least=16)),
        scope.pick(*scope.arrays(writable=True, least=16)),
    )
    inner = scope.seeing(*[Variable("(*from)", source.type, writable=False)] * 8)
    step = scope.pick(1, 1, 2)
    return [
        f"{target.type} *to = {target.name} + {bound(scope, 3)};",
        f"for (const {source.type} *from = {source.name}, *end = from + {step} "
        f"* {scope.pick(7, bound(scope, 7))}; from {scope.pick('<', '!=')} end; from += {step}) {{",
        *pipeline(scope),
        f"{f'if ({condition(inner, 0)}) ' * scope.chance(0.4)}*to++ = "
        f"{expression(inner, target.type, 1)};",
        "}",
        sink(scope, f"to - {target.name}"),
    ]


def chosen_pointer(scope):
    source = scope.pick(*scope.arrays(least=8))
    other, lines = local_array(scope, source.type, (8,))
    chosen = Variable(scope.name("chosen"), source.type, (8,), writable=False)
    choice = f"{condition(scope)} ? {source.name} : {other.name}"
    return [*lines, f"const {source.type} *{chosen.name} = {choice};", drain(scope, chosen)]


def histogram(scope):
    bins, lines = local_array(scope, scope.pick(UNSIGNED, FLOAT), (scope.pick(4, 8),))
    inner = scope.counting("j", 24)
    update = f"{bins.name}[{bound(inner, bins.words - 1)}] += {expression(inner, bins.type, 1)};"
    return [
        *lines,
        "for (int j = 0; j < 24; j++) {",
        *pipeline(scope),
        update,
        "}",
        drain(scope, bins),
    ]


def recurrence(scope):
    array, lines = local_array(scope, scope.pick(UNSIGNED, *scope.program.reals), (32,))
    name, distance = array.name, scope.pick(1, 2, 3, 8, 0)
    claim = (
        f"type=inter direction=RAW distance={distance} dependent=true"
        if distance
        else "inter false"
    )
    value = expression(scope.counting("j", 32), array.type, 1)
    return [
        *lines,
        f"for (int j = {distance}; j < 32; j++) {{",
        *pipeline(scope),
        *[scope.pragma(f"dependence variable={name} {claim}")] * scope.chance(0.6),
        f"{name}[j] = {name}[j - {distance}] + {value};",
        "}",
        drain(scope, array),
    ]


def shift_register(scope):
    taps, lines = local_array(scope, scope.pick(UNSIGNED, FLOAT), (4,))
    name = taps.name
    return [
        *lines,
        "for (int j = 0; j < 14; j++) {",
        *pipeline(scope),
        f"for (int tap = 3; tap > 0; tap--) {name}[tap] = {name}[tap - 1];",
        f"{name}[0] = {expression(scope.counting('j', 14), taps.type, 1)};",
        sink(scope, f"{name}[3] - {name}[1]", taps.type),
        "}",
    ]


def matrix_product(scope):
    type_ = scope.pick(UNSIGNED, FLOAT, FLOAT)
    sizes = {name: scope.pick(2, 3, 4, 6) for name in "rck"}
    product, lines = local_array(scope, type_, (sizes["r"], sizes["c"]))
    left, right = (scope.pick(*scope.arrays(least=36)) for _ in range(2))
    order = scope.random.sample("rck", 3)
    pipelined = scope.pick(*order[1:], None)
    for name in order:
        is_causal = name == "k" != order[0] and pipelined in ("k", None) and scope.chance(0.3)
        limit = f"{name} <= {order[0]}" if is_causal else f"{name} < {sizes[name]}"
        lines.append(f"for (int {name} = 0; {limit}; {name}++) {{")
        lines += [scope.pragma("pipeline")] * (name == pipelined)
    a, b = (
        expression(Scope(scope.program, (Variable(f"{array.name}[{at}]", array.type),)), type_, 0)
        for array, at in ((left, f"r * {sizes['k']} + k"), (right, f"k * {sizes['c']} + c"))
    )
    return [*lines, f"{product.name}[r][c] += {a} * {b};", *"}}}", drain(scope, product)]


def online_softmax(scope):
    inner = scope.counting("j", 10)
    return [
        "float largest = -INFINITY, total = 0, mean = 0;",
        f"for (int j = 0, last = {scope.pick(9, bound(scope, 9))}; j <= last; j++) {{",
        *pipeline(scope),
        f"float score = {expression(inner, FLOAT, 1)}, next = fmaxf(largest, score);",
        "float decay = expf(largest - next), weight = expf(score - next);",
        scope.pragma(
            f"bind_op variable=total op=fadd impl={scope.pick('fabric', 'fulldsp')} "
            f"{scope.pick('', 'latency=2')}"
        ),
        "total = total * decay + weight;",
        f"mean = mean * decay + weight * {expression(inner, FLOAT, 0)};",
        "largest = next;",
        "}",
        sink(scope, "mean / total", FLOAT),
    ]


def euclid(scope):
    a, b = (expression(scope, UNSIGNED, 1) for _ in range(2))
    step = scope.pick("uint32_t r = x % y; x = y; y = r;", "x += y & 3; y >>= 1;")
    return [
        f"uint32_t x = (uint16_t){a}, y = (uint16_t){b};",
        "while (y) {",
        *pipeline(scope),
        f"{{ {step} }}",
        "}",
        sink(scope, "x"),
    ]


def search(scope):
    inner = scope.counting("r", 4).counting("c", 5)
    found = scope.name("found")
    return [
        "int at = -1;",
        "for (int r = 0; r < 4; r++) {",
        "for (int c = 0; c < 5; c++) {",
        *pipeline(scope),
        f"if ({condition(inner)} && {condition(inner, 0)}) {{ at = 5 * r + c; goto {found}; }}",
        *assignment(inner),
        *"}}",
        f"{found}: {sink(scope, 'at')}",
    ]


def records(scope):
    name, make = scope.name("Record"), scope.name("make")
    types = [scope.any_type() for _ in range(3)]
    scope.program.definitions += [
        f"typedef struct {{ {types[0]} key; {types[1]} value; {types[2]} pair[2]; }} {name};",
        f"static {name} {make}({types[0]} key, {types[1]} value) {{ {name} "
        f"made = {{key, value, {{1, 2}}}}; return made; }}",
    ]
    filling = scope.counting("j", 4)
    key, value = (expression(filling, type_, 1) for type_ in types[:2])
    row = f"table[{bound(scope, 3)}]"
    members = (Variable("held.key", types[0]), Variable("held.pair", types[2], (2,)))
    layout = scope.pick(
        "aggregate variable=table",
        "disaggregate variable=table",
        "array_partition variable=table complete",
    )
    return [
        f"{name} table[4]; for (int j = 0; j < 4; j++) table[j] = {make}({key}, {value});",
        *[scope.pragma(layout)] * scope.chance(0.5),
        f"{name} held = {row};",
        *block(scope.seeing(*members * 5), 2, 1),
        f"table[{bound(scope, 3)}] = held;",
        "for (int j = 0; j < 4; j++) {",
        sink(scope, "table[j].key", types[0]),
        sink(scope, "table[j].value", types[1]),
        sink(scope, "table[j].pair[j & 1]", types[2]),
        "}",
    ]


def bit_casts(scope):
    value = f"fmaxf({expression(scope, FLOAT)}, -9)"
    return [
        f"union {{ float real; uint32_t bits; uint8_t bytes[4]; }} both; both.real = {value};",
        "both.bits &= 0xffff0000u;",
        f"struct {{ unsigned low : 5; int middle : 7; unsigned high : 12; }} "
        f"fields = {{both.bytes[2] & 31u, {expression(scope, INT, 1)} % 64, 9}};",
        "fields.high += fields.middle;",
        sink(scope, "both.real", FLOAT),
        sink(scope, f"fields.low + fields.high + both.bytes[{bound(scope, 3)}]"),
    ]


def procedure(scope):
    """A function with its own locals and an early return, called on arrays that may be the same."""
    source, target = (
        scope.pick(*scope.arrays(least=16)),
        scope.pick(*scope.arrays(writable=True, least=16)),
    )
    name, is_c = scope.name("step"), scope.program.is_c
    state, lines = local_scalar(scope)
    parameters = (
        Variable("from", source.type, (12,), writable=False),
        Variable("to", target.type, (12,)),
        Variable("(*state)" if is_c else "state", state.type),
        Variable("gain", FLOAT, writable=False),
    )
    inner = Scope(scope.program, parameters)
    scratch, declared = local_array(inner)
    inner = replace(inner.seeing(scratch), exits=("return;",), repeats=2)
    inline = scope.pick(
        "inline",
        "inline off",
        "inline off",
        "allocation operation instances=fmul limit=1",
        "expression_balance off",
    )
    body = [scope.pragma(inline), *declared, *block(inner, 3, 2)]
    reference = f"{state.type} {'*' if is_c else '&'}state"
    signature = f"const {source.type} *from, {target.type} to[12], {reference}, float gain"
    scope.program.definitions += [f"static void {name}({signature}) {{", *body, "}"]

    def call(where, shift):
        gain = expression(where, FLOAT, 0)
        arrays = f"{source.name} + {shift}, &{target.name}[{scope.pick(0, 4)}]"
        return f"{name}({arrays}, {'&' * is_c}{state.name}, {gain});"

    again = scope.pick(
        call(scope, 2), f"for (int j = 0; j < 3; j++) {call(scope.counting('j', 3), 'j')}"
    )
    return [*lines, call(scope, 0), again, sink(scope, state.name, state.type)]


IDIOMS = (
    *(copies, ping_pong, pointer_walk, chosen_pointer, histogram, recurrence, shift_register),
    *(matrix_product, online_softmax, euclid, search, records, bit_casts, procedure, procedure),
)
