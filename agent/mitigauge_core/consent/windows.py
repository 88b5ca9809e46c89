"""Reads maintenance windows, such as "Mon-Fri 22:00-06:00". The days are those on which a window opens."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = r"([01]?\d|2[0-3]|24(?=[:.]00))[:.]([0-5]\d)"
_WINDOW = re.compile(rf"([a-z ,-]*){_TIME}-{_TIME}")
_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES


def seconds_left(windows: Sequence[str], now: datetime) -> float | None:
    """Returns the seconds left in the window that `now`, a local time, lies in.

    That is 0 outside every window, and None if the windows set no limit.
    """
    spans = _spans(windows)
    if spans is None:
        return None
    monday = datetime(now.year, now.month, now.day) - timedelta(days=now.weekday())
    minute = (now - monday).total_seconds() / 60
    end = next((end for start, end in spans if start <= minute < end), None)
    # Subtract timestamps, since the clocks may change in between.
    return 0.0 if end is None else max((monday + timedelta(minutes=end)).timestamp() - now.timestamp(), 0.0)


def longest_seconds(windows: Sequence[str]) -> float | None:
    """Returns the length of the longest window, or None if the windows set no limit.

    It raises ValueError for a window that cannot be read.
    """
    spans = _spans(windows)
    return None if spans is None else max(end - start for start, end in spans) * 60.0


def _spans(windows: Sequence[str]) -> list[tuple[int, int]] | None:
    """Lists when the windows open and close, in minutes from Monday, or returns None if they set no limit.

    It covers last week, this week and next week, and joins windows that touch.
    """
    weekly = [span for window in windows for span in _read(window)]
    shifts = (-_WEEK_MINUTES, 0, _WEEK_MINUTES)
    joined: list[tuple[int, int]] = []
    for start, end in sorted((start + shift, end + shift) for start, end in weekly for shift in shifts):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined if joined and all(end - start < _WEEK_MINUTES for start, end in joined) else None


def _read(window: str) -> list[tuple[int, int]]:
    match = _WINDOW.fullmatch(re.sub(r"\s*(?:[-–—]|\bto\b)\s*", "-", " ".join(window.lower().split())))
    if match is None:
        raise ValueError(f'the window {window!r} is not like "Mon-Fri 22:00-06:00"')
    start, end = (int(match[hour]) * 60 + int(match[hour + 1]) for hour in (2, 4))
    if start - end in (0, _DAY_MINUTES):
        raise ValueError(f"the window {window!r} ends when it begins; a whole day is 00:00-24:00")
    end += _DAY_MINUTES if end < start else 0
    return [(day * _DAY_MINUTES + start, day * _DAY_MINUTES + end) for day in _days(match[1].rstrip(" ,"), window)]


def _days(text: str, window: str) -> list[int]:
    def number(name: str) -> int:
        found = next((index for index, day in enumerate(_DAYS) if len(name) >= 2 and day.startswith(name)), None)
        if found is None:
            raise ValueError(f"{name!r} in the window {window!r} is not a day, such as Mon")
        return found

    days: list[int] = []
    for item in ("mon-sun" if text in ("", "daily") else text).replace(",", " ").split():
        first, _, last = item.partition("-")
        length = (number(last or first) - number(first)) % 7 + 1
        days += [(number(first) + offset) % 7 for offset in range(length)]
    return days
