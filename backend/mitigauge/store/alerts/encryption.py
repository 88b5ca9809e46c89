"""Keeps the destinations' URLs encrypted, under a key that is neither in the database nor in its backups.

There may be several keys. The first encrypts, and all of them decrypt, so a key can be changed without a loss.
"""

import base64
import hmac
from collections.abc import Sequence
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.store.models.alerts import Destination

_MAKE_A_KEY = (
    "Set MITIGAUGE_SECRET_KEY to the output of `openssl rand -hex 32`, the same for the API and every worker, "
    "and restart them."
)
_NOT_ENCRYPTED = f"Its URL is not encrypted yet, so the database and its backups show it. {_MAKE_A_KEY}"
_OTHER_KEY = (
    "Its URL is encrypted under a key that this service lacks, so its alerts wait. Add that key to "
    "MITIGAUGE_SECRET_KEY, or to the file secret-key of `mitigauge serve`, and restart. "
    "If the key is lost, enter the URL again."
)


class MissingKey(Conflict):
    pass


def store_url(destination: Destination, url: str, keys: Sequence[str]) -> None:
    if not keys:
        raise MissingKey(f"A destination is stored encrypted, and this service has no key. {_MAKE_A_KEY}")
    destination.plain_url, destination.encrypted_url = None, _cipher(keys[0]).encrypt(url.encode()).decode()


def url_of(destination: Destination, keys: Sequence[str]) -> str:
    url = destination.plain_url or _decrypted(destination, keys)
    if url is None:
        raise MissingKey(_OTHER_KEY)
    return url


def key_problem(destination: Destination, keys: Sequence[str]) -> str | None:
    """Says what an admin has to do, if the URL is not encrypted or cannot be decrypted."""
    if destination.plain_url:
        return _NOT_ENCRYPTED
    return None if _decrypted(destination, keys) else _OTHER_KEY


def encrypt_stored_urls(db: Session, keys: Sequence[str]) -> list[str]:
    """Encrypts each readable URL with the first key, if it is not yet. Returns a line for each remaining problem."""
    problems = []
    for each in db.scalars(select(Destination).order_by(Destination.name)).all():
        if _decrypted(each, keys[:1]):
            continue
        if keys and (each.plain_url or _decrypted(each, keys[1:])):
            # Read again under a lock, since an admin may be replacing the URL or deleting the destination.
            locked = db.get(Destination, each.id, with_for_update={"key_share": True}, populate_existing=True)
            if locked:
                with suppress(MissingKey):
                    store_url(locked, url_of(locked, keys), keys)
        if problem := key_problem(each, keys):
            problems.append(f"Alert destination {each.name}: {problem}")
    return problems


def _decrypted(destination: Destination, keys: Sequence[str]) -> str | None:
    for key in keys:
        with suppress(InvalidToken):
            return _cipher(key).decrypt(destination.encrypted_url or "").decode()
    return None


def _cipher(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(key.encode(), b"alert destinations", "sha256")))
