"""Health and metrics, for those who run the service."""

from collections.abc import Iterator

from flask import Response, jsonify
from flask_openapi3.blueprint import APIBlueprint
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from attnsim_service._queue.durable import LANES
from attnsim_service._store import jobs, schema, workers
from attnsim_service._store.database import Now
from attnsim_service._web.context import service

operations = APIBlueprint(
    "operations", __name__, operation_id_callback=lambda *, name, path, method: name
)


@operations.get("/healthz", responses={200: None, 503: None})
def health() -> Response:
    """Whether the database answers, and how many workers are alive"""
    with service().queue.database.read() as connection:
        alive = len(workers.alive(connection))
        return jsonify(status="ok", workers=alive, queued=jobs.count_queued(connection))


@operations.get("/metrics", responses={200: None})
def metrics() -> Response:
    """Gauges for Prometheus"""
    registry = CollectorRegistry()
    registry.register(_DatabaseGauges())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _DatabaseGauges(Collector):
    """Read from the database at each scrape, so all servers of a team give the same figures."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        column = schema.jobs.c
        states = GaugeMetricFamily("attnsim_jobs", "Jobs in each state", labels=["state"])
        lengths = GaugeMetricFamily("attnsim_queue_length", "Jobs that wait", labels=["lane"])
        waits = GaugeMetricFamily("attnsim_queue_wait_seconds", "The longest wait", labels=["lane"])
        with service().queue.database.read() as connection:
            for state, count in jobs.count_by_state(connection).items():
                states.add_metric([state], count)
            for lane in LANES:
                query = select(func.count(), Now() - func.min(column.queued_at))
                query = query.where(column.state == "queued", column.lane == lane)
                length, wait_s = connection.execute(query).one()
                lengths.add_metric([lane], length)
                waits.add_metric([lane], wait_s or 0)
            alive = len(workers.alive(connection))
        yield from (states, lengths, waits)
        yield GaugeMetricFamily("attnsim_workers", "Workers with a recent heartbeat", value=alive)
