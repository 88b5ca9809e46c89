"""Sets up the first admin, with a token for scripts and a sign-in link for the browser."""

from pathlib import Path

from sqlalchemy import exists, select

from mitigauge.store.accounts.credentials import find_token, first_admin, issue_token, sign_in_link
from mitigauge.store.database import transaction
from mitigauge.store.models.accounts import User
from mitigauge_core.host.files import write_durably
from mitigauge_core.host.kernel import read_value


def set_up_first_start(with_examples: bool) -> None:
    """Loads the example studies if they are wanted and the database has no user yet.

    They commit together with the first user, so examples that were removed never come back.
    """
    with transaction() as db:
        if with_examples and not db.scalar(select(exists(User.id))):
            from mitigauge.ingest.imports.examples import load_examples

            load_examples(db, first_admin(db))


def ensure_admin_token(path: Path) -> None:
    """Makes sure that the file holds a valid admin token. A token that still works is kept."""
    secret = read_value(path) or ""
    with transaction() as db:
        token = find_token(db, secret)
        if token is None or token.kind != "api" or token.user is None or token.user.role != "admin":
            secret = issue_token(db, "api", user_id=first_admin(db).id, name=path.name)
    write_durably(path, secret)


def new_sign_in_link(url: str) -> str:
    with transaction() as db:
        return sign_in_link(db, first_admin(db), url)
