"""Tables that are filled from constants, and arrays that only look like them."""

from dataclasses import replace

from compiler.programs.expressions import bound, condition, expression
from compiler.programs.idioms import drain, pipeline
from compiler.programs.scope import Scope, Variable
from compiler.programs.statements import sink, storage_pragmas


def _cell(table, index):
    if len(table.shape) == 1:
        return f"{table.name}[{index}]"
    return f"{table.name}[({index}) / {table.shape[1]}][({index}) % {table.shape[1]}]"


def _fill(scope, table, earlier):
    """Every cell, from its index and from the cell before it or an earlier table."""
    inner, heads, cell = Scope(scope.program), [], table.name
    for name, extent in zip("uv", table.shape, strict=False):
        heads.append(f"for (int {name} = 0; {name} < {extent}; {name}++) {{")
        inner, cell = inner.counting(name, extent), f"{cell}[{name}]"
    carried = Variable("carried", table.type, writable=False)
    inner = inner.seeing(carried, *(replace(each, writable=False) for each in earlier))
    return [
        f"{{ {table.type} carried = {scope.pick(0, 1, 3)};",
        *heads,
        *pipeline(scope),
        f"{cell} = {expression(inner, table.type)};",
        f"carried = {scope.pick(cell, _cell(table, 0))};",
        *"}" * len(heads),
        "}",
    ]


def _look_up(scope, table):
    return sink(scope, _cell(table, bound(scope, table.words - 1)), table.type)


def filled_tables(scope):
    """Some are spoilt: read too soon, written again, or filled only for some inputs."""
    is_static, ready = scope.chance(0.6), scope.name("ready")
    shapes = scope.random.choices([(4,), (16,), (33,), (3, 8)], k=scope.pick(1, 1, 2))
    tables = [Variable(scope.name("rom"), scope.any_type(), shape) for shape in shapes]
    lines, fills = [f"{'static ' * is_static}int {ready} = 0;"], []
    for position, table in enumerate(tables):
        lines += [f"{'static ' * is_static}{table.declaration};", *storage_pragmas(scope, table)]
        if scope.chance(0.5):
            fills += _fill(scope, table, tables[:position])
            continue
        helper = scope.name("fill")
        head = f"static void {helper}({table.declaration}) {{"
        scope.program.definitions += [head, *_fill(scope, table, ()), "}"]
        fills.append(f"{helper}({table.name});")
    table, flaw = scope.pick(*tables), scope.pick(*[None] * 4, "early", "again", "sometimes")
    test = f"!{ready}" + f" && ({condition(scope)})" * (flaw == "sometimes" and is_static)
    body = [_look_up(scope, table)] * (flaw == "early" and is_static)
    body += [f"if ({test}) {{", *fills, f"{ready} = 1;", "}"]
    body += [_look_up(scope, each) for each in tables]
    if flaw == "again":
        cell = _cell(table, scope.pick(1, bound(scope, table.words - 1)))
        body.append(f"{cell} = {scope.pick(7, expression(scope, table.type, 1))};")
    body += [drain(scope, table)] * scope.chance(0.6)
    opening = scope.pick(
        "{", "{", f"if ({condition(scope)}) {{", f"for (int r = 0; r < {bound(scope, 2)}; r++) {{"
    )
    return [*lines, opening, *body, "}"]


TABLES = (filled_tables, filled_tables)
