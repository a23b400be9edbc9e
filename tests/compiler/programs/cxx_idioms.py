"""Shapes of code that need C++ or Vitis's headers."""

from compiler.programs.expressions import bound, condition, convert, expression
from compiler.programs.idioms import drain, pipeline
from compiler.programs.scope import FLOAT, INT, LONG, UNSIGNED, Scope, Variable
from compiler.programs.statements import sink


def templates(scope):
    array = scope.pick(*scope.arrays(least=8))
    name, type_ = scope.name("Tree"), FLOAT if array.type.is_real else UNSIGNED
    scope.program.definitions += [
        f"template <class R, int N> struct {name} {{ "
        f"template <class T, class F> static R fold(const T *p, F join) {{ "
        f"return join({name}<R, N / 2>::fold(p, join), {name}<R, N - N / 2>::fold(p + N / 2, "
        f"join)); }} }};",
        f"template <class R> struct {name}<R, 1> {{ "
        f"template <class T, class F> static R fold(const T *p, F) {{ return R(*p); }} }};",
    ]
    operands = [Variable(operand, type_, writable=False) for operand in ("left", "right")]
    joined = expression(scope.seeing(*operands * 8), type_, 1)
    return [
        f"auto join = [&]({type_} left, {type_} right) {{ return {type_}(left + {joined} "
        f"+ right); }};",
        "for (int j = 0; j < 3; j++) {",
        *pipeline(scope),
        sink(scope, f"{name}<{type_}, {scope.pick(3, 4, 6)}>::fold({array.name} + j, join)", type_),
        "}",
    ]


def classes(scope):
    name, type_ = scope.name("Window"), scope.pick(UNSIGNED, *scope.program.reals)
    scope.program.includes.add("array")
    scope.program.definitions += [
        f"template <class T, int N> class {name} {{ std::array<T, N> words; int next = 0; "
        f"T &latest; public: explicit {name}(T &out) : latest(out) {{ for (T &word : "
        f"words) word = 0; }} "
        f"{name} &operator<<(T word) {{ std::swap(words[next], word); latest = word; "
        f"next = next + 1 == N ? 0 : next + 1; return *this; }} "
        "T sum() const { T total = 0; for (T word : words) total += word; return total; } };"
    ]
    return [
        f"{type_} dropped = 0; {name}<{type_}, {scope.pick(2, 3, 5)}> window(dropped);",
        "for (int j = 0; j < 9; j++) {",
        *pipeline(scope),
        f"window << {expression(scope.counting('j', 9), type_, 1)};",
        sink(scope, "window.sum() - dropped", type_),
        "}",
    ]


def exact_integers(scope):
    scope.program.includes.add("ap_int.h")
    widths = [scope.pick(3, 7, 9, 17, 24, 33, 48, 65, 100) for _ in range(3)]
    a, b, c = (f"ap_{scope.pick('', 'u')}int<{width}>" for width in widths)
    inner = scope.counting("j", 6)
    low = scope.random.randrange(widths[2])
    high = scope.random.randrange(low, widths[2])
    steps = [
        f"c += a {scope.pick(*'*+-')} b;",
        f"c.range({high}, {low}) = a;",
        f"c ^= (a, b) >> {scope.pick('j', 2)};",
        f"c[j % {widths[2]}] = a < b;",
        f"c -= a {scope.pick(*'/%')} (ap_uint<6>(b) | 1);",
        "c += a.xor_reduce() + (b << j);",
        "lanes(8 * j + 7, 8 * j) = a;",
    ]
    return [
        f"{c} c = {expression(scope, LONG, 1)}; ap_uint<48> lanes = 0;",
        "for (ap_uint<3> step = 0; step < 6; step++) {",
        *pipeline(scope),
        f"int j = step; {a} a = {expression(inner, LONG, 0)}; {b} b = {expression(inner, INT, 0)};",
        *scope.random.sample(steps, 3),
        "}",
        sink(scope, f"c.to_uint() + (c >> {widths[2] // 2}).to_uint() + (lanes >> 20).to_uint()"),
    ]


def fixed_point(scope):
    scope.program.includes.add("ap_fixed.h")

    def fixed():
        width = scope.pick(8, 12, 16, 18, 24, 32)
        modes = scope.pick("", "", ", AP_RND, AP_SAT", ", AP_RND_CONV, AP_WRAP", ", AP_TRN, AP_SAT")
        return f"ap_fixed<{width}, {scope.random.randint(3, 7)}{modes}>"

    inner = scope.counting("j", 8)
    a, b = (f"fminf(fmaxf({expression(inner, FLOAT, 0)}, -100), 100)" for _ in range(2))
    steps = [
        "sum += a * b;",
        "if (a > b) sum -= a >> 1;",
        "if (b != 0) sum += a / b;",
        "sum = -sum + b;",
    ]
    return [
        f"{fixed()} sum = 0.25;",
        "for (int j = 0; j < 8; j++) {",
        *pipeline(scope),
        f"{fixed()} a = {a}; {fixed()} b = {scope.pick(b, bound(inner, 3))};",
        *scope.random.sample(steps, 2),
        "}",
        sink(scope, "sum.to_float()", FLOAT),
    ]


def vectors(scope):
    scope.program.includes.add("hls_vector.h")
    type_, lanes = scope.pick(UNSIGNED, *scope.program.reals), scope.pick(2, 3, 4, 8)
    vector = f"hls::vector<{type_}, {lanes}>"
    value = expression(scope.counting("j", 4).counting("lane", lanes), type_, 1)
    return [
        f"{vector} rows[4], sum = {type_}(1); for (int j = 0; j < 4; j++) for (int lane = 0; "
        f"lane < {lanes}; lane++) rows[j][lane] = {value};",
        "for (int j = 0; j < 4; j++) {",
        *pipeline(scope),
        f"sum += rows[j] {scope.pick(*'*+-')} rows[{scope.pick('3 - j', bound(scope, 3))}];",
        "}",
        sink(scope, f"sum.reduce_add() - sum[{bound(scope, lanes - 1)}]", type_),
    ]


def local_stream(scope):
    scope.program.includes.add("hls_stream.h")
    type_, inner = scope.any_type(), scope.counting("j", 10)
    return [
        f"hls::stream<{type_}, 16> queue;",
        "for (int j = 0; j < 10; j++) {",
        *pipeline(scope),
        f"if ({condition(inner)}) queue.write({expression(inner, type_, 1)});",
        "}",
        f"while (!queue.empty()) {sink(scope, 'queue.read()', type_)}",
    ]


def dataflow(scope):
    """A chain of processes, joined by streams or by arrays, and perhaps with a bypass."""
    program = scope.program
    program.includes.add("hls_stream.h")
    source = scope.pick(*scope.arrays(least=32))
    type_, words = scope.any_type(), scope.pick(8, 16, 27)
    links = [scope.chance(0.7) for _ in range(scope.pick(1, 2, 3))]
    has_bypass = len(links) > 1 and scope.chance(0.4)
    stream = f"hls::stream<{type_}>"
    region = [scope.pragma("dataflow"), *[scope.pragma("stable variable=from")] * scope.chance(0.2)]
    for number, is_stream in enumerate(links):
        region.append(f"{stream} link{number};" if is_stream else f"{type_} link{number}[{words}];")
        if is_stream and scope.chance(0.5):
            region.append(scope.pragma(f"stream variable=link{number} depth={scope.pick(2, 4, 9)}"))
    region += [f"hls::stream<{type_}, {words}> bypass;"] * has_bypass

    # Each end of the chain is an array, and the names are those of the region's parameters.
    ends = [("from", False), *((f"link{n}", s) for n, s in enumerate(links)), ("to", False)]
    for number in range(len(ends) - 1):
        (before, reads), (after, writes) = ends[number : number + 2]
        read_type = type_ if number else source.type
        inner = Scope(program, (Variable("word", type_), Variable("kept", type_)) * 2).counting(
            "j", words
        )
        taken = "in.read()" if reads else f"in[{scope.pick('j', 'j', 'n - 1 - j')}]"
        value = expression(inner, type_)
        body = [f"{type_} word = {convert(taken, read_type, type_)};", f"kept = {value};"]
        body.append("out << kept;" if writes else "out[j] = kept;")
        parameters = [
            f"{stream} &in" if reads else f"const {read_type} *in",
            f"{stream} &out" if writes else f"{type_} *out",
            "int n",
        ]
        passed = [before, after, "n"]
        if has_bypass and number in (0, len(links)):
            parameters.append(f"{stream} &bypass")
            passed.append("bypass")
            body.insert(1, "word = bypass.read();" if number else "bypass << word;")
        name = scope.name("process")
        program.definitions += [
            f"static void {name}({', '.join(parameters)}) {{",
            f"{type_} kept = 1;",
            "for (int j = 0; j < n; j++) {",
            *pipeline(scope),
            " ".join(body),
            *"}}",
        ]
        region.append(f"{name}({', '.join(passed)});")

    name, result = scope.name("region"), Variable("result", type_, (words,))
    signature = f"const {source.type} *from, {type_} to[{words}], int n"
    program.definitions += [f"static void {name}({signature}) {{", *region[: -len(ends) + 1]]
    program.definitions += [" ".join(region[-len(ends) + 1 :]), "}"]
    call = f"{name}({source.name} + pass, result, {scope.pick(words, words, bound(scope, words))});"
    return [
        f"{result.declaration} = {{}};",
        f"for (int pass = 0; pass < {scope.pick(1, 2)}; pass++) {{",
        call,
        drain(scope, result),
        "}",
    ]


def systolic_chain(scope):
    """Packets pass along an array of streams, through processes made by an unrolled loop."""
    program = scope.program
    program.includes.add("hls_stream.h")
    name, type_, cells = scope.name("Chain"), scope.pick(UNSIGNED, FLOAT), scope.pick(1, 2, 3)
    source = scope.pick(*scope.arrays(least=32))
    inner = Scope(program, (Variable("packet.value", type_), Variable("kept", type_)))
    program.definitions += [
        f"namespace {name} {{ struct Packet {{ {type_} value; int8_t tag; bool last; }}; "
        "typedef hls::stream<Packet> Link;",
        f"void feed(const {source.type} *from, int n, Link &out) {{",
        "for (int j = 0; j <= n; j++) {",
        *pipeline(scope),
        f"out.write({{{convert('from[j]', source.type, type_)}, int8_t(-j), j == n}});",
        *"}}",
        "void cell(int position, Link &in, Link &out) {",
        f"{type_} kept = position; Packet packet;",
        "do {",
        *pipeline(scope),
        f"in >> packet; kept += packet.value; packet.value = {expression(inner, type_, 1)};",
        f"if (packet.last || {scope.pick('true', '(packet.tag & 3) != position')}) out << packet;",
        "} while (!packet.last); }",
        f"void gather(Link &in, {type_} *to) {{",
        "for (bool last = false; !last;) { Packet packet = in.read(); "
        "*to++ = packet.value + packet.tag; last = packet.last; }",
        "}",
        f"void run(const {source.type} *from, int n, {type_} *to) {{",
        scope.pragma("dataflow"),
        f"Link links[{cells + 1}]; feed(from, n, links[0]);",
        f"for (int c = 0; c < {cells}; c++) {{",
        scope.pragma("unroll"),
        "cell(c, links[c], links[c + 1]); }",
        f"gather(links[{cells}], to); }} }}",
    ]
    result = Variable("result", type_, (20,))
    return [
        f"{result.declaration} = {{}};",
        f"{name}::run({source.name}, {scope.pick(19, bound(scope, 19))}, result);",
        drain(scope, result),
    ]


def overlapped_tiles(scope):
    """Load, compute and store as dataflow processes in a loop's body, with ping-pong buffers."""
    source = scope.pick(*(a for a in scope.arrays(least=32) if not a.writable))
    target = scope.pick(*scope.arrays(writable=True, least=32))
    name, words = scope.name("Tiles"), scope.pick(4, 8)
    inner = Scope(scope.program, (Variable("in", source.type, (words,)),)).counting("j", words)
    old, new, value = source.type, target.type, expression(inner, target.type)
    steps = {
        f"load(const {old} *in, int t, {old} *out)": f"out[j] = in[t * {words} + j];",
        f"compute(const {old} *in, {new} *out)": f"out[j] = {value};",
        f"store(const {new} *in, int t, {new} *out)": f"out[t * {words} + j] = in[j];",
    }
    lines = [f"namespace {name} {{"]
    for signature, step in steps.items():
        lines += [f"void {signature} {{", f"for (int j = 0; j < {words}; j++) {{"]
        lines += [*pipeline(scope), f"{step} }} }}"]
    scope.program.definitions += [*lines, "}"]
    return [
        f"for (int t = 0, tiles = {scope.pick(4, bound(scope, 4))}; t < tiles; t++) {{",
        scope.pragma("dataflow"),
        f"{source.type} loaded[{words}]; {target.type} computed[{words}];",
        f"{name}::load({source.name}, t, loaded); {name}::compute(loaded, computed); "
        f"{name}::store(computed, t, {target.name});",
        "}",
    ]


CXX_IDIOMS = (
    *(templates, classes, exact_integers, fixed_point, vectors, local_stream),
    *(dataflow, dataflow, systolic_chain, overlapped_tiles),
)
