"""Two synthetic archives of three years: 50 machines, as uploaded, and 500, with nine copies of each made in SQL."""

from datetime import timedelta

import psycopg

from tests.support.external_servers import new_database
from tests.support.service import Service
from tests.support.synthetic_fleet import CASES, submission
from tests.support.views import settled

MACHINES, RUNS, COPIES = 50, 12, 9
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


def _multiply(db, table):
    query = "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = %s"
    types = dict(db.execute(f"{query} AND table_schema = 'public'", [table]).fetchall())

    def copied(name):
        if name in _KEYS:
            return f"md5({name}::text || copy)::uuid" if types[name] == "uuid" else f"{name} + copy * 1000000000::int8"
        return _RENAMED.get((table, name), f'"{name}"')

    names, values = ", ".join(f'"{name}"' for name in types), ", ".join(map(copied, types))
    db.execute(
        f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE "
        f"SELECT {values} FROM {table}, generate_series(1, {COPIES}) AS copy"
    )
