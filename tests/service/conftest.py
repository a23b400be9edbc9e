import shutil
import time
from contextlib import ExitStack, closing

import pytest
from flask import Flask
from service.harness import Harness
from service_cluster import running_postgresql


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch):
    for name in ("URL", "TOKEN", "TOKENS", "DATA", "DATABASE", "LIMITS"):
        monkeypatch.delenv(f"ATTNSIM_{name}", raising=False)


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "attnsim.sqlite"
    Harness(f"sqlite:///{file}").queue.close()
    return file


@pytest.fixture
def database(request, tmp_path, migrated_file):
    """An empty database's URL: SQLite, unless the test is marked `on_both_databases`."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return request.getfixturevalue("postgresql").new_database()
    return f"sqlite:///{shutil.copy(migrated_file, tmp_path)}"


@pytest.fixture
def open_service(database):
    with ExitStack() as stack:

        def open_with(**settings):
            harness = Harness(database, **settings)
            stack.enter_context(closing(harness.queue))
            return harness

        yield open_with


@pytest.fixture
def tokens():
    return ()


@pytest.fixture
def service(open_service, tokens):
    return open_service(tokens=tokens)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, service):
    """Fails the test if a script breaks or runs a user's markup, or a request leaves the site."""
    faults = []

    def on_dialog(dialog):
        if dialog.type != "beforeunload":
            faults.append(dialog.message)
        dialog.accept()

    with service.listening() as url, browser.new_context(base_url=url) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", on_dialog)
        page.on(
            "console", lambda note: "Content Security" in note.text and faults.append(note.text)
        )
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def late_scripts(monkeypatch):
    """The scripts come well after the page, as they do over a slow link."""
    send = Flask.send_static_file

    def send_late(app, filename):
        time.sleep(0.5 if filename == "page.js" else 0)
        return send(app, filename)

    monkeypatch.setattr(Flask, "send_static_file", send_late)
