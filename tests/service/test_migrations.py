from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mitigauge.store.database import connect
from mitigauge.store.models import Base


def test_the_migrations_build_what_the_models_describe(bare_service):
    engine = connect(bare_service.database_url)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    engine.dispose()
