"""What a request handler can reach."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flask import current_app
from sqlalchemy import Connection

from attnsim_service._errors import Refusal
from attnsim_service._queue.lifecycle import JobQueue
from attnsim_service._store import jobs
from attnsim_service._store.database import Row
from attnsim_service._web.models import JobPath

if TYPE_CHECKING:
    from attnsim import Catalogue


@dataclass(frozen=True)
class Service:
    """The queue, the catalogue and the tokens of one server."""

    queue: JobQueue
    catalogue: "Catalogue"
    #: With none, only pages and programs on this machine are answered.
    tokens: tuple[str, ...] = ()


def service() -> Service:
    """The service that the current request came to."""
    found: Service = current_app.extensions["attnsim"]
    return found


def job_or_404(connection: Connection, job_id: str) -> Row:
    """The job with this id, or else a refusal."""
    job = jobs.find(connection, JobPath(job_id=job_id).job_id)
    if job is None:
        raise Refusal(404, "not_found", f"there is no job {job_id[:64]}")
    return job
