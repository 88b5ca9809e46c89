"""Shows one comparison in full: every sample, the two states, the warnings, and the way to exclude a trial."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from statistics import fmean, stdev

from pydantic import Field, Json
from sqlalchemy import select

from mitigauge.base.errors import NotFound
from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, spell_params, spell_value
from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.answer import answer_for, answer_with
from mitigauge.insight.answers.cases import params_order
from mitigauge.insight.answers.caveats import concerning
from mitigauge.insight.answers.marks import Mark, basic_caveats, ratio_mark, spell_interval, spell_mark
from mitigauge.insight.answers.model import Answer, Finding, RunCaveat
from mitigauge.insight.history.situations import without_versions
from mitigauge.insight.history.tracking import findings_on
from mitigauge.insight.states.differences import Observed, side_by_side
from mitigauge.present.charts.assembly import by_setting, chart_of, shared_sides
from mitigauge.present.charts.ministat_cases import ministat_text
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.samples import draw_samples
from mitigauge.present.runs.documents import observed_in
from mitigauge.present.views.model import Entry, ExcludableTrial, Listing, ListingRow, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.colours import slots_of
from mitigauge.present.views.parts.of_run import WantedRun
from mitigauge.present.views.parts.scope import MACHINE_AND_WORKLOAD
from mitigauge.present.views.parts.shifts import case_of
from mitigauge.stats.inputs.series import counted_samples
from mitigauge.stats.model import Options
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Run, Trial
from mitigauge.store.results.observations import load_trials, observations_of, result_views
from mitigauge.store.results.schemas import ResultView
from mitigauge.store.runs.lifecycle import get_run
from mitigauge_core.protocol import Params


class _Wanted(WantedRun):
    machine: str
    workload: str
    params: Json[Params] = Field(default_factory=dict)
    metric: str
    setting: str
    baseline: str
    # One of the dates of an import that has several.
    day: date | None = None


def comparison_view(fleet: Fleet, chooser: Chooser) -> View:
    db, wanted = fleet.db, chooser.read(_Wanted)
    run = get_run(db, wanted.run)
    sides = (wanted.baseline, wanted.setting)
    options = Options(skip_first=wanted.skip)
    only = [
        Series.machine_id == select(Machine.id).filter_by(name=wanted.machine).scalar_subquery(),
        Series.workload == wanted.workload,
        Series.params.contains(wanted.params),
        Series.metric == wanted.metric,
        Series.setting.in_(sides),
    ]
    if wanted.day:
        that_day = [each for each in observations_of(db, run) if each.occasion == wanted.day]
        found = findings_on(run, that_day, wanted.baseline, options)
        only.append(Result.measured_at.in_({each.measured_at for each in that_day}))
    else:
        found = analysis_of(db, run, wanted.baseline, options)
    params = _stored_params(wanted.params, [each.params for each in result_views(db, run, *only)])
    only.append(Series.params == params)
    results = sorted(result_views(db, run, *only), key=lambda each: (each.round or 0, sides.index(each.setting)))
    if len({each.setting for each in results}) < 2:
        raise NotFound(f"This run has no results of that case under both {wanted.baseline} and {wanted.setting}.")
    case = (wanted.machine, wanted.workload, params_order(params), wanted.setting)
    siblings = [
        each
        for each in found.comparisons
        if (each.machine, each.workload, params_order(each.params), each.setting) == case
    ]
    comparison = next((each for each in siblings if each.metric == wanted.metric), None)
    trials = load_trials(db, run)
    ids = {each.execution_id for each in results} - {None}
    executions: Executions = {
        each.id: each for each in db.scalars(select(StoredExecution).where(StoredExecution.id.in_(ids)))
    }
    ministat = ministat_text(observations_of(db, run, *only), wanted.baseline, wanted.skip)
    skipped = 1 if comparison and "shared_cold_sample" in comparison.caveats else wanted.skip or 0
    charts = [*([_figure(fleet, comparison)] if comparison else []), *_samples(fleet, results, trials, skipped)]
    listings = [
        *_warnings(comparison),
        _trials(run, results, trials, executions, skipped),
        _cpu_time(sides, results, trials, executions),
        *_other_metrics(run, [each for each in siblings if each is not comparison], wanted.skip),
        *_states(sides, results, trials, executions),
        *([Listing("ministat", _POOLING, text=ministat)] if ministat else []),
    ]
    parts: list[Chart | Listing] = [*charts, *(replace(each, folded=True) for each in listings)]
    shown = {kind: fleet.aliases.name(kind, getattr(wanted, kind)) for kind in MACHINE_AND_WORKLOAD}
    links = [
        Entry(
            "The run",
            address(f"/runs/{run.id}", machine=wanted.machine, baseline=wanted.baseline, skip=wanted.skip),
        ),
        Entry("History", address("/history", **shown, metric=wanted.metric, case=case_of(wanted.params))),
    ]
    title = f"{wanted.setting} against {wanted.baseline}: {wanted.workload} {wanted.metric}"
    subtitle = " · ".join([wanted.machine, *spell_params(params), *([str(wanted.day)] if wanted.day else []), run.name])
    run_caveats = concerning(found.run_caveats, wanted.machine, sides, [wanted.workload])
    answer = _answer(comparison, fleet.published_caveats(run_caveats))
    return View(
        title,
        answer,
        subtitle,
        parts=parts,
        links=links,
        machines=[wanted.machine],
        run_ids=[run.id],
        dearest=Source(run.id, wanted.machine),
    )


_POOLING = "It pools the samples of all trials, so its verdict may be surer than the one above, and less often right."
Trials = Mapping[uuid.UUID, Trial]
Executions = Mapping[int | None, StoredExecution]


def _stored_params(asked: Params, stored: Sequence[Params]) -> Params:
    """Finds the stored parameters that an address means.

    History follows dated rows without their kernel or microcode, so its links leave those parameters out.
    """
    exact, wider = (
        [each for each in stored if params_order(shown(each)) == params_order(asked)]
        for shown in (dict, without_versions)
    )
    return next(iter([*exact, *reversed(wider)]), asked)


def _answer(comparison: Finding | None, run_caveats: Sequence[RunCaveat]) -> Answer:
    if comparison is None:
        why = "Every trial of one side failed or is excluded."
        return answer_with((), run_caveats, findings=["There is nothing left to compare."], details=[why])
    each, mark = comparison, ratio_mark(comparison)
    before, after = (
        f"{spell_value(side.value, each.unit)} ({count(side.trials, 'trial')}, {count(side.samples, 'sample')})"
        for side in (each.baseline_side, each.setting_side)
    )
    details = [f"Its {each.metric} went from {before} under {each.baseline} to {after} under {each.setting}."]
    if each.paired:
        details.append("Trials are paired by round.")
    name = f"{each.workload} {each.metric}"
    return answer_for([mark], run_caveats, lambda _: name, details=details)


def _figure(fleet: Fleet, comparison: Finding) -> Chart:
    marks = [ratio_mark(comparison)]
    grid = by_setting([((comparison.metric,), marks[0])], slots_of(fleet.db, marks), "metric")
    return chart_of("summary", "The figure", shared_sides(marks), grid)


def _round(result: ResultView) -> str:
    return "single trial" if result.round is None else f"round {result.round}"


def _counts(result: ResultView, trials: Trials) -> bool:
    trial = trials[result.trial_id]
    return result.status == "ok" and trial.status == "finished" and trial.excluded_at is None


def _without_those_set_aside(result: ResultView, skip: int) -> ResultView:
    kept = counted_samples(result.samples, skip, result.better)
    if len(kept) == len(result.samples):
        return result
    mean, stddev = fmean(kept) if kept else None, stdev(kept) if len(kept) > 1 else None
    return replace(result, samples=kept, n=len(kept), mean=mean, stddev=stddev)


def _samples(fleet: Fleet, results: Sequence[ResultView], trials: Trials, skip: int) -> Iterator[Chart]:
    trimmed = (_without_those_set_aside(each, skip) for each in results if _counts(each, trials))
    counted = [each for each in trimmed if each.n]
    partial_view = sum(each.n for each in counted) < sum(each.n for each in results)
    for alike in groups_of(counted, lambda each: each.unit):
        marks = [
            Mark(
                **each.case_fields(),
                primary=each.primary,
                setting=each.setting,
                against=None,
                value=each.mean or 0,
                low=None,
                high=None,
                description=f"the mean of {count(each.n, 'sample')}",
                caveats=basic_caveats(trials[each.trial_id].observed() is not None, single_trial=False),
            )
            for each in alike
        ]
        grid = by_setting(
            (((_round(each),), mark) for each, mark in zip(alike, marks, strict=True)),
            slots_of(fleet.db, marks),
            "trial",
        )
        draw = partial(draw_samples, samples=[each.samples for each in alike])
        yield chart_of(
            "samples",
            "Every sample, by trial",
            ["what was excluded, failed or was set aside is only in the list of trials"] if partial_view else [],
            grid,
            draw,
        )


def _warnings(comparison: Finding | None) -> list[Listing]:
    rows = [row(each.message, each.advice) for each in comparison.warnings] if comparison else []
    return [Listing("Warnings", head=["Warning", "Advice"], rows=rows)] if rows else []


def _trials(run: Run, results: Sequence[ResultView], trials: Trials, executions: Executions, skip: int) -> Listing:
    def line(result: ResultView) -> ListingRow:
        trial, name = trials[result.trial_id], f"{result.setting}, {_round(result)}"
        samples = " ".join(f"{each:.12g}" for each in result.samples)
        kept = _without_those_set_aside(result, skip)
        amount = count(result.n, "sample")
        if kept.n < result.n:
            amount += f", {result.n - kept.n} set aside"
        if result.n > 0 and not samples:
            amount += ", as a summary"
        failure = result.problem or trial.problem or (result.status if trial.status == "finished" else trial.status)
        standing = f"excluded: {trial.exclusion_reason}" if trial.excluded_at else failure
        return row(
            name,
            "counts" if _counts(result, trials) else standing,
            "" if kept.mean is None else spell_value(kept.mean, result.unit),
            "" if kept.stddev is None else spell_value(kept.stddev),
            Entry(amount, folded=samples or None),
            Entry("Raw output", f"/api/v1/executions/{result.execution_id}/output")
            if result.execution_id in executions
            else "",
            trial=ExcludableTrial(run.id, trial.id, name, trial.excluded_at is not None),
        )

    note = "Excluding a trial takes it out of every comparison of this run."
    return Listing(
        "Trials",
        note,
        ["Trial", "Standing", "Mean", "Deviation", "Samples", "Output"],
        list(map(line, results)),
        link_columns=1,
    )


def _cpu_time(sides: Sequence[str], results: Sequence[ResultView], trials: Trials, executions: Executions) -> Listing:
    rows = []
    for side in sides:
        own = (executions.get(each.execution_id) for each in results if each.setting == side and _counts(each, trials))
        if usages := [each.usage for each in own if each and each.usage]:
            user, system = ([usage[name] for usage in usages] for name in ("user_seconds", "system_seconds"))
            share = f"{sum(system) / (sum(user) + sum(system)):.1%}" if sum(user) + sum(system) else ""
            rows.append(row(side, _spread(user), _spread(system), share))
    note = "Of the whole workload in one trial: the mean, the least and the most. Kernel mitigations add system time."
    return Listing(
        "User and system time",
        note if rows else "No agent recorded these.",
        ["Setting", "User", "System", "System’s share"],
        rows,
    )


def _spread(seconds: Sequence[float]) -> str:
    return f"{spell_value(fmean(seconds), 's')} ({spell_value(min(seconds))} to {spell_value(max(seconds))})"


def _other_metrics(run: Run, comparisons: Sequence[Finding], skip: int | None) -> list[Listing]:
    marks = [ratio_mark(each, run.id, skip) for each in comparisons]
    rows = [
        row(Entry(each.metric, each.address), spell_mark(each), spell_interval(each), each.finding) for each in marks
    ]
    return (
        [Listing("Other metrics of this case", head=["Metric", "Performance", "95% interval", "Finding"], rows=rows)]
        if rows
        else []
    )


def _states(
    sides: Sequence[str], results: Sequence[ResultView], trials: Trials, executions: Executions
) -> list[Listing]:
    def observed(side: str) -> Observed:
        result = min((each for each in results if each.setting == side), key=lambda each: not _counts(each, trials))
        execution = executions.get(result.execution_id)
        return observed_in(trials[result.trial_id], [execution] if execution else [])

    states = list(map(observed, sides))
    table = side_by_side(states)
    differing, same = (
        [row(each.name, *each.texts) for each in table if each.differs == wanted] for wanted in (True, False)
    )
    missing = " or ".join(side for side, own in zip(sides, states, strict=True) if own.state is None)
    note = f"No state was observed under {missing}, so this comparison is unverified." if missing else ""
    note = note or ("" if differing else "The two observed states are the same.")
    head = ["What", *sides]
    return [
        Listing("How the two states differ", note, head, differing),
        *([Listing("The rest of the state", "", head, same, folded=True)] if same else []),
    ]
