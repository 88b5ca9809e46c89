"""Moments and durations, as the command line shows them."""

from datetime import datetime, timedelta


def local_time(stamp: str) -> str:
    """One of the service's times, by this host's clock."""
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M %Z}"


def spell_duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
