"""Reads a run's results back, for the statistics and for the API."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Text, bindparam, cast, func, select, type_coerce
from sqlalchemy.orm import Session, aliased, joinedload, selectinload
from sqlalchemy.types import NullType

from mitigauge.base.collector import collector_paused
from mitigauge.base.dates import CLOCK_ALLOWANCE
from mitigauge.base.digests import content_id
from mitigauge.stats.inputs.occasions import with_occasions
from mitigauge.stats.inputs.packed import Packed, copy_of
from mitigauge.stats.model import Observation, Summary
from mitigauge.stats.trial_methods import BLOCKS, UsedMethod
from mitigauge.store.database import Json
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState
from mitigauge.store.results.circumstances import known, machine_circumstances
from mitigauge.store.results.conditions import cautions_about
from mitigauge.store.results.observed_levels import mitigations_digest, observed_levels
from mitigauge.store.results.schemas import ResultView
from mitigauge_core.protocol import Caution, Conditions, Params, State
from mitigauge_core.state.differences import mitigation_levels

_STATE = TypeAdapter(State)
_BATCH_ROWS = 2000
_REMEMBERED = 4096
_NO_CASE: dict[str, Any] = {"workload": "", "params": {}, "metric": "", "unit": "", "better": "lower"}
_MEASURED, _HOST = aliased(TrialState), aliased(TrialState)
# Results for which this is equal have the same context. An import may have a million trials, and only two contexts.
_LIKENESS = func.format(
    "%s %s %s %s %s %s",
    *(Trial.setting_id, Trial.snapshot_id, Trial.attempt, _MEASURED.state_id, _HOST.state_id, Result.execution_id),
)
_CASE = (Series.workload, cast(Series.params, Text), Series.metric, Series.unit, Series.better)
# With no type, SQLAlchemy does not copy each list.
_SAMPLES = type_coerce(Result.samples, NullType)
_OBSERVED: tuple[Any, ...] = (
    *(_LIKENESS, cast(Result.trial_id, Text), Result.execution_id, Trial.round, _SAMPLES, Result.plan),
    *(Result.n, Result.mean, Result.stddev, Result.resolution, Result.last_digit, Result.measured_at),
    *(Result.is_primary, *_CASE),
)
# A run's results in the order in which it names its settings, whatever order they were measured in.
_RESULTS = (
    select(
        *(Result.trial_id, Result.execution_id, Result.is_primary.label("primary"), Result.status, Result.problem),
        *(Result.samples, Result.n, Result.mean, Result.stddev, Result.measured_at),
        *(Series.workload, Series.params, Series.metric, Series.unit, Series.better),
    )
    .select_from(Result)
    .join(Series)
    .join(Trial)
    .join(FrozenSetting)
    .where(Trial.run_id == bindparam("run"))
    .order_by(FrozenSetting.position, FrozenSetting.machine_id, Trial.round, Result.id)
)
_USABLE = (
    _RESULTS.with_only_columns(*_OBSERVED)
    .outerjoin(_MEASURED, (_MEASURED.trial_id == Trial.id) & (_MEASURED.role == "measured"))
    .outerjoin(_HOST, (_HOST.trial_id == Trial.id) & (_HOST.role == "host"))
    .where(Result.status == "ok", Trial.status == "finished", Trial.excluded_at.is_(None))
    .execution_options(stream_results=True, binary=True)
)


def load_trials(db: Session, run: Run, *only: ColumnElement[bool]) -> dict[uuid.UUID, Trial]:
    trials = db.scalars(
        select(Trial)
        .where(Trial.run_id == run.id, *only)
        .options(
            joinedload(Trial.setting).joinedload(FrozenSetting.machine),
            selectinload(Trial.states),
            selectinload(Trial.snapshot),
        )
    )
    return {trial.id: trial for trial in trials}


@collector_paused()
def observations_of(db: Session, run: Run, *only: ColumnElement[bool]) -> Sequence[Observation]:
    """Returns the good results of the finished trials that nobody excluded. `only` narrows the query.

    The rows come in batches, and are kept packed, since there may be a million.
    """
    is_from_elsewhere = run.kind == "imported" and not run.jobs
    contexts: dict[str, dict[str, Any]] = {}
    case_of = cache(partial(_case, cache(_params)))
    # Equal rounds, times and digits share one object.
    shared: Callable[[Any], Any] = lru_cache(_REMEMBERED, typed=True)(lambda value: value)
    time_of = lru_cache(_REMEMBERED)(partial(_date_as_given, run)) if is_from_elsewhere else shared

    @lru_cache(_REMEMBERED)
    def blank_of(likeness: str, plan: str | None, resolution: float | None, primary: bool) -> Observation:
        """Makes an outline that lacks only its case."""
        context = contexts[likeness]
        if plan:
            context = context | {"circumstances": context["circumstances"] | {"query plan": plan}}
        return Observation(**_NO_CASE, **context, resolution=resolution, primary=primary)

    @cache
    def outline_of(likeness: str, plan: str | None, resolution: float | None, primary: bool, *case: str) -> Observation:
        outline = copy_of(blank_of(likeness, plan, resolution, primary))
        outline.__dict__.update(case_of(*case))
        return outline

    observations = Packed()
    query = _USABLE.where(*only) if only else _USABLE
    for rows in db.connection().execute(query, {"run": run.id}).partitions(_BATCH_ROWS):
        contexts |= _contexts(db, run, {row[0]: row for row in rows if row[0] not in contexts})
        # By position, which is several times quicker than by name.
        for likeness, _, _, number, samples, plan, n, mean, stddev, resolution, digit, time, primary, *case in rows:
            observations.add(
                outline_of(likeness, plan, resolution, primary, *case),
                shared(number),
                time_of(time),
                samples,
                Summary(n, mean, stddev) if n and not samples else None,
                shared(digit),
            )
    return with_occasions(observations) if is_from_elsewhere else observations


def _case(
    params_of: Callable[[str], Params], workload: str, params: str, metric: str, unit: str, better: str
) -> dict[str, Any]:
    return {"workload": workload, "params": params_of(params), "metric": metric, "unit": unit, "better": better}


def _params(stored: str) -> Params:
    return dict(sorted(json.loads(stored).items()))


def _date_as_given(run: Run, stored: datetime) -> datetime | None:
    """Returns the date that the source gave, or None if it gave none or an impossible one.

    A file with no date is stored with the date of its import, and earlier releases accepted dates in the future.
    """
    is_undated = run.import_digest is not None and stored == run.created_at
    return None if is_undated or stored > run.created_at + CLOCK_ALLOWANCE else stored


def _contexts(db: Session, run: Run, examples: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """Returns the fields that results of each likeness share, given the row of one of them."""
    if not examples:
        return {}
    keys = {likeness: (uuid.UUID(trial), execution) for likeness, (_, trial, execution, *_) in examples.items()}
    wanted = Trial.id.in_({trial for trial, _ in keys.values()})
    trials = load_trials(db, run, wanted)
    executed = {execution for _, execution in keys.values() if execution}
    found = db.scalars(select(StoredExecution).where(StoredExecution.id.in_(executed))) if executed else ()
    executions = {each.id: each for each in found}
    links = {(link.role, link.state_id): link for trial in trials.values() for link in trial.states}
    levels = {key: _levels(link) for key, link in links.items()}
    digests = {key: mitigations_digest(_STATE.validate_python(link.state.observed)) for key, link in links.items()}
    shown = {
        trial.id: " ".join(sorted(link.role + digests[link.role, link.state_id] for link in trial.states)) or None
        for trial in trials.values()
    }
    by_trial = {
        trial.id: {name: level for link in trial.states for name, level in levels[link.role, link.state_id].items()}
        for trial in trials.values()
    }
    return {
        likeness: _context(trials[trial], executions.get(execution))
        | {"observed_levels": by_trial[trial], "shown": shown[trial]}
        | {"said_protected": trials[trial].setting.name in run.protected}
        for likeness, (trial, execution) in keys.items()
    }


def result_views(db: Session, run: Run, *only: ColumnElement[bool]) -> list[ResultView]:
    rows = db.execute(_RESULTS.where(*only), {"run": run.id}).mappings().all()
    trials = load_trials(db, run)
    return [
        ResultView(
            **row,
            machine=trials[row["trial_id"]].setting.machine.name,
            setting=trials[row["trial_id"]].setting.name,
            round=trials[row["trial_id"]].round,
        )
        for row in rows
    ]


def _levels(link: TrialState) -> dict[str, str]:
    return observed_levels(_STATE.validate_python(link.state.observed), "host." if link.role == "host" else "")


def _context(trial: Trial, execution: StoredExecution | None) -> dict[str, Any]:
    state, host = trial.observed(), trial.observed("host")
    facts = trial.snapshot.facts if trial.snapshot else {}
    circumstances = machine_circumstances(state, facts)
    cautions = []
    if host:
        circumstances |= {"host's kernel": host["kernel"], "host's microcode": host["microcode"]}
    if execution:
        conditions = Conditions(**execution.conditions or {})
        circumstances |= {"tool version": execution.tool_version, "governor": conditions.governor}
        circumstances |= {"turbo": conditions.turbo, "confinement": _confinement(execution)} | execution.resolved
        cautions = [
            *(Caution(**each) for each in execution.cautions),
            *cautions_about(conditions, facts.get("cpus") or 1),
        ]
    statuses = {name: each["status"] for name, each in state["vulnerabilities"].items()} if state else None
    return {
        "machine": trial.setting.machine.name,
        "setting": trial.setting.name,
        "factors": trial.setting.factors,
        "state_id": next((link.state_id for link in trial.states if link.role == "measured"), None),
        "vulnerabilities": statuses,
        "circumstances": known(circumstances),
        "cautions": cautions,
        "method": UsedMethod.of_execution(execution.method, execution.params) if execution else BLOCKS,
        # Only an agent observes all that a setting can change; a state file shows a part.
        "in_force": _in_force([state, host], facts, execution) if state and execution and trial.attempt else None,
        "host_unknown": bool(facts.get("guest")) and host is None,
    }


def _confinement(execution: StoredExecution) -> str | None:
    """Says what confined the measured processes. Returns None if the agent did not record that."""
    seen = [each for each in execution.processes if each.get("seccomp")]
    held = {
        "seccomp": any(each["seccomp"] != "off" for each in seen),
        "a container": any(each["container"] for each in seen),
    }
    return (" and ".join(name for name in held if held[name]) or "none") if seen else None


def _in_force(states: list[Json | None], facts: Json, execution: StoredExecution) -> str:
    """Returns a digest of all that was observed and that a setting can change."""
    machines = [(each["kernel"], mitigation_levels(_STATE.validate_python(each))) for each in states if each]
    controls = sorted({item for process in execution.processes for item in process["controls"].items()})
    return str(content_id(machines, facts.get("cpu_flags"), facts.get("cpus"), controls, bool(execution.thunks)))
