"""Spells times for the command line."""

from datetime import datetime


def local_time(stamp: str) -> str:
    """Spells one of the service's timestamps in this host's time zone."""
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M %Z}"
