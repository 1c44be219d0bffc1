"""Counts and times requests, for Prometheus and the log. Neither gets a query or a path."""

import logging
import time
from http import HTTPMethod

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.monitoring.library_status import Status

log = logging.getLogger(__name__)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ["method", "route"]
        self.requests = Counter(
            "likeness_requests", "Requests.", [*labels, "status"], registry=registry
        )
        self.seconds = Histogram(
            "likeness_request_seconds", "Time to answer.", labels, registry=registry
        )
        self._gauges = {
            name: Gauge(f"likeness_{name}", about, registry=registry)
            for name, about in {
                "photos": "Photos in the library.",
                "files": "Files that hold them.",
                "failed_files": "Files that could not be decoded.",
                "offline_folders": "Folders that the last scan could not reach.",
                "open_jobs": "Jobs that are queued or running.",
            }.items()
        }

    def text(self, status: Status) -> bytes:
        offline = sum(not folder.online for folder in status.folders)
        values = (status.photos, status.files, status.failed_files, offline, len(status.jobs))
        for gauge, value in zip(self._gauges.values(), values, strict=True):
            gauge.set(value)
        return generate_latest(self._registry)


class Monitor:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noted)
        finally:
            if scope["type"] == "http":
                took, route = (
                    time.perf_counter() - start,
                    getattr(scope.get("route"), "path", "other"),
                )
                method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
                self._metrics.requests.labels(method, route, status).inc()
                self._metrics.seconds.labels(method, route).observe(took)
                level = logging.WARNING if status in (401, 403, 500) else logging.DEBUG
                log.log(level, "%s %s: %d in %.0f ms", method, route, status, 1000 * took)
