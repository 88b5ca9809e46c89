"""Defines the agent's exceptions. Each says how much it stops: a workload, a trial, a job or a command."""

from collections.abc import Iterable

# Of more names than the first number, a message lists only the second.
_MOST_KNOWN, _FEW_KNOWN = 100, 10


class AgentError(Exception):
    """Stops the command, which prints the message as one line."""


class SettingError(ValueError):
    """A setting cannot be made as it was asked for."""


class WorkloadError(Exception):
    """Fails one workload in one trial; the trial goes on."""


class TimedOut(WorkloadError):
    pass


class StateMismatch(Exception):
    """Voids the trial, because the observed state is not what the setting promises."""


class BootFailed(Exception):
    """Fails the trial, because the machine came back without the setting."""


class Cancelled(Exception):
    """Ends the job."""


class Paused(Cancelled):
    """Ends the job until the next maintenance window."""


class OutOfTime(Cancelled):
    """Ends the job with the rounds that it has."""


class Stopped(Cancelled):
    """Fails the job, wherever it is."""


class AwaitingBoot(Exception):
    """Suspends the job. It goes on in the next boot or, if none has come after `seconds`, in this one."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


def unknown_name(kind: str, name: str, known: Iterable[str], where: str = "") -> str:
    """Returns the message for a name that does not exist, with its near matches."""
    import bisect
    import difflib  # only here, to keep the idle agent small

    known = list(known)
    listed = ", ".join(known) or "none"
    if len(known) > _MOST_KNOWN:
        listed = f"{', '.join(known[:_FEW_KNOWN])} and {len(known) - _FEW_KNOWN:,} more"
        # Comparing thousands of names takes seconds, so only its neighbours in the alphabet are tried.
        known.sort()
        place = bisect.bisect(known, name.lower())
        known = known[max(place - _MOST_KNOWN, 0) : place + _MOST_KNOWN]
    best = max((difflib.SequenceMatcher(None, each, name.lower()).ratio() for each in known), default=0)
    near = difflib.get_close_matches(name.lower(), known, n=3, cutoff=max(0.6, best - 0.1))
    hint = f"Did you mean {' or '.join(near)}? " if near else ""
    return f"Unknown {kind} {name!r}{where}. {hint}Known: {listed}."
