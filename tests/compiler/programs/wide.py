"""Kernels whose unrolled loops are lanes, or miss being lanes by one detail."""

import random
from math import prod

from compiler.programs.kernel import indent

ROWS = 4


def generate_wide(seed, sections=6):
    return f"wide_{seed}.cpp", _Wide(seed).text(sections)


class _Wide:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(f"wide {seed}")
        self.lanes = self.pick(8, 8, 16, 16, 24)
        self.type = self.pick("unsigned", "unsigned", "uint8_t", "float")
        lanes = self.lanes
        shapes = [(lanes,), (ROWS, lanes), (lanes, ROWS), (ROWS, 2 * lanes), (2, lanes, ROWS)]
        self.arrays = {f"a{n}": self.pick(*shapes, (lanes, lanes)) for n in range(4)}
        #: The dimension of each array that the lanes run along.
        self.across = {
            name: self.pick(*(d for d, extent in enumerate(shape) if extent >= lanes))
            for name, shape in self.arrays.items()
        }

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def text(self, sections):
        cells = sum(map(prod, self.arrays.values()))
        type_, body, drains, start = self.type, [], [], 0
        for name, shape in self.arrays.items():
            body += self._declaration(name, shape)
            each = f"for (int n = 0; n < {prod(shape)}; n++)"
            cell = name + "".join(
                f"[n / {prod(shape[d + 1 :])} % {extent}]" for d, extent in enumerate(shape)
            )
            body.append(f"{each} {cell} = in[(n + {start}) % 61];")
            is_drained = not start or self.chance(0.85)
            drains += [f"{each} out[{start} + n] = {cell};"] * is_drained
            start += prod(shape)
        for _ in range(sections):
            body += self._section()
        return indent(
            [
                f"// seed {self.seed}",
                "#include <stdint.h>",
                f"void top(const {type_} in[64], uint8_t arg, {type_} out[{cells + 1}]) {{",
                f"{type_} total = 0, table[{ROWS}] = {{in[0], in[1], in[2], in[3]}};",
                *body,
                *drains,
                f"out[{cells}] = total;",
                "}",
            ]
        )

    def _declaration(self, name, shape):
        across, lanes = self.across[name], self.lanes
        split = self.pick(*["complete"] * 6, *[f"cyclic factor={lanes}"] * 3, "block factor=4")
        splits = {across: split}
        if len(shape) > 1 and self.chance(0.3):
            splits[int(not across)] = self.pick("complete", "cyclic factor=2", "block factor=2")
        return [
            f"{'static ' * self.chance(0.15)}{self.type} {name}{''.join(f'[{n}]' for n in shape)};",
            *(
                f"#pragma HLS array_partition variable={name} {s} dim={d + 1}"
                for d, s in splits.items()
            ),
        ]

    def _section(self):
        if self.chance(0.2):
            return self._lane_loop(["arg % 4"], unrolled=True)
        length = self.pick(
            ROWS, ROWS, self.lanes, "arg % 4", "int(a0" + self._index("a0") + " > 1) + 2"
        )
        rows = ["i", "j % 4", "j % 4", "(j + 1) % 4"]
        pipeline = [
            f"for (int j = 0, length = {length}; j < length; j++) {{",
            f"#pragma HLS pipeline II={self.pick(1, 1, 1, 2, 2, 3)}",
            *self._lane_loop(rows),
            *(self._lane_loop(rows) if self.chance(0.25) else ()),
            *([self._scalar_use()] if self.chance(0.15) else ()),
            "}",
        ]
        before, after = (
            self.pick([], [], [], [self._scalar_use()], self._lane_loop(["i"], unrolled=True))
            for _ in range(2)
        )
        return [
            f"for (int i = 0; i < {self.pick(1, 3, 4)}; i++) {{",
            *before,
            *pipeline,
            *after,
            "}",
        ]

    def _scalar_use(self):
        name = self.pick(*self.arrays)
        cell = name + self._index(name, lane=self.pick(0, 5, f"arg % {self.lanes}"))
        return self.pick(f"total += {cell};", f"{cell} = total;")

    def _lane_loop(self, rows, unrolled=False):
        count = self.lanes // self.pick(*[1] * 9, 2)
        statements = [line for _ in range(self.pick(1, 1, 2, 3)) for line in self._statement(rows)]
        if self.chance(0.05):
            statements.append(
                self.pick(
                    f"total += {self._cell(rows)};", "total += 1;", "if (t == arg % 32) break;"
                )
            )
        return [
            f"for (int t = 0; t < {count}; t++) {{",
            *["#pragma HLS unroll"] * unrolled,
            *statements,
            "}",
        ]

    def _statement(self, rows):
        if not self.chance(0.15):
            guard = f"if ({self._condition(rows)}) " * self.chance(0.35)
            return [
                f"{guard}{self._cell(rows)} {self.pick('=', '=', '+=')} {self._value(rows, 2)};"
            ]
        return [
            "{",
            f"{self.type} parts[2] = {{}};",
            f"for (int k = 0; k < 2; k++) parts[k] = {self._value([*rows, 'k', 'k'], 1)};",
            f"{self._cell(rows)} = parts[0] + parts[1];",
            "}",
        ]

    def _condition(self, rows):
        row, cell = self.pick(*rows), self._cell(rows)
        return self.pick(
            f"{row} == 1", f"{cell} > 1", f"{cell} < {self._cell(rows)}", "t < arg % 32",
            "t == arg % 32", "arg % 32 <= t", self.pick("t < 3", f"t <= {row}", "arg & 1"),
        )  # fmt: skip

    def _value(self, rows, depth):
        if not depth or self.chance(0.3):
            shared = [f"table[{self.pick(*rows)}]", f"in[{self.pick(*rows)}]", "3", "total"]
            rare = f"{self.type}(t)" if self.chance(0.1) else self._cell(rows)
            return self.pick(*[self._cell(rows)] * 4, self.pick(*shared), rare)
        a, b = self._value(rows, depth - 1), self._value(rows, depth - 1)
        if self.chance(0.2):
            return f"({self._condition(rows)} ? {a} : {b})"
        # A product of bytes is an int, which must not overflow.
        return f"{self.type}({a} {self.pick('+', '+', '-', '*')} {b})"

    def _cell(self, rows):
        name, lanes = self.pick(*self.arrays), self.lanes
        shape, lane = self.arrays[name], "t"
        if shape[self.across[name]] > lanes:
            lane = self.pick("t", f"t + {lanes}", f"t + {self.pick(*rows)} % 2 * {lanes}")
            lane = self.pick("t + 1", "2 * t") if self.chance(0.05) else lane
        if self.chance(0.03):
            lane = self.pick(f"(t + 1) % {lanes}", f"{lanes - 1} - t", "0", self.pick(*rows))
        if shape == (lanes, lanes) and self.chance(0.05):
            return f"{name}[t][{self.pick('t', *rows)}]"
        return name + self._index(name, lane, rows)

    def _index(self, name, lane=0, rows=("1",)):
        def position(dimension, extent):
            if dimension == self.across[name]:
                return lane
            row = self.pick(*rows, *rows, "0", "1")
            return row if extent >= ROWS else f"({row}) % {extent}"

        return "".join(f"[{position(*each)}]" for each in enumerate(self.arrays[name]))
