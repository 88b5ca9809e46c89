"""Gives what each machine's mitigations cost, as metrics. Those of a very large fleet are made by the worker."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import chain

from sqlalchemy.orm import Session

from mitigauge.base.collector import collector_paused
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats_by_source
from mitigauge.insight.across_runs.summaries import all_costs
from mitigauge.insight.answers.caveats import caveats_of
from mitigauge.insight.answers.marks import Mark
from mitigauge.store.database import now, transaction
from mitigauge.store.history import kept
from mitigauge.store.queue import RENEW_COST_METRICS, enqueue
from mitigauge.web.monitoring.gauges import gauge, lone_gauge

_CASE = ("machine", "workload", "params", "metric", "setting", "against")
_SUBJECT = kept.subject_of("cost metrics")
_LEAST_RENEWAL_GAP = timedelta(minutes=5)
_BYTES_AT_A_TIME = 2**20


def cost_text(db: Session) -> Iterable[bytes]:
    """Gives the metrics in pieces, which need no database. A very large fleet's are missing at first."""
    if not kept.is_too_slow_to_wait_for(kept.tracks_held(db)):
        return [_as_of(now().timestamp()), *map(str.encode, _gauges(db))]
    origin = kept.present_origin(db)
    found = kept.find_kept(db, _SUBJECT, origin.basis, {})
    is_current = found is not None and found.progress == origin.progress
    if found is None or (not is_current and now() - found.made_at > _LEAST_RENEWAL_GAP):
        enqueue(db, RENEW_COST_METRICS)
    if found is None:
        return [_as_of(0)]
    unpacking = gzip.GzipFile(fileobj=io.BytesIO(found.gzipped))
    as_of = now() if is_current else found.made_at
    return chain([_as_of(as_of.timestamp())], iter(partial(unpacking.read, _BYTES_AT_A_TIME), b""))


def renew_cost_metrics() -> None:
    """Makes the kept metrics again, unless they are up to date or another worker is making them."""
    with transaction() as db, collector_paused():
        if not kept.become_maker(db, _SUBJECT):
            return
        origin = kept.present_origin(db)
        found = kept.find_kept(db, _SUBJECT, origin.basis, {})
        if found is None or found.progress != origin.progress:
            packed = io.BytesIO()
            with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3) as packing:
                packing.writelines(map(str.encode, _gauges(db)))
            kept.keep(db, _SUBJECT, origin, packed.getvalue(), {}, {})


def _as_of(seconds: float) -> bytes:
    meaning = "When the cost metrics were last up to date, or 0 while they are missing."
    return lone_gauge("costs_as_of_timestamp_seconds", meaning, seconds).encode()


def _gauges(db: Session) -> Iterator[str]:
    """Yields the newest cost of each primary metric, as the Overview shows it."""
    fleet = Fleet(db)
    costs = all_costs(fleet, examples=False)
    of_runs = open_caveats_by_source(fleet, costs)
    cases = {_case(each): each for each in costs}
    caveats = {case: caveats_of([each], of_runs[each.source]) for case, each in cases.items()}

    def of_marks(name: str, meaning: str, value: Callable[[Mark], float | None]) -> str:
        return gauge(name, meaning, _CASE, ((case, value(each)) for case, each in cases.items()))

    yield of_marks(
        "cost_ratio",
        "Performance kept under the more protected setting: 0.9 is a cost of 10%.",
        lambda each: each.value,
    )
    yield of_marks("cost_ratio_low", "The lower end of the cost ratio's 95% interval.", lambda each: each.low)
    yield of_marks("cost_ratio_high", "The upper end of the cost ratio's 95% interval.", lambda each: each.high)
    yield gauge(
        "cost_complete",
        "Whether the cost's run, and any newer one that gave no cost, measured all that was asked for on this machine.",
        _CASE,
        ((case, not any(each.is_gap for each in own)) for case, own in caveats.items()),
    )
    yield gauge(
        "cost_caveat",
        "Each caveat of the cost, by its code.",
        (*_CASE, "code"),
        (([*case, each.code], 1) for case, own in caveats.items() for each in own),
    )
    yield of_marks(
        "cost_measured_timestamp_seconds",
        "When the cost was measured.",
        lambda each: each.measured_at.timestamp() if each.measured_at else None,
    )


def _case(mark: Mark) -> tuple[str, ...]:
    params = ",".join(f"{name}={value}" for name, value in sorted(mark.params.items()))
    return mark.machine, mark.workload, params, mark.metric, mark.setting, mark.against or ""
