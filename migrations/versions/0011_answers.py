"""A run says which settings are protected, and history keeps the caveats of its figures."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0011"
down_revision = "0010"

# These serve until the worker has made every point again.
_CAVEATS = """
    UPDATE points SET caveats = array_remove(
        ARRAY[CASE WHEN NOT verified THEN 'unverified' END, CASE WHEN single_trial THEN 'single_trial' END], NULL
    )
    WHERE single_trial OR NOT verified
"""
_ROUNDS_THAT_RAN = """
    UPDATE runs SET rounds = ran.rounds
    FROM (
        SELECT run_id, count(DISTINCT round) AS rounds FROM trials
        WHERE job_id IS NOT NULL AND status IN ('unconfirmed', 'finished', 'void', 'failed') GROUP BY run_id
    ) AS ran
    WHERE ran.run_id = runs.id AND finished_at IS NOT NULL AND ran.rounds BETWEEN 1 AND runs.rounds - 1
"""


def upgrade() -> None:
    op.add_column("runs", sa.Column("protected", ARRAY(sa.Text()), nullable=False, server_default="{}"))
    op.execute(_ROUNDS_THAT_RAN)
    op.add_column("tracked_runs", sa.Column("complete", sa.Boolean()))
    op.add_column("tracked_runs", sa.Column("caveats", JSONB(), nullable=False, server_default="[]"))
    op.add_column("points", sa.Column("caveats", ARRAY(sa.Text()), nullable=False, server_default="{}"))
    op.add_column("points", sa.Column("widening", sa.Double(), nullable=False, server_default="1"))
    op.add_column("points", sa.Column("is_dated", sa.Boolean(), nullable=False, server_default="true"))
    op.add_column("points", sa.Column("occasion", sa.Date()))
    op.execute(_CAVEATS)
    op.drop_column("points", "verified")
    op.drop_column("points", "single_trial")
    op.create_index("points_newest_idx", "points", ["track_id", "is_dated", "measured_at", "run_id"])
