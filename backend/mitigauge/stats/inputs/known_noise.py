"""Reads what a run knows of its cases' noise in earlier runs. It needs no numpy."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from mitigauge.stats.case import Case, CaseKey

# For each case, the standard deviation of the logarithm of one round's ratio.
KnownNoise = Mapping[CaseKey, float]
NOTHING_KNOWN: KnownNoise = MappingProxyType({})
# With fewer metrics, a run cannot tell whether their earlier noise still holds, and so it borrows none.
FEWEST_KNOWN = 5


def read_known_noise(entries: Iterable[Mapping[str, Any]]) -> KnownNoise:
    """Reads the entries that a run, an archive or a JSON export holds."""
    return {_case(each).case_key: each["deviation"] for each in entries}


def _case(entry: Mapping[str, Any]) -> Case:
    # The key leaves out the unit and the direction.
    return Case(entry["machine"], entry["workload"], entry["params"], entry["metric"], "", "higher")
