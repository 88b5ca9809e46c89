"""Makes one mark of several."""

from collections.abc import Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.classes import is_microbenchmark
from mitigauge.insight.answers.marks import Mark, as_cost, spell_mark
from mitigauge.insight.answers.phrases import takes_time
from mitigauge.stats.summaries.means import Mean, mean_of
from mitigauge.stats.trial_methods import overall


def mean_mark(marks: Sequence[Mark]) -> Mark:
    """Returns the geometric mean, with every caveat of its parts. The mean of one mark is that mark."""
    first = marks[0]
    if len(marks) == 1:
        return first
    mean = mean_of(marks, first.margin)
    least, *_, most = sorted(marks, key=lambda each: each.value)
    caveats = tuple(dict.fromkeys(code for each in marks for code in each.caveats))
    outcome = first.outcome if all(each.outcome in (None, "changed nothing") for each in marks) else mean.verdict
    # Parts of different kinds make a mean of performance, which has no unit.
    is_of_one_kind = first.against is None or all(map(takes_time, marks))

    def shared(name: str, otherwise: str) -> str:
        return str(getattr(first, name)) if len({getattr(each, name) for each in marks}) == 1 else otherwise

    return replace(
        first,
        machine=shared("machine", ""),
        workload=shared("workload", ""),
        metric=shared("metric", ""),
        unit=first.unit if is_of_one_kind else "",
        better=first.better if is_of_one_kind else "higher",
        setting=shared("setting", "several settings"),
        against=shared("against", "their baselines") if first.against else first.against,
        params={
            name: value for name, value in first.params.items() if all(each.params.get(name) == value for each in marks)
        },
        value=mean.value,
        by_round=mean.by_round,
        low=mean.low,
        high=mean.high,
        widening=mean.widening,
        outcome="inconclusive" if outcome == "equivalent" and "stalled" in caveats else outcome,
        caveats=caveats,
        notes=(f"mean of {len(marks)}, from {spell_mark(least)} to {spell_mark(most)}",),
        next_step="",
        parts=marks,
        method=overall(each.method for each in marks),
        measured_at=max((each.measured_at for each in marks if each.measured_at), default=None),
        link=None,
    )


def whole_costs(marks: Sequence[Mark]) -> list[Mark]:
    """Gives the cost from a weaker setting to a stronger one, for each case whose baseline lies between the two.

    Each comparison then holds only a part of that cost. Of several settings, it takes those that cost the most, and
    those that may.
    """
    costs = [each for each in marks if each.relation == "cost" and not each.is_noise]
    if len({each.against_protected for each in costs}) < 2:
        return []
    wholes = []
    for own in groups_of(costs, lambda each: (each.source, each.workload, each.key_in_workload, each.against)):
        sides = groups_of(sorted(own, key=lambda each: each.against_protected), lambda each: each.against_protected)
        if len(sides) == 2:
            costliest = [min(side, key=_by_cost) for side in sides]
            maybe_costliest = [min(side, key=_by_possible_cost) for side in sides]
            wholes.append(_whole_cost(*costliest))
            if maybe_costliest != costliest:
                wholes.append(_whole_cost(*maybe_costliest))
    return wholes


def _by_cost(mark: Mark) -> float:
    return as_cost(mark).value


def _by_possible_cost(mark: Mark) -> float:
    return as_cost(mark).low or 0


def _whole_cost(stronger: Mark, weaker: Mark) -> Mark:
    """Multiplies the costs on the two sides of the baseline into one.

    Their product is the square of their geometric mean, and so are the ends of its interval.
    """
    parts = [stronger, as_cost(weaker)]
    mean = mean_of(parts)
    low, high = (None if end is None else end**2 for end in (mean.low, mean.high))
    verdict = Mean(mean.value**2, low, high, widening=mean.widening, margin=stronger.margin).verdict
    caveats = tuple(dict.fromkeys(code for each in parts for code in each.caveats))
    # Only the parts' verdicts allow for the number of cases, so one of them must bear this one out.
    is_borne_out = any(each.outcome == verdict and "many_machines" not in each.caveats for each in parts)
    is_shown = "stalled" not in caveats if verdict == "equivalent" else is_borne_out
    return replace(
        stronger,
        against=weaker.setting,
        value=mean.value**2,
        low=low,
        high=high,
        by_round={},
        outcome=verdict if is_shown else "inconclusive",
        caveats=caveats,
        next_step="",
        parts=[stronger, weaker],
        link=None,
    )


def is_of_microbenchmarks(mark: Mark) -> bool:
    return all(is_microbenchmark(each.workload) for each in cases_in(mark))


def cases_in(mark: Mark) -> list[Mark]:
    """Lists the marks of the single cases that went into a mean, however many means lie between."""
    return [case for part in mark.parts for case in cases_in(part)] or [mark]
