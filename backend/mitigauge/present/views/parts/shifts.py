"""Lists lasting shifts. Those of one machine and workload that begin in one run are one event."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, select

from mitigauge.base.grouping import groups_of
from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import spell_params, spell_value
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.phrases import BareRatio, change, cost_shift
from mitigauge.present.views.model import Entry, Listing, ListingRow, row
from mitigauge.store.models.history import StoredShift, Track

_MOST_READ = 1000


def load_shifts(fleet: Fleet, *only: ColumnElement[bool]) -> list[Any]:
    """Loads the stored shifts, newest first."""
    columns = (*StoredShift.__table__.c, *(each for each in Track.__table__.c if each.name != "id"))
    query = select(*columns).join(Track).where(*only).order_by(StoredShift.measured_at.desc(), StoredShift.track_id)
    return [each for each in fleet.db.execute(query.limit(_MOST_READ)) if each.machine_id in fleet.members]


def leading_shifts(shifts: Sequence[Any]) -> list[tuple[Any, int]]:
    """Gives, for each event, the shift that tells it best and the number of cases that it touched."""
    events = groups_of(shifts, lambda each: (each.machine_id, each.workload, each.run_id, _day_in_run(each)))
    return [
        (
            max(
                event,
                key=lambda each: (
                    each.is_clear,
                    each.against is not None,
                    max(each.after / each.before, each.before / each.after),
                ),
            ),
            len({case_of(each.params) for each in event}),
        )
        for event in events
    ]


def shift_listing(fleet: Fleet, title: str, shifts: Sequence[Any], most: int | None = None) -> Listing:
    rows = [_row(fleet, shift, cases) for shift, cases in leading_shifts(shifts)[:most]]
    note = "Changes of level that lasted for four runs or more." if rows else "No lasting shift has been found."
    return Listing(title, note, ["Since", "Where", "Shift", "What changed then", "Runs"], rows, link_columns=1)


def case_of(params: Any) -> str:
    return ", ".join(spell_params(dict(sorted(params.items())))) or "no parameters"


def describe_shift(fleet: Fleet, shift: Any) -> str:
    setting = fleet.aliases.name("setting", shift.setting)
    if shift.against is not None:
        return cost_shift(setting, fleet.aliases.name("setting", shift.against), shift.before, shift.after)
    values = f"{spell_value(shift.before)} to {spell_value(shift.after, shift.unit)}"
    ratio = shift.after / shift.before if shift.better == "higher" else shift.before / shift.after
    step = BareRatio(ratio, shift.unit, shift.better)
    return f"{shift.metric} under {setting} went from {values}, so it {change(step, with_verb=True)}"


def describe_causes(shift: Any) -> str:
    return "; ".join(shift.causes) or "nothing that was observed"


def _day_in_run(shift: Any) -> object:
    """Gives the day of a shift within one run, since an import of several dates may hold several events."""
    return shift.measured_at.date() if shift.earlier_run_id == shift.run_id else None


def _row(fleet: Fleet, shift: Any, cases: int) -> ListingRow:
    machine, workload = fleet.members[shift.machine_id].shown_as, fleet.aliases.name("workload", shift.workload)
    history = address("/history", machine=machine, workload=workload, metric=shift.metric, case=case_of(shift.params))
    runs = address("/compare", a=shift.earlier_run_id, b=shift.run_id)
    description = describe_shift(fleet, shift)
    if not shift.is_clear:
        description = f"tentative: {description}"
    if cases > 1:
        description += f" (the largest of {cases} cases)"
    return row(
        local_date(shift.measured_at),
        Entry(f"{workload} on {machine}", history),
        description,
        describe_causes(shift),
        Entry("Compare", runs) if shift.earlier_run_id != shift.run_id else Entry("The run", f"/runs/{shift.run_id}"),
    )
