"""Holds the time zone of whoever reads a view, and spells times in it. Without a reader, the zone is UTC."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, time, tzinfo

from mitigauge.base.errors import UserError
from mitigauge.base.time_zones import zone_named

# A date without a time is stored at one of these in UTC: a table's at midnight, and a manifest's at noon.
BARE_TIMES = (time(0), time(12))
_ZONE: ContextVar[tzinfo] = ContextVar("zone", default=UTC)


@contextmanager
def read_in(zone_name: str | None) -> Iterator[tzinfo]:
    """Sets the reader's zone for the block. A zone that this host does not know stays UTC."""
    zone: tzinfo = UTC
    with suppress(UserError):
        zone = zone_named(zone_name) if zone_name else UTC
    token = _ZONE.set(zone)
    try:
        yield zone
    finally:
        _ZONE.reset(token)


def local(moment: datetime) -> datetime:
    """Moves a time to the reader's zone. A date that was given without a time stays that date."""
    in_utc = moment.astimezone(UTC)
    with suppress(OverflowError):
        return in_utc if in_utc.time() in BARE_TIMES else moment.astimezone(_ZONE.get())
    return in_utc


def local_date(moment: datetime) -> str:
    return local(moment).date().isoformat()


def local_time(moment: datetime) -> str:
    """Spells a date, with its time of day if it has one."""
    is_bare = moment.astimezone(UTC).time() in BARE_TIMES
    return local_date(moment) if is_bare else f"{local_date(moment)} {local(moment):%H:%M}"
