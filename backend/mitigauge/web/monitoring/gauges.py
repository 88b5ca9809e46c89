from collections.abc import Iterable, Sequence

from prometheus_client.core import GaugeMetricFamily


def gauge(
    name: str, meaning: str, labels: Sequence[str], rows: Iterable[tuple[Sequence[str], float | None]]
) -> GaugeMetricFamily:
    """A value of None is unknown, and left out. Prometheus refuses a series twice, so the last of equals counts."""
    family = GaugeMetricFamily(f"mitigauge_{name}", meaning, labels=labels)
    for names, value in {tuple(names): value for names, value in rows}.items():
        if value is not None:
            family.add_metric(names, float(value))
    return family


def lone_gauge(name: str, meaning: str, value: float | None) -> GaugeMetricFamily:
    return gauge(name, meaning, (), [((), value)])
