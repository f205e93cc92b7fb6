"""What `/metrics` reports. No label holds anything that a caller sent."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from facepad.server.replies import Refusal


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.verdicts = Counter(
            "facepad_verdicts", "Inputs judged.", ["kind", "verdict"], registry=registry
        )
        self.seconds = Histogram(
            "facepad_check_seconds", "Time to judge, with queueing.", ["kind"], registry=registry
        )
        self.sessions = Counter(
            "facepad_sessions",
            "Sessions that were opened and ended.",
            ["status"],
            registry=registry,
        )
        self.in_flight = Gauge(
            "facepad_in_flight", "Inputs being uploaded, queued or judged.", registry=registry
        )
        self._refusals = Counter(
            "facepad_refusals", "Inputs not judged.", ["status"], registry=registry
        )

    def counted(self, refusal: Refusal) -> Refusal:
        self._refusals.labels(refusal.status).inc()
        return refusal
