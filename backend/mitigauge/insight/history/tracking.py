"""Reduces a run to points: a level for each series, and a cost for each comparison that has one."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from mitigauge.base.collector import collector_paused
from mitigauge.base.digests import content_id
from mitigauge.base.grouping import groups_of
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.gaps import Asked
from mitigauge.insight.answers.marks import Mark, as_cost, level_mark, ratio_mark
from mitigauge.insight.answers.model import Finding, Findings, RunCaveat
from mitigauge.insight.history.situations import without_versions
from mitigauge.stats.inputs.occasions import by_occasion
from mitigauge.stats.model import Observation, Options, SeriesLevel
from mitigauge.stats.protection.standing import breadth
from mitigauge.stats.summaries.levels import levels_of, scale_of
from mitigauge.stats.trial_methods import overall
from mitigauge.store.bulk import add_missing, copy_rows
from mitigauge.store.history.tracked_runs import record_tracking, untracked_runs
from mitigauge.store.models.cases import case_columns
from mitigauge.store.models.history import Point, Track
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import Run
from mitigauge.store.results.observations import observations_of
from mitigauge_core.protocol import Caution

_POINT = {
    "track_id": "uuid",
    "run_id": "uuid",
    "measured_at": "timestamptz",
    "occasion": "date",
    "state_id": "uuid",
    "value": "float8",
    "low": "float8",
    "high": "float8",
    "widening": "float8",
    "is_primary": "bool",
    "is_dated": "bool",
    "outcome": "text",
    "caveats": "text[]",
    "breadth": "int4[]",
    "by_round": "jsonb",
    "circumstances": "jsonb",
    "method": "jsonb",
}


@dataclass(frozen=True)
class _Entry:
    mark: Mark
    # The latest observation of its series or, for a cost, of the more protected side.
    latest: Observation
    occasion: date | None


@collector_paused()
def track_run(db: Session, run_id: uuid.UUID) -> None:
    """Stores a run's points, unless the run is tracked already, is still live, or is in another worker's hands."""
    if not db.scalar(select(func.pg_try_advisory_xact_lock(run_id.int >> 65))):
        return
    names = db.scalar(select(Run.machines).where(Run.id.in_(untracked_runs().where(Run.id == run_id))))
    if names is None:
        return
    # Machines before the run, as deleting a run locks them.
    named = select(Machine.name, Machine.id).where(Machine.name.in_(names)).order_by(Machine.name)
    machine_ids = dict(db.execute(named.with_for_update(read=True, key_share=True)).all())
    run = db.get(Run, run_id)
    if run is None or run.deleted_at:
        return
    observations = observations_of(db, run)
    whole, parts = analysis_of(db, run, observations=observations), by_occasion(observations, run.baseline)
    entries: list[_Entry] = []
    for occasion, part in parts.items():
        levels = levels_of(part)
        found = whole if len(parts) == 1 else findings_on(run, part, run.baseline, Options())
        entries += (_Entry(level_mark(each), each.latest, occasion) for each in levels)
        entries += _costs(found.comparisons, levels, occasion)

    points = _store(db, run, _with_versions_as_circumstances(entries), machine_ids)
    caveats = [*whole.run_caveats, *_undirected(whole.comparisons)]
    summary = {"complete": whole.answer.complete, "caveats": list(map(asdict, caveats))}
    record_tracking(db, run.id, run.revision, max((each["measured_at"] for each in points), default=None), **summary)


def findings_on(run: Run, occasion: Sequence[Observation], baseline: str | None, options: Options) -> Findings:
    """Returns the findings for one date of an import, from that date's observations."""
    return findings_of(occasion, baseline, options, Asked(warnings=[Caution(**each) for each in run.cautions]))


def _costs(comparisons: Sequence[Finding], levels: Sequence[SeriesLevel], occasion: date | None) -> Iterator[_Entry]:
    level_of = {(each.latest.case_key, each.latest.setting, scale_of(each.latest)): each for each in levels}
    for each in comparisons:
        if each.relation != "cost":
            continue
        cost = as_cost(ratio_mark(each))
        protected, exposed = (
            level_of[each.case_key, side or "", scale_of(each)] for side in (cost.setting, cost.against)
        )
        method = overall((protected.method, exposed.method))
        cost = replace(cost, breadth=breadth(protected.latest, exposed.latest), method=method)
        yield _Entry(cost, protected.latest, occasion)


def _undirected(comparisons: Sequence[Finding]) -> list[RunCaveat]:
    """Makes caveats for comparisons whose protected side is unknown.

    Those give no cost, so views that mix runs would otherwise not know of them.
    """
    text = "Nothing says whether {0.setting} or {0.baseline} is the protected side, so that difference is not counted"
    unknown = (each for each in comparisons if "direction_unknown" in each.caveats)
    found = (
        RunCaveat("direction_unknown", text.format(each), each.machine, workload=each.workload) for each in unknown
    )
    return list(dict.fromkeys(found))


def _with_versions_as_circumstances(entries: Sequence[_Entry]) -> Iterator[_Entry]:
    """Turns parameters such as kernel into circumstances, so that a history goes on across their values.

    It does so only for dated rows, and not if one day has several of those values.
    """
    for own in groups_of(entries, lambda each: (each.mark.machine, each.mark.workload)):
        dates = [each.latest.measured_at for each in own]
        if not all(dates) or without_versions(own[0].mark.params) == own[0].mark.params:
            yield from own
            continue
        moved = [_without_versions(each) for each in own]
        places = {
            (each.mark.identity, each.mark.unit, time.date() if time else None)
            for each, time in zip(moved, dates, strict=True)
        }
        yield from moved if len(places) == len(own) else own


def _without_versions(entry: _Entry) -> _Entry:
    params = without_versions(entry.mark.params)
    versions = {name.casefold(): str(value) for name, value in entry.mark.params.items() if name not in params}
    latest = replace(entry.latest, circumstances={**versions, **entry.latest.circumstances})
    return _Entry(replace(entry.mark, params=params), latest, entry.occasion)


def _store(db: Session, run: Run, entries: Iterator[_Entry], machine_ids: dict[str, int]) -> list[dict[str, Any]]:
    tracks, points = {}, []
    for entry in entries:
        mark, latest = entry.mark, entry.latest
        track = case_columns(mark, machine_ids[mark.machine])
        track |= {"unit": latest.unit, "setting": mark.setting, "against": mark.against}
        track_id = content_id(track)
        tracks[track_id] = {"id": track_id, **track}
        points.append(
            {
                "track_id": track_id,
                "run_id": run.id,
                "measured_at": latest.measured_at or run.created_at,
                "occasion": entry.occasion,
                "state_id": latest.state_id,
                "value": mark.value,
                "low": mark.low,
                "high": mark.high,
                "widening": mark.widening,
                "is_primary": latest.primary,
                "is_dated": latest.measured_at is not None,
                "outcome": mark.outcome,
                "caveats": list(mark.caveats),
                "breadth": list(mark.breadth) or None,
                "by_round": mark.by_round or None,
                "circumstances": dict(latest.circumstances),
                "method": mark.method.for_point(),
            }
        )

    db.execute(delete(Point).where(Point.run_id == run.id))
    if points:
        add_missing(db, Track.__tablename__, tracks)
        copy_rows(db, Point.__tablename__, _POINT, ([each[name] for name in _POINT] for each in points))
    return points
