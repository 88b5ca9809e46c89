"""Checks the rates that an agent reports, since estimates are made from them."""

from dataclasses import astuple, replace

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge_core.rates import RateObservation

MOST_GROUPS = 200
LONGEST_TEXT = 500
# No machine comes near this many events in a second. Sums and products of such rates stay finite.
_HIGHEST_RATE = 1e12
_MOST_REASONS = 50


def checked_observation(observation: RateObservation) -> RateObservation:
    """Returns the observation with its texts made safe to show, or raises UserError if it cannot be true."""
    # Each comparison is false for NaN.
    if not 0 < observation.seconds < 7 * 86400:
        raise UserError("Its length is not a possible number of seconds.")
    if observation.sampled_share is not None and not 0 <= observation.sampled_share <= 1:
        raise UserError("Its sampled share is not from 0 to 1.")
    if observation.sampling_error is not None and not 0 <= observation.sampling_error <= _HIGHEST_RATE:
        raise UserError("Its sampling error is negative, too large or not a number.")
    if len(observation.groups) > MOST_GROUPS:
        raise UserError(f"It has more than {MOST_GROUPS} groups.")
    for rates in (observation.rates, *(group.rates for group in observation.groups)):
        if not all(rate is None or 0 <= rate <= _HIGHEST_RATE for rate in astuple(rates)):
            raise UserError("A rate is negative, too large or not a number.")
    if len(observation.uncounted) > _MOST_REASONS:
        raise UserError(f"It names more than {_MOST_REASONS} things as uncounted.")
    return replace(
        observation,
        groups=[replace(group, name=shortened(group.name)) for group in observation.groups],
        uncounted={shortened(key): shortened(reason) for key, reason in observation.uncounted.items()},
    )


def shortened(text: str) -> str:
    """Spells out control characters and cuts a long text, since an odd name must not cost a machine its rates."""
    shown = printable(text[: LONGEST_TEXT + 1])
    return shown if len(shown) <= LONGEST_TEXT else f"{shown[: LONGEST_TEXT - 1]}…"
