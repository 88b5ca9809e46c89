"""Three synthetic archives. Most of their machines are copies that are made in SQL.

The small one has 50 machines and three years of runs, and the large one 500. The wide one has 10,000, with a run each.
"""

from dataclasses import replace
from datetime import timedelta

import psycopg

from mitigauge_agent.runner.client import Client
from mitigauge_core.protocol import Enrolment
from mitigauge_core.wire import encode
from tests.service.scripted_agent import usual_poll
from tests.support.external_servers import new_database
from tests.support.service import Service
from tests.support.synthetic_fleet import CASES, machine_name, submission
from tests.support.views import settled

MACHINES, RUNS, COPIES = 50, 12, 9
WIDE_MACHINES, _ORIGINALS = 10_000, 16
# With their secondary metrics, two settings and four rounds: 168 results a run.
_CASES = [*CASES[:2], *CASES[6:18], *CASES[-5:]]
_TABLES = (
    *("machines", "snapshots", "runs", "settings", "trials", "trial_states", "series", "results"),
    *("tracks", "points", "holdings", "tracked_runs", "shifts"),
)
_KEYS = (
    "id",
    "machine_id",
    "snapshot_id",
    "run_id",
    "earlier_run_id",
    "setting_id",
    "trial_id",
    "series_id",
    "track_id",
)
_RENAMED = {
    ("machines", "name"): "name || '.' || copy",
    ("runs", "machines"): "ARRAY[machines[1] || '.' || copy]",
    ("runs", "name"): "name || '.' || copy",
}
# In the wide archive, machines differ in their names, labels and figures.
_SPREAD = "* (1 + 0.02 * sin(copy))"
_VARIED = {
    ("machines", "labels"): "labels || ('rack-' || copy / 5)",
    ("snapshots", "facts"): "facts || jsonb_build_object('hostname', facts ->> 'hostname' || '.' || copy)",
    ("tokens", "digest"): "md5(digest || copy)",
    **{("points", name): f"{name} {_SPREAD}" for name in ("value", "low", "high")},
}


def quarterly_run(number, index):
    return submission(number, index, RUNS, _CASES, every=timedelta(days=91))


def build_archives(servers, folder):
    """Returns the variables of each."""
    small = new_database(servers, "small")
    with Service(folder / "small", "--no-local-agent", env=small) as service:
        for index in range(RUNS):
            for number in range(MACHINES):
                service.api.post("/results", json=quarterly_run(number, index)).raise_for_status()
            settled(service)
    large = new_database(servers, "large", template="small")
    with psycopg.connect(large["MITIGAUGE_DATABASE_URL"]) as db:
        db.execute("SET LOCAL session_replication_role = replica")  # machines and snapshots refer to each other
        for table in _TABLES:
            _multiply(db, table)
    for variables in (small, large):
        with psycopg.connect(variables["MITIGAUGE_DATABASE_URL"], autocommit=True) as db:
            db.execute("TRUNCATE kept_views")
            db.execute("VACUUM ANALYZE")
            query = "SELECT count(*), pg_size_pretty(pg_database_size(current_database())) FROM results"
            print("An archive of {:,} results, {}".format(*db.execute(query).fetchone()))
    return small, large


def build_wide_archive(servers, folder, name):
    """Returns its variables. To be quick to make, the copies have no samples. No page that mixes runs reads any."""
    wide = new_database(servers, name)
    with Service(folder / name, "--no-local-agent", env=wide) as service:
        for number in range(_ORIGINALS):
            run = quarterly_run(number, RUNS - 1)
            service.api.post("/results", json=run).raise_for_status()
            _enrol(service, number, run["states"][0]["facts"])
        settled(service)
    with psycopg.connect(wide["MITIGAUGE_DATABASE_URL"], autocommit=True) as db:
        db.execute("SET session_replication_role = replica")
        copies = WIDE_MACHINES // _ORIGINALS - 1
        _multiply(db, "tokens", copies, _VARIED, "kind = 'agent'")
        for table in _TABLES:
            if table not in ("series", "results"):
                _multiply(db, table, copies, _VARIED)
        db.execute("VACUUM ANALYZE")
        counts = "SELECT (SELECT count(*) FROM machines), count(*) FROM tracks WHERE against IS NOT NULL"
        print("An archive of {:,} machines, with {:,} costs".format(*db.execute(counts).fetchone()))
    return wide


def _enrol(service, number, facts):
    labels = [("web", "database", "cache", "batch")[number % 4], "production" if number else "lab"]
    invitation = service.api.post("/enrolment-tokens", json={"labels": labels}).raise_for_status().json()
    enrolled = Client(service.url, invitation["token"]).post("enrol", encode(Enrolment(machine_name(number))))
    poll = usual_poll()
    Client(service.url, enrolled["token"]).post("poll", encode(replace(poll, facts=replace(poll.facts, **facts))))


def _multiply(db, table, copies=COPIES, varied=None, only="true"):
    query = "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = %s"
    types = dict(db.execute(f"{query} AND table_schema = 'public'", [table]).fetchall())

    def copied(name):
        if name in _KEYS:
            return f"md5({name}::text || copy)::uuid" if types[name] == "uuid" else f"{name} + copy * 1000000000::int8"
        return (_RENAMED | (varied or {})).get((table, name), f'"{name}"')

    names, values = ", ".join(f'"{name}"' for name in types), ", ".join(map(copied, types))
    db.execute(
        f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE "
        f"SELECT {values} FROM {table}, generate_series(1, {copies}) AS copy WHERE {only}"
    )
