"""Chooses how many rounds a run has, where the user gave no number."""

from dataclasses import replace

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.durations import estimate_durations, is_wild_guess
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.stats.model import MAX_ROUNDS
from mitigauge_core.protocol import TrialMethod

_LONG_ROUNDS, _MOST_LONG_ROUNDS_UNTIL = 5, 30
# Fresh processes differ by a percent or two, and only rounds average that out. So up to this many short rounds take
# the place of each long one, as long as together they take no more than this share of its time.
_MOST_SHORT_PER_LONG, _SHARE_OF_LONG_TIME = 4, 0.6
# Nobody minds this long a wait, even if the long rounds would have been quicker.
_BRIEF_SECONDS = 30


def choose_rounds(db: Session, request: NewRun, one_round: MachinePlan) -> int:
    """Returns the rounds for one machine. In a run that goes on until its intervals are narrow, they are the most."""
    if request.rounds:
        return request.rounds
    if seconds := request.seconds_to_fill:
        return _rounds_in(db, one_round, seconds)
    rounds = _MOST_LONG_ROUNDS_UNTIL if request.until else _LONG_ROUNDS
    if not all(method.sliced for method in one_round.methods):
        return rounds
    short = estimate_durations(db, one_round)
    long = estimate_durations(db, replace(one_round, methods=[TrialMethod() for _ in one_round.methods]))
    fitting = short.rounds_in(short.preparation + max(_SHARE_OF_LONG_TIME * rounds * long.round, _BRIEF_SECONDS))
    if request.budget_seconds:
        fitting = min(fitting, short.rounds_in(request.budget_seconds))
    return min(max(fitting, rounds), _MOST_SHORT_PER_LONG * rounds)


def _rounds_in(db: Session, one_round: MachinePlan, seconds: float) -> int:
    durations = estimate_durations(db, one_round)
    if seconds < durations.least:
        raise UserError(f"{durations.about_first_round(one_round)}. Give it more time, or measure less.")
    # A second round is what makes the run plan again once the first has been timed.
    return min(max(durations.rounds_in(seconds), 2 if is_wild_guess(one_round, durations) else 1), MAX_ROUNDS)
