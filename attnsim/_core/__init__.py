"""What every room shares: diagnostics, paths, safe output, and the records that they pass on."""

from typing import TYPE_CHECKING

from attnsim._core.faces import lazy_face

if TYPE_CHECKING:
    from attnsim._core.outputs import OutputFiles, OutputFolder
    from attnsim._core.text import decode_text
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
