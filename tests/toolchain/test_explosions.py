import pytest

import attnsim
from attnsim._toolchain.limits import MIB, PREPROCESSING


def tenfold(leaf, levels):
    chain = [f"#define M{n + 1} {f'M{n} ' * 10}" for n in range(levels)]
    return "\n".join([f"#define M0 {leaf}", *chain, ""])


SOURCES = {
    "output": tenfold("x += 1;", 10) + "int top(int x) { M10 return x; }",
    "time": tenfold("", 12) + "int top(int x) { M12 return x; }",
    "memory": "#define D(x) x x x x x x x x x x\n" + "D(" * 10 + "y" + ")" * 10,
}


@pytest.fixture
def tight(monkeypatch):
    """Each of the real caps takes seconds to reach."""

    def tighten(limit):
        small = {"output": MIB, "time": 0.3, "memory": 200 * MIB}[limit]
        monkeypatch.setitem(PREPROCESSING, "cpu_s" if limit == "time" else f"{limit}_bytes", small)

    return tighten


def refusal(file, text):
    file.write_text(text)
    (found,) = attnsim.evaluate(file, stages="estimate").diagnostics
    assert (found.code, found.file) == ("limit", file.name)
    return found.message


@pytest.mark.parametrize("limit", SOURCES)
def test_a_macro_that_explodes_is_refused(tmp_path, tight, limit):
    tight(limit)
    message = refusal(tmp_path / "k.cpp", SOURCES[limit])
    assert message.startswith(f"the preprocessor passed its {limit} limit of ")


def test_a_file_that_includes_itself_without_end_is_refused(tmp_path, tight):
    tight("time")
    text = '#if __INCLUDE_LEVEL__ < 50\n#include "k.cpp"\n#include "k.cpp"\n#endif\n'
    assert refusal(tmp_path / "k.cpp", text).startswith("the preprocessor passed its ")


def test_verilog_headers_that_explode_are_refused(tmp_path, tight):
    tight("time")
    for n in range(12):
        (tmp_path / f"{n}.vh").write_text(f'`include "{n + 1}.vh"\n' * 10 * (n < 11))
    (tmp_path / "m.v").write_text('module m(input clk);\n`include "0.vh"\nendmodule\n')
    report = attnsim.evaluate(tmp_path / "m.v", stages="synth")
    assert report.error == "the preprocessor passed its time limit of 0.3 s"


def test_a_macro_that_only_the_later_stages_would_choke_on_is_refused(tmp_path):
    text = tenfold("x += 1;", 6) + "int top(int x) { M6 return x; }"
    assert refusal(tmp_path / "k.cpp", text) == "macros add more than 2 MB to the source"
