"""Like copies of an unrolled loop are compiled once, and cost what the copies would."""

import pytest
from compiler.compiling import kernel_of
from compiler.differential import check
from compiler.programs import generate_wide

from attnsim._compiler import synthesise
from attnsim._compiler.ir.regions import loops
from attnsim._core import Target
from attnsim._estimate import without_counting
from attnsim._estimate.advice.intervals import limit_of

TEMPLATE = """
    void top(const {type} in[64], unsigned char arg, {type} out[4 * N + 1]) {{
      {type} a[4][N], b[4][N], square[N][N], row[N], shared[4], total = 0;
    #pragma HLS array_partition variable=a complete dim=2
    #pragma HLS array_partition variable=b {split} dim=2
    #pragma HLS array_partition variable=square complete dim=0
    #pragma HLS array_partition variable=row complete
      for (int n = 0; n < N * N; n++) square[n / N][n % N] = in[n % 59];
      for (int n = 0; n < 4 * N; n++) {{
        a[n / N][n % N] = in[n % 61];
        b[n / N][n % N] = row[n % N] = shared[n % 4] = in[n % 61] + 1;
      }}
      for (int i = 0; i < 4; i++) {{
      wide:
        for (int j = 0; j < 4; j++) {{
    #pragma HLS pipeline II={ii}
          for (int t = 0; t < N; t++) {{ {body} }}
        }}
        {after}
      }}
      for (int n = 0; n < 4 * N; n++) out[n] = b[n / N][n % N] + square[n / N][n % N] + row[n % N];
      out[4 * N] = total;
    }}
"""


def source(body, lanes=16, type="unsigned", ii=1, split="complete", after=""):
    text = TEMPLATE.format(body=body, type=type, ii=ii, split=split, after=after)
    return f"    #define N {lanes}{text}"


def pipeline_of(design):
    return next(design.pipeline(loop) for loop in loops(design.body) if "wide" in loop.name)


def lanes_of(design):
    return max(op.lanes for op in pipeline_of(design).ops)


ALIKE = {
    "broadcast": ("b[j][t] = a[j][t] * shared[j];", {}),
    "guarded": ("if (t < arg) b[j][t] = a[i][t] + shared[j];", {}),
    "registers": ("row[t] += a[j][t];", {}),
    "hoisted sum": ("b[i][t] += a[j][t];", {}),
    "scratch array": (
        "unsigned p[2]; for (int k = 0; k < 2; k++) p[k] = a[k][t] * a[j][t]; "
        "b[j][t] = p[0] ^ p[1];",
        {},
    ),
    "shared operators": ("b[j][t] = a[j][t] * a[j][t] + shared[j];", {"type": "float", "ii": 2}),
    "decides a trip count": (
        "row[t] += a[j][t];",
        {"after": "for (int n = row[3] % 32; n > 0; n--) total = total * 3 + n;"},
    ),
}


@pytest.mark.parametrize(("body", "options"), ALIKE.values(), ids=ALIKE)
def test_lanes_cost_what_copies_do_and_compute_the_same(tmp_path, body, options):
    kernel = kernel_of(tmp_path, source(body, **options))
    wide, copied = (synthesise(kernel, Target(), lanes=lanes) for lanes in (True, False))
    assert (lanes_of(wide), lanes_of(copied)) == (16 // options.get("ii", 1), 1)

    ours, theirs = without_counting(wide), without_counting(copied)
    assert (ours.cycles_max, ours.clock_ns) == (theirs.cycles_max, theirs.clock_ns)
    assert vars(ours.resources) == pytest.approx(vars(theirs.resources), rel=0.03)
    assert lanes_of(wide.without_lanes) == 1 < lanes_of(wide)
    assert without_counting(wide.without_lanes) == ours
    check(tmp_path / "kernel.cpp", tmp_path / "run")


def test_a_bound_may_become_a_constant_only_once_the_lanes_are_made(tmp_path):
    body = "if (t < shared[1]) row[t] += a[j][t]; else b[j][t] = t == shared[1] ? 1 : a[i][t];"
    text = source(body).replace("for (int t", "shared[1] = 5; for (int t")
    assert lanes_of(synthesise(kernel_of(tmp_path, text), Target())) == 16
    check(tmp_path / "kernel.cpp", tmp_path / "run")


UNLIKE = {
    "a sum across them": ("total += a[j][t];", {}),
    "a chain through them": ("b[j][t] = a[j][t]; total = total * 3 + 1;", {}),
    "a neighbour": ("b[j][t] = b[j][(t + 1) % N];", {}),
    "the first lane's cell": ("b[j][t] += b[j][0];", {}),
    "a transpose": ("square[t][j] = square[j][t] + 1;", {}),
    "a gather": ("b[j][t] = a[j][row[t] % N];", {}),
    "the counter as data": ("b[j][t] = a[j][t] * t;", {}),
    "a test that folds": ("if (t < 3) b[j][t] = a[j][t];", {}),
    "an early exit": ("b[j][t] = a[j][t]; if (a[j][t] == 7) break;", {}),
    "shared banks": ("b[j][t] = a[j][t];", {"split": "cyclic factor=8"}),
    "a missed II in a few": ("row[t] += a[j][t];", {"type": "float"}),
    "one cell alone in the same pipeline": ("row[t] += a[j][t];", {"after": "total += row[3];"}),
}


@pytest.mark.parametrize(("body", "options"), UNLIKE.values(), ids=UNLIKE)
def test_copies_that_differ_or_meet_stay_copies(tmp_path, body, options):
    assert lanes_of(synthesise(kernel_of(tmp_path, source(body, **options)), Target())) == 1


SUMS = """
    void top(const float in[64], float out[ROWS][N]) {{
      float left[8][ROWS], right[8][N], sums[ROWS][N];
    #pragma HLS array_partition variable=left complete dim=2
    #pragma HLS array_partition variable=right complete dim=2
    #pragma HLS bind_storage variable=right type=ram_2p
    #pragma HLS array_partition variable=sums complete dim=0
      for (int n = 0; n < 8 * ROWS; n++) left[n / ROWS][n % ROWS] = in[n % 59];
      for (int n = 0; n < 8 * N; n++) right[n / N][n % N] = in[n % 61];
    wide:
      for (int k = 0; k < 8; k++) {{
    #pragma HLS pipeline II=1
        for (int r = 0; r < ROWS; r++)
          for (int t = 0; t < N; t++) sums[r][t] = (k ? sums[r][t] : 0) + left[k][r] * {factor};
      }}
      for (int n = 0; n < ROWS * N; n++) out[n / N][n % N] = sums[n / N][n % N];
    }}
"""


def sums_kernel(folder, rows, lanes, factor="right[k][t]"):
    defines = f"    #define ROWS {rows}\n    #define N {lanes}"
    return kernel_of(folder, defines + SUMS.format(factor=factor))


@pytest.mark.parametrize(("rows", "columns", "lanes"), [(24, 6, 24), (2, 72, 24), (16, 16, 8)])
def test_many_lanes_may_miss_their_ii(tmp_path, rows, columns, lanes):
    kernel = sums_kernel(tmp_path, rows, columns)
    wide, copied = (synthesise(kernel, Target(), lanes=each) for each in (True, False))
    assert (pipeline_of(wide).ii, lanes_of(wide)) == (3, lanes)

    ours, theirs = without_counting(wide), without_counting(copied)
    assert ours.cycles_max == theirs.cycles_max
    assert theirs.resources.dsp <= ours.resources.dsp <= theirs.resources.dsp * 33 / 32
    assert vars(ours.resources) == pytest.approx(vars(theirs.resources), rel=0.03)
    advice = limit_of(pipeline_of(copied))
    assert limit_of(pipeline_of(wide)) == advice
    spread = wide.without_lanes
    assert (without_counting(spread), limit_of(pipeline_of(spread))) == (ours, advice)
    check(tmp_path / "kernel.cpp", tmp_path / "run")


def test_lanes_that_lack_ports_are_copied(tmp_path):
    kernel = sums_kernel(tmp_path, 3, 48, factor="right[k ^ r][t]")
    assert lanes_of(synthesise(kernel, Target())) == 1


def test_lanes_that_meet_copies_are_all_given_up_at_once(tmp_path):
    text = """
        void top(const int in[16], int out[16]) {
        #pragma HLS pipeline
          int products[16], sums[16];
        #pragma HLS array_partition variable=products complete
        #pragma HLS array_partition variable=sums complete
          for (int t = 0; t < 16; t++) products[t] = in[t] * (t + 3);
          for (int t = 0; t < 16; t++) sums[t] = 1;
          for (int t = 0; t < 16; t++) sums[t] += products[t];
          for (int t = 0; t < 16; t++) out[t] = sums[t];
        }"""
    passes = []
    synthesise(kernel_of(tmp_path, text), Target(), watch=lambda name, _: passes.append(name))
    assert passes.count("unroll") == 2


def test_the_work_does_not_grow_with_the_lanes(tmp_path):
    def operations(lanes):
        kernel = kernel_of(tmp_path, source("b[j][t] = a[j][t] * shared[j];", lanes))
        return len(pipeline_of(synthesise(kernel, Target())).ops)

    assert operations(8) == operations(64)


def test_unsafe_math_multiplies_shared_factors_once(tmp_path):
    body = "b[j][t] = in[0] * a[j][t] * in[j];"
    design = synthesise(kernel_of(tmp_path, source(body, type="float")), Target(unsafe_math=True))
    assert sorted(op.lanes for op in pipeline_of(design).ops if op.kind == "core") == [1, 16]


@pytest.mark.parametrize("seed", [8, 23, 44, 71])
def test_random_lanes_agree_with_csim_and_with_the_estimate(tmp_path, seed):
    name, text = generate_wide(seed, sections=4)
    (tmp_path / name).write_text(text)
    check(tmp_path / name, tmp_path)
