"""What a run borrows about noise from its machine's earlier runs. The figures are synthetic."""

import json
import time
from dataclasses import asdict

import numpy as np
import psycopg
import pytest

from mitigauge_core import protocol
from mitigauge_core.formats import plain_json
from mitigauge_core.formats.base import FormatError
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.uploads import shared

NOISES = np.array([0.01] * 5 + [0.1] * 3)
ROUNDS = 4


def measure(agent, seed, as_asked=True, **request):
    """Does a whole run, and returns its id and each query's variance of the rounds' log ratios.

    Unless `as_asked`, it reports slices where the job asks for blocks, and the other way round.
    """
    run_id, job = agent.start_run(rounds=ROUNDS, **request), agent.poll()
    logs = np.random.default_rng(seed).normal(0, NOISES, (2, ROUNDS, len(NOISES)))
    asked = job["methods"][0]
    method = protocol.TrialMethod(sliced=asked["sliced"] == as_asked, lengths=asked["lengths"])
    for trial in job["trials"]:
        values = np.exp(logs[int(trial["setting"] == "as-is"), trial["round"] - 1]).tolist()
        queries = [timing(value, params={"query": number}) for number, value in enumerate(values, 1)]
        execution, now = protocol.Execution(0, "finished", 1.0, queries, method=method), time.time()
        report = protocol.TrialReport(
            trial["id"], 1, "finished", now - 1, now, "boot", agent.facts, agent.state, [execution]
        )
        agent.http.post(f"/agent/jobs/{job['id']}/trials", json=asdict(report)).raise_for_status()
    agent.end(job).raise_for_status()
    return run_id, (logs[1] - logs[0]).var(axis=0, ddof=1)


def exported(api, run_id, format):
    return api.get(f"/runs/{run_id}/export", params={"format": format}).raise_for_status().content


def known(api, run_id):
    return json.loads(exported(api, run_id, "json")).get("known_noise", [])


def verdicts(document):
    return [(each["verdict"], each["borrowed_noise"], each["ci_low"]) for each in document["comparisons"]]


def test_a_run_freezes_the_pooled_noise_of_the_three_latest_runs(api, agent):
    runs, variances = zip(*(measure(agent, seed) for seed in range(5)), strict=True)
    assert known(api, runs[0]) == []
    assert not any(each["borrowed_noise"] for each in api.get(f"/runs/{runs[0]}/comparisons").json()["comparisons"])
    frozen = known(api, runs[4])
    assert [(each["machine"], each["params"]["query"]) for each in frozen] == [(agent.name, n) for n in range(1, 9)]
    assert [each["deviation"] for each in frozen] == pytest.approx(np.sqrt(np.mean(variances[1:4], axis=0)), rel=0.01)

    for each in runs[1:4]:
        api.delete(f"/runs/{each}").raise_for_status()
    later, _ = measure(agent, 5)
    assert known(api, runs[4]) == frozen
    left = np.sqrt((variances[0] + variances[4]) / 2)
    assert [each["deviation"] for each in known(api, later)] == pytest.approx(left, rel=0.01)


def test_nothing_is_borrowed_across_machines_parameters_methods_or_boots(api, agent, bare_service):
    first, _ = measure(agent, 0)
    other = ScriptedAgent(bare_service)
    assert known(api, measure(other, 1)[0]) == []
    other.http.close()
    assert known(api, measure(agent, 1, workloads=[{"name": "tpch", "params": {"scale": 2}}])[0]) == []
    with psycopg.connect(bare_service.database_url) as db:
        db.execute("""UPDATE jobs SET job_order = job_order || '{"mechanism": "grub"}' WHERE run_id = %s""", [first])
    assert known(api, measure(agent, 1, as_asked=False)[0]) == []
    assert known(api, measure(agent, 1)[0]) == []
    assert len(known(api, measure(agent, 2)[0])) == len(NOISES)


@pytest.mark.parametrize(("format", "name"), [("archive", "run.zip"), ("json", "run.json")])
def test_the_borrowed_noise_travels_with_the_run(api, agent, bare_service, tmp_path, format, name):
    earlier, run_id = (measure(agent, seed)[0] for seed in range(2))
    before, frozen = verdicts(api.get(f"/runs/{run_id}/comparisons").json()), known(api, run_id)
    assert all(borrowed for _, borrowed, _ in before)
    (tmp_path / name).write_bytes(exported(api, run_id, format))
    for each in (earlier, run_id):
        api.delete(f"/runs/{each}").raise_for_status()
    commands = ["import", "compare"] if format == "json" else ["import"]
    for command in commands:
        arguments = ["--baseline", "as-is"] if format == "json" else []
        document = json.loads(bare_service.cli(command, tmp_path / name, *arguments, "--json").stdout)
        assert verdicts(document) == before
        if command == "import":
            assert known(api, document["run_id"]) == frozen


def test_a_share_link_shows_nothing_of_the_earlier_runs(api, agent, bare_service):
    earlier, run_id = (measure(agent, seed)[0] for seed in range(2))
    assert known(api, run_id)
    page = json.dumps(shared(bare_service, run_id))
    assert [word for word in (agent.name, earlier, "known_noise", '"deviation"') if word in page] == []


@pytest.mark.parametrize("given", [3, [3], [{}], [{"deviation": 0}], [{"deviation": 1, "params": []}]])
def test_known_noise_that_is_malformed_in_a_file_is_refused_by_name(given):
    text = json.dumps({"results": [{"setting": "off", "samples": [1]}], "known_noise": given})
    with pytest.raises(FormatError, match="the known_noise"):
        plain_json.parse(text)
