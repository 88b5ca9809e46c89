"""Adds and invites users, and changes what they may do."""

from sqlalchemy import exists, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound, UserError
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import LIFETIMES, issue_token, revoke_tokens
from mitigauge.store.accounts.makers import why_user_has_no_rights
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Role, Token, User
from mitigauge.web.accounts.schemas import Invitation, UserChange, UserView, canonical_name


def user_view(user: User) -> UserView:
    return UserView(
        id=user.id,
        name=user.name,
        role=user.role,
        has_password=user.password_hash is not None,
        single_sign_on=user.identity is not None,
        disabled=user.disabled_at is not None,
        created_at=user.created_at,
    )


def user_views(db: Session) -> list[UserView]:
    return [user_view(each) for each in db.scalars(select(User).order_by(User.name))]


def get_user(db: Session, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None:
        raise NotFound(f"There is no user {user_id}.")
    return user


def add_user(db: Session, name: str, role: Role, by: User | None) -> User:
    user: User | None = db.scalar(insert(User).values(name=name, role=role).on_conflict_do_nothing().returning(User))
    if user is None:
        raise Conflict(f"There is a user called {name} already.")
    audit(db, by, "user.add", user=name, role=role)
    return user


def invite(db: Session, user: User, by: User | None, base_url: str) -> Invitation:
    """Makes a link on which the user chooses a password, and ends any earlier one. It also replaces a lost password."""
    if user.disabled_at:
        raise Conflict(f"{user.name} is disabled. Enable them first.")
    revoke_tokens(db, Token.user_id == user.id, Token.kind == "invitation")
    secret = issue_token(db, "invitation", user_id=user.id, issued_by=by)
    audit(db, by, "user.invite", user=user.name)
    # A browser sends no fragment, so the secret stays out of every log, and a chat's preview does not use it up.
    url = f"{base_url}/invitation#{secret}"
    return Invitation(user=user_view(user), url=url, expires_at=now() + LIFETIMES["invitation"])


def start_session(db: Session, user: User, by: str) -> str:
    """Opens a session and returns its secret. `by` tells the audit log how the user proved who they are."""
    audit(db, user, "session.open", by=by)
    return issue_token(db, "session", user_id=user.id)


def rescue_admin(db: Session, typed: str, base_url: str) -> Invitation:
    """Makes the named user an enabled admin, adding them if need be, and invites them.

    It asks for no credential, since its caller has direct access to the database.
    """
    name = canonical_name(typed)
    if not name or not name.isprintable():
        raise UserError("A name is one line of plain text.")
    user = db.scalar(select(User).filter_by(name=name)) or add_user(db, name, "admin", None)
    if user.role != "admin" or user.disabled_at:
        change_user(db, user, UserChange(role="admin", disabled=False), None)
    return invite(db, user, None, base_url)


def change_user(db: Session, user: User, change: UserChange, by: User | None) -> None:
    """Changes a user's role, or disables or enables them, and revokes the tokens that they may no longer have.

    It refuses to leave the service without an admin.
    """
    admins = select(User.id).filter_by(role="admin", disabled_at=None)
    # The admins are locked, or two of them could demote each other at once.
    db.execute(admins.order_by(User.id).with_for_update(key_share=True))
    had_no_rights = why_user_has_no_rights(user)
    user.role = change.role or user.role
    if change.disabled is not None:
        user.disabled_at = (user.disabled_at or now()) if change.disabled else None
    if had_no_rights and not why_user_has_no_rights(user):
        user.rights_regained_at = db.scalar(select(func.now()))  # the database's clock also dates their links
    if change.disabled:
        revoke_tokens(db, Token.user_id == user.id)
    if change.disabled or user.role != "admin":
        revoke_tokens(db, (Token.issued_by == user.id) | ((Token.user_id == user.id) & (Token.kind == "enrolment")))
    if not db.scalar(select(exists(admins))):
        raise Conflict(f"{user.name} is the only admin. Make another one first.")
    audit(db, by, "user.change", user=user.name, change=change.model_dump_json(exclude_none=True))
