"""What earlier releases left behind: a database, agents, and a job that was half done."""

import json
from pathlib import Path

import psycopg
from alembic import command
from psycopg.types.json import Jsonb
from sqlalchemy import make_url

from mitigauge.store.database import connect
from mitigauge.store.migrate import alembic_config
from mitigauge_agent.runner.journal import Journal
from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.switching.lab import without_pti

# The rows that the first release wrote for one finished run.
ROWS = json.loads(Path(__file__).with_name("database_0001.json").read_text())
# The journal and spool of commit 791081c's agent on a simulated machine, as it entered its second trial's boot offline.
RELEASED_AGENT = Path(__file__).with_name("released_agent")


def make_first_database(service):
    with psycopg.connect(service.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE first_release")
    url = make_url(service.database_url).set(database="first_release").render_as_string(hide_password=False)
    engine = connect(url)
    with engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
    engine.dispose()
    with psycopg.connect(url) as connection:
        for table, rows in ROWS.items():
            # A machine and its snapshot name each other.
            rows = [row | {"snapshot_id": None} for row in rows] if table == "machines" else rows
            filling = f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %s)"
            connection.execute(filling, [Jsonb(rows)])
            if isinstance(rows[0].get("id"), int):
                connection.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
        connection.execute("UPDATE machines SET snapshot_id = %s", [ROWS["machines"][0]["snapshot_id"]])
    return url


def test_a_database_of_the_first_release_upgrades_and_its_run_opens_whole(bare_service, start_service):
    url = make_first_database(bare_service)
    api = start_service("--no-local-agent", env={"MITIGAUGE_DATABASE_URL": url}).api

    def get(route):
        return api.get(route).raise_for_status().json()

    [summary], [machine] = get("/runs"), get("/machines")
    route = f"/runs/{summary['id']}"
    run, [comparison] = get(route), get(f"{route}/comparisons")["comparisons"]
    assert (run["state"], run["jobs"][0]["restored"], run["problems"]) == ("finished", True, [])
    assert [(each["status"], len(each["executions"])) for each in get(f"{route}/trials")] == [("finished", 1)] * 4
    assert sorted(each["samples"] for each in get(f"{route}/results")) == sorted(r["samples"] for r in ROWS["results"])
    assert comparison["ratio"] == get(f"{route}/comparisons?margin=0.02")["comparisons"][0]["ratio"]
    assert (len(get(f"{route}/log")), len(get(f"{route}/restorations")), get("/alarms")) == (5, 1, [])
    assert get(f"/machines/{machine['id']}")["catalogue"]["mechanisms"] == []
    assert machine["upgrade"]["of"] == "agent"
    with psycopg.connect(url) as connection:  # as if its agent had been upgraded
        connection.execute("UPDATE machines SET protocol = %s", [PROTOCOL_VERSION])
    again = {"machines": [machine["name"]], "workloads": [{"name": "syscall"}], "settings": run["settings"]}
    assert api.post("/runs", json=again).raise_for_status().json()["state"] == "queued"


def begin_as_the_released_agent(lab):
    """Returns a machine in a weakened boot, with the released agent's journal and spool, and the id of its run."""

    def names_in(folder):
        journal = json.loads((folder / "journal.json").read_text())
        return [journal["job"]["id"], *(trial["id"] for trial in journal["job"]["trials"]), journal["boot"]["marker"]]

    machine = lab.add()
    run_id = lab.start_held(machine, rounds=2)
    renamed = list(zip(names_in(RELEASED_AGENT), names_in(machine.data_dir), strict=True))
    for path in RELEASED_AGENT.rglob("*.json"):
        text = path.read_text()
        for then, now in renamed:
            text = text.replace(then, now)
        (machine.data_dir / path.relative_to(RELEASED_AGENT)).write_text(text)
    assert Journal.unfinished(machine.data_dir).entry.job.protocol == 1
    with psycopg.connect(lab.service.database_url) as connection:
        connection.execute("UPDATE machines SET protocol = 1 WHERE name = %s", [machine.name])
    return machine, run_id


def test_a_job_that_the_released_agent_began_is_finished_delivered_and_restored(lab):
    machine, run_id = begin_as_the_released_agent(lab)
    machine.start_agent()

    lab.assert_restored(lab.wait(run_id), machine)
    assert lab.statuses(run_id) == ["finished"] * 2
    assert [without_pti(boot) for boot in machine.boots] == [True, False]
    assert lab.view(machine)["upgrade"] is None
    assert_spooled_trial_is_stored(lab, run_id)


def test_restore_ends_a_job_of_the_released_agent_and_loses_nothing(lab):
    machine, run_id = begin_as_the_released_agent(lab)
    assert machine.restore().returncode == 0

    lab.assert_restored(lab.wait(run_id, "failed"), machine)
    assert lab.statuses(run_id) == ["finished", "skipped"]
    assert_spooled_trial_is_stored(lab, run_id)


def assert_spooled_trial_is_stored(lab, run_id):
    spooled = json.loads(json.loads((RELEASED_AGENT / "spool/000000001.json").read_text())["body"])
    samples = spooled["executions"][0]["measurements"][0]["samples"]
    assert samples in [each["samples"] for each in lab.get(f"/runs/{run_id}/results")]
