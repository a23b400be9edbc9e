import pytest

from attnsim._toolchain import cache_dir


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes minutes; runs with --slow or -m slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow") and "slow" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def no_earlier_results(tmp_path_factory):
    """Start with no cached result, but keep the trusted builds, which take minutes."""
    builds = cache_dir() / "builds"
    builds.mkdir(exist_ok=True)
    cache = tmp_path_factory.mktemp("cache")
    (cache / "builds").symlink_to(builds)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ATTNSIM_CACHE", str(cache))
        yield
