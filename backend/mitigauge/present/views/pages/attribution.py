"""Shows what each factor of a run costs."""

from collections.abc import Sequence
from dataclasses import replace

from mitigauge.base.spelling import spell_percent
from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.analyses.schemas import RunAttribution
from mitigauge.insight.analyses.service import attribution_of
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.attribution import attribution_answer, costliest, costs_of
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import concerning
from mitigauge.insight.answers.model import AttributionFinding
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.waterfall import effects_chart, waterfall_chart
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.of_run import WantedRun, about, next_questions, warning_listing
from mitigauge.stats.model import Options
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.lifecycle import get_run

TITLE, BY_METRIC = "What costs what", "Factors by metric"
_PICKED = "This is the metric with the largest cost shown. The others may have less."


def attribution_view(fleet: Fleet, chooser: Chooser) -> View:
    wanted = chooser.read(WantedRun)
    run = get_run(fleet.db, wanted.run)
    found = published_attribution(fleet, run, wanted)
    warnings = warning_listing(found.warning_groups)
    if not found.attributions:
        links = next_questions(run, "attribution")
        return View(
            TITLE,
            found.answer,
            fleet.retold(run.name),
            parts=[warnings],
            links=links,
            machines=run.machines,
            run_ids=[run.id],
        )

    shown = {each.machine for each in found.attributions}
    machines = [name for name in run.machines if fleet.published(name) in shown]
    usual = next(name for name in machines if fleet.published(name) == costliest(found.attributions).machine)
    machine = chooser.pick("machine", "Machine", machines, usual, resets=["case"])
    own = [each for each in found.attributions if each.machine == fleet.published(machine)]
    cases, largest = named_cases(own), costliest(own)
    chosen = cases[chooser.pick("case", "Metric", list(cases), next(name for name in cases if cases[name] is largest))]
    conclusions = [each.conclusion for each in run.jobs if each.conclusion and each.machine.name == machine]
    parts: list[Chart | Listing] = [*charts_of(chosen)]
    if len(cases) > 1:
        parts.append(by_metric(run, machine, cases))
        if chosen is largest:
            chooser.notes.append(_PICKED)
    return View(
        TITLE,
        attribution_answer(own, concerning(found.run_caveats, fleet.published(machine)), chosen),
        about(fleet, run, machine),
        chooser.choices,
        notes=[*chooser.notes, *conclusions[-1:]],
        parts=[each for each in (*parts, warnings) if each.rows],
        links=next_questions(run, "attribution", machine),
        dearest=Source(run.id, machine),
        machines=[machine],
        run_ids=[run.id],
    )


def published_attribution(fleet: Fleet, run: Run, wanted: WantedRun) -> RunAttribution:
    """Gives the run's attribution, with only the machines' names and agents' words that the reader may see."""
    found = attribution_of(fleet.db, run, wanted.baseline, Options(skip_first=wanted.skip))
    own = [replace(each, machine=fleet.published(each.machine)) for each in found.attributions]
    run_caveats = fleet.published_caveats(found.run_caveats)
    return replace(found, attributions=own, run_caveats=run_caveats, answer=attribution_answer(own, run_caveats))


def named_cases(attributions: Sequence[AttributionFinding]) -> dict[str, AttributionFinding]:
    """Maps a name to each attribution, with the primary metrics first."""
    name = namer(attributions)
    return {name(each): each for each in sorted(attributions, key=lambda each: not each.primary)}


def charts_of(attribution: AttributionFinding) -> list[Chart]:
    waterfall = [waterfall_chart(attribution, attribution.waterfall)] if attribution.waterfall else []
    return [*waterfall, effects_chart(attribution)]


def by_metric(run: Run, machine: str, cases: dict[str, AttributionFinding]) -> Listing:
    primary = {name: each for name, each in cases.items() if each.primary} or cases
    rows = []
    for name, each in primary.items():
        costs, link = costs_of(each), address(f"/runs/{run.id}/attribution", machine=machine, case=name)
        shown = "; ".join(f"{effect.name}: {effect.finding}" for effect in costs) or "none"
        total = f"{spell_percent(each.waterfall.ratio)}, {each.waterfall.finding}" if each.waterfall else ""
        rows.append(row(Entry(name, link), shown, total))
    note = "Verdicts allow for all factors and primary metrics of this machine (Holm)."
    return Listing(BY_METRIC, note, ["Metric", "Costs shown", "Measured total"], rows)
