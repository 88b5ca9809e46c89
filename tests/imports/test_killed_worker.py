"""A real worker is killed in the middle of an import of synthetic figures."""

import psycopg
import redis

from tests.imports.uploads import finished, send, start
from tests.support.usage import process_of
from tests.support.waiting import wait_until


def test_a_killed_workers_files_are_removed_and_a_living_ones_are_not(start_service, tmp_path):
    env = {"TMPDIR": str(tmp_path), "MITIGAUGE_TICK_SECONDS": "0.3"}
    service = start_service("--no-local-agent", env=env)
    client = redis.Redis.from_url(service.redis_url)

    def await_whole_tick():
        seen = set()
        wait_until(lambda: seen.add(client.get("mitigauge:last-tick")) or len(seen) > 2, what="two ticks")

    with psycopg.connect(service.database_url) as db:
        db.execute("LOCK TABLE series IN SHARE MODE")  # holds the import just before it stores its results
        route = start(service.api, send(service.api, {"a.csv": b"setting,unit,value\noff,ms,10\n"}))
        wait_until(lambda: list(tmp_path.rglob("pool.sqlite")), what="the import to begin")
        await_whole_tick()
        files = [*tmp_path.rglob("pool.sqlite"), *tmp_path.rglob("0")]
        assert len(files) == 2
        process_of(service, "worker").kill()
    wait_until(lambda: not any(each.exists() for each in files), what="the files to go")
    with psycopg.connect(service.database_url) as db:  # which spares the wait until it counts as stranded
        db.execute("UPDATE imports SET touched_at = now() - interval '1 hour'")
    assert finished(service.api, route)["state"] == "imported"
    service.stop()
    assert not list(tmp_path.glob("mitigauge-*"))
