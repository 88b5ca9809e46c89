import pytest

from mitigauge_core.protocol import Measurement, TrialMethod
from tests.service.scripted_agent import REFUSED_SSBD


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"workloads": [{"name": "pgbnech"}]}, "Did you mean pgbench?"),
        ({"workloads": [{"name": "pgbench", "params": {"scael": 1}}]}, "Did you mean scale?"),
        ({"workloads": [{"name": "tpch"}, {"name": "tpch", "params": {"query": "6"}}]}, "listed twice"),
        ({"workloads": []}, "at least one workload"),
        ({"suite": "quik"}, "Did you mean quick?"),
        ({"settings": ["as-is", "retpoline-biuld"]}, "Did you mean retpoline-build?"),
        ({"settings": ["as-is", "ssbd"]}, REFUSED_SSBD),
        ({"settings": ["as-is", "as-is"]}, "named twice"),
        ({"settings": ["retpoline-build"]}, "not applicable to tpch"),
        ({"settings": ["retpoline-build", "as-is"]}, "cannot be the baseline"),
        ({"baseline": "stibp"}, "Unknown baseline 'stibp'"),
        ({"machines": ["nowhere"]}, "Unknown machine 'nowhere'"),
        ({"rounds": 0}, "rounds"),
        ({"name": "a\0b"}, "control character"),
        ({"workloads": [{"name": "tpch", "params": {"query": "\0"}}]}, "cannot be stored"),
    ],
)
def test_a_bad_run_is_refused_before_anything_starts(api, agent, fields, cause):
    reply = api.post("/runs", json=agent.request(**fields))
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert agent.poll() is None


def test_each_round_visits_every_setting_in_an_order_that_the_seed_fixes(agent):
    settings, orders = ["as-is", "as-is-again", "stibp"], []
    for seed in (1, 1, 2):
        agent.start_run(settings=settings, rounds=10, seed=seed)
        job = agent.poll()
        agent.end(job)
        orders.append([tuple(each["setting"] for each in job["trials"] if each["round"] == n) for n in range(1, 11)])
    assert all(sorted(visits) == settings for visits in orders[0])
    assert len(set(orders[0])) > 1
    assert orders[0] == orders[1] != orders[2]


def test_retpoline_build_runs_only_compiled_workloads(api, agent):
    workloads = [{"name": "pgbench"}, {"name": "indirect-call"}]
    run_id = agent.start_run(workloads=workloads, settings=["as-is", "retpoline-build"], rounds=1)
    assert {each["setting"]: each["workloads"] for each in agent.poll()["trials"]} == {
        "as-is": [0, 1],
        "retpoline-build": [1],
    }
    (marked,) = api.get(f"/runs/{run_id}").json()["not_applicable"]
    assert (marked["setting"], marked["workload"]) == ("retpoline-build", "pgbench")


def test_the_estimate_learns_duration_and_noise_from_earlier_runs(api, agent):
    workloads = [{"name": "pgbench", "params": {"seconds": 100}}]

    def estimate(rounds):
        return api.post("/runs/estimate", json=agent.request(workloads=workloads, rounds=rounds)).json()["machines"][0]

    assert 1000 < estimate(5)["seconds"] < 1100
    assert estimate(5)["detectable"] == [{"workload": "pgbench", "cost": None}]

    agent.start_run(workloads=workloads, rounds=3)
    job = agent.poll()
    method = TrialMethod(**job["methods"][0])
    for trial, tps in zip(job["trials"], [100, 103, 98, 99, 102, 100], strict=True):
        agent.report(job, trial, Measurement("tps", "1/s", "higher", [tps]), method=method)
    agent.end(job)
    assert estimate(5)["seconds"] == 10  # each scripted execution takes a second
    assert 0 < estimate(20)["detectable"][0]["cost"] < estimate(5)["detectable"][0]["cost"] < 0.2
