"""An execution records how it was measured, and a run keeps what it borrowed about noise from earlier ones."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("executions", sa.Column("method", JSONB()))
    op.add_column("points", sa.Column("method", JSONB()))
    op.add_column("runs", sa.Column("known_noise", JSONB(), nullable=False, server_default="[]"))
    op.add_column("results", sa.Column("course", sa.ARRAY(sa.Double())))
    # The cache is kept gzipped from now on. What it held is of an earlier analysis, and is made again when asked for.
    op.execute("DELETE FROM cached_analyses")
    op.alter_column("cached_analyses", "document", type_=sa.LargeBinary(), postgresql_using="''::bytea")
    op.execute("ALTER TABLE cached_analyses ALTER document SET STORAGE EXTERNAL")  # or it is compressed a second time
