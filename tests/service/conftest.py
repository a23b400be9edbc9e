import shutil
from contextlib import ExitStack, closing

import pytest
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
def service(open_service):
    return open_service()
