"""Whole programs around one dataflow region: systolic arrays, shared RAMs and updates in place."""

import random

from compiler.programs.expressions import PRELUDE, expression
from compiler.programs.idioms import pipeline
from compiler.programs.kernel import indent
from compiler.programs.scope import FLOAT, UNSIGNED, Program, Scope, Variable


def generate_region(seed, _sections=None):
    """A file's name and its text. Its top function is `top`."""
    scope = Scope(Program(random.Random(seed), is_c=False, reals=[FLOAT]))
    headers = ("math.h", "stdint.h", "stdlib.h", "string.h", "algorithm", "hls_stream.h")
    lines = [f"// seed {seed}", *(f"#include <{header}>" for header in headers), *PRELUDE]
    type_ = scope.pick(UNSIGNED, UNSIGNED, FLOAT)
    lines += [f"typedef {type_} T;", "typedef hls::stream<T> Link;"]
    shape = (systolic, in_place, systolic, shared_rams)[seed % 4]
    return f"region_{seed}.cpp", indent([*lines, *shape(scope, type_)])


def _loop(scope, trips, step):
    return [f"for (int k = 0; k < {trips}; k++) {{", *pipeline(scope), step, "}"]


def _unrolled(scope, name, trips, *body):
    return [
        f"for (int {name} = 0; {name} < {trips}; {name}++) {{",
        scope.pragma("unroll"),
        *body,
        "}",
    ]


def _split(scope, array, dimension, factor=None):
    kind = f"cyclic factor={factor}" if factor else "complete"
    return scope.pragma(f"array_partition variable={array} {kind} dim={dimension}")


def _of(scope, type_, *names):
    return expression(scope.seeing(*(Variable(name, type_) for name in names * 2)), type_, 1)


def systolic(scope, type_):
    """Rows of A move right and columns of B move down, and each cell keeps one sum."""
    rows, columns, depth = scope.pick(1, 2, 3), scope.pick(2, 3), scope.pick(3, 6, 8)
    result, style = scope.pick(
        *[("T &c", "C[i][j]")] * 2, (f"T C[][{columns}], int i, int j", "C, i, j")
    )
    cell = "c" if style == "C[i][j]" else "C[i][j]"
    total, trips = scope.pick(cell, "sum", "sum"), scope.pick(depth, depth, "n")
    # A read under a condition is made on a guess, at an index that may be anything.
    guess = f"(unsigned)(k + n) < {depth} ? +A[i][k + n] : +A[i][k]"
    lines = [
        f"void pe(Link &left, Link &right, Link &up, Link &down, int n, {result}) {{",
        f"{'T ' * (total == 'sum')}{total} = 0;",
        *_loop(
            scope,
            trips,
            f"T a = left.read(), b = up.read(); {total} += a * b; right << a; down << b;",
        ),
        f"{cell} = {total}; }}",
        f"void feed_row(const T A[][{depth}], int i, int n, Link &out) {{",
        *_loop(scope, trips, f"out << ({scope.pick('A[i][k]', guess)});"),
        "}",
        f"void feed_column(const T B[][{columns}], int j, int n, Link &out) {{",
        *_loop(scope, trips, "out << B[k][j];"),
        "}",
        "void drain(Link &in, int n) {",
        *_loop(scope, trips, "in.read();"),
        "}",
    ]
    grid = [
        f"Link across[{rows}][{columns + 1}], down[{rows + 1}][{columns}];",
        *_unrolled(scope, "i", rows, "feed_row(A, i, n, across[i][0]);"),
        *_unrolled(scope, "j", columns, "feed_column(B, j, n, down[0][j]);"),
        *_unrolled(scope, "i", rows, *_unrolled(scope, "j", columns,
            f"pe(across[i][j], across[i][j + 1], down[i][j], down[i + 1][j], n, {style});")),
        *_unrolled(scope, "i", rows, f"drain(across[i][{columns}], n);"),
        *_unrolled(scope, "j", columns, f"drain(down[{rows}][j], n);"),
    ]  # fmt: skip
    shapes = {"A": (rows, depth), "B": (depth, columns), "C": (rows, columns)}
    arrays = [f"T {name}[{high}][{wide}]" for name, (high, wide) in shapes.items()]
    splits = [_split(scope, "A", 1), _split(scope, "B", 2), _split(scope, "C", 0)]
    count, dataflow = f"const int n = 1 + length % {depth};", scope.pragma("dataflow")
    lines += [f"void grid({', '.join(arrays)}, int n) {{", dataflow, *grid, "}"]
    if scope.chance(0.3):
        ports = [scope.pragma(f"interface ap_memory port={name}") for name in shapes]
        top = f"void top({', '.join(arrays)}, uint8_t length) {{"
        return [*lines, top, *ports, *splits, count, "grid(A, B, C, n); }"]
    for (name, (high, wide)), array in zip(shapes.items(), arrays, strict=True):
        ends = [f"{name}[k / {wide}][k % {wide}]", f"outside[t * {high * wide} + k]"]
        step = " = ".join(ends[::-1] if name == "C" else ends)
        lines += [f"void move_{name}(T *outside, int t, {array}) {{"]
        lines += [*_loop(scope, high * wide, f"{step};"), "}"]
    overlaps = scope.chance(0.6)
    return [
        *lines,
        "void top(T x[96], T y[96], T z[96], uint8_t length) {",
        *(scope.pragma(f"interface m_axi port={name} bundle={name}") for name in "xyz"),
        count,
        f"for (int t = 0; t < {scope.pick(3, 4, 'length % 4')}; t++) {{",
        *[dataflow] * overlaps,
        f"{'; '.join(arrays)};",
        *splits,
        "move_A(x, t, A); move_B(y, t, B);",
        *(grid if overlaps and scope.chance(0.5) else ["grid(A, B, C, n);"]),
        "move_C(z, t, C); } }",
    ]


def in_place(scope, type_):
    """One process reads an m_axi argument and a later one writes it, perhaps too soon."""
    words, tiles = scope.pick(8, 24), scope.pick(1, 1, 3)
    safe = ["k", "k", "k", "k / 2", "k + 96"]
    place = scope.pick(*safe, f"{words - 1} - k", "k + 1")
    start = scope.pick(f"t * {words}", f"t * {words}", "0", "t")
    # Where the writer could overtake, the two take turns, and all the words must wait between them.
    depth = scope.pick(2, 5) if place in safe and start != "t" else words + 2
    lines = [
        "void load(const T *data, Link &out) {",
        *_loop(scope, words, "out << data[k];"),
        "}",
        "void work(Link &in, Link &out) {",
        *_loop(
            scope, words, f"T word = in.read(); out << (T)(word + {_of(scope, type_, 'word')});"
        ),
        "}",
        "void store(Link &in, T *data) {",
        *_loop(scope, words, f"data[{place}] = in.read();"),
        "}",
        "void copy(const T *data, T *to) {",
        *_loop(scope, words, f"to[k] = data[{words - 1} - k];"),
        "}",
    ]
    return [
        *lines,
        "void top(T data[192], T other[192]) {",
        *(scope.pragma(f"interface m_axi port={name} bundle={name}") for name in ("data", "other")),
        f"for (int t = 0; t < {tiles}; t++) {{",
        scope.pragma("dataflow"),
        f"hls::stream<T, {depth}> read, made;",
        f"load(data + {start}, read); work(read, made); store(made, data + {start});",
        *[f"copy(data + {start}, other + t * {words});"] * scope.chance(0.3),
        "} }",
    ]


def shared_rams(scope, type_):
    """Ping-pong buffers and tables whose processes want more ports than a block has."""
    words, width = scope.pick(12, 16, 24), scope.pick(1, 2, 2)
    each = f"for (int u = 0; u < {width}; u++)"
    at = f"k * {width} + u"
    storage = scope.pick(
        *[""] * 3, "ram_t2p impl=bram", "ram_t2p impl=lutram", "ram_1wnr", "ram_2p impl=lutram"
    )
    values = ", ".join(str(scope.random.randrange(99)) for _ in range(words))
    guess = f"(far < {words} ? from[far] : (T)1)"
    lines = [
        f"const T table[{words}] = {{{values}}};",
        "void load(const T *from, T *to) {",
        *_loop(scope, words // width, f"{each} to[{at}] = from[{at}];"),
        "}",
        "void mix(const T *from, const T *gains, unsigned n, T *to) {",
        *_loop(scope, words, f"unsigned far = k * 3 + n; to[k] = from[k] + {guess} * table[k] + "
            f"from[{words - 1} - k] * gains[k] + gains[(k + 5) % {words}]"
            f" + table[{words - 1} - k];"),
        *_loop(scope, words // width, f"{each} to[{at}] += table[{at}];") * scope.chance(0.5),
        "}",
    ]  # fmt: skip
    return [
        *lines,
        "void top(T x[96], T y[96], uint8_t n) {",
        *(
            scope.pragma(f"interface {scope.pick('m_axi', 'ap_memory')} port={name}")
            for name in "xy"
        ),
        f"T gains[{words}];",
        *[scope.pragma("bind_storage variable=gains type=ram_t2p")] * scope.chance(0.5),
        "load(x + 7, gains);",
        "for (int t = 0; t < 4; t++) {",
        scope.pragma("dataflow"),
        f"T a[{words}], b[{words}], c[{words}];",
        *[scope.pragma(f"bind_storage variable=a type={storage}")] * bool(storage),
        *[_split(scope, "b", 1, scope.pick(2, 3))] * scope.chance(0.4),
        *[scope.pragma("stream variable=b type=pipo depth=3")] * scope.chance(0.3),
        f"load(x + t * {words}, a); mix(a, gains, n % 8, b); mix(b, gains, n % 4, c);",
        f"load(c, y + t * {words}); }} }}",
    ]
