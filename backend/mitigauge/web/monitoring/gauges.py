"""Builds gauges for Prometheus."""

from collections.abc import Iterable, Sequence

from prometheus_client.core import GaugeMetricFamily


def gauge(
    name: str, meaning: str, labels: Sequence[str], rows: Iterable[tuple[Sequence[str], float | None]]
) -> GaugeMetricFamily:
    """Builds a gauge from rows of label values and a number. A row whose number is None is left out.

    Prometheus refuses a series that appears twice, so the last row with the same labels wins.
    """
    family = GaugeMetricFamily(f"mitigauge_{name}", meaning, labels=labels)
    for names, value in {tuple(names): value for names, value in rows}.items():
        if value is not None:
            family.add_metric(names, float(value))
    return family


def lone_gauge(name: str, meaning: str, value: float | None) -> GaugeMetricFamily:
    """Builds a gauge that has no labels."""
    return gauge(name, meaning, (), [((), value)])
