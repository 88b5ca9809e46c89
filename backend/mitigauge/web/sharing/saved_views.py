"""Saves views under a name, for all users to see."""

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound
from mitigauge.insight.answers.addresses import address
from mitigauge.present.views.registry import view_of
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import remember_revocation
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.sharing import SavedView, Share
from mitigauge.web.sharing.schemas import ListedView, NewSavedView

# A link to one of these views can hide host names and states. Any other view may name them in every sentence.
CAN_HIDE = ("olap", "oltp", "workloads", "cross-cpu", "run", "attribution", "capacity")
_OF_ONE_RUN = {"run", "baseline", "skip"}


def save_view(db: Session, wanted: NewSavedView, user: User) -> SavedView:
    """Saves a view with every default filled in, so that a newer run cannot turn it to another machine or workload.

    It stays on one run only if that was asked for. Otherwise it follows new results.
    """
    shown = view_of(db, wanted.view, wanted.choices)
    follows = () if wanted.choices.keys() & _OF_ONE_RUN else _OF_ONE_RUN
    choices = wanted.choices | {each.name: each.value for each in shown.choices if each.name not in follows}
    values = {"name": wanted.name, "view": wanted.view, "choices": choices, "created_by": user.id}
    if not shown.parts:
        raise Conflict("This view has nothing to show yet.")
    saved: SavedView | None = db.scalar(insert(SavedView).values(values).on_conflict_do_nothing().returning(SavedView))
    if saved is None:
        raise Conflict(f"There is a saved view called {wanted.name} already.")
    audit(db, user, "view.save", name=wanted.name)
    return saved


def get_saved_view(db: Session, view_id: int) -> SavedView:
    saved = db.get(SavedView, view_id)
    if saved is None:
        raise NotFound(f"There is no saved view {view_id}.")
    return saved


def delete_saved_view(db: Session, view_id: int, user: User, role: Role) -> None:
    saved = get_saved_view(db, view_id)
    if saved.created_by != user.id:
        require_role(role, "admin", "Deleting another's view")
    for digest in db.scalars(select(Share.digest).filter_by(saved_view_id=saved.id)).all():
        remember_revocation(db, digest)
    db.delete(saved)
    audit(db, user, "view.delete", name=saved.name)


def saved_views(db: Session) -> list[ListedView]:
    return [listed_view(each) for each in db.scalars(select(SavedView).order_by(SavedView.name))]


def listed_view(saved: SavedView) -> ListedView:
    return ListedView(
        id=saved.id,
        name=saved.name,
        view=saved.view,
        address=address_of(saved),
        author=saved.author.name,
        created_at=saved.created_at,
        tells_all=saved.view not in CAN_HIDE,
    )


def address_of(saved: SavedView) -> str:
    """Returns the dashboard's address for a saved view."""
    choices = dict(saved.choices)
    if saved.view in ("run", "comparison", "attribution", "advice", "capacity"):
        run_page = f"/runs/{choices.pop('run')}"
        return address(run_page if saved.view == "run" else f"{run_page}/{saved.view}", **choices)
    return address("/" if saved.view == "overview" else f"/{saved.view}", **choices)
