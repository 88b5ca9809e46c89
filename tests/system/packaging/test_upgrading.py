"""Several processes, and one database of another age."""

import subprocess

import psycopg
import pytest

from mitigauge.store.database import connect
from mitigauge.store.migrate import MIGRATION_LOCK, migrate
from tests.support.service import MITIGAUGE, clean_environment
from tests.support.waiting import wait_until
from tests.system.packaging.deployment import PASSWORD, mitigauge


def test_of_processes_that_start_together_one_migrates(empty):
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with psycopg.connect(empty["MITIGAUGE_DATABASE_URL"]) as db:
        # Until all have seen that the database is behind.
        db.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        options = {"env": clean_environment(empty), "stderr": subprocess.PIPE, "text": True}
        started = [subprocess.Popen([*MITIGAUGE, "migrate"], **options) for _ in range(3)]
        wait_until(lambda: db.execute(waiting).fetchone() == (3,), 120, what="all three")
    logs = [each.communicate(timeout=120)[1] for each in started]
    assert [each.returncode for each in started] == [0] * 3, logs
    assert sum("Migrated the database" in log for log in logs) == 1


def test_every_command_refuses_a_newer_database(empty, tmp_path):
    engine = connect(empty["MITIGAUGE_DATABASE_URL"])
    migrate(engine)
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    engine.dispose()
    serve = ["serve", "--data-dir", tmp_path / "data", "--port", "0", "--no-local-agent"]
    for command in (["migrate"], ["api", "--port", "0"], ["worker"], ["scheduler"], ["admin"], ["backup", "-"], serve):
        refused = mitigauge(empty, *command)
        assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1), refused
        assert "belongs to a newer release" in refused.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [("MITIGAUGE_REDIS_URL", ""), ("MITIGAUGE_TRUSTED_PROXIES", "*"), ("MITIGAUGE_AGENT_CA_FILE", __file__)],
    ids=["redis", "proxies", "authority"],
)
def test_a_bad_variable_is_named_in_one_line(empty, name, value):
    refused = mitigauge({**empty, "MITIGAUGE_LOG_LEVEL": "warning", name: value}, "api", "--port", "0")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1), refused
    assert refused.stderr.startswith(f"mitigauge: {name}")
    assert PASSWORD not in refused.stderr
