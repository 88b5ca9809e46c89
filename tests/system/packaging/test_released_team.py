"""What a team stored with the release of database revision 0010 opens whole, and still delivers.

That release made the backup, of synthetic runs. It holds an alert destination with a delivery that is still owed,
a working link and a revoked one, three schedules, and the alert of a run that was purged.
"""

import io
import re
from pathlib import Path

import pytest

from mitigauge.store.backups import restoring
from mitigauge.store.backups.reading import Backup
from mitigauge.store.backups.tables import tables_of
from mitigauge.store.database import driver_of
from mitigauge.store.migrate import upgrade
from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.support.people import client_of
from tests.support.receivers import SECRET, webhook_receiver
from tests.support.ticking import let_ticks_pass, sql
from tests.support.waiting import wait_until
from tests.system.packaging.deployment import mitigauge
from tests.system.packaging.test_backup import changed, engine_of
from tests.system.packaging.test_secret_key import QUICK, stored_text

BACKUP = Path(__file__).with_name("backup-0010-team.zip")
LINK = "/shared/mg_9e02c8d8a4bb0a7079396559ecaf6f06e4a1189aa4e68feb"
REVOKED_LINK = "/shared/mg_29eff4c0fd626459547774b48ef31335b1f345aa6c344806"
# It made the working link and the schedule "of a token".
TOKEN_ID = 9


@pytest.fixture
def hook():
    with webhook_receiver() as receiver:
        yield receiver


@pytest.fixture
def backup(hook):
    """Only the destination's port is changed, to that of the receiver."""
    port = f":{hook.port}/hooks".encode()
    return changed(
        BACKUP.read_bytes(), "tables/alert_destinations.copy", lambda rows: re.sub(rb":\d+/hooks", port, rows)
    )


def check_that_it_works(service, hook):
    sql(service, "UPDATE alert_deliveries SET due_at = now() WHERE sent_at IS NULL")
    [owed] = wait_until(lambda: hook.about("State changed"))
    assert (hook.requests[0]["headers"]["X-Key"], "tsx=off" in owed["message"]) == (SECRET, True)
    assert SECRET not in stored_text(service.database_url)
    assert "hush" not in owed["message"] + client_of(service).get(LINK).raise_for_status().text
    assert client_of(service).get(REVOKED_LINK).status_code == 404
    finished = [each["title"] for each in service.api.get("/alerts").json() if each["event"] == "run-finished"]
    assert finished == ["Run finished: kept"]


def schedules_of(service):
    let_ticks_pass(service)
    return {each["name"]: each for each in service.api.get("/schedules").json()}


def test_its_database_is_upgraded_in_place(empty, backup, hook, start_service, tmp_path):
    with engine_of(empty["MITIGAUGE_DATABASE_URL"]) as engine, engine.begin() as connection:
        upgrade(connection, "0010")
        db = driver_of(connection)
        restoring._load(db, Backup(io.BytesIO(backup)), {table.name: table for table in tables_of(db)})
    # With no key, a start and a backup both say what is still to do.
    assert "ops: Its URL is not encrypted yet" in mitigauge(empty, "migrate").stderr
    assert "It shows the passwords" in mitigauge(empty, "backup", tmp_path / "no-key.zip").stderr

    service = start_service("--no-local-agent", env=empty | QUICK)
    check_that_it_works(service, hook)
    wait_until(lambda: hook.about("Schedule paused: of a revoked token"))
    assert [name for name, each in schedules_of(service).items() if each["paused"]] == ["of a revoked token"]

    sql(service, "UPDATE tokens SET revoked_at = now() WHERE id = %s", TOKEN_ID)
    assert client_of(service).get(LINK).status_code == 404
    assert [name for name, each in schedules_of(service).items() if not each["paused"]] == ["of a session"]
    sql(service, "UPDATE schedules SET due_at = now() WHERE NOT paused")
    assert "needs an upgrade" in schedules_of(service)["of a session"]["last_firing"]["problem"]
    # As if its agent had been upgraded.
    sql(service, "UPDATE machines SET last_seen_at = now(), protocol = %s", PROTOCOL_VERSION)
    sql(service, "UPDATE schedules SET due_at = now() WHERE NOT paused")
    assert schedules_of(service)["of a session"]["last_firing"]["run_id"]


def test_its_backup_is_encrypted_as_it_is_restored(empty, backup, hook, start_service):
    variables = empty | {"MITIGAUGE_SECRET_KEY": "k" * 32}
    restored = mitigauge(variables, "restore", "-", input=backup, text=False)
    assert restored.returncode == 0, restored.stderr
    assert SECRET not in stored_text(empty["MITIGAUGE_DATABASE_URL"])

    service = start_service("--no-local-agent", env=variables | QUICK)
    assert not (service.data_dir / "secret-key").exists()
    check_that_it_works(service, hook)
    schedules = schedules_of(service)
    assert {name: bool(each["ownerless"]) for name, each in schedules.items()} == {
        "of a revoked token": True,
        "of a session": False,
        "of a token": False,
    }


def test_a_link_stays_ended_when_its_revoked_token_has_expired_too(empty, backup):
    def expired(rows):
        at = next(each for each in Backup(io.BytesIO(backup)).manifest.tables if each.name == "tokens").columns.index
        table = [row.split(b"\t") for row in rows.splitlines()]
        next(row for row in table if int(row[at("id")]) == TOKEN_ID)[at("expires_at")] = b"2020-01-01 00:00:00+00"
        return b"".join(b"\t".join(row) + b"\n" for row in table)

    with engine_of(empty["MITIGAUGE_DATABASE_URL"]) as engine:
        restoring.restore_backup(engine, Backup(io.BytesIO(backup)))
        with engine.begin() as connection:
            connection.exec_driver_sql(
                f"UPDATE tokens SET revoked_at = now(), expires_at = now() WHERE id = {TOKEN_ID}"
            )
        later = changed(backup, "tables/tokens.copy", expired)
        restoring.restore_backup(engine, Backup(io.BytesIO(later)), replace=True)
        with engine.begin() as connection:
            assert connection.exec_driver_sql("SELECT count(*), count(revoked_at) FROM shares").one() == (2, 2)
