"""Alert destinations are encrypted. The first process that has the key encrypts those that are stored already."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.alter_column("alert_destinations", "url", new_column_name="plain_url", nullable=True)
    op.add_column("alert_destinations", sa.Column("encrypted_url", sa.Text()))
    op.create_check_constraint(
        "alert_destinations_one_url", "alert_destinations", "num_nonnulls(plain_url, encrypted_url) = 1"
    )
