"""Work is counted in Python calls, which no load on the machine changes."""

import cProfile
import pstats
import random
from itertools import product

import pytest
from compiler.compiling import design_of, kernel_of, pipelines

from attnsim._compiler import synthesise
from attnsim._compiler.ir.facts import Alternatives, excludes, facts, implies
from attnsim._compiler.ir.ops import Op, walk
from attnsim._compiler.ir.regions import If, nodes
from attnsim._compiler.ir.values import Values
from attnsim._compiler.schedule import rivals
from attnsim._core import Target


def chain(arms, arm="y += @;", condition="x < @"):
    tests = (f"if ({condition}) {{ {arm} }} else ".replace("@", str(n)) for n in range(arms))
    return f"""
    static int total(int b[512], int k) {{ for (int i = 0; i < 8; i++) k += b[i]; return k; }}
    int top(int x, int y, int b[512]) {{ {"".join(tests)} y = 0; return y; }}"""


def unrolled(cells, statement):
    return f"""
    void top(const int a[{cells}], int b[{cells + 16}]) {{
    #pragma HLS ARRAY_PARTITION variable=a complete
      for (int r = 0; r < 16; r++) {{
    #pragma HLS PIPELINE
        for (int i = 0; i < {cells}; i++) {statement}
      }}
    }}"""


def calls_to_compile(folder, text):
    folder.mkdir()
    kernel, profile = kernel_of(folder, text), cProfile.Profile()
    profile.runcall(synthesise, kernel, Target(flow="ip"))
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "kernel",
    [
        lambda n: chain(n),
        lambda n: chain(n, "b[@] = y;"),
        lambda n: unrolled(n, "b[i] = b[i] * r + 1;"),
        lambda n: unrolled(n, "b[a[i]] = r;"),
    ],
    ids=["else_if", "stores_in_arms", "cells", "scatter"],
)
def test_three_times_the_source_is_about_three_times_the_work(kernel, tmp_path):
    design_of(tmp_path, chain(1))  # loads what is loaded once
    few, many = (calls_to_compile(tmp_path / str(n), kernel(n)) for n in (100, 300))
    assert many < 3.6 * few


def test_a_long_chain_of_loops_is_one_branch(tmp_path):
    design = design_of(tmp_path, chain(50, "for (int i = 0; i < 8; i++) b[i] = @;"), flow="ip")
    assert [len(node.arms) for node in nodes(design.body) if isinstance(node, If)] == [50]


def test_a_call_in_each_condition_does_not_nest_without_end(tmp_path):
    def depth(body):
        return max((1 + depth(node.body) for node in body if hasattr(node, "body")), default=0)

    assert depth(design_of(tmp_path, chain(40, condition="total(b, @) == x")).body) < 40


@pytest.mark.parametrize("statement", ["b[a[i]] += r;", "b[r + i] += a[i];"])
def test_the_edges_left_out_are_implied(statement, tmp_path, monkeypatch):
    (thinned,) = pipelines(design_of(tmp_path, unrolled(56, statement), flow="ip")).values()
    monkeypatch.setattr(rivals, "MANY_ACCESSES", 1000)
    (whole,) = pipelines(design_of(tmp_path, unrolled(56, statement), flow="ip")).values()
    start = dict(zip(whole.ops, (thinned.start[op] for op in thinned.ops), strict=True))
    assert len(thinned.edges) < len(whole.edges)
    assert thinned.ii <= whole.ii
    for edge in whole.edges:
        assert start[edge.after] + thinned.ii * edge.distance >= start[edge.before] + edge.gap


def test_what_is_seen_of_predicates_is_true():
    """The chains are long enough to pass the sizes at which other algorithms take over."""
    values, choose = Values(), random.Random(1).choice
    x, y = (Op("input", (), 0, 63, detail=name) for name in "xy")
    made, rest = [], 1
    for step in range(50):
        test = choose([values.eq(x, step), values.lt(x, step + 1)])
        test = choose(
            [test, values.both(test, values.lt(y, 2)), values.both(test, values.eq(y, 0))]
        )
        made += [values.both(rest, test), rest := values.both(rest, values.not_(test))]
    cases = list(product(range(64), range(3)))
    rules = {"eq": int.__eq__, "lt": int.__lt__, "and": int.__and__, "or": int.__or__}
    rules["xor"] = int.__xor__
    truth = {x: [case[0] for case in cases], y: [case[1] for case in cases]}

    def holds(value):
        def column(each):
            return [each] * len(cases) if isinstance(each, int) else truth[each]

        for op in walk([value], truth):
            truth[op] = [int(bit) for bit in map(rules[op.kind], *map(column, op.args))]
        return {case for case, bit in enumerate(column(value)) if bit}

    arms = Alternatives()
    for arm in filter(None, made[::2]):
        assert arms.are_excluded_by(arm)
        arms.add(arm)
    assert not arms.are_excluded_by(made[-3])
    for _ in range(300):
        a, b = choose(made), choose(made)
        assert not implies(a, b) or holds(a) <= holds(b)
        assert not excludes(a, b) or holds(a).isdisjoint(holds(b))
        assert holds(values.either(a, b)) == holds(a) | holds(b)
        assert holds(values.without(a, facts(b))) & holds(b) == holds(a) & holds(b)
