"""Computes absolute values with their intervals, from the same trials and samples as the ratios."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from mitigauge.base.grouping import groups_of
from mitigauge.stats.case import Case
from mitigauge.stats.inputs.batch import read_samples
from mitigauge.stats.inputs.packed import in_portions
from mitigauge.stats.inputs.pairing import group_by_case
from mitigauge.stats.inputs.series import Series, count_values, read_series
from mitigauge.stats.intervals import ALPHA, LARGEST_LOG
from mitigauge.stats.model import Observation, SeriesLevel
from mitigauge.stats.moments import Groups, Moments
from mitigauge.stats.trial_methods import overall
from mitigauge_core.formats.units import normalise
from mitigauge_core.protocol import Better


def levels_of(observations: Sequence[Observation], skip_first: int | None = None) -> list[SeriesLevel]:
    """Returns the level of each series that has a usable sample. The samples of a single trial stand in for trials.

    Every sample counts unless `skip_first` is given, so that a level means the same in every run.
    """
    read = (
        (alike[0], read_series(alike, alike[0], skip_first or 0))
        for by_setting in group_by_case(observations)
        for members in by_setting.values()
        for alike in groups_of(members, scale_of)
    )
    usable = ((reference, series) for reference, series in read if series.usable)
    portions = in_portions(usable, lambda each: count_values(each[1].usable))
    return [level for portion in portions for level in _levels(portion)]


def _levels(usable: Sequence[tuple[Observation, Series]]) -> list[SeriesLevel]:
    logs = _logarithms([series for _, series in usable])
    reach = special.stdtrit(np.maximum(logs.n - 1, 1), 1 - ALPHA / 2) * np.sqrt(logs.variance / logs.n)
    return [
        _level(reference, series, mean, each_reach if n > 1 else None)
        for (reference, series), n, mean, each_reach in zip(usable, logs.n, logs.mean, reach, strict=True)
    ]


def scale_of(case: Case) -> tuple[str, Better]:
    """Returns a key that is equal for values that can be converted into each other."""
    return normalise(case.unit)[0], case.better


def _logarithms(all_series: Sequence[Series]) -> Moments:
    by_series = Groups([len(series.usable) for series in all_series])
    samples, by_result = read_samples([result for series in all_series for result in series.usable])
    of_samples = samples.logarithms().pooled(by_result).pooled(by_series)
    of_trials = Moments.of_each(np.log(samples.pooled(by_result).mean)).pooled(by_series)
    return of_samples.where(by_series.sizes == 1, of_trials)


def _level(reference: Observation, series: Series, mean: float, reach: float | None) -> SeriesLevel:
    counted = [each for result in series.usable for each in result.observations]
    in_its_unit = [each for each in counted if each.unit == reference.unit] or [reference]
    latest = max(reversed(in_its_unit), key=lambda each: each.measured_at.timestamp() if each.measured_at else 0)
    stalled = [result for result in series.results if result.stalls]
    if any(len(series.usable) == 1 or not (result.samples or result.summaries) for result in stalled):
        reach = None
    if reach is not None:
        step = max(result.resolution for result in series.usable)
        # Values that tie are known no better than the timer's step.
        reach = max(reach, math.log1p(step / math.exp(mean)))
    return SeriesLevel(
        latest=latest,
        value=math.exp(mean),
        low=None if reach is None else math.exp(max(mean - reach, -LARGEST_LOG)),
        high=None if reach is None else math.exp(min(mean + reach, LARGEST_LOG)),
        trials=len(series.usable),
        verified=all(each.vulnerabilities is not None for each in counted),
        stalled=bool(stalled),
        method=overall(each.method for each in counted),
    )
