"""Precompiled system headers must not show in anything but the time that a parse takes."""

import re

import pytest
from compiler.compiling import kernel_of

from attnsim._compiler.frontend import clang
from attnsim._core import KernelError
from attnsim._toolchain import Job, running

KERNEL = """
#define LANES 8
#include <ap_fixed.h>
#include <cmath>
#include <hls_vector.h>
void top(hls::vector<float, LANES> &a, ap_fixed<16, 5> b[LANES]) {
  a += a;
  for (int i = 0; i < LANES; i++) b[i] = std::exp(a[i]);
}
"""


def parse_logged(folder, text, sandbox=False):
    """The kernel, and whether its last compilation used precompiled headers."""
    log = folder / "tools.log"
    log.unlink(missing_ok=True)
    with running(Job(sandbox, log=log)):
        kernel = kernel_of(folder, text)
    last = re.findall(r"^\$ .*marked\.src", log.read_text(), re.MULTILINE)[-1]
    return kernel, "-include-pch" in last


def code_of(kernel):
    body = kernel.inlined_text.partition("\ndefine ")[2].partition("\n}")[0]
    return re.sub(r"[!#]\d+", "", body)


@pytest.fixture
def builds(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "builds"


def test_the_code_is_the_same_without_them(tmp_path, monkeypatch):
    quick, used = parse_logged(tmp_path, KERNEL)
    monkeypatch.setattr(clang, "split_headers", lambda *_: None)
    plain = kernel_of(tmp_path, KERNEL)
    assert used
    assert code_of(quick) == code_of(plain)
    assert (quick.parameters, quick.pragmas) == (plain.parameters, plain.pragmas)


def test_they_hold_nothing_of_the_kernel(tmp_path, builds):
    (tmp_path / "mine.h").write_text("#define MINE 2\n#include <cmath>\nconst int mine = MINE;\n")
    kernel, used = parse_logged(tmp_path, '#include "mine.h"\nint top() { return mine; }')
    assert used and "store i32 2," in kernel.inlined_text
    assert parse_logged(tmp_path, "#include <cmath>\nint other() { return 3; }")[1]
    (headers,) = builds.glob("headers-*/headers.h")
    assert not re.search(r"mine|MINE|kernel\.cpp", headers.read_text())


def test_a_macro_that_a_header_undefines_stays_undefined(tmp_path):
    text = """
        #include <math.h>
        #define assert(x) return 1
        #include <assert.h>
        int top(int a) { assert(a); return 2; }
        """
    kernel, used = parse_logged(tmp_path, text)
    assert not used and "__assert_fail" in kernel.inlined_text


def test_a_damaged_one_is_made_again(tmp_path, builds):
    first, _ = parse_logged(tmp_path, KERNEL)
    (header,) = builds.glob("headers-*/pch")
    header.write_bytes(header.read_bytes()[:5000])
    second, used = parse_logged(tmp_path, KERNEL)
    assert used and code_of(second) == code_of(first)


def test_an_error_keeps_its_line(tmp_path):
    with pytest.raises(KernelError, match=r"kernel\.cpp:7: use of undeclared identifier 'c'"):
        kernel_of(tmp_path, KERNEL.replace("b[i] =", "c[i] ="))


def test_a_sandboxed_job_shares_none(tmp_path, builds):
    assert not parse_logged(tmp_path, KERNEL, sandbox=True)[1]
    assert not list(builds.glob("headers-*"))
