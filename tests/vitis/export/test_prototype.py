"""The header that declares the top for a testbench."""

from pathlib import Path

from attnsim._compiler import Places, tokenise
from attnsim._compiler.frontend import clang
from attnsim._core import Sources, data_dir
from attnsim._toolchain import run_tool, tool
from attnsim._vitis.export.prototype import prototype


def header_of(file, folder):
    places = Places(file)
    unit = tokenise(clang.preprocess(file, Sources((file,)), folder, places), is_c=False)
    return prototype(unit, "top", folder, places, c_linkage=False).header


def test_a_caller_links_with_the_kernel(tmp_path):
    kernel = Path(__file__).parent / "kernels" / "declarations.cpp"
    caller = "static_assert(sizeof(Packed) == 5); auto address = &top; int main() {}"
    (tmp_path / "caller.cpp").write_text(header_of(kernel, tmp_path) + caller, encoding="utf-8")
    flags = ["-std=gnu++17", "-w", "-isystem", data_dir("hls") / "include"]
    built = run_tool([tool("clang++"), *flags, kernel, "caller.cpp"], cwd=tmp_path, timeout_s=300)
    assert built.returncode == 0, built.stderr


def test_a_large_table_is_no_burden(tmp_path):
    row = f"{{{'-0.125f, ' * 128}}},"
    text = f"const float table[1024][128] = {{{row * 1024}}};\nvoid top(float a[4]) {{}}"
    (tmp_path / "kernel.cpp").write_text(text)
    assert header_of(tmp_path / "kernel.cpp", tmp_path).endswith("\n\nvoid top(float a[4]);\n")
