"""`mitigauge backup` and `restore`."""

import io
import json
import stat
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mitigauge.base.errors import UserError
from mitigauge.store.backups import writing
from mitigauge.store.backups.manifest import MANIFEST
from mitigauge.store.backups.reading import Backup
from mitigauge.store.backups.restoring import restore_backup
from mitigauge.store.database import connect
from mitigauge.store.migrate import upgrade
from mitigauge.store.models import Base
from tests.serve.processes import is_healthy
from tests.serve.stored_runs import store_run
from tests.service.ended_runs import import_files, measure
from tests.service.scripted_agent import ScriptedAgent
from tests.support.external_servers import free_port, new_database
from tests.support.service import MITIGAUGE, Service, clean_environment
from tests.support.views import settled
from tests.support.waiting import wait_until
from tests.system.packaging.deployment import mitigauge

AWKWARD = "tab\tline\nback\\slash \\N\r\n\\.\né 漢"


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("source"), "--no-local-agent") as service:
        yield service


@pytest.fixture(scope="module")
def source(serving):
    service = serving
    service.agent = ScriptedAgent(service)
    service.deleted = store_run(service)
    service.api.delete(f"/runs/{service.deleted}").raise_for_status()
    service.api.post("/shares", json={"run_id": measure(service.agent)}).raise_for_status()
    import_files(service.api, "backed-up")
    with psycopg.connect(service.database_url) as db:
        db.execute("UPDATE raw_outputs SET text = text || %s", [AWKWARD])
    settled(service)
    # The worker reviews each new machine once, and that would change the tables while a test compares them.
    with psycopg.connect(service.database_url, autocommit=True) as db:
        unreviewed = "SELECT count(*) FROM machines WHERE id NOT IN (SELECT machine_id FROM reviews)"
        wait_until(lambda: not db.execute(unreviewed).fetchone()[0], what="the review of every machine", pause=0.5)
    return service


@pytest.fixture
def target(empty):
    """An API that has started on an empty database."""
    command = [*MITIGAUGE, "api", "--port", str(port := free_port())]
    url = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen(command, env=clean_environment(empty)) as process,
        httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60) as api,
    ):
        started = SimpleNamespace(url=url, api=api, database_url=empty["MITIGAUGE_DATABASE_URL"])
        try:
            wait_until(lambda: is_healthy(started), 180, what="the API", pause=0.5)
            yield started
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def saved(source, tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "saved.zip"
    ended = mitigauge({}, "backup", path, "--data-dir", source.data_dir)
    assert ended.returncode == 0, ended.stderr
    return path


@contextmanager
def engine_of(url):
    engine = connect(url)
    try:
        yield engine
    finally:
        engine.dispose()


def restore(variables, data, **options):
    with engine_of(variables["MITIGAUGE_DATABASE_URL"]) as engine:
        return restore_backup(engine, Backup(io.BytesIO(data)), **options)


def back_up(url):
    with engine_of(url) as engine:
        writing.write_backup(engine, file := io.BytesIO())
    return file.getvalue()


def contents(url):
    """Read in another way than a backup reads it."""
    with psycopg.connect(url) as db:
        db.execute("SET TIME ZONE 'UTC'")
        tables = [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        return {name: sorted(row for (row,) in db.execute(f"SELECT t::text FROM {name} t")) for name in tables}


def changed(data, member, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return file.getvalue()


def readings(api):
    found = {}
    for run in api.get("/runs").raise_for_status().json():
        trials = api.get(f"/runs/{run['id']}/trials").json()
        routes = [f"/executions/{each['id']}/output" for trial in trials for each in trial["executions"]]
        routes += [f"/runs/{run['id']}/{rest}" for rest in ("comparisons", "results", "export?format=csv")]
        found |= {route: api.get(route).raise_for_status().content for route in routes}
    return found


def test_a_new_instance_gives_identical_comparisons_and_raw_output(source, saved, empty, target):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    ended = mitigauge(empty, "restore", saved)
    assert ended.returncode == 0, ended.stderr
    target.api.headers["Authorization"] = f"Bearer {source.token}"
    with psycopg.connect(target.database_url) as db:
        db.execute("DELETE FROM cached_analyses")  # so that they are computed from the restored samples
    expected = readings(source.api)
    assert any(AWKWARD.encode() in each for each in expected.values())
    assert readings(target.api) == expected

    target.api.post(f"/deleted-runs/{source.deleted}/restore").raise_for_status()
    assert target.api.get(f"/runs/{measure(ScriptedAgent(target))}").json()["state"] == "finished"  # with new ids
    with pytest.raises(UserError, match="--replace"):
        restore(empty, saved.read_bytes())
    with psycopg.connect(target.database_url) as db:
        db.execute("UPDATE runs SET is_example = true")  # which nobody will miss
    restore(empty, saved.read_bytes())


def test_through_pipes_every_row_of_every_table_arrives(source, empty):
    data = mitigauge({}, "backup", "-", "--data-dir", source.data_dir, text=False).stdout
    assert mitigauge(empty, "restore", "-", input=data, text=False).returncode == 0
    before, after = contents(source.database_url), contents(empty["MITIGAUGE_DATABASE_URL"])
    [added] = set(after["audit_events"]) - set(before["audit_events"])
    after["audit_events"].remove(added)
    assert ("backup.restore" in added, after) == (True, before)
    assert after.keys() == {*Base.metadata.tables, "alembic_version"}
    with engine_of(empty["MITIGAUGE_DATABASE_URL"]) as engine, engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_what_is_stored_during_a_backup_is_wholly_outside_it(source, empty, monkeypatch):
    write_table, runs_before = writing._write_table, contents(source.database_url)["runs"]

    def with_a_run_between(db, table, archive):
        write_table(db, table, archive)
        if table.name in ("machines", "results", "runs"):
            store_run(source)

    monkeypatch.setattr(writing, "_write_table", with_a_run_between)
    restore(empty, back_up(source.database_url))
    assert contents(empty["MITIGAUGE_DATABASE_URL"])["runs"] == runs_before
    assert len(contents(source.database_url)["runs"]) == len(runs_before) + 3


def test_a_bad_backup_changes_nothing(saved, empty):
    data = saved.read_bytes()
    restore(empty, data)
    before = contents(empty["MITIGAUGE_DATABASE_URL"])
    with zipfile.ZipFile(saved) as archive:
        middle = archive.getinfo("tables/trials.copy").header_offset + 120

    def manifest(**fields):
        return changed(data, MANIFEST, lambda text: json.dumps(json.loads(text) | fields))

    bad = [
        (data[:-100], "not a whole backup"),
        (data[:middle] + b"\0" * 8 + data[middle + 8 :], "trials cannot be read"),
        (changed(data, "tables/trials.copy", lambda rows: rows.partition(b"\n")[2]), "rows, not"),
        (manifest(tables=[]), "is missing"),
        (manifest(revision="9999"), "newer release"),
        (manifest(format=2, tables="elsewhere"), "newer release"),
    ]
    for damaged, cause in bad:
        with pytest.raises(UserError, match=cause):
            restore(empty, damaged, replace=True)
    refused = mitigauge(
        empty,
        "restore",
        "-",
        "--replace",
        text=False,
        input=changed(data, "tables/users.copy", lambda rows: b"9" + rows),
    )
    assert (refused.returncode, refused.stderr.count(b"\n"), b"foreign key" in refused.stderr) == (1, 1, True)
    assert contents(empty["MITIGAUGE_DATABASE_URL"]) == before


def test_a_backup_of_the_first_schema_is_migrated_and_a_stranger_is_left_out(servers, empty):
    old = new_database(servers, "first_schema")["MITIGAUGE_DATABASE_URL"]
    with engine_of(old) as engine, engine.begin() as connection:
        upgrade(connection, "0001")
        connection.exec_driver_sql(
            "INSERT INTO users (name, role) VALUES ('ada', 'admin'); CREATE TABLE notes (a text)"
        )
    assert restore(empty, back_up(old)).foreign_tables == ["notes"]
    assert contents(old)["alembic_version"] == ["(0001)"]
    with psycopg.connect(empty["MITIGAUGE_DATABASE_URL"]) as db:
        assert db.execute("SELECT name, password_hash FROM users").fetchall() == [("ada", None)]
        assert db.execute("INSERT INTO users (name, role) VALUES ('bo', 'viewer') RETURNING id").fetchone() == (2,)


def test_restoring_waits_for_a_request_and_spares_it(saved, empty):
    restore(empty, data := saved.read_bytes())
    waiting = "SELECT FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND NOT granted"
    outcomes = []
    restoring = threading.Thread(target=lambda: outcomes.append(restore(empty, data, replace=True)))
    with psycopg.connect(empty["MITIGAUGE_DATABASE_URL"]) as request:
        request.execute("SELECT FROM alembic_version")  # the last that a restore locks
        restoring.start()
        wait_until(lambda: request.execute(waiting).fetchone() is not None, what="the restore to wait")
        assert request.execute("SELECT count(*) FROM users").fetchone() == (1,)
    restoring.join(120)
    assert len(outcomes) == 1


def test_a_run_that_would_reboot_is_not_taken_up_again(source, empty):
    harmless, rebooting = source.agent.start_run(), source.agent.start_run(name="rebooting")
    with psycopg.connect(source.database_url) as db:
        db.execute("UPDATE jobs SET disrupts = true WHERE run_id = %s", [rebooting])
    assert restore(empty, back_up(source.database_url)).cancelled_runs == ["rebooting"]
    with psycopg.connect(empty["MITIGAUGE_DATABASE_URL"]) as db:
        states = dict(db.execute("SELECT run_id::text, state FROM jobs").fetchall())
    assert (states[harmless], states[rebooting]) == ("queued", "cancelled")


def test_a_restore_neither_frees_a_changed_machine_nor_fires_an_old_schedule(source, empty):
    agent = ScriptedAgent(source)
    schedule = {"name": "yearly", "cron": "0 0 1 1 *", "run": agent.request()}
    source.api.post("/schedules", json=schedule).raise_for_status()
    agent.start_run()
    job = agent.poll()
    with psycopg.connect(source.database_url) as db:
        db.execute("UPDATE jobs SET disrupts = true WHERE id = %s", [job["id"]])
    restored = restore(empty, data := back_up(source.database_url))
    assert (restored.held_machines, restored.paused_schedules) == ([agent.name], ["yearly"])
    with psycopg.connect(empty["MITIGAUGE_DATABASE_URL"]) as db:
        assert db.execute("SELECT state FROM jobs WHERE id = %s", [job["id"]]).fetchall() == [("unrestored",)]
        assert db.execute("SELECT paused FROM schedules").fetchall() == [(True,)]
    with pytest.raises(UserError, match=f"as they were: {agent.name}"):
        restore(empty, data, replace=True)


def test_a_backup_that_fails_leaves_the_last_one(empty, tmp_path):
    (tmp_path / "last.zip").write_text("good")
    refused = mitigauge(empty, "backup", tmp_path / "last.zip")
    assert (refused.returncode, "nothing to back up" in refused.stderr) == (1, True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["good"]
