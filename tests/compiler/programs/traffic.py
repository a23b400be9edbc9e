"""Loops over the arguments in the regular shapes that become bursts, wide words and flat nests."""

from compiler.programs.expressions import bound, convert, expression
from compiler.programs.idioms import drain, pipeline
from compiler.programs.scope import FLOAT, UNSIGNED, Scope, Variable
from compiler.programs.statements import local_array, sink


def tiles(scope):
    """Load a tile, perhaps transposed, then store rows that are computed from it."""
    source = scope.pick(*scope.arrays(least=40))
    target = scope.pick(*scope.arrays(writable=True, least=40))
    rows, columns = scope.pick((2, 8), (4, 8), (3, 5), (8, 4), (2, 16))
    is_transposed = scope.chance(0.3)
    tile, lines = local_array(
        scope, source.type, (columns, rows) if is_transposed else (rows, columns)
    )
    cell = f"{tile.name}[c][r]" if is_transposed else f"{tile.name}[r][c]"

    def nest(statement):
        pitch = columns + scope.pick(0, 0, 1)
        at = f"{scope.pick(0, 0, 40 - rows * pitch)} + r * {pitch} + c"
        height, width = (scope.pick(n, n, n, bound(scope, n)) for n in (rows, columns))
        where = scope.pick("outer", "inner", "inner", "unrolled", "none")
        return [
            f"for (int r = 0, height = {height}, width = {width}; r < height; r++) {{",
            *[scope.pragma("pipeline")] * (where == "outer"),
            f"for (int c = 0; c < {columns if where == 'outer' else 'width'}; c++) {{",
            *[scope.pragma("pipeline II=1")] * (where in ("inner", "unrolled")),
            *[scope.pragma(f"unroll factor={scope.pick(2, 4)}")] * (where == "unrolled"),
            statement.replace("@", at),
            *"}}",
        ]

    inner = Scope(scope.program, (Variable(cell, source.type),)).counting("r", rows)
    value = expression(inner, target.type, 1)
    sign = scope.pick("=", "=", "+=" if target.type.is_real else "^=")
    return [
        *lines,
        *nest(f"{cell} = {source.name}[@];"),
        *nest(f"{target.name}[@] {sign} {value};"),
    ]


def row_sums(scope):
    """A nest with a little code between its levels."""
    source = scope.pick(*scope.arrays(least=40))
    target = scope.pick(*scope.arrays(writable=True, least=16))
    type_, columns = FLOAT if source.type.is_real else UNSIGNED, scope.pick(4, 5, 8)
    total = scope.pick("sum", "partial[c % 4]", "partial[r & 3]")
    width = scope.pick(columns, columns, "r + 1" if columns > 4 else columns, f"{columns} - r")
    result = convert("(sum + partial[r & 3])", type_, target.type)
    return [
        f"{type_} partial[4] = {{0}};",
        "for (int r = 0; r < 5; r++) {",
        f"{type_} sum = {expression(scope.counting('r', 5), type_, 0)};",
        f"for (int c = {scope.pick(0, 0, 'r')}; c < {width}; c++) {{",
        *pipeline(scope),
        f"{total} += {source.name}[r * {columns} + c];",
        "}",
        f"{target.name}[{scope.pick('r', '2 * r', '9 - r')}] = {result};",
        "}",
    ]


def odd_counters(scope):
    """Loops whose trip counts are easy to get wrong."""
    n = bound(scope, 12)
    header = scope.pick(
        "for (int j = -5; j < n - 4; j += 2)",
        "for (int j = n; j > -3; j -= 3)",
        "for (unsigned j = n; j-- > 0;)",
        "for (uint8_t j = 250; j != n; j++)",
        "for (int8_t j = 120; j > 0; j += 3)",
        "for (int j = 1; j <= 40; j <<= 1)",
        "for (int j = n * 5; j; j /= 2)",
        "for (int j = 0, k = n; j < k; j++, k--)",
        "for (int j = 0; j < 20; j += n + 1)",
        "for (int j = 0; j * j < n; j++)",
        "for (int j = 0; j < n && j < 7; j++)",
        "for (int j = 0; j < n; j += 1 + (hash & 1))",
        "for (int j = 0; j < n; j++, n -= hash & 1)",
        "for (uint64_t j = 0xfffffffcu; j < 0x100000000u + n; j++)",
        "for (uint32_t j = 0xfffffffcu; j != n; j++)",
        "for (float j = 0; j < n; j += 1.5f)",
        "for (uint16_t j = n; j < 9; j--)",
    )
    pragmas = pipeline(scope) + [scope.pragma("unroll factor=2")] * scope.chance(0.25)
    return [
        f"int n = {scope.pick(n, n, 0, 5)}, last = 0;",
        f"{header} {{",
        *pragmas,
        "last = j;",
        sink(scope, "(int)j"),
        "}",
        sink(scope, "last + n"),
    ]


def reinterpreted(scope):
    """An integer array read and written through a pointer of another width."""
    array = scope.pick(*(a for a in scope.arrays(least=16) if not a.type.is_real))
    bits = scope.pick(8, 16, 32, 64)
    count = min(12, 16 * array.type.bits // bits)
    alias = scope.name("Alias")
    scope.program.definitions.append(
        f"typedef uint{bits}_t __attribute__((may_alias, aligned(1))) {alias};"
    )
    word = f"(({alias} *){array.name})"
    return [
        f"for (int j = 0; j < {count}; j++) {{",
        *pipeline(scope),
        sink(scope, f"{word}[j] + ({word}[j] >> {bits // 2})"),
        *[f"{word}[{scope.pick('j', f'{count - 1} - j')}] = hash;"] * array.writable,
        "}",
    ]


def row_pointers(scope):
    """Pointers that are kept in an array or a struct."""
    type_ = scope.any_type()
    (one, first), (other, second) = (local_array(scope, type_, (8,)) for _ in range(2))
    row = Variable(scope.pick("rows[j & 1]", "rows[which]", "view.data"), type_, (6,))
    value = expression(scope.seeing(row, row, row).counting("j", 6), type_, 1)
    return [
        *first,
        *second,
        f"{type_} *rows[2] = {{{one.name} + 2, {other.name}}}; int which = {bound(scope, 1)};",
        f"struct {{ {type_} *data; int size; }} view = {{rows[1 - which], 6}};",
        "for (int j = 0; j < view.size; j++) {",
        *pipeline(scope),
        f"{row.name}[j] = {value};",
        "}",
        drain(scope, one),
        drain(scope, other),
    ]


TRAFFIC = (tiles, tiles, row_sums, odd_counters, odd_counters, reinterpreted, row_pointers)
