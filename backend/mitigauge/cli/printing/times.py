"""Spells times and durations for the command line."""

from datetime import datetime, timedelta


def local_time(stamp: str) -> str:
    """Spells one of the service's timestamps in this host's time zone."""
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M %Z}"


def spell_duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
