"""One run, from a kernel's files to its report: here, in a child process, or on a service."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._evaluate.api import evaluate, with_defaults
    from attnsim._evaluate.preload import preload_stages
    from attnsim._evaluate.remote.client import Client, Job, ServiceError
    from attnsim._evaluate.report.model import Report
    from attnsim._evaluate.shipped import Catalogue, catalogue
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)
