"""Holds what the views of one run share."""

import uuid
from collections.abc import Sequence

from pydantic import BaseModel, Field

from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.caveats import concerning
from mitigauge.insight.answers.model import Answer, WarningGroup
from mitigauge.present.views.model import Entry, Listing, row
from mitigauge.store.models.runs import Run

_QUESTIONS = {"attribution": "What costs what", "advice": "Which setting to take", "capacity": "How many machines"}


class WantedRun(BaseModel):
    run: uuid.UUID
    baseline: str | None = None
    skip: int | None = Field(default=None, ge=0, le=10**6)


def next_questions(run: Run, but: str, machine: str | None = None, use: str | None = None) -> list[Entry]:
    """Links to the run and to its other questions.

    Advice and capacity pass on who runs code on the machine, so that both are about the same setting.
    """
    others = (
        Entry(title, address(f"/runs/{run.id}/{page}", machine=machine, use=None if page == "attribution" else use))
        for page, title in _QUESTIONS.items()
        if page != but
    )
    return [Entry("The run", address(f"/runs/{run.id}", machine=machine)), *others]


def advice_link(source: Source) -> Entry:
    return Entry(_QUESTIONS["advice"], address(f"/runs/{source.run_id}/advice", machine=source.machine))


def about(fleet: Fleet, run: Run, machine: str) -> str:
    """Words the subtitle of a view that is about one of a run's machines."""
    return f"For {fleet.published(machine)} · {fleet.retold(run.name)}"


def without_figures(fleet: Fleet, run: Run, machine: str, why: str) -> Answer:
    """Makes the answer to a question that the run cannot answer. It still names whatever the run lacks."""
    run_caveats = concerning(analysis_of(fleet.db, run).run_caveats, machine)
    return answer_with((), fleet.published_caveats(run_caveats), findings=[why])


def warning_listing(groups: Sequence[WarningGroup]) -> Listing:
    """Makes a row for each kind of warning. Where a kind has several messages, the others unfold under the first."""
    rows = []
    for group in groups:
        first, *others = (f"{each.text} In {each.about}." if each.about else each.text for each in group.messages)
        more = Entry(f"{first} And {len(others):,} more of this kind.", folded=" ".join(others))
        rows.append(row(more if others else first, group.advice))
    return Listing("Warnings", head=["Warning", "Advice"], rows=rows, folded=True)
