"""The `attnsim` command: its subcommands, their flags, and what they print.

`--help` loads every subcommand, so each writes `room.name` for whatever is slow to import.
"""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._cli.group import main
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
