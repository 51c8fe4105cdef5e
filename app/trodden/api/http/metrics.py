import os

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from trodden.api.http.files import gives
from trodden.api.http.params import Admin, Db
from trodden.api.http.routing import Router
from trodden.services import health
from trodden.store.postgres.database import OUTAGES, Database

router = Router(tags=["operation"])

REQUESTS = Histogram(
    "trodden_request_seconds",
    "The time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.02, 0.1, 0.5, 2, 10, 60),
    registry=None,
)


class _Jobs(Collector):
    """Read from the database, so every replica reports the same, whichever worker ran them."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def collect(self) -> list[GaugeMetricFamily]:
        up = "trodden_database_up", "Whether the database answers."
        try:
            rows = health.job_counts(self.db)
        except OUTAGES:
            return [GaugeMetricFamily(*up, value=0)]
        labels = ["kind", "state"]
        jobs = GaugeMetricFamily(
            "trodden_jobs", "Jobs that are under way or failed.", labels=labels
        )
        age = GaugeMetricFamily(
            "trodden_oldest_job_seconds", "The oldest one's age.", labels=labels
        )
        for row in rows:
            jobs.add_metric([row.kind, row.state], row.count)
            age.add_metric([row.kind, row.state], row.oldest_s)
        return [GaugeMetricFamily(*up, value=1), jobs, age]


@router.get("/metrics", response_class=Response, responses=gives("text/plain"))
def get_metrics(db: Db, _: Admin) -> Response:
    """For Prometheus. Requests are summed over all processes of this `serve`."""
    registry = CollectorRegistry()
    registry.register(_Jobs(db))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUESTS)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
