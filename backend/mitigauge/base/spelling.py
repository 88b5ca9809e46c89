"""Spells numbers, dates and lists for people."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal

from mitigauge_core.protocol import Scalar


def spell_params(params: Mapping[str, Scalar]) -> list[str]:
    return [f"{name}={spell_scalar(value)}" for name, value in params.items()]


def spell_levels(factors: Mapping[str, str]) -> str:
    return "-".join(f"{name}-{level}" for name, level in factors.items())


def spell_scalar(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def spell_ratio(ratio: float) -> str:
    return f"{ratio:.3f}" if 0.01 <= ratio < 100 else f"{ratio:.3g}"


def spell_percent(ratio: float) -> str:
    """Spells a ratio as a percentage, with the same digits as `spell_ratio`."""
    percent = Decimal(spell_ratio(ratio)).scaleb(2)
    return f"{percent:f}%" if 1e-6 <= ratio < 1e6 else f"{percent:g}%"


def spell_value(value: float, unit: str = "") -> str:
    rounded = float(f"{value:.4g}")
    number = f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e15 else f"{rounded:g}"
    return f"{number}{unit[1:]}" if unit.startswith("1/") else f"{number} {unit}".strip()


def spell_date(time: datetime) -> str:
    return time.astimezone(UTC).date().isoformat()


def spell_duration(seconds: float) -> str:
    """Spells a duration roughly, as 45 s, 26 min or 3 h 5 min."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def count(number: int, noun: str, plural: str = "") -> str:
    """Spells a number with its noun, such as "1 run" or "1,200 runs"."""
    word = noun if number == 1 else (plural or f"{noun}s")
    return f"{number:,} {word}"


def list_briefly(items: Iterable[str], most: int = 3) -> str:
    """Lists the distinct items in words, and shortens a long list to "a, b, c and 3 more"."""
    named = list(dict.fromkeys(items))
    if len(named) > most + 1:
        named = [*named[:most], f"{len(named) - most} more"]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
