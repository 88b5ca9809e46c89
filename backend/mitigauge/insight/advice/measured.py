"""Loads the settings that a run measured on one machine, with the states that it saw under them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.base.grouping import groups_of
from mitigauge.control.settings.names import AS_IS, DEFAULT, HOST, KERNEL, parts_of
from mitigauge.insight.advice.exposure import Exposure, count_openings, exposures_of
from mitigauge.store.models.runs import FrozenSetting, Run, StateRole, Trial
from mitigauge.store.results.observations import load_trials
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import State
from mitigauge_core.state.kernel_versions import oldest_first

_STATE: TypeAdapter[State | None] = TypeAdapter(State | None)


@dataclass(frozen=True)
class MeasuredSetting:
    frozen: FrozenSetting
    # The distinct states that its trials had. None stands for a trial with no state.
    states: list[State | None]
    # What any of those states leaves open, and what its host's do if the run switched the host.
    exposures: list[Exposure]
    facts: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.frozen.name

    @property
    def kernel(self) -> str | None:
        return next((state.kernel for state in reversed(self.states) if state), None)


def machine_of(run: Run, asked: str | None) -> str:
    if asked is None and len(run.machines) > 1:
        raise UserError(f"This run has several machines. Name one: {', '.join(run.machines[:20])}.")
    if asked is not None and asked not in run.machines:
        raise UserError(unknown_name("machine", asked, run.machines, " in this run"))
    return asked or run.machines[0]


def measured_settings(db: Session, run: Run, machine: str) -> list[MeasuredSetting]:
    trials = [
        each
        for each in load_trials(db, run).values()
        if each.setting.machine.name == machine and each.status == "finished" and each.excluded_at is None
    ]
    trials.sort(key=lambda each: (each.setting.position, each.round or 0))
    with_host = any(switch["mechanism"].startswith(HOST) for each in trials for switch in each.setting.switches)
    return [_measured(own, with_host) for own in groups_of(trials, lambda each: each.setting_id)]


def usual_setting(run: Run, settings: list[MeasuredSetting]) -> MeasuredSetting:
    """Picks the setting to compare the others with: `default`, else `as-is`, else the most protected.

    Among equals, it takes the one on the newest kernel.
    """
    kernels = oldest_first(each.kernel or "" for each in settings)

    def rank(setting: MeasuredSetting) -> tuple[bool, bool, int, bool, int, int, bool]:
        levels = [(level == "on") != (name == "smt") for name, level in setting.frozen.factors.items()]
        lead = levels.count(True) - levels.count(False)
        parts = [part for part in parts_of(setting.name) if not part.startswith(KERNEL)] or [AS_IS]
        return (
            parts != [DEFAULT],
            parts != [AS_IS],
            -kernels.index(setting.kernel or ""),
            None in setting.states,
            count_openings(setting.exposures),
            -lead,
            setting.name != run.baseline,
        )

    return min(settings, key=rank)


def _measured(trials: list[Trial], with_host: bool) -> MeasuredSetting:
    facts = (trials[0].snapshot.facts if trials[0].snapshot else None) or {}
    states, hosts = _states(trials, "measured"), _states(trials, "host") if with_host else []
    host_smt = any(not each or each.smt is not False for each in hosts) if hosts else None
    found = [each for state in states for each in exposures_of(state, facts, host_smt)]
    # The architecture is the only fact of a guest that holds for its host too.
    of_host = {"architecture": facts.get("architecture")}
    found += [replace(each, on_host=True) for state in hosts for each in exposures_of(state, of_host)]
    distinct = groups_of(found, lambda each: (each.name, each.on_host, tuple(each.vectors)))
    return MeasuredSetting(trials[0].setting, states, [each[0] for each in distinct], facts)


def _states(trials: list[Trial], role: StateRole) -> list[State | None]:
    def state_id(trial: Trial) -> object:
        return next((link.state_id for link in trial.states if link.role == role), None)

    return [_STATE.validate_python(alike[0].observed(role)) for alike in groups_of(trials, state_id)]
