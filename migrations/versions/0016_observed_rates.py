"""The rates that agents observe are stored."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "observed_rates",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("machine_id", sa.BigInteger(), sa.ForeignKey("machines.id", ondelete="CASCADE"), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("state_id", sa.Uuid(), sa.ForeignKey("states.id"), nullable=False),
        sa.Column("observation", JSONB(), nullable=False),
    )
    op.create_index(None, "observed_rates", ["machine_id", "ended_at"])
