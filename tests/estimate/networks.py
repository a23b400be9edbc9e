"""Random dataflow networks, long enough to repeat and irregular enough to tempt a false skip."""

import random

_CONDITIONS = (
    "true",
    "j % {small} != 1",
    "j < {inner} / 3",
    "j == {inner} - 2 || i == 1",
    "j <= i * {small}",
    "(i + j) % 4 < 3",
    "i * {inner} + j > {total} / 2",
    "(j >> 4) & 1",
)


def network(seed):
    """A chain of processes from memory to memory. Each stream gets exactly the words it gives."""
    choose = random.Random(seed)
    count = choose.randint(2, 4)
    outer, inner = choose.choice([(3, 2400), (40, 180), (600, 12), (24, 301)])
    sizes = {"inner": inner, "total": outer * inner, "small": choose.choice([2, 3, 5])}
    conditions = [choose.choice(_CONDITIONS).format(**sizes) for _ in range(count - 1)]
    lines = [
        "#include <hls_stream.h>",
        "void top(const int* x, int* out) {",
        "#pragma HLS interface mode=m_axi port=x bundle=a latency=" + choose.choice(["64", "8"]),
        "#pragma HLS interface mode=m_axi port=out bundle=b",
        "#pragma HLS dataflow",
    ]
    for number in range(count - 1):
        depth = choose.choice([1, 2, 2, 3, 17, 500, 9000])
        lines += [
            f"hls::stream<int> s{number};",
            f"#pragma HLS stream variable=s{number} depth={depth}",
        ]
    for number in range(count):
        index = choose.choice([f"i * {inner} + j", "j * 3", "i + j"])
        take = (
            f"if ({conditions[number - 1]}) v = s{number - 1}.read();"
            if number
            else f"v = x[{index}];"
        )
        is_last = number == count - 1
        give = f"out[{index}] = v;" if is_last else f"if ({conditions[number]}) s{number}.write(v);"
        pause = choose.choice(
            [
                "",
                "",
                "for (int k = 0; k < 90; k++) w[k % 8] += k;",
                "for (int k = 0; k < i; k++) w[k % 8] += k;",
            ]
        )
        lines += [
            f"for (int i = 0; i < {outer}; i++) {{",
            "int w[8] = {i};" + pause if pause else "int w[1] = {i};",
            f"for (int j = 0; j < {inner}; j++) {{",
            "#pragma HLS pipeline " + choose.choice(["II=1", "II=1", "II=2", "II=3", "off"]),
            f"int v = 0; {take} v = v * v + w[0]; {give}",
            "}}",
        ]
    return "\n".join([*lines, "}", ""])
