"""The pages, in Chromium."""

import shutil

import pytest

from attnsim_service._web.dashboard import listings

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1)>"
SOURCE = "void f() {\n  for (;;) sum += x;\n}\n"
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


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, service):
    """Fails the test if a script breaks or runs a user's markup, or a request leaves the site."""
    faults = []
    with service.listening() as url, browser.new_context(base_url=url) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on(
            "console", lambda note: "Content Security" in note.text and faults.append(note.text)
        )
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        yield page
    assert faults == []


def test_a_pasted_kernel_is_followed_to_its_verdict(page, service):
    page.goto("/")
    page.get_by_role("link", name="Submit a kernel").click()
    page.goto("/submit?starter=")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("there is no kernel")

    page.get_by_label("File name").fill("k.cpp")
    page.get_by_label("Source", exact=True).fill(SOURCE)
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
    expect(page.get_by_label("Source", exact=True)).to_have_value(SOURCE)
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".facts")).to_contain_text("answered from the cache")


def test_an_upload_can_be_cancelled_from_the_live_queue(page, service):
    page.goto("/submit")
    file = {"name": "mine.cpp", "mimeType": "text/plain", "buffer": b"void f();"}
    page.locator("[type=file]").set_input_files([file, file | {"name": "mine.h"}])
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".source h2")).to_have_text(["mine.cpp", "mine.h"])

    page.get_by_role("link", name="Jobs").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#history")).to_contain_text("cancelled")
    service.submit(filename="later.cpp")
    expect(page.locator("#queue")).to_contain_text("later.cpp")


def test_two_designs_of_the_leaderboard_are_compared(page, service):
    service.finish(service.submit(SOURCE), objective_us=50.0, lut=4000, verified_by="cosim")
    service.finish(service.submit(SOURCE.replace("+=", "*="), filename="small.cpp"))
    service.design("beaten.cpp", objective_us=300.0, lut=9000)
    service.design("huge.cpp", objective_us=1.0, lut=10**7, fits_device=False)
    page.goto("/")
    expect(page.locator("#fits .badge")).to_have_text(
        ["correct · cosim", *["correct · csim only"] * 2]
    )
    expect(page.locator("#too_big a.name")).to_have_text(["huge.cpp"])
    page.get_by_role("link", name="LUT", exact=True).click()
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
    fields = {"run": MARKUP, "program_id": MARKUP, "parent_id": MARKUP, "defines": {"A": MARKUP}}
    words = dict.fromkeys(("benchmark", "leaderboard", "device", "error"), MARKUP)
    jobs = [
        service.submit(f"{MARKUP}{n}", filename=f"{MARKUP}.cpp", files={"h": MARKUP}, **fields)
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
    "path", ["/jobs/none", "/jobs/%00", "/compare?job=a", "/run", "/jobs?state=odd", "/nowhere"]
)
def test_a_bad_address_gets_a_page(service, path):
    answer = service.http.get(path)
    assert (answer.status_code in (400, 404), answer.mimetype) == (True, "text/html")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_colouring_changes_no_text(encoding):
    text = '/* two\r\nlines */ int x = 1; // "é\n#pragma HLS pipeline\n"open\n/* open'
    lines = listings.lines_of(text.encode(encoding))
    assert [line.text for line in lines] == text.splitlines()
    assert lines[1].tokens[:3] == [("comment", "lines */"), (None, " "), ("keyword", "int")]
