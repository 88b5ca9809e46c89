"""Routes with which admins manage users and read the audit log."""

from typing import Annotated

from fastapi import APIRouter, Query

from mitigauge.control.schedules.ownership import review_schedules_of
from mitigauge.web.accounts import audit_log, users
from mitigauge.web.accounts.schemas import AuditEntry, AuditSearch, Invitation, NewUser, UserChange, UserView
from mitigauge.web.dependencies import Admin, AdminInPerson, BaseUrl, Db

router = APIRouter(tags=["accounts"])


@router.get("/users")
def list_users(db: Db, _: Admin) -> list[UserView]:
    return users.user_views(db)


@router.post("/users", status_code=201)
def add_user(body: NewUser, db: Db, admin: AdminInPerson, base_url: BaseUrl) -> Invitation:
    """Adds a user, and returns the link on which they choose a password."""
    return users.invite(db, users.add_user(db, body.name, body.role, admin), admin, base_url)


@router.patch("/users/{user_id}")
def change_user(user_id: int, body: UserChange, db: Db, admin: AdminInPerson) -> UserView:
    """Changes a user's role, or disables or enables them. The change holds from their next request.

    Disabling a user ends their sessions and tokens. Disabling them, or making them a viewer, also ends their share
    links for good and pauses their schedules.
    """
    user = users.get_user(db, user_id)
    users.change_user(db, user, body, admin)
    review_schedules_of(db, user)
    return users.user_view(user)


@router.post("/users/{user_id}/invitation", status_code=201)
def invite_again(user_id: int, db: Db, admin: AdminInPerson, base_url: BaseUrl) -> Invitation:
    """Makes a new invitation link, for a user who lost theirs or forgot their password."""
    return users.invite(db, users.get_user(db, user_id), admin, base_url)


@router.get("/audit")
def read_audit_log(db: Db, _: Admin, search: Annotated[AuditSearch, Query()]) -> list[AuditEntry]:
    """Lists the entries of the audit log, the newest first."""
    return audit_log.audit_entries(db, search)
