"""Replaces all that the database holds with a backup, in one transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import psycopg
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection, Engine, Select, delete, func, select, update
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.pauses import record_pause
from mitigauge.store.alerts.encryption import encrypt_stored_urls
from mitigauge.store.backups.continuity import Continuity, apply_continuity, keep_audit_log, read_continuity
from mitigauge.store.backups.manifest import Table
from mitigauge.store.backups.reading import Backup, damaged
from mitigauge.store.backups.tables import foreign_keys_checked_at_the_end, listed, tables_of, use_portable_text
from mitigauge.store.backups.users import Users, users_by_key
from mitigauge.store.backups.withdrawals import Withdrawals, apply_withdrawals, read_withdrawals
from mitigauge.store.database import driver_of
from mitigauge.store.migrate import MIGRATION_LOCK, upgrade
from mitigauge.store.models import Base
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import HOLDING, LEASED, Job, Run
from mitigauge.store.models.schedules import Schedule, Trigger
from mitigauge.store.revisions import VERSION_TABLE
from mitigauge.store.runs.lifecycle import cancel_run, close_job, settle

_WHY_PAUSED = "It was paused when a backup was restored, so that an old schedule reboots no machine."

_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Restored:
    """What the admin has to know after a restore."""

    cancelled_runs: list[str]
    # Another program's tables, which shared the schema that was backed up. They are not restored.
    foreign_tables: list[str]
    held_machines: list[str]
    paused_schedules: list[str]
    # A line for each alert destination that the given keys could not encrypt or decrypt.
    key_problems: list[str]
    has_admin: bool


def restore_backup(engine: Engine, backup: Backup, replace: bool = False, keys: Sequence[str] = ()) -> Restored:
    with engine.begin() as connection:
        db = driver_of(connection)
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        use_portable_text(db)
        replaced_users, withdrawals, continuity = _clear(connection, replace)
        others = {table.name for table in tables_of(db)}
        # The schema comes from our own migrations. A backup brings only rows, and never SQL.
        upgrade(connection, backup.manifest.revision)
        own = {table.name: table for table in tables_of(db) if table.name not in others}
        _load(db, backup, own)
        upgrade(connection)
        with Session(connection) as session:
            restored_users = users_by_key(session)
            apply_withdrawals(session, withdrawals, replaced_users, restored_users)
            apply_continuity(session, continuity)
            if replaced_users.keys() & restored_users.keys():  # or else the log is that of another instance
                keep_audit_log(session, continuity, restored_users)
            admins = session.scalars(select(User.name).filter_by(role="admin", disabled_at=None)).all()
            key_problems = encrypt_stored_urls(session, keys)
            session.flush()
        cancelled, held, paused = _make_safe(connection, backup)
        db.execute(SQL("ANALYZE {}").format(listed(Base.metadata.tables)))
    foreign = [table.name for table in backup.manifest.tables if table.name not in own]
    return Restored(cancelled, foreign, held, paused, key_problems, bool(admins))


def _clear(connection: Connection, replace: bool) -> tuple[Users, Withdrawals, Continuity]:
    """Drops every table, and returns what must outlast that."""
    upgrade(connection)  # so that the models name all of our tables
    db, tables = driver_of(connection), [*Base.metadata.tables, VERSION_TABLE]
    _lock(db, tables)
    # A first start makes an admin and the examples, which nobody will miss.
    runs = connection.scalar(select(func.count()).select_from(Run).where(~Run.is_example))
    users = connection.scalar(select(func.count()).select_from(User)) or 0
    if (runs or users > 1) and not replace:
        raise Conflict(f"This instance is not empty (runs: {runs}, users: {users}). --replace discards all of it.")
    if held := ", ".join(connection.scalars(_held_machines())):
        raise Conflict(f"Nothing shows that these are as they were: {held}. Let their runs end, or release them first.")
    with Session(connection) as session:
        lasting = users_by_key(session), read_withdrawals(session), read_continuity(session)
    db.execute(SQL("DROP TABLE {}").format(listed(tables)))
    return lasting


def _lock(db: psycopg.Connection, tables: list[str]) -> None:
    """Locks all of the tables, trying again until it gets them.

    Requests lock tables in any order. Each try gives up before PostgreSQL looks for a deadlock, so neither side fails.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    db.execute("SET LOCAL lock_timeout = '400ms'")
    while True:
        try:
            with db.transaction():
                db.execute(SQL("LOCK {} IN ACCESS EXCLUSIVE MODE").format(listed(tables)))
            break
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            if time.monotonic() > deadline:
                raise Conflict("The database stays busy. Stop the API and the workers, and try again.") from None
            time.sleep(0.1)
    db.execute("SET LOCAL lock_timeout = 0")


def _load(db: psycopg.Connection, backup: Backup, own: dict[str, Table]) -> None:
    saved = {table.name: table for table in backup.manifest.tables}
    for name, table in own.items():
        if name not in saved or sorted(saved[name].columns) != sorted(table.columns):
            raise damaged(f"the table {name} is missing, or has other columns than its schema")
    with foreign_keys_checked_at_the_end(db, own):
        db.execute(SQL("TRUNCATE {}").format(listed(own)))  # a migration may have put rows in
        for name in own:
            _load_table(db, backup, saved[name])


def _load_table(db: psycopg.Connection, backup: Backup, table: Table) -> None:
    with db.cursor() as cursor:
        with cursor.copy(SQL("COPY {} ({}) FROM STDIN").format(Identifier(table.name), listed(table.columns))) as rows:
            for chunk in backup.chunks_of(table):
                rows.write(chunk)
        if cursor.rowcount != table.rows:
            raise damaged(f"the table {table.name} has {cursor.rowcount} rows, not {table.rows}")
    for column, last in table.counters.items():
        db.execute("SELECT setval(pg_get_serial_sequence(quote_ident(%s), %s), %s)", [table.name, column, last])


def _held_machines() -> Select[str]:
    return (
        select(Machine.name).join_from(Job, Machine).where(Job.disrupts, Job.state.in_(HOLDING)).order_by(Machine.name)
    )


def _make_safe(connection: Connection, backup: Backup) -> tuple[list[str], list[str], list[str]]:
    """Stops whatever could reboot a machine, and names the cancelled runs, held machines and paused schedules.

    A run that was under way has long ended, nobody knows how. Neither it nor an old schedule may reboot a machine.
    """
    with Session(connection) as db:
        disrupting = select(Job.run_id).where(Job.disrupts)
        open_runs = select(Run.id).where(Run.finished_at.is_(None), Run.cancelled_at.is_(None), Run.id.in_(disrupting))
        cancelled = [cancel_run(db, run_id, None).name for run_id in db.scalars(open_runs).all()]
        for job in db.scalars(select(Job).where(Job.disrupts, Job.state.in_(LEASED))).all():
            job.problem = "The database was restored from a backup that was made during this job."
            close_job(job, "unrestored")
            settle(db, job.run)
        db.execute(delete(Trigger))
        paused = db.scalars(
            update(Schedule).where(~Schedule.paused).values(paused=True, due_at=None).returning(Schedule)
        ).all()
        for schedule in paused:
            record_pause(db, schedule, None, _WHY_PAUSED)
        audit(db, None, "backup.restore", made_at=backup.manifest.made_at.isoformat(), release=backup.manifest.release)
        db.flush()
        return cancelled, list(db.scalars(_held_machines())), sorted(each.name for each in paused)
