"""Keeps the views that read every machine, since they take seconds on a large fleet.

Once more runs have come, a kept view is still shown, as pending, while the worker makes it again. It is never shown
after a deletion or a declaration has changed what it would say. On a very large fleet, the worker also makes the view
for each of its choices before anyone asks.
"""

import gzip
import json
import uuid
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from mitigauge.base.collector import collector_paused
from mitigauge.base.reader_time import read_in
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.present.views.model import View
from mitigauge.present.views.parts.shortening import LISTED, shortened
from mitigauge.present.views.registry import ViewName, view_of
from mitigauge.store.database import now, transaction
from mitigauge.store.history import kept
from mitigauge.store.history.tracked_runs import pending_runs
from mitigauge.store.models.history import KeptView
from mitigauge.store.queue import MAKE_VIEWS_AHEAD, RENEW_VIEW, enqueue

_VIEW = TypeAdapter(View)
_OF_THE_FLEET: tuple[ViewName, ...] = ("overview", "cross-cpu")
# With no more tracks than this, a view is quick enough to make for every request.
MOST_TRACKS_UNKEPT = 2500
_MOST_MADE_AHEAD = 150
# On a busy fleet a view is always behind, and an open page would keep the worker from all else.
_LEAST_RENEWAL_GAP, _LEAST_GAP_IF_SLOW = timedelta(seconds=10), timedelta(minutes=1)
_UTC = "UTC"
_IN_UTC = "Dates are in UTC, since this page has yet to be made for your time zone."


@dataclass(frozen=True)
class _Page:
    """Names a view as one address asks for it."""

    name: ViewName
    zone: str
    asked: Mapping[str, str]

    @classmethod
    def at(cls, name: ViewName, choices: Mapping[str, str]) -> "_Page":
        with read_in(choices.get("tz")) as zone:
            return cls(name, str(zone), {key: value for key, value in choices.items() if key != "tz"})

    @property
    def choices(self) -> dict[str, str]:
        return {**self.asked, "tz": self.zone}

    @property
    def subject(self) -> uuid.UUID:
        return kept.subject_of(self.name, self.zone)

    @property
    def question(self) -> uuid.UUID:
        return kept.question_of(self.subject, self.asked)

    def find(self, db: Session, basis: uuid.UUID) -> KeptView | None:
        return kept.find_kept(db, self.subject, basis, self.asked)


def view_json(db: Session, name: ViewName, choices: Mapping[str, str]) -> bytes:
    """Gives a view as the dashboard gets it, with its long lists of machines shortened."""
    if name not in _OF_THE_FLEET or (tracks := kept.tracks_held(db)) <= MOST_TRACKS_UNKEPT:
        return _VIEW.dump_json(shortened(view_of(db, name, choices), choices))
    page, pending, origin = _Page.at(name, choices), pending_runs(db), kept.present_origin(db)
    found, notices = page.find(db, origin.basis), []
    is_slow = kept.is_too_slow_to_wait_for(tracks)
    if found is None and is_slow:
        enqueue(db, MAKE_VIEWS_AHEAD, name, page.zone)
        if found := replace(page, zone=_UTC).find(db, origin.basis):
            page, notices = replace(page, zone=_UTC), [_IN_UTC]
    if found is None:
        kept.wait_for_maker(db, page.question)
        if (found := page.find(db, origin.basis)) is None:
            return _VIEW.dump_json(replace(_make(Fleet(db), page, origin), pending=pending))
    if found.progress != origin.progress:
        if now() - found.made_at > (_LEAST_GAP_IF_SLOW if is_slow else _LEAST_RENEWAL_GAP):
            enqueue(db, RENEW_VIEW, name, json.dumps(replace(page, asked=json.loads(found.asked)).choices))
        pending = max(pending + origin.tracked_runs - found.tracked_runs, 1)
    if not (pending or notices):
        return gzip.decompress(found.gzipped)
    view = _view_in(found)
    return _VIEW.dump_json(replace(view, pending=pending, notices=[*view.notices, *notices]))


def renew_view(db: Session, name: ViewName, choices: Mapping[str, str]) -> None:
    """Makes a kept view again, unless it is up to date or another worker is making it."""
    page = _Page.at(name, choices)
    if kept.become_maker(db, page.question):
        origin = kept.present_origin(db)
        found = page.find(db, origin.basis)
        if found is None or found.progress != origin.progress:
            _make(Fleet(db), page, origin)


def order_missing_views(db: Session) -> None:
    """Has the worker make the views of a very large fleet, if a visitor would have to wait for them."""
    if kept.is_too_slow_to_wait_for(kept.tracks_held(db)):
        basis = kept.present_basis(db)
        for name in _OF_THE_FLEET:
            if _Page(name, _UTC, {}).find(db, basis) is None:
                enqueue(db, MAKE_VIEWS_AHEAD, name, _UTC)


def make_views_ahead(db: Session, name: ViewName, zone: str) -> None:
    """Makes a view for each of its choices that has none, the fewest changes first. It reads the costs only once.

    Each view has a transaction of its own, so that it can be shown while the others are being made.
    """
    # One zone at a time, so that the worker has room for other tasks.
    if not kept.become_maker(db, kept.subject_of(name)):
        return
    origin, fleet, waiting = kept.present_origin(db), Fleet(db), deque([_Page(name, zone, {})])
    for _ in range(_MOST_MADE_AHEAD):
        if not waiting or kept.present_basis(db) != origin.basis:
            return
        page = waiting.popleft()
        with transaction() as fleet.db:
            kept.wait_for_maker(fleet.db, page.question)
            found = page.find(fleet.db, origin.basis)
            waiting += _one_choice_further(page, _view_in(found) if found else _make(fleet, page, origin))


def _one_choice_further(page: _Page, view: View) -> Iterator[_Page]:
    """Lists the pages that change one more choice. It is a later one than those changed so far, so none comes twice."""
    last = max((place for place, each in enumerate(view.choices) if each.name in page.asked), default=-1)
    for choice in view.choices[last + 1 :]:
        for option in choice.options:
            if option.value != choice.value and choice.name != LISTED:
                yield replace(page, asked={**page.asked, choice.name: option.value})


def _make(fleet: Fleet, page: _Page, origin: kept.Origin) -> View:
    with collector_paused():
        view = replace(shortened(view_of(fleet.db, page.name, page.choices, fleet), page.asked), pending=0)
    chosen = {each.name: each.value for each in view.choices}
    kept.keep(fleet.db, page.subject, origin, gzip.compress(_VIEW.dump_json(view), 3), page.asked, chosen)
    return view


def _view_in(found: KeptView) -> View:
    return _VIEW.validate_json(gzip.decompress(found.gzipped))
