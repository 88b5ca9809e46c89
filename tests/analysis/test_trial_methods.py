"""Which results count as measured by one method."""

from types import SimpleNamespace

import pytest

from mitigauge.insight.history.methods import comparable_parts
from mitigauge.stats.trial_methods import BLOCKS, UsedMethod, overall


def used(sliced=False, pinned=False, **lengths):
    return UsedMethod.of_execution({"sliced": sliced, "pinned": pinned, "lengths": lengths}, {"seconds": 30, "n": 4})


@pytest.mark.parametrize(
    ("method", "is_like"),
    [
        (UsedMethod.of_execution(None, {}), True),
        (used(seconds=16), True),
        (used(seconds=0, n="x", unknown=3), True),
        (used(seconds=15), False),
        (used(seconds=20, n=2), False),
        (used(seconds=1e308, n=1e308), False),
        (used(sliced=True), False),
        (overall([used(), used(sliced=True)]), False),
    ],
)
def test_what_is_like_long_blocks(method, is_like):
    assert method.is_like(BLOCKS) == BLOCKS.is_like(method) == is_like


def test_pinning_alone_is_another_method():
    assert not used(sliced=True, pinned=True).is_like(used(sliced=True))


def test_costs_with_and_without_their_cold_samples_are_separate_histories():
    counted, warm = (SimpleNamespace(method=None, caveats=each) for each in ([], ["shared_cold_sample"]))
    assert list(comparable_parts([counted, warm, counted])) == [[counted, counted], [warm]]
