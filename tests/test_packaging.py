"""pyproject.toml declares what the code imports, and constraints.txt pins all that it brings."""

import ast
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDED = [Requirement(text) for text in PROJECT["dependencies"]]
OPTIONAL = [Requirement(t) for extra in PROJECT["optional-dependencies"].values() for t in extra]


def imported(folders):
    """The top-level modules that import statements name."""
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folders", "requirements"),
    [
        (["attnsim", "service", "sim", "configs"], NEEDED),
        (["tests", "benchmarks", ".ci"], NEEDED + OPTIONAL),
    ],
    ids=["product", "development"],
)
def test_every_third_party_import_is_declared(folders, requirements):
    own = {path.stem for folder in folders for path in (ROOT / folder).iterdir()}
    modules = set(imported(folders)) - sys.stdlib_module_names - {"attnsim", "attnsim_service"}
    declared = {canonicalize_name(requirement.name) for requirement in requirements}
    providers = metadata.packages_distributions()
    assert "numpy" in modules
    assert not {
        module
        for module in modules - (own - set(providers))
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }


def test_the_constraints_pin_each_requirement_within_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    for requirement in NEEDED + OPTIONAL:
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement
        assert all(bound.operator in (">=", "<") for bound in requirement.specifier), requirement
