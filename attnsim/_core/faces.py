"""Each room's `__init__` is its face: it lists the names that other rooms may use.

The list is a block of imports under `if TYPE_CHECKING:`, which editors, mypy and import-linter
read as it stands. At run time a name's module is loaded when the name is first asked for. So
`from room import name` pays at once, and `room.name` pays only if that line runs.
"""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import accumulate
from pathlib import Path


def lazy_face(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """The `__getattr__`, `__dir__` and `__all__` of a face, from the imports that it lists."""
    tree = ast.parse(Path(sys.modules[package].__path__[0], "__init__.py").read_bytes())
    (listed,) = (node.body for node in tree.body if isinstance(node, ast.If))
    homes = {
        alias.asname or alias.name: (str(statement.module), alias.name)
        for statement in listed
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, original = homes[name]
        # Packages first: Python locks a module before its package, so two threads could cross.
        *_, home = map(import_module, accumulate(module.split("."), "{}.{}".format))
        return getattr(home, original)

    return load, lambda: [*vars(sys.modules[package]), *homes], sorted(homes)
