"""Makes, finds and revokes share links."""

from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, UserError
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import digest_of, new_secret, remember_revocation
from mitigauge.store.accounts.makers import api_token_behind, why_token_has_ended, why_user_has_no_rights
from mitigauge.store.accounts.roles import reaches, require_role
from mitigauge.store.database import now
from mitigauge.store.models.accounts import Role, Token, User
from mitigauge.store.models.sharing import Share
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.sharing.saved_views import CAN_HIDE, address_of, get_saved_view
from mitigauge.web.sharing.schemas import Disclosure, IssuedShare, ListedShare, NewShare

GONE = "This link has expired or was revoked, or what it showed is gone."


def create_share(db: Session, wanted: NewShare, user: User, credential: Token, base_url: str) -> IssuedShare:
    if (wanted.run_id is None) == (wanted.saved_view_id is None):
        raise UserError("Name either a run or a saved view.")
    secret = new_secret()
    share = Share(**wanted.model_dump(exclude={"days"}), digest=digest_of(secret), created_by=user.id)
    share.expires_at = now() + timedelta(days=wanted.days)
    if token := api_token_behind(db, credential):
        share.token_ids, share.expires_at = [token.id], min(share.expires_at, token.expires_at or share.expires_at)
    if wanted.run_id:
        get_run(db, wanted.run_id)
    elif wanted.saved_view_id is not None:
        saved = get_saved_view(db, wanted.saved_view_id)
        if wanted.raw_output:
            raise UserError("Raw output can be shared only with a run.")
        if saved.view not in CAN_HIDE and not (wanted.host_names and wanted.states):
            raise UserError(
                "This view names machines and their states throughout, so its link must show host names and states."
            )
    db.add(share)
    db.flush()
    listed = _listed(db, share)
    shows = ", ".join(name for name in Disclosure.model_fields if getattr(wanted, name))
    audit(db, user, "share.create", share=str(share.id), subject=listed.subject, shows=shows, days=str(wanted.days))
    return IssuedShare(url=f"{base_url}/shared/{secret}", **listed.model_dump())


def shares_of(db: Session, user: User, role: Role) -> list[ListedShare]:
    """Lists the user's links that have not expired or been revoked. An admin sees everyone's."""
    query = _live() if reaches(role, "admin") else _live().where(Share.created_by == user.id)
    return [
        _listed(db, each)
        for each in db.scalars(query.order_by(Share.id.desc()))
        if not (each.run and each.run.deleted_at)
    ]


def revoke_share(db: Session, share_id: int, user: User, role: Role) -> None:
    share = db.scalar(_live().where(Share.id == share_id))
    if share is None:
        raise NotFound(f"There is no link {share_id}.")
    if share.created_by != user.id:
        require_role(role, "admin", "Revoking another's link")
    share.revoked_at = now()
    remember_revocation(db, share.digest)
    audit(db, user, "share.revoke", share=str(share.id))


def find_share(db: Session, secret: str) -> Share:
    share = db.scalar(_live().where(Share.digest == digest_of(secret)))
    if share is None or _why_ended(db, share):
        raise NotFound(GONE)
    return share


def _live() -> Select[Share]:
    return select(Share).where(Share.revoked_at.is_(None), Share.expires_at > now())


def _why_ended(db: Session, share: Share) -> str | None:
    """Says why a link has ended with its maker's rights or token, or returns None if it has not."""
    maker = share.author
    if cause := why_user_has_no_rights(maker):
        return cause
    if maker.rights_regained_at and maker.rights_regained_at > share.created_at:
        return f"{maker.name} was disabled or a viewer for a time."
    # The token's expiry need not be checked, since the link was made to expire no later.
    return why_token_has_ended(db, share.token_ids, expiry_counts=False)


def _listed(db: Session, share: Share) -> ListedShare:
    saved = share.saved_view
    subject = saved or share.run
    return ListedShare(
        id=share.id,
        subject=subject.name if subject else "",
        address=address_of(saved) if saved else f"/runs/{share.run_id}",
        host_names=share.host_names,
        states=share.states,
        raw_output=share.raw_output,
        author=share.author.name,
        created_at=share.created_at,
        expires_at=share.expires_at,
        ended=_why_ended(db, share),
    )
