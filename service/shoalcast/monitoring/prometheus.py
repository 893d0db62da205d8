"""The metrics' names and labels, and Prometheus's text format. Label values come from the configuration or the code."""

from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

_STEP, _INPUT, _FISHERY = ("step", "subject"), ("region", "variable"), ("fishery",)
GAUGES: dict[str, tuple[tuple[str, ...], str]] = {
    "database_up": ((), "Whether the database answered."),
    "poll_interval_seconds": ((), "How often the daemon should wake."),
    "step_last_success_timestamp_seconds": (_STEP, "When a step last worked."),
    "step_last_failure_timestamp_seconds": (_STEP, "When a step last failed."),
    "step_duration_seconds": (_STEP, "How long a step last took."),
    "step_failures_in_a_row": (_STEP, "Failures since a step last worked."),
    "forecast_last_issued_timestamp_seconds": (_FISHERY, "When the newest forecast went out on its issue date."),
    "forecast_state": (("fishery", "state"), "1 for the state of the newest forecast or, if none is current, why not."),
    "forecast_overdue": (_FISHERY, "Whether a deadline has passed with no forecast, in season and with a model."),
    "model_version": (_FISHERY, "The live model's version."),
    "input_age_seconds": (_INPUT, "From the start of the newest field's last day until now."),
    "input_age_limit_seconds": (_INPUT, "The age from which forecasts go without the variable."),
    "drift_deviations": (("fishery", "variable"), "Departure from the training years' season, in standard deviations."),
    "input_missing_ratio": (("fishery", "variable"), "Share of cells and days with no value in the last 30 days."),
    "unfamiliar_ratio": (_FISHERY, "Share of the sea that is unlike the waters in the logbook."),
    "skill": (("fishery", "score"), "Scores of tomorrow's forecast, as issued, on the newest records."),
    "expected_brier_skill": (_FISHERY, "What the live model's own tests promise."),
    "concerns": (("fishery", "kind"), "Feed faults, unusual oceans and lost skill that are current."),
    "outbox_messages": (("state",), "Alerts that wait to be sent, or were given up on."),
}


class Snapshot:
    """Gauges for one scrape."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._gauges: dict[str, Gauge] = {}

    def set(self, name: str, value: float | datetime | None, *labels: str) -> None:
        """What is not known is left out, never zero."""
        if value is None:
            return
        if name not in self._gauges:
            names, meaning = GAUGES[name]
            self._gauges[name] = Gauge(name, meaning, names, namespace="shoalcast", registry=self._registry)
        gauge = self._gauges[name].labels(*labels) if labels else self._gauges[name]
        gauge.set(value.timestamp() if isinstance(value, datetime) else value)

    def text(self) -> bytes:
        return generate_latest(self._registry)


class Requests:
    """The only metrics that live in the process. Prometheus allows for their starting again from zero."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._counts = Counter("shoalcast_requests", "Requests answered.", ("route", "status"), registry=self._registry)
        self._seconds = Histogram(
            "shoalcast_request_duration_seconds",
            "Time taken to answer.",
            ("route",),
            buckets=(0.01, 0.025, 0.1, 0.25, 1, 2.5, 10),
            registry=self._registry,
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._counts.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
