"""Shortens what would name every machine of a large fleet. Answers and means are always made from all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mitigauge.insight.answers.marks import Mark, dearness
from mitigauge.present.charts.assembly import Draw
from mitigauge.present.charts.bars import draw_extremes
from mitigauge.present.views.model import Choice, View
from mitigauge.present.views.parts.choosing import Chooser

# The parameter that asks for every list in full, and its value.
LISTED, IN_FULL = "listed", "all"
MOST_LISTED = 100
_CHEAPEST = 25


def shortened(view: View, asked: Mapping[str, str]) -> View:
    """Cuts the lists of a view's sources, and the options that a search can find.

    This is only for a reply. A report or a share link needs every source, to know what it must hide.
    """
    if asked.get(LISTED) == IN_FULL:
        return view
    return replace(
        view,
        choices=list(map(_searched, view.choices)),
        machines=view.machines[:MOST_LISTED],
        run_ids=view.run_ids[:MOST_LISTED],
        sources_cut=max(len(view.machines), len(view.run_ids)) > MOST_LISTED,
    )


def _searched(choice: Choice) -> Choice:
    if choice.search is None or len(choice.options) <= MOST_LISTED:
        return replace(choice, search=None)
    return replace(choice, options=[each for each in choice.options if each.value == choice.value])


def choose_in_full(chooser: Chooser, machines: int) -> bool:
    """Says whether the tables are to list every machine. That is a choice only where there are many."""
    if machines <= MOST_LISTED:
        return True
    options = {"ends": "the dearest and the cheapest", IN_FULL: "every machine, which is slow"}
    return chooser.pick(LISTED, "Tables list", options, folded=True) == IN_FULL


def ranking_ends(marks: Sequence[Mark], in_full: bool) -> tuple[list[Mark], Draw]:
    """Picks the marks that a ranking lists, in their order, and gives the way to draw them.

    Beside the two ends it keeps the one that an answer would name, which need not have the lowest estimate.
    """
    if in_full or len(marks) <= MOST_LISTED:
        return list(marks), draw_extremes
    ranked = sorted(marks, key=lambda each: each.value)
    listed = set(map(id, [*ranked[: MOST_LISTED - _CHEAPEST], *ranked[-_CHEAPEST:], min(marks, key=dearness)]))
    rest = f"The table has {len(listed)} of the {len(marks):,}, from both ends."
    return [each for each in marks if id(each) in listed], lambda grid: draw_extremes(grid, rest)
