"""Works out when a cron expression is next due in a time zone. It uses no clock and no database."""

from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from mitigauge.base.errors import UserError
from mitigauge.base.time_zones import zone_named

_FIELDS = "five fields: minute, hour, day of month, month and day of week, such as '0 2 * * sat'"


def next_time(cron: str, time_zone: str, after: datetime) -> datetime:
    """Returns the first due time after `after`, in UTC.

    As in Debian's cron, a fixed time that the clocks skip or repeat comes once.
    """
    for time in _times(cron, after.astimezone(zone_named(time_zone))):
        # From within a repeated hour, cronsim may offer a time of its first pass.
        if time.astimezone(UTC) > after:
            return time.astimezone(UTC)
    raise UserError(f"The cron expression {cron!r} never comes due.")


def in_words(cron: str) -> str:
    return _times(cron, datetime.min).explain()


def _times(cron: str, start: datetime) -> CronSim:
    if len(cron.split()) != 5:
        raise UserError(f"A cron expression has {_FIELDS}.")
    try:
        return CronSim(cron, start)
    except (CronSimError, ValueError) as error:
        fault = error if isinstance(error, CronSimError) else "Bad number"
        raise UserError(f"{fault} in {cron!r}. A cron expression has {_FIELDS}.") from None
