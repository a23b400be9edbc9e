"""The Submit page, in Chromium."""

import io
import json
import re

from service.browser import expect, source_of, type_in, upload

import attnsim


def submit(page, service):
    page.get_by_role("button", name="Submit").dblclick()
    page.wait_for_url("/jobs/*")
    return service.job(page.url.rpartition("/")[2])


def sources(service, job):
    return {
        name.removeprefix("source/"): service.http.get(
            f"/api/v1/jobs/{job['id']}/artifacts/{name}"
        ).data
        for name in (artifact["name"] for artifact in job["artifacts"])
        if name.startswith("source/")
    }


def add(page, *files):
    page.locator("#tabs button").first.wait_for()
    page.get_by_label("Add files or a zip").set_input_files(files)


def test_text_outlives_a_reload_another_starter_and_another_tab(page, service):
    page.goto("/submit?starter=empty")
    type_in(page, "int mine;")
    expect(page.locator(".ace_storage, .ace_keyword").first).to_have_text("int")
    page.get_by_role("textbox", name="Clock").fill("5")
    page.get_by_label("Start from").select_option("starter=sdpa")
    page.wait_for_url("/submit?starter=sdpa")
    assert "mine" not in source_of(page)

    page.get_by_label("Start from").select_option(index=page.locator("#start option").count() - 1)
    page.wait_for_url("/submit?draft=*")
    page.reload()
    assert source_of(page) == "int mine;"
    expect(page.get_by_role("textbox", name="Clock")).to_have_value("5")

    other = page.context.new_page()
    other.goto("/submit")
    type_in(other, " int theirs;")
    other.get_by_label("Start from").select_option("starter=empty")
    other.wait_for_url("/submit?starter=empty")
    type_in(page, " int more;")
    assert sources(service, submit(page, service)) == {"kernel.cpp": b"int mine; int more;"}
    assert len(service.http.get("/api/v1/jobs").json["jobs"]) == 1
    page.goto("/submit")
    assert source_of(page) == "int mine; int theirs;"


def test_a_refusal_names_its_field_and_costs_no_text(page, service):
    page.goto("/submit")
    page.get_by_role("textbox", name="Clock").fill("abc")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("“Clock” is 'abc'")
    page.get_by_role("textbox", name="Clock").fill("250MHz")
    assert submit(page, service)["options"]["workload"] == "qwen3_tiny"


def test_what_is_typed_as_soon_as_the_form_shows_is_kept(page, service, late_scripts):
    page.goto("/submit", wait_until="commit")
    page.get_by_role("textbox", name="Clock").fill("5")
    assert submit(page, service)["options"]["clock"] == 5


def test_a_copy_is_faithful_and_takes_more_files(page, service):
    files = {f"inc/{n}.h": b"//\r\n" for n in range(25)} | {
        "src/main.cpp": "// caf\xe9".encode("cp1252"),
        "src/unused.cpp": b"\xef\xbb\xbfint x;",
        "table.bin": bytes(range(256)),
    }
    fields = {"kernel": "src/main.cpp", "waves": "true", "keep_going": "true", "priority": "5"}
    fields |= {"case": "typical,outliers", "include_dirs": "inc", "defines": ["A=1,2", "B"]}
    fields |= {"workload": json.dumps({"base": "sdpa_tiny", "heads": 2}), "stalls": "0.25"}
    fields |= {"stages": "csim", "clock": "3.3", "device": "xcu50-fsvh2104-2-e", "seed": "0"}
    parts = [(io.BytesIO(data), name) for name, data in files.items()]
    lineage = {"run": "r", "program_id": "a"}
    first = service.http.post("/api/v1/jobs", data={"file": parts, **fields, **lineage}).json

    page.goto(f"/submit?from={first['id']}")
    assert source_of(page) == "// caf\xe9"
    copy = submit(page, service)
    assert (copy["options"], sources(service, copy)) == (first["options"], files)
    kept = [copy[key] for key in ("priority", "run", "parent_id", "copy_of")]
    assert kept == [5, "r", "a", first["id"]]

    page.go_back()
    page.get_by_label("File name").fill("src/renamed.cpp")
    page.keyboard.press("Enter")
    add(page, upload("missing.h", b"int y;"))
    expect(page.get_by_label("File name")).to_have_value("src/missing.h")
    changed = submit(page, service)
    assert changed["options"]["kernel"] == ["src/renamed.cpp"]
    files["src/renamed.cpp"] = files.pop("src/main.cpp")
    assert sources(service, changed) == files | {"src/missing.h": b"int y;"}


def test_the_shipped_verilog_comes_with_its_own_workload(page, service):
    page.goto("/submit")
    source_of(page)
    page.get_by_label("Add a folder").set_input_files(
        attnsim.catalogue().verilog["hw/attention"].parent
    )
    expect(page.locator("#tabs")).to_contain_text("attnsim_attention.yaml")
    page.get_by_role("button", name="attnsim_attention_dot.sv").click()
    expect(page.locator(".ace_keyword", has_text=re.compile("^module$"))).to_be_visible()
    options = submit(page, service)["options"]
    assert (options["kernel"], options.get("workload")) == (
        ["attention/attnsim_attention.yaml"],
        None,
    )


def test_a_test_bench_is_told_from_its_kernel(page, service):
    page.goto("/submit")
    add(
        page,
        upload("k.cpp", b"void f() {}"),
        upload("tb.cpp", b"int main() {}"),
        upload("in.dat", b"1"),
    )
    expect(page.get_by_label("Test bench", exact=True)).to_have_value("tb.cpp, in.dat")
    options = submit(page, service)["options"]
    assert (options["kernel"], options["testbench"]) == (["k.cpp"], ["tb.cpp", "in.dat"])
    assert "workload" not in options


def test_every_starter_opens_on_a_tiny_workload(service):
    catalogue = attnsim.catalogue()
    opened = {
        name: re.search(r'"workload": "(\w+)"', service.http.get(f"/submit?starter={name}").text)[1]
        for name in [*catalogue.kernels, *catalogue.verilog]
    }
    assert opened.pop("qwen3_decode_hbm") == "qwen3_decode_ctx1024"  # its slices suit no other
    assert opened["qwen3_int8"] == "qwen3_w8a8_tiny"
    assert all(workload.endswith("_tiny") for workload in opened.values())
    chosen = [opened[name] for name in ("qwen3_starter", "qwen25_layer", "alibi_window", "sdpa")]
    assert chosen == ["qwen3_tiny", "qwen25_tiny", "alibi_window_tiny", "sdpa_tiny"]
