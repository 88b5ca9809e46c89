"""Looks up a time zone by its IANA name."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from mitigauge.base.errors import UserError


def zone_named(name: str) -> ZoneInfo:
    if name not in _zone_names():
        raise UserError(f"Unknown time zone {name!r}. Name one such as Europe/Berlin or UTC.")
    return ZoneInfo(name)


@cache
def _zone_names() -> set[str]:
    return available_timezones() - {"localtime"}  # which would differ between the workers' hosts
