"""Which arrays become ROMs, and that their hardware still equals csim."""

import pytest
from compiler.compiling import design_of
from compiler.differential import check
from compiler.programs import generate
from compiler.programs.tables import TABLES

from attnsim._compiler.ir.regions import effects, loops
from attnsim._compiler.passes import rehearsal

FILL = "for (int i = 0; i < 16; i++) t[i] = i * i;"
ONCE = f"if (!ready) {{ {FILL} ready = true; }}"
READ = "y[0] += t[x & 15];"
SQUARES = [i * i for i in range(16)]


def roms_of(design):
    found = dict.fromkeys(op.memory for op in effects(design.body) if op.memory.is_constant)
    return [[rom.initial.get(at, 0) for at in range(rom.cells)] for rom in found]


def compiled(folder, body, kept="static", before=""):
    head = f"{kept} int t[16]; {kept} bool ready = false;"
    text = f"{before}\nvoid top(int x, int n, int y[4]) {{\n{head}\n{body}\n}}"
    return design_of(folder, text, flow="ip")


@pytest.mark.parametrize(
    ("kept", "body"),
    [
        ("static", f"{ONCE} {READ}"),
        ("", f"{ONCE} {READ}"),
        ("static", f"if (n) {{ {ONCE} {READ} }} if (x) {{ {ONCE} y[1] = t[n & 15]; }}"),
        ("static", f"while (n--) {{ {ONCE} y[n & 3] = t[x & 15]; }}"),
        ("", f"t[0] = 0; for (int i = 1; i < 16; i++) t[i] = t[i - 1] + 2 * i - 1; {READ}"),
        ("", f"int *p = t, k = 0; do {{ *p++ = k * k; }} while (++k * k < 256); {READ}"),
    ],
)
def test_a_table_filled_from_constants_is_a_rom(tmp_path, kept, body):
    design = compiled(tmp_path, body, kept)
    assert roms_of(design) == [SQUARES]
    assert len(list(loops(design.body))) == body.count("while (n--)")


@pytest.mark.parametrize(
    "body",
    [
        f"for (int i = 0; i < 16; i++) t[i] = i * n; {READ}",
        f"for (int i = 0; i < (n & 15); i++) t[i] = i; {READ}",
        f"if (n) {{ {ONCE} }} {READ}",
        f"{READ} {ONCE}",
        f"{ONCE} {READ} t[3] = 0;",
        f"{FILL} t[n & 15] += 1; {READ}",
        f"for (int i = 0; i < 16; i++) t[i] += i; {READ}",
        "if (!ready) for (int i = 0; i < 16; i++) { t[i] = i; y[0] += t[15 - i]; } ready = true;",
        f'_Pragma("HLS bind_storage variable=t type=ram_2p impl=uram") {ONCE} {READ}',
    ],
)
def test_an_array_whose_contents_could_show_otherwise_stays_a_ram(tmp_path, body):
    assert roms_of(compiled(tmp_path, body)) == []


def test_calls_share_a_local_table_unless_they_fill_it_differently(tmp_path):
    helper = """static int look(int at, int scale) {
        int t[16]; for (int i = 0; i < 16; i++) t[i] = i * i * scale; return t[at & 15]; }"""
    design = compiled(tmp_path, "y[0] = look(x, 1) + look(n, 1) + look(x + n, 2);", "", helper)
    assert roms_of(design) == [SQUARES, [2 * each for each in SQUARES]]


def test_a_table_too_long_to_unroll_under_a_pipeline_is_a_rom(tmp_path):
    text = """
        unsigned top(unsigned short x, bool odd) {
        #pragma HLS pipeline
          unsigned t[2][65536];
          for (int r = 0; r < 2; r++) for (int i = 0; i < 65536; i++) t[r][i] = 2 * i + r;
          return t[odd][x];
        }"""
    assert roms_of(design_of(tmp_path, text)) == [[*range(0, 1 << 17, 2), *range(1, 1 << 17, 2)]]


def test_a_fill_that_takes_too_long_is_left_to_the_hardware(tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "_MOST_OPERATIONS", 500)
    assert roms_of(compiled(tmp_path, f"{ONCE} {READ}")) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_tables_equal_csim(tmp_path, seed):
    name, text = generate(seed, idioms=TABLES)
    (tmp_path / name).write_text(text)
    check(tmp_path / name, tmp_path)
