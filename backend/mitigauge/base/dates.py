"""Decides which dates a result can have."""

from datetime import UTC, datetime, timedelta

# A date with no offset is read as UTC, though its writer's day may have begun up to 14 hours earlier.
CLOCK_ALLOWANCE = timedelta(days=1)


def why_impossible(date: datetime) -> str | None:
    """Says why no result can have this date, if so. One from the future would hide every real one after it."""
    if date.year < 1900:
        return "the date lies before 1900"
    if date.replace(tzinfo=date.tzinfo or UTC) > datetime.now(UTC) + CLOCK_ALLOWANCE:
        return f"the date {date.date()} lies in the future"
    return None
