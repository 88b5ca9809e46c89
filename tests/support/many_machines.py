"""A synthetic fleet that is too large to list. Its figures are made up, and each machine costs more than the last."""

import psycopg

from tests.support.views import settled


def machine(number):
    return f"node-{number:03}"


def upload_machines(service, numbers, workloads=("pgbench",), **fields):
    """One run, with two cases of each workload on each machine. Returns its id."""
    results = [
        {
            **{"machine": machine(number), "workload": workload, "params": {"scale": scale}, "metric": "tps"},
            **{"unit": "1/s", "setting": setting, "round": turn, "samples": [level * (1 + turn * noise)], **fields},
        }
        for number in numbers
        for workload in workloads
        for scale in (1, 10)
        for setting, level, noise in (("off", 1000, 0), ("default", 950 - number - scale, 0.0001))
        for turn in (1, 2, 3)
    ]
    run = service.api.post("/results", json={"baseline": "off", "results": results}).raise_for_status().json()
    settled(service)
    return run["run_id"]


def enrol_like(service, agent, numbers):
    """Makes these machines look as if each had an agent like that one, and gives them the label `fleet`."""
    said = "last_seen_at, agent_version, protocol, policy, catalogue, snapshot_id"
    with psycopg.connect(service.database_url) as db:
        names = list(map(machine, numbers))
        db.execute(
            f"UPDATE machines SET labels = '{{fleet}}', ({said}) = (SELECT {said} FROM machines WHERE id = %s) "
            "WHERE name = ANY(%s)",
            [agent.machine_id, names],
        )
        db.execute(
            "INSERT INTO tokens (kind, digest, machine_id) SELECT 'agent', name, id FROM machines "
            "WHERE name = ANY(%s) ORDER BY name",
            [names],
        )
