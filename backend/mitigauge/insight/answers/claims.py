"""Defines the claim: a sentence of an answer together with its one number, so that the two cannot disagree."""

from dataclasses import replace
from typing import NamedTuple

from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.means import cases_in
from mitigauge.insight.answers.model import KeyFigure
from mitigauge.insight.answers.titles import titles_of

_TELLING_BOUND = 0.9


class Claim(NamedTuple):
    sentence: str
    figure: KeyFigure | None = None
    # What the figure rests on. None stands for all of the answer's marks.
    mark: Mark | None = None


def cost_claim(sentence: str, mark: Mark, case: str) -> Claim:
    number, interval = phrases.cost_apart(mark)
    return Claim(sentence, KeyFigure(f"Cost: {case}", number, interval, spell_sides(mark)), mark)


def difference_claim(sentence: str, mark: Mark, case: str) -> Claim:
    number, interval = phrases.difference_apart(mark)
    return Claim(sentence, KeyFigure(f"Difference: {case}", number, interval, spell_sides(mark)), mark)


def unsettled_claim(sentence: str, mark: Mark, case: str) -> Claim:
    """Makes the claim of an inconclusive figure. It gives the most that may be lost, and never the estimate."""
    most = phrases.most_cost(mark)
    if not most or (mark.low or 0) >= 1:
        return Claim(sentence)
    what = "Cost" if mark.relation == "cost" else "Slowdown"
    # A wide bound in large type would be taken for the finding.
    is_telling = (mark.low or 0) >= _TELLING_BOUND
    number, interval = (f"up to {most}", "too noisy to tell") if is_telling else ("Too noisy", f"may be up to {most}")
    return Claim(sentence, KeyFigure(f"{what}: {case}", number, interval, spell_sides(mark)), mark)


def as_largest(claim: Claim) -> Claim:
    """Says of a figure that it was picked from several, so that nobody takes it for the typical one."""
    if claim.figure is None or claim.mark is None:
        return claim
    what, _, case = claim.figure.name.partition(":")
    mark = claim.mark
    # Beside a clear figure, a noisy one may be larger.
    kind = "clear " if mark.outcome != "inconclusive" else "possible " if mark.low else ""
    average = ", on average" if len(cases_in(mark)) > 1 else ""
    name = f"Largest {kind}{what.lower()}{average}:{case}"
    return claim._replace(figure=replace(claim.figure, name=name))


def spell_sides(mark: Mark) -> str:
    """Names the two settings of a ratio by their titles."""
    titles = titles_of([mark.setting, mark.against or ""])
    return f"“{titles[mark.setting]}” against “{titles[mark.against or '']}”"
