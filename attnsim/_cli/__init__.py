"""The `attnsim` command: its subcommands, their flags, and what they print."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._cli.group import main
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
