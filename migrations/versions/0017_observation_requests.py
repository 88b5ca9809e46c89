"""People and schedules can ask agents to observe."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "observation_requests",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("observation_id", sa.Uuid(), nullable=False, index=True),
        sa.Column("machine_id", sa.BigInteger(), sa.ForeignKey("machines.id", ondelete="CASCADE"), nullable=False),
        sa.Column("seconds", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True), index=True),
        sa.Column("problem", sa.Text()),
    )
    op.create_index(None, "observation_requests", ["machine_id", "due_at"])
    op.create_index(
        "observation_requests_one_open_idx",
        "observation_requests",
        ["machine_id"],
        unique=True,
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.add_column("schedules", sa.Column("observes", sa.Boolean(), nullable=False, server_default="false"))
    op.add_column("schedule_firings", sa.Column("observation_id", sa.Uuid()))
