"""No hash is kept of the password of a user whom a restore removed."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.drop_column("former_users", "password_hash")
