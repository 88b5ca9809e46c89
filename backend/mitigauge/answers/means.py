"""Makes one mark of several."""

from collections.abc import Sequence
from dataclasses import replace

from mitigauge.analysis.summary import mean_of
from mitigauge.answers.marks import Mark, spell_mark
from mitigauge.answers.phrases import takes_time


def mean_mark(marks: Sequence[Mark]) -> Mark:
    """The geometric mean, with every caveat of its parts. The mean of one mark is that mark."""
    first = marks[0]
    if len(marks) == 1:
        return first
    mean, (least, *_, most) = mean_of(marks, first.margin), sorted(marks, key=lambda each: each.value)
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
        against=first.against and shared("against", "their baselines"),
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
        measured_at=max((each.measured_at for each in marks if each.measured_at), default=None),
        link=None,
    )


def cases_in(mark: Mark) -> list[Mark]:
    """The single figures that went into it, however many means lie between."""
    return [case for part in mark.parts for case in cases_in(part)] or [mark]
