"""Builds the steps from a less protected setting to the most protected, one factor at a time."""

import math
from collections.abc import Sequence

from mitigauge.stats.attribution.model import Step, Waterfall, name_levels
from mitigauge.stats.factors.explanation import Explanation
from mitigauge.stats.intervals import bounded_ratio
from mitigauge.stats.model import Comparison

_Part = tuple[str | None, bool, float]


def ends_of(explanation: Explanation, baseline: str | None) -> tuple[str, str]:
    """Chooses the settings at which the waterfall starts and ends.

    It ends at the most protected. It starts at the baseline if that is less protected, and else at the least protected.
    """
    protection: dict[str, int] = {}
    for index, result in enumerate(explanation.results):
        protection.setdefault(result.setting, sum(column[index] for column in explanation.levels.columns.values()))
    end = max(protection, key=lambda name: (protection[name], name == baseline))
    if baseline in protection and protection[baseline] < protection[end]:
        return baseline, end
    return min((name for name in protection if name != end), key=protection.__getitem__), end


def waterfall_of(explanation: Explanation, total: Comparison) -> Waterfall:
    settings = [each.setting for each in explanation.results]
    start, end = settings.index(total.baseline), settings.index(total.setting)
    parts: list[_Part] = []
    for term, value in explanation.shown.items():
        if change := term.column[end] - term.column[start]:
            parts.append((name_levels(term.levels), bool(change < 0), float(change) * value))
    parts.sort(key=lambda part: part[2])
    parts.append((None, False, math.log(total.ratio) - sum(part[2] for part in parts)))
    figures = (total.ratio, total.ci_low, total.ci_high, total.verdict)
    return Waterfall(total.baseline, total.setting, *figures, total.single_trial, _steps(parts))


def _steps(parts: Sequence[_Part]) -> list[Step]:
    steps, reached = [], 0.0
    for name, removed, value in parts:
        steps.append(Step(name, removed, bounded_ratio(value), bounded_ratio(reached + value) - bounded_ratio(reached)))
        reached += value
    return steps
