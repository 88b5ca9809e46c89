"""Reads the audit log."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Text, cast, func, literal_column, select
from sqlalchemy.orm import Session

from mitigauge.store.models.accounts import AuditEvent, User
from mitigauge.store.text_search import folded, holds, words_of
from mitigauge.web.accounts.audit_words import IN_WORDS
from mitigauge.web.accounts.schemas import AuditEntry, AuditSearch


def audit_entries(db: Session, search: AuditSearch) -> list[AuditEntry]:
    """Lists the matching entries, the newest first."""
    query = select(AuditEvent, User.name, IN_WORDS).outerjoin(User).where(*_conditions(db, search))
    return [
        AuditEntry(id=event.id, at=event.at, user=user, action=event.action, in_words=in_words, details=event.details)
        for event, user, in_words in db.execute(query.order_by(AuditEvent.id.desc()).limit(search.limit))
    ]


def _conditions(db: Session, search: AuditSearch) -> Iterator[ColumnElement[bool]]:
    if words_of(search.user):
        yield User.name.in_(_users_meant(db, search.user))
    yield from (holds(AuditEvent.action + " " + IN_WORDS, word) for word in words_of(search.action))
    values = cast(func.jsonb_path_query_array(AuditEvent.details, literal_column("'$.*'")), Text)
    yield from (holds(values, word) for word in words_of(search.details))
    if search.before is not None:
        yield AuditEvent.id < search.before


def _users_meant(db: Session, typed: str) -> list[str]:
    """Returns the user of exactly that name or, if there is none, all whose names hold the typed words."""
    names = db.scalars(select(User.name)).all()
    if typed in names:
        return [typed]
    return [name for name in names if all(word in folded(name) for word in words_of(typed))]
