"""Builds what a share link shows. The view is built anew, from only the parts that the link's maker chose."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, UserError
from mitigauge.base.spelling import spell_params
from mitigauge.insight.across_runs.fleet import Discretion
from mitigauge.insight.answers.model import Answer
from mitigauge.insight.states.kernel_lines import Redaction
from mitigauge.present.charts.model import Chart
from mitigauge.present.runs.redaction import redaction_for
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.pages import attribution, capacity
from mitigauge.present.views.pages.run import FINDINGS, PROBLEMS
from mitigauge.present.views.parts.evidence import evidence_listings
from mitigauge.present.views.registry import ViewName, built_view
from mitigauge.store.models.history import Point, TrackedRun
from mitigauge.store.models.results import RawOutput, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial
from mitigauge.store.models.sharing import Share
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.sharing.pseudonyms import Pseudonyms
from mitigauge.web.sharing.schemas import Shared
from mitigauge.web.sharing.service import GONE

Hide = Callable[[str], str]
# These tables hold only figures, so every link shows them.
_ALWAYS_SHOWN = (FINDINGS, attribution.BY_METRIC, capacity.FLEET, capacity.MIX, capacity.ASSUMED)
# The columns that hold a machine's name, or what an agent or a tool said.
_NOT_OUR_WORDS = ("Machine", "Problem")
# The keys under which a figure holds words for people. Any other string is one of Plotly's own values.
_TEXT_KEYS = {"text", "hovertext", "ticktext", "tickvals", "categoryarray", "meta", "name", "legendgroup", "x", "y"}


def shared_page(db: Session, share: Share, secret: str) -> Shared:
    named = _view_of(db, share, Discretion(quotes=_may_quote(share)))
    # Kernel lines are redacted first. Once a name in one had been replaced, the line would not be recognised.
    redaction = redaction_for(db, named.run_ids)
    runs = db.scalars(select(Run).where(Run.id.in_(named.run_ids))).all()
    # `hide` is for what people and tools wrote, and `tidy` for our own words, among which a parameter may name a host.
    hide: Hide = str
    tidy: Hide = str
    view = named
    if not share.host_names:
        pseudonyms = Pseudonyms(db, named.machines, named.run_ids)
        meaningful = {name.lower() for run in runs for name in (*run.workloads, *run.settings)}
        hide, tidy = pseudonyms.within, partial(pseudonyms.in_own_text, meaningful=meaningful)
        discretion = Discretion(pseudonyms.by_name, _may_quote(share), lambda text: hide(redaction.text(text)))
        view = _view_of(db, share, discretion)
    view = redaction.document(view)

    def is_chosen(part: Chart | Listing) -> bool:
        if isinstance(part, Chart) or part.title in _ALWAYS_SHOWN:
            return True
        return share.raw_output if part.title == PROBLEMS else share.states

    parts = list(filter(is_chosen, view.parts))
    if share.states:
        parts += redaction.document(evidence_listings(db, named.run_ids, named.machines))
    bare: list[Chart | Listing] = [
        _bare_chart(each, tidy) if isinstance(each, Chart) else _bare_listing(each, hide, tidy) for each in parts
    ]
    if share.raw_output:
        bare.append(_outputs(db, share, secret, hide, redaction))
    private = {redaction.text(run.notes) for run in runs}
    measured = func.coalesce(TrackedRun.measured_at, Run.finished_at, Run.created_at)
    dates = select(func.min(measured), func.max(measured)).select_from(Run).outerjoin(TrackedRun)
    first, last = db.execute(dates.where(Run.id.in_(named.run_ids))).one()
    if share.run_id:
        days = select(func.min(Point.measured_at)).where(Point.run_id == share.run_id, Point.occasion.is_not(None))
        first = db.scalar(days) or first
    title = share.saved_view.name if share.saved_view else view.title
    notes = [tidy(each) for each in view.notes if each not in private]
    notices = list(map(tidy, view.notices))
    answer = _bare_answer(view.answer, tidy)
    return Shared(
        view=View(
            hide(title),
            answer,
            tidy(view.subtitle),
            notes=notes,
            parts=bare,
            notices=notices,
            is_example=view.is_example,
        ),
        measured_from=first,
        measured_until=last,
        expires_at=share.expires_at,
    )


def shared_output(db: Session, share: Share, execution_id: int) -> str:
    """Returns what a tool printed in the shared run, if the link allows that, with private text hidden."""
    own = _executions(share).where(StoredExecution.id == execution_id)
    text = db.scalar(own.with_only_columns(RawOutput.text)) if share.raw_output else None
    if text is None or share.run_id is None:
        raise NotFound("This link shows no such output.")
    text, machines = redaction_for(db, [share.run_id]).text(text), get_run(db, share.run_id).machines
    return text if share.host_names else Pseudonyms(db, machines).within(text)


def _may_quote(share: Share) -> bool:
    """Says whether caveats may quote their reasons, which come from a run's problems and warnings."""
    return share.raw_output and share.states


def _view_of(db: Session, share: Share, discretion: Discretion) -> View:
    saved = share.saved_view
    name, choices = (saved.view, saved.choices) if saved else ("run", {"run": str(share.run_id)})
    try:
        view = built_view(db, cast(ViewName, name), choices, discretion)
    except UserError:
        raise NotFound(GONE) from None
    # If a choice no longer exists, the view falls back on another machine or run, which nobody chose to share.
    if not discretion.pseudonyms and any(choices.get(each.name, each.value) != each.value for each in view.choices):
        raise NotFound(GONE)
    return view


def _bare_answer(answer: Answer, hide: Hide) -> Answer:
    figure = answer.figure
    return replace(
        answer,
        headline=hide(answer.headline),
        caveats=[replace(each, message=hide(each.message)) for each in answer.caveats],
        details=list(map(hide, answer.details)),
        figure=figure and replace(figure, name=hide(figure.name), sides=hide(figure.sides)),
    )


def _bare_chart(chart: Chart, hide: Hide) -> Chart:
    """Returns the chart with `hide` applied to its words. Its links are removed, since each holds names and ids."""
    rows = [replace(each, place=hide(each.place), series=hide(each.series), link=None) for each in chart.rows]
    return replace(
        chart,
        machine="",
        title=hide(chart.title),
        subtitle=hide(chart.subtitle),
        scale=hide(chart.scale),
        value_heading=hide(chart.value_heading),
        figure=_reworded(chart.figure, hide),
        narrow=chart.narrow and replace(chart.narrow, layout=_reworded(chart.narrow.layout, hide)),
        rows=rows,
    )


def _reworded(part: Any, hide: Hide, key: str = "") -> Any:
    """Applies `hide` to each string of a Plotly figure that people can read."""
    if isinstance(part, dict):
        return {name: _reworded(each, hide, name) for name, each in part.items()}
    if isinstance(part, list | tuple):
        return [_reworded(each, hide, key) for each in part]
    return hide(part) if isinstance(part, str) and key in _TEXT_KEYS else part


def _bare_listing(part: Listing, hide: Hide, tidy: Hide) -> Listing:
    """Returns the table with names hidden, and without its links."""
    head = part.head[: len(part.head) - part.link_columns]
    by_column = [hide if heading in _NOT_OUR_WORDS else tidy for heading in head]
    rows = [row(*map(_bare_entry, each.entries, by_column)) for each in part.rows]
    return Listing(tidy(part.title), tidy(part.note), head, rows, hide(part.text), part.folded)


def _bare_entry(entry: Entry, hide: Hide) -> Entry:
    return Entry(hide(entry.text), folded=hide(entry.folded) if entry.folded else entry.folded)


def _executions(share: Share) -> Select[StoredExecution, Trial]:
    kept = select(StoredExecution, Trial).join_from(StoredExecution, Trial).join_from(StoredExecution, RawOutput)
    return kept.where(Trial.run_id == share.run_id)


def _outputs(db: Session, share: Share, secret: str, hide: Hide, redaction: Redaction) -> Listing:
    ordered = _executions(share).join(Trial.setting).order_by(FrozenSetting.machine_id, Trial.position)
    rows = [
        row(
            hide(trial.setting.machine.name),
            str(trial.round or ""),
            trial.setting.name,
            " ".join([execution.workload, *map(redaction.text, spell_params(execution.params))]),
            Entry("Output", f"/api/v1/shared/{secret}/outputs/{execution.id}"),
        )
        for execution, trial in db.execute(ordered.order_by(StoredExecution.id))
    ]
    return Listing("Raw output", head=["Machine", "Round", "Setting", "Workload", "Text"], rows=rows, folded=True)
