"""Sums up the noise control, which is one setting measured twice, in one line that stands for its comparisons."""

import math
import statistics
from collections.abc import Sequence
from decimal import ROUND_CEILING

from scipy import special

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.phrases import percent
from mitigauge.stats.intervals import ALPHA
from mitigauge.stats.protection.standing import CONTROL

# If chance gives so many misses less often than this, the line says that the control did not behave.
_SUSPICIOUS = 0.01


def is_control(setting: str, baseline: str | None) -> bool:
    """Says whether a comparison is of a setting with itself. Against another baseline, `as-is-again` is not."""
    return {setting, baseline} == {"as-is", CONTROL}


def is_folded(mark: Mark) -> bool:
    """Says whether the line stands for this figure. One in which the control differs from itself stays in view."""
    return is_control(mark.setting, mark.against) and not (mark.primary and _differs(mark))


def without_control(marks: Sequence[Mark]) -> list[Mark]:
    """Picks the figures to draw unasked. If a machine has only the control's, those show each case's precision."""
    compared = {each.machine for each in marks if not is_control(each.setting, each.against)}
    return [each for each in marks if each.machine not in compared or not is_folded(each)]


def noise_lines(marks: Sequence[Mark]) -> list[str]:
    """Returns the line about the control's figures among these marks, or no line if there are none."""
    controls = [each for each in marks if is_control(each.setting, each.against)]
    if not controls:
        return []
    bounded = [each for each in controls if each.low and each.high]
    if not bounded:
        return ["The noise control has no interval, so the size of the noise is unknown."]
    workloads = groups_of(bounded, lambda each: each.workload)
    sizes = list_briefly((f"{_precision(own)} for {own[0].workload}" for own in workloads), most=len(workloads))
    return [f"{_behaviour(bounded)} Noise leaves a precision of about {sizes}."]


def misses_too_often(marks: Sequence[Mark]) -> bool:
    """Says whether more of the control's intervals miss 1 than chance explains."""
    controls = [each for each in marks if is_control(each.setting, each.against) and each.low and each.high]
    missed = _misses(controls)
    return bool(missed and special.bdtrc(missed - 1, len(controls), ALPHA) < _SUSPICIOUS)


def _misses(controls: Sequence[Mark]) -> int:
    return sum(not (each.low or 0) <= 1 <= (each.high or 0) for each in controls)


def _behaviour(controls: Sequence[Mark]) -> str:
    total, missed = len(controls), _misses(controls)
    if total == 1:
        held = f"its interval {'misses' if missed else 'holds'} 1"
    else:
        held = f"{total - missed:,} of its {total:,} intervals hold 1"
    if any(map(_differs, controls)) or misses_too_often(controls):
        return f"The noise control did not behave: as-is differed from itself, and {held}."
    return f"The noise control behaved: {held}{', and chance explains the rest' if missed and total > 1 else ''}."


def _differs(mark: Mark) -> bool:
    return mark.outcome in ("slower", "faster")


def _precision(marks: Sequence[Mark]) -> str:
    """Words half the width of a workload's middle interval. For several machines it gives the range of those."""
    reaches = [
        statistics.median(math.sqrt((each.high or 1) / (each.low or 1)) - 1 for each in own)
        for own in groups_of(marks, lambda each: each.machine)
    ]
    ends = (
        f"±{percent(each, ROUND_CEILING)}" if each < 1 else "±100% or worse" for each in (min(reaches), max(reaches))
    )
    return " to ".join(dict.fromkeys(ends))
