"""Reads dates as people write them: 2018-01-09, 9.1.2018, 1/9/18 or 9 Jan 2018, each with or without a time."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cached_property
from typing import Optional

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3], month[:4])
}
_TIME = re.compile(
    r"(?:t|,? +)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_DAY, _MONTH, _YEAR = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]+)\.?", r"(?P<year>\d{4}|\d\d)"
_NAMED = (re.compile(rf"{_DAY}[- ]?{_MONTH}[-, ]*{_YEAR}"), re.compile(rf"{_MONTH}[- ]{_DAY}[-, ]+{_YEAR}"))
_DAY_FIRST, _MONTH_FIRST = "day first", "month first"


def date_reader(all_dates: Iterable[str]) -> Callable[[str], datetime]:
    """Returns a function that reads one of a file's dates. If day and month could be swapped, the others decide."""
    return _Dates(all_dates).date


class _Dates:
    def __init__(self, all_dates: Iterable[str]) -> None:
        self._all_dates = all_dates
        self._read: dict[str, datetime] = {}

    def date(self, text: str) -> datetime:
        """In UTC unless it gives an offset. Raises ValueError with the rest of a sentence that begins with the cell."""
        if text not in self._read:
            self._read[text] = self._choose(_readings(text))
        return self._read[text]

    def _choose(self, readings: dict[str, datetime]) -> datetime:
        if not readings:
            raise ValueError("is not a date. Write it as 2018-01-31, or 2018-01-31 14:30.")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if len(self._orders_shown) != 1:
            choices = " or ".join(each.date().isoformat() for each in readings.values())
            raise ValueError(f"may mean {choices}, and the file's other dates do not tell which. Write the year first.")
        return readings[next(iter(self._orders_shown))]

    @cached_property
    def _orders_shown(self) -> set[str]:
        certain = (readings for readings in map(_readings, set(self._all_dates)) if len(readings) == 1)
        return {order for readings in certain for order in readings} & {_DAY_FIRST, _MONTH_FIRST}


def _readings(text: str) -> dict[str, datetime]:
    """By the order of day and month that each takes for granted; "" where the spelling leaves no choice."""
    text = _WEEKDAY.sub("", " ".join(text.casefold().split()))
    clock = _TIME.search(text)
    readings = {}
    for order, (year, month, day) in _days(text[: clock.start()] if clock else text).items():
        # Such as a thirteenth month, which rules this order out.
        with suppress(ValueError):
            readings[order] = datetime.combine(date(_full_year(year), month, day), _time(clock))
    return readings


def _days(text: str) -> dict[str, tuple[int, int, int]]:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
        return {"": (year, month, day)}
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        # Those who write dots put the day first.
        if match[2] == ".":
            return {"": (year, second, first)}
        return {_DAY_FIRST: (year, second, first), _MONTH_FIRST: (year, first, second)}
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and match["month"] in _MONTH_NUMBERS:
            return {"": (int(match["year"]), _MONTH_NUMBERS[match["month"]], int(match["day"]))}
    return {}


def _full_year(year: int) -> int:
    """Two digits count from 1969, as in POSIX."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)


def _time(clock: Optional["re.Match[str]"]) -> time:
    if clock is None:
        return time(tzinfo=UTC)
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    zone = timezone(-offset if clock["sign"] == "-" else offset)
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), tzinfo=zone)
