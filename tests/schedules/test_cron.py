from datetime import UTC, datetime

import pytest

from mitigauge.base.errors import UserError
from mitigauge.control.schedules.cron import next_time


def times(cron, zone, after, count):
    found = [datetime.fromisoformat(after).replace(tzinfo=UTC)]
    for _ in range(count):
        found.append(next_time(cron, zone, found[-1]))
    return [f"{each:%m-%d %H:%M}" for each in found[1:]]


def test_a_time_that_the_clocks_skip_comes_as_they_jump():
    assert times("30 2 * * *", "Europe/Berlin", "2026-03-28", 3) == ["03-28 01:30", "03-29 01:00", "03-30 00:30"]


def test_a_time_that_the_clocks_repeat_comes_once():
    assert times("30 2 * * *", "Europe/Berlin", "2026-10-24", 3) == ["10-24 00:30", "10-25 00:30", "10-26 01:30"]


def test_a_late_firing_inside_the_repeated_hour_does_not_come_due_again():
    assert times("30 2 * * *", "Europe/Berlin", "2026-10-25 01:10", 1) == ["10-26 01:30"]


def test_an_hourly_schedule_stays_hourly_through_the_change():
    assert times("0 * * * *", "Europe/Berlin", "2026-10-24 23:30", 3) == ["10-25 00:00", "10-25 01:00", "10-25 02:00"]


@pytest.mark.parametrize(
    ("cron", "zone", "message"),
    [
        ("* * * * * *", "UTC", "five fields"),
        ("@daily", "UTC", "five fields"),
        ("61 * * * *", "UTC", "Bad minute"),
        ("² * * * *", "UTC", "Bad "),
        ("0 0 31 2 *", "UTC", "Bad day-of-month"),
        ("0 0 */31 * mon#2", "UTC", "never comes due"),
        ("0 0 * * *", "Mars/Olympus", "Unknown time zone"),
        ("0 0 * * *", "localtime", "Unknown time zone"),
    ],
)
def test_bad_times_are_refused(cron, zone, message):
    with pytest.raises(UserError, match=message):
        times(cron, zone, "2026-01-01", 1)
