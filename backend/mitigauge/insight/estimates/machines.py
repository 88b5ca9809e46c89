"""Works out each machine's estimates, or why it has none. The words for them are made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.advice.choice import LEAST_GAIN
from mitigauge.insight.estimates.calibration import Calibration, calibrations_from
from mitigauge.insight.estimates.observed import Observed, observed_by_machine
from mitigauge.insight.estimates.twin_runs import TwinRun
from mitigauge.insight.estimates.user_code import IN_SANDBOXES
from mitigauge.insight.inventory.members import Member
from mitigauge.insight.inventory.twins import TwinKey
from mitigauge.stats.estimates.load import Load, load_of
from mitigauge.stats.estimates.neighbours import Outside, Span, estimate_extras

# Brendan Gregg's worst case for PTI: 2% at 50,000 entries a second, and 17 times that with a large working set.
DEAREST_ENTRY_SECONDS = 0.02 / 50_000 * 17
# Below this many busy CPUs, most of what is counted is the idle machine's own housekeeping.
_LEAST_BUSY_CPUS = 0.1
_OUTSIDE: dict[Outside, str] = {
    "too-often": "It enters the kernel more often",
    "too-seldom": "It enters the kernel less often",
    "context-switches": "It makes more context switches",
    "page-faults": "It makes more page faults",
    "vm-exits": "It has more VM exits",
}
Lack = Literal["no-state", "no-build", "no-twin", "no-agent", "no-observation", "uncounted", "idle", "too-short"]


@dataclass(frozen=True)
class SettingEstimate:
    calibration: Calibration
    # The share of its performance that the more protected side loses, or else why that is not estimated.
    cost: Span | None
    declined: str | None = None


@dataclass
class Estimated:
    """Holds one machine's estimates."""

    member: Member
    observed: Observed | None
    load: Load | None
    lack: Lack | None
    settings: list[SettingEstimate] = field(default_factory=list)

    @property
    def rarely_enters_kernel(self) -> bool:
        """Says whether even the dearest known entry would cost it too little to be worth any risk."""
        if self.load is None or self.observed is None:
            return False
        return self.load.entries * (1 + self.observed.doubt + self.load.switches) * DEAREST_ENTRY_SECONDS < LEAST_GAIN

    @property
    def paid(self) -> SettingEstimate | None:
        """Returns the estimate against the setting that leaves most open, which is what its mitigations cost it."""
        weaker = (each for each in self.settings if each.cost and each.calibration.is_weaker)
        return max(weaker, key=lambda each: each.calibration.source.openings(each.calibration.setting), default=None)


def estimate_all(
    db: Session, members: Sequence[Member], twin_runs: Mapping[TwinKey, list[TwinRun]], observations: int
) -> list[Estimated]:
    observed = observed_by_machine(db, [each.id for each in members if each.state], observations)
    found = [_begun(each, observed.get(each.id), twin_runs) for each in members]
    for twins in groups_of((each for each in found if not each.lack), lambda each: each.member.posture.twin_id):
        assert twins[0].member.twin_key
        calibrations = calibrations_from(twin_runs[twins[0].member.twin_key])
        for calibration in calibrations:
            for each, estimate in zip(twins, _estimates(calibration, twins), strict=True):
                each.settings.append(estimate)
        for each in () if calibrations else twins:
            each.lack = "no-twin"
    return found


def _begun(member: Member, observed: Observed | None, twin_runs: Mapping[TwinKey, list[TwinRun]]) -> Estimated:
    is_idle = (
        observed is not None and observed.rates.busy_cpus is not None and observed.rates.busy_cpus < _LEAST_BUSY_CPUS
    )
    load = load_of(observed.rates) if observed and not is_idle else None
    lacks: dict[Lack, bool] = {
        "no-state": member.state is None,
        "no-build": member.twin_key is None,
        "no-twin": member.twin_key not in twin_runs,
        "no-agent": observed is None and not member.has_agent,
        "no-observation": observed is None,
        "idle": is_idle,
        "uncounted": load is None,
        "too-short": observed is not None and observed.doubt >= 1,
    }
    return Estimated(member, observed, load, next((name for name, holds in lacks.items() if holds), None))


def _estimates(calibration: Calibration, twins: Sequence[Estimated]) -> list[SettingEstimate]:
    if why_not := calibration.why_not:
        return [SettingEstimate(calibration, None, why_not)] * len(twins)
    extras = estimate_extras(
        calibration.loads,
        [each.load for each in twins if each.load],
        [each.observed.doubt for each in twins if each.observed],
    )
    return [_estimate(calibration, each, extra) for each, extra in zip(twins, extras, strict=True)]


def _estimate(calibration: Calibration, machine: Estimated, extra: Span | Outside) -> SettingEstimate:
    if IN_SANDBOXES in calibration.left_out and machine.observed and machine.observed.runs_containers:
        return SettingEstimate(calibration, None, f"It differs in {IN_SANDBOXES}, which slows user code. Measure it.")
    if isinstance(extra, str):
        return SettingEstimate(calibration, None, f"{_OUTSIDE[extra]} than anything that was calibrated.")
    return SettingEstimate(calibration, calibration.cost_of(extra))
