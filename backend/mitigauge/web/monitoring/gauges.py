"""Writes gauges in the text format of Prometheus. Its client library takes seconds over those of a large fleet."""

from collections.abc import Iterable, Sequence
from functools import cache

from prometheus_client.utils import floatToGoString

_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", '"': r"\""})


def gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[tuple[Sequence[str], float | None]]) -> str:
    """Writes a gauge from rows of label values and a number. A row whose number is None is left out.

    Prometheus refuses a series that appears twice, so the last row with the same labels wins.
    """
    name = f"mitigauge_{name}"
    # The labels are sorted by name, as the client library writes them.
    pairs = ",".join(f'{label}="{{{labels.index(label) + 1}}}"' for label in sorted(labels))
    line = (name + (f"{{{{{pairs}}}}}" if labels else "") + " {0}\n").format
    escaped, spelled = cache(lambda text: text.translate(_ESCAPES)), cache(floatToGoString)
    values = {tuple(names): value for names, value in rows}
    lines = (line(spelled(value), *map(escaped, names)) for names, value in values.items() if value is not None)
    return f"# HELP {name} {meaning}\n# TYPE {name} gauge\n{''.join(lines)}"


def lone_gauge(name: str, meaning: str, value: float | None) -> str:
    """Writes a gauge that has no labels."""
    return gauge(name, meaning, (), [((), value)])
