"""A kept view is compressed, and says which addresses it answers. The worker makes the views again."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.execute("DELETE FROM kept_views")
    op.drop_column("kept_views", "document")
    op.add_column("kept_views", sa.Column("subject", sa.Uuid(), nullable=False))
    op.add_column("kept_views", sa.Column("asked", sa.Text(), nullable=False))
    op.add_column("kept_views", sa.Column("chosen", sa.Text(), nullable=False))
    op.add_column("kept_views", sa.Column("gzipped", sa.LargeBinary(), nullable=False))
