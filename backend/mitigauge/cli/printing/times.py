"""Spells times and durations for the command line."""

from datetime import datetime


def local_time(stamp: str) -> str:
    """Spells one of the service's timestamps in this host's time zone."""
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M %Z}"


def spell_duration(seconds: float) -> str:
    """Spells a duration roughly, as 45 s, 26 min or 3 h 5 min."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
