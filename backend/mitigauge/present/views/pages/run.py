"""Shows a whole run, for its report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import count, list_briefly, spell_params
from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.answer import answer_for, spell_tally
from mitigauge.insight.answers.attribution import costliest
from mitigauge.insight.answers.cases import shared_params, telling
from mitigauge.insight.answers.findings import by_setting
from mitigauge.insight.answers.marks import Mark, leading, level_mark
from mitigauge.insight.answers.model import AttributionFinding, RunCaveat
from mitigauge.insight.answers.noise import is_control, without_control
from mitigauge.present.charts.arrangement import charts_of, grid_along, largest_costs
from mitigauge.present.charts.assembly import chart_of
from mitigauge.present.charts.model import Chart
from mitigauge.present.runs.documents import run_detail
from mitigauge.present.runs.schemas import RunDetail
from mitigauge.present.views.model import Listing, View, row
from mitigauge.present.views.pages import attribution
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.of_run import WantedRun, warning_listing
from mitigauge.stats.model import Options
from mitigauge.stats.summaries.levels import levels_of
from mitigauge.store.models.runs import Run
from mitigauge.store.results.observations import observations_of
from mitigauge.store.runs.lifecycle import get_run

FINDINGS, PROBLEMS = "Findings", "Problems"


class WantedReport(WantedRun):
    # Whether to draw the noise control's comparisons too.
    control: bool = False


def run_view(fleet: Fleet, chooser: Chooser) -> View:
    db, wanted = fleet.db, chooser.read(WantedReport)
    run = get_run(db, wanted.run)
    detail, analysis = run_detail(db, run), analysis_of(db, run, wanted.baseline, Options(skip_first=wanted.skip))
    marks, run_caveats = (
        fleet.published_marks(analysis.comparisons, run, wanted.skip),
        fleet.published_caveats(analysis.run_caveats),
    )
    shown = marks if wanted.control else without_control(marks)
    slots = slots_of(fleet.db, [], run.settings)
    charts = charts_of(leading(shown), slots)
    attributed = attribution.published_attribution(fleet, run, wanted)
    levels = [] if marks else [level_mark(each) for each in levels_of(observations_of(db, run), wanted.skip)]
    levels = [replace(each, machine=fleet.published(each.machine)) for each in levels]
    for alike in groups_of(levels, lambda each: (each.machine, each.workload, each.metric, each.unit)):
        grid = grid_along(alike, next(iter(telling(alike)), ""), slots)
        charts.append(
            chart_of("cases", f"{alike[0].workload} {alike[0].metric}", spell_params(shared_params(alike)), grid)
        )
    if len(run.machines) > 1:
        charts = [replace(each, title=f"{each.title} on {each.machine}") for each in charts]
    factors = list(_attribution(run, attributed.attributions))
    is_screening = run.stopping == "screening"
    largest = largest_costs(shown, slots) if len(charts) > 1 else None
    # The first chart is the one that a report's first page has.
    every_part: list[Chart | Listing] = [
        *(factors if is_screening else []),
        *([largest] if largest else []),
        *charts,
        *([] if is_screening else factors),
        _findings(
            marks if wanted.control else [each for each in marks if not is_control(each.setting, each.against)],
            run_caveats,
        ),
        warning_listing(analysis.warning_groups),
        _problems(detail),
    ]
    return View(
        run.name,
        attributed.answer if is_screening else answer_for(marks, run_caveats),
        _subtitle(fleet, detail),
        notes=list(filter(None, [detail.method, detail.notice, run.notes])),
        parts=[each for each in every_part if each.rows],
        machines=run.machines,
        run_ids=[run.id],
        dearest=fleet.dearest_source(marks) or next((Source(run.id, each) for each in run.machines), None),
    )


def _subtitle(fleet: Fleet, run: RunDetail) -> str:
    day = local_date(run.started_at or run.created_at)
    parts = [
        f"Measured by {fleet.retold(run.credit)}" if run.credit else None,
        list_briefly(map(fleet.published, run.machines)),
        count(run.rounds, "round") if run.rounds else None,
        f"imported {day}" if run.kind == "imported" else day,
    ]
    return " · ".join(filter(None, parts))


def _findings(marks: Sequence[Mark], run_caveats: Sequence[RunCaveat]) -> Listing:
    several = len({each.machine for each in marks}) > 1
    rows = [
        row(f"{each.setting} on {each.machine}" if several else each.setting, spell_tally(each.verdicts), each.headline)
        for each in by_setting(marks, run_caveats)
    ]
    note = f"The verdicts are against {marks[0].against}." if marks else ""
    return Listing(FINDINGS, note, ["Setting", "Verdicts", "Main finding"], rows)


def _attribution(run: Run, found: Sequence[AttributionFinding]) -> Iterator[Chart | Listing]:
    """Draws the factors' costs for each machine on which the cost falls into more than one part."""
    for own in groups_of((each for each in found if len(each.effects) > 1), lambda each: each.machine):
        machine = own[0].machine
        where = f" on {machine}" if len(run.machines) > 1 else ""
        yield from (replace(each, title=each.title + where) for each in attribution.charts_of(costliest(own)))
        if len(own) > 1:
            listing = attribution.by_metric(run, machine, attribution.named_cases(own))
            yield replace(listing, note=f"On {machine}. {listing.note}")


def _problems(run: RunDetail) -> Listing:
    rows = [row(each.machine, each.setting or "", each.workload or "", each.message) for each in run.problems]
    return Listing(PROBLEMS, "Not everything was measured.", ["Machine", "Setting", "Workload", "Problem"], rows)
