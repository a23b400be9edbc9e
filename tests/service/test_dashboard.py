"""The pages, in Chromium."""

import re

import pytest
from service.browser import expect, source_of, type_in, upload

import attnsim
from attnsim_service._web.dashboard import fields, listings

MARKUP = "<img src=x onerror=alert(1)>"
SOURCE = "void f() {\n  for (;;) sum += x;\n}\n"
TWO_PROCESSES = """\
#include <hls_stream.h>
void produce(const float a[256], hls::stream<float> &s) {
  for (int i = 0; i < 256; i++) s.write(a[i]);
}
void consume(hls::stream<float> &s, float *out) {
  float sum = 0;
  add_up: for (int i = 0; i < 256; i++) sum += s.read();
  *out = sum;
}
void top(const float a[256], float *out) {
#pragma HLS DATAFLOW
  hls::stream<float> s;
  produce(a, s);
  consume(s, out);
}""".replace("\n", "\r\n")
TOO_WIDE = """[...document.querySelectorAll("html, .card, .scroll")]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.id || box.className)"""
DETAILS = {
    "loops": [
        {
            "name": "dot",
            "file": "k.cpp",
            "line": 2,
            "ii": 7,
            "cycles": 20_000,
            "limited_by": "`sum`",
        }
    ],
    "diagnostics": [
        {"severity": "warning", "code": "ii", "message": f"`{MARKUP}`", "file": "k.cpp", "line": 2}
    ],
    "heat_map": {
        "case": "typical",
        "stage": "csim",
        "tensor": "out",
        "tolerance": 1e-3,
        "errors": [[0, 1e-3], [0.5, None]],
    },
    "cases": [{"name": "typical", "stage": "csim", "passed": False, "got": "NaN", "index": [1]}],
}


def test_a_pasted_kernel_is_followed_to_its_verdict(page, service):
    page.goto("/")
    page.get_by_role("link", name="Submit a kernel").click()
    page.goto("/submit?starter=")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no kernel")

    page.get_by_label("File name").fill("k.cpp")
    type_in(page, SOURCE)
    page.get_by_label("Workload").select_option("sdpa_tiny")
    page.get_by_label("Macros").fill("A=1\nB=2")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#waiting")).to_contain_text("Position 1 in the short lane")
    job_id = page.url.rpartition("/")[2]
    assert service.job(job_id)["options"]["defines"] == {"A": "1", "B": "2"}
    service.queue.touch(service.queue.start(job_id, "test"), {"stage": "cosim", "seconds_left": 90})
    expect(page.locator("#waiting")).to_contain_text("about 1.5 min left")

    service.finish(job_id, {"tools.log": b"clang", "rtl/a.v": b"a", "rtl/b.v": b"b"}, **DETAILS)
    expect(page.locator("h1")).to_contain_text("correct · csim only")
    expect(page.locator("#f0-2")).to_contain_text("II 7 · 20k cycles · 80%")
    expect(page.locator("#f0-2 + tr code")).to_have_text(MARKUP)
    shades = page.locator("#heat-map rect").evaluate_all("all => all.map(r => r.classList[0])")
    assert shades == ["pass0", "pass4", "fail2", "nan"]
    with page.expect_download() as download:
        page.get_by_role("link", name="rtl.zip").click()
    assert download.value.suggested_filename == "rtl.zip"

    page.get_by_role("link", name="Edit a copy").click()
    assert source_of(page) == SOURCE
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".facts")).to_contain_text("answered from the cache")
    page.locator(".facts").get_by_role("link", name="k.cpp").click()
    page.wait_for_url(f"/jobs/{job_id}")


def test_a_real_report_is_drawn_and_its_patch_applied_with_a_click(page, service, tmp_path):
    def run(job_id, tries):
        (tmp_path / "k.cpp").write_bytes(
            service.http.get(f"/api/v1/jobs/{job_id}/artifacts/source").data
        )
        out = tmp_path / job_id
        report = attnsim.evaluate("k.cpp", root=tmp_path, stages="estimate", tries=tries, out=out)
        outputs = {"timeline.json": (out / "timeline.json").read_bytes()}
        service.finish(job_id, outputs, **report.to_dict())
        return report

    first = service.submit(TWO_PROCESSES, filename="k.cpp")
    report = run(first, tries=2)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/jobs/{first}")
    assert page.evaluate(TOO_WIDE) == []
    expect(page.locator("#processes td.prose")).to_contain_text(["produce", "consume"])
    expect(page.locator("#schedules td.warn").first).to_contain_text("sets the II")
    expect(page.get_by_label("The timeline of produce").locator(".is-blocked")).not_to_have_count(0)
    page.locator("#timeline .is-loop", has_text="add_up").click()
    expect(page.locator("tr:target")).to_contain_text("add_up:")

    expect(page.locator("#foremost .removed").first).to_contain_text("add_up:")
    page.locator("#foremost").get_by_role("button", name="Apply and run").dblclick()
    expect(page.locator("#waiting")).to_be_visible()
    child, _ = service.http.get("/api/v1/jobs").json["jobs"]
    promised = min(note.cycles_after for note in report.diagnostics if note.patch)
    assert run(child["id"], tries=0).latency_cycles == promised < report.latency_cycles
    page.get_by_role("link", name="Compare with parent").click()
    expect(page.locator(".added").first).to_be_visible()


def test_live_updates_keep_focus_and_scroll(page, service):
    first = service.submit(filename="first.cpp")
    page.set_viewport_size({"width": 390, "height": 400})
    page.goto("/jobs")
    cancel = page.locator(f"#cancel-{first}")
    cancel.focus()
    top = cancel.bounding_box()["y"]
    service.queue.touch(service.queue.start(first, "test"), {"stage": "cosim"})
    service.submit(filename="later.cpp")
    expect(page.locator("#queue")).to_contain_text("later.cpp")
    expect(cancel).to_be_focused()
    assert cancel.bounding_box()["y"] == pytest.approx(top, abs=25)

    page.route("**/cancel", lambda route: route.abort(), times=1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("The service does not answer")
    page.keyboard.press("Enter")
    expect(page.locator("#history")).to_contain_text("cancelled")


def test_filters_follow_the_address_and_back(page, service):
    service.design("small.cpp", lut=10)
    service.design("fast.cpp", objective_us=1.0, verified_by="cosim")
    names = page.locator("#fits a.name")
    page.goto("/")
    page.get_by_label("Sort by").focus()
    page.get_by_label("Sort by").select_option("lut")
    expect(names).to_have_text(["small.cpp", "fast.cpp"])
    expect(page.get_by_label("Sort by")).to_be_focused()
    page.get_by_label("Verified by").select_option("cosim")
    expect(names).to_have_text(["fast.cpp"])
    page.go_back()
    expect(names).to_have_count(2)
    expect(page.get_by_label("Verified by")).to_have_value("")
    expect(page.get_by_label("Sort by")).to_have_value("lut")


def test_a_job_is_run_again_with_waves_and_deleted(page, service):
    first = service.design("k.cpp", top="f")
    page.goto(f"/jobs/{first}")
    page.get_by_role("button", name="Record waves").dblclick()
    expect(page.locator("#waiting")).to_be_visible()
    again, _ = service.http.get("/api/v1/jobs").json["jobs"]
    assert service.job(again["id"])["options"]["waves"] is True

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Keep it").click()
    assert service.job(again["id"])["state"] == "queued"
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#history a.name")).to_have_count(1)


def test_a_button_works_as_soon_as_it_shows(page, service, late_scripts):
    page.goto(f"/jobs/{service.design('k.cpp')}", wait_until="commit")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_be_visible()


def test_gpu_figures_stay_while_the_roof_changes(page):
    table = b"n,d,seqlen,bs,latency,series\n2,8,4,1024,0.5,dense\n"
    page.goto("/roofline")
    page.get_by_label("Add GPU figures").set_input_files(upload("mine.csv", table))
    expect(page.locator("#plot")).to_contain_text("mine.csv")
    page.get_by_label("Device").select_option("u50")
    expect(page.locator("#plot")).to_contain_text("u50 in float32")
    page.wait_for_url("/roofline?device=u50")
    assert "mine.csv" in page.locator("#plot").text_content()
    page.get_by_label("Clock").fill("abc")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("clock is 'abc'")
    page.reload()
    page.get_by_label("Remove mine.csv").click()
    expect(page.locator("#plot")).not_to_contain_text("mine.csv")


def test_every_page_fits_a_phone(page, service):
    long = "a_kernel_with_a_name_that_goes_on_and_on_and_on"
    lineage = {"run": long, "program_id": long, "parent_id": long, "defines": {long: 1}}
    one = service.finish(service.submit(SOURCE + long * 4, filename="k.cpp", **lineage), **DETAILS)
    other = service.design(f"{long}.cpp", fields=lineage | {"program_id": "b"})
    service.queue.touch(
        service.queue.start(service.submit(), "test"), {"stage": "cosim", "fraction": 0.5}
    )
    page.set_viewport_size({"width": 390, "height": 800})
    paths = ["/", "/jobs", "/runs", f"/run?run={long}", f"/jobs/{one}", f"/submit?from={other}"]
    for path in [*paths, f"/compare?job={one}&job={other}"]:
        page.goto(path)
        for chart in page.locator(".chart").all():
            # Drawn at the screen's width, so that its labels are not shrunk.
            expect(chart).to_have_attribute("viewBox", re.compile("^0 0 340 "))
        assert page.evaluate(TOO_WIDE) == [], path


@pytest.mark.parametrize("tokens", [("a-token-for-the-tests",)])
def test_a_browser_signs_in_and_out(page, tokens):
    page.goto("/runs")
    page.get_by_label("Token").fill(tokens[0])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("No runs yet")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.goto("/runs").status == 401


def test_two_designs_of_the_leaderboard_are_compared(page, service):
    service.finish(service.submit(SOURCE), objective_us=50.0, lut=4000, verified_by="cosim")
    service.finish(service.submit(SOURCE.replace("+=", "*="), filename="small.cpp"))
    service.design("beaten.cpp", objective_us=300.0, lut=9000)
    service.design("huge.cpp", objective_us=1.0, lut=10**7, fits_device=False)
    page.goto("/")
    expect(page.locator("#fits .badge:visible")).to_have_text(
        ["correct · cosim", *["correct · csim only"] * 2]
    )
    expect(page.locator("#too_big a.name")).to_have_text(["huge.cpp"])
    page.locator("#plot").get_by_role("link", name="LUT", exact=True).click()
    expect(page.locator(".chart .best a")).to_have_count(2)
    page.locator(".chart .apart a").hover()
    expect(page.locator("#tip")).to_contain_text("LUT: 10,000,000")
    colours = "dots => dots.map(dot => getComputedStyle(dot).fill)"
    assert len(set(page.locator(".chart a > *").evaluate_all(colours))) == 3
    page.locator(".chart .apart a").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("huge.cpp")
    page.go_back()

    page.get_by_label("Compare small.cpp").check()
    page.get_by_label("Compare kernel.cpp").check()
    page.get_by_role("button", name="Compare these two").click()
    expect(page.locator("#figures td.good")).to_have_text(["-50.0%"])
    expect(page.locator(".removed")).to_have_text(["for (;;) sum *= x;"])
    expect(page.locator(".added")).to_have_text(["for (;;) sum += x;"])


def test_a_run_shows_its_best_and_how_it_came_about(page, service):
    family = [("a", "c", 100.0), ("b", "a", 120.0), ("c", "b", 25.0), ("d", "a", 60.0)]
    for step, (name, parent, latency) in enumerate(family):
        lineage = {"run": MARKUP, "iteration": step, "program_id": name, "parent_id": parent}
        service.design(f"{name}.cpp", fields=lineage, objective_us=latency)
    page.goto("/runs")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".stats")).to_contain_text("4.0\N{MULTIPLICATION SIGN} faster")
    expect(page.locator("#ancestry a.name")).to_have_text(["a.cpp", "b.cpp", "c.cpp"])
    expect(page.get_by_role("group", name="Best so far").locator(".best a")).to_have_count(2)


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    page.goto("/")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_users_text_stays_text_on_every_page(service):
    labels = {"run": MARKUP, "program_id": MARKUP, "parent_id": MARKUP, "defines": {"A": MARKUP}}
    words = dict.fromkeys(("benchmark", "leaderboard", "device", "error"), MARKUP)
    jobs = [
        service.submit(f"{MARKUP}{n}", filename=f"{MARKUP}.cpp", files={"h": MARKUP}, **labels)
        for n in range(3)
    ]
    for job_id in jobs[:2]:
        service.finish(job_id, {"tools.log": MARKUP.encode()}, **DETAILS | words)
    pages = ["/", "/jobs", "/runs", f"/run?run={MARKUP}", f"/submit?from={jobs[0]}"]
    pages += [f"/compare?job={jobs[0]}&job={jobs[1]}", *(f"/jobs/{job_id}" for job_id in jobs)]
    for path in pages:
        answer = service.http.get(path)
        assert answer.status_code == 200, path
        assert "&lt;img src=x" in answer.text, path
        assert "<img src=x" not in answer.text, path


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/jobs/none", "none"),
        ("/jobs/%00", "job_id"),
        ("/compare?job=a", "two designs"),
        ("/run", "run"),
        ("/jobs?state=odd", "odd"),
        ("/nowhere", "not found"),
        ("/?size=big", "big"),
        ("/?board=x", "board"),
        ("/?board=7", "7"),
        ("/?srot=lut", "srot"),
        ("/runs?page=0", "page"),
        ("/roofline?format=float9", "float9"),
        ("/roofline?clock=nan", "clock"),
        ("/roofline?workload=sdpa", "sdpa"),
        ("/roofline?workload=fp8_gemm_tiny&batch=2", "batch"),
        ("/submit?starter=nope", "nope"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_fault(service, path, named):
    answer = service.http.get(path)
    assert answer.status_code in (400, 404)
    assert named in answer.text.partition('id="refused"')[2].partition("</p>")[0]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Name it with --top, or `--waves`.", "Name it with “Top”, or “Record waves”."),
        (
            "Pass `--stages estimate,csim` or `-D N=2`.",
            "Pass “Stages” = `estimate,csim` or “Macros” = `N=2`.",
        ),
        ("`--count` and `n--top` are code.", "`--count` and `n--top` are code."),
    ],
)
def test_a_page_names_its_own_fields_and_not_the_flags(message, shown):
    assert fields.without_flags(message) == shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_colouring_changes_no_text(encoding):
    text = '/* two\r\nlines */ int x = 1; // "é\n#pragma HLS pipeline\n"open\n/* open'
    lines = listings.listing_of(text.encode(encoding)).lines
    assert [line.text for line in lines] == text.splitlines()
    assert lines[1].tokens[:3] == [("comment", "lines */"), (None, " "), ("keyword", "int")]
