"""Words the warnings of runs whose length depended on their results."""

from mitigauge_core.protocol import Caution

_STAGED = Caution(
    "staged",
    "The data decided when this run ended, so its intervals are wider and its tests stricter than a fixed run's.",
    "Nothing to do: it keeps false alarms within 5%.",
)
_EXTENDED = Caution(
    "extended",
    "Rounds were added after the answer had been seen, so the intervals are wider and the tests stricter.",
    "Nothing to do: it keeps the chance of a false verdict over all the answers below 6%.",
)
WARNINGS_OF_STOPPING = {"fixed": [], "until": [_STAGED], "screening": [_STAGED], "extended": [_EXTENDED]}
