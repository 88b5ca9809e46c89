"""Links and schedules end with the token that made them, and what was revoked outlasts a restore."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0013"
down_revision = "0012"

_TIME = sa.DateTime(timezone=True)
# Nothing says which token made a link, if any did. So it ends with each live one that could have.
_TOKENS_OF_LINKS = """
    UPDATE shares SET token_ids = ARRAY(
        SELECT id FROM tokens
        WHERE kind = 'api' AND user_id = shares.created_by AND scope IS DISTINCT FROM 'viewer'
            AND created_at <= shares.created_at AND revoked_at IS NULL AND coalesce(expires_at > now(), true)
    )
"""
# A schedule has the scope of its token. One with a scope was surely saved with a token, so if all have ended, it ends.
_TOKENS_OF_SCHEDULES = """
    WITH candidates AS (
        SELECT schedules.id AS schedule_id, tokens.id, revoked_at IS NULL AND coalesce(expires_at > now(), true) AS live
        FROM schedules JOIN tokens
            ON kind = 'api' AND user_id = owner_id AND tokens.scope IS NOT DISTINCT FROM schedules.scope
        WHERE tokens.created_at <= coalesce(
            (
                SELECT max(at) FROM audit_events
                WHERE action IN ('schedule.create', 'schedule.change') AND details ->> 'schedule' = schedules.name
            ),
            now()
        )
    )
    UPDATE schedules SET token_ids = coalesce(
        (SELECT array_agg(id) FROM candidates WHERE schedule_id = schedules.id AND live),
        (SELECT array_agg(id) FROM candidates WHERE schedule_id = schedules.id AND schedules.scope IS NOT NULL),
        '{}'
    )
"""
_PASSWORD_TIMES = """
    UPDATE users
    SET password_set_at = (SELECT max(at) FROM audit_events WHERE user_id = users.id AND action = 'password.set')
"""
_ALERTS_OF_PURGED_RUNS = """
    DELETE FROM alerts WHERE EXISTS (
        SELECT FROM regexp_matches(path, '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', 'g') AS found
        WHERE NOT EXISTS (SELECT FROM runs WHERE runs.id = found[1]::uuid)
    )
"""


def upgrade() -> None:
    for table in ("shares", "schedules"):
        op.add_column(table, sa.Column("token_ids", ARRAY(sa.BigInteger()), nullable=False, server_default="{}"))
    op.add_column("schedules", sa.Column("ownerless", sa.Text()))
    op.add_column("users", sa.Column("password_set_at", _TIME))
    op.add_column("users", sa.Column("rights_regained_at", _TIME))
    op.create_table(
        "revocations",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("at", _TIME, nullable=False, server_default=sa.func.now()),
    )
    op.create_table(
        "former_users",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("created_at", _TIME, primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("password_set_at", _TIME),
        sa.Column("disabled_at", _TIME),
        sa.Column("rights_regained_at", _TIME),
    )
    op.execute("INSERT INTO revocations SELECT digest, revoked_at FROM shares WHERE revoked_at IS NOT NULL")
    for statement in (_TOKENS_OF_LINKS, _TOKENS_OF_SCHEDULES, _PASSWORD_TIMES, _ALERTS_OF_PURGED_RUNS):
        op.execute(statement)
