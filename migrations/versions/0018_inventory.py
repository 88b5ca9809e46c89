"""Machines and labels have uses, snapshots have profiles, and a state may come from a state file."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "profiles",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("facts", JSONB(), nullable=False),
        sa.Column("state", JSONB()),
    )
    op.add_column("snapshots", sa.Column("profile_id", sa.Uuid(), sa.ForeignKey("profiles.id")))
    op.add_column("machines", sa.Column("use", sa.Text()))
    op.add_column("machines", sa.Column("state_file_at", sa.DateTime(timezone=True)))
    op.create_table(
        "label_uses", sa.Column("label", sa.Text(), primary_key=True), sa.Column("use", sa.Text(), nullable=False)
    )
    op.create_table(
        "reviews",
        sa.Column("machine_id", sa.BigInteger(), sa.ForeignKey("machines.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("violations", ARRAY(sa.Text()), nullable=False),
    )
