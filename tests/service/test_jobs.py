"""What the service makes of an agent's reports, and of its silence."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mitigauge_core.protocol import Conditions, LogLine
from tests.service.scripted_agent import ScriptedAgent, timing


def results(api, run_id):
    return api.get(f"/runs/{run_id}/results").json()


def comparisons(api, run_id):
    return api.get(f"/runs/{run_id}/comparisons").json()["comparisons"]


def test_whatever_is_sent_twice_is_stored_once(api, agent):
    run_id = agent.start_run()
    job = agent.poll()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: agent.report(job, job["trials"][0], timing(1.0, 2.0)), range(4)))
    replies.append(agent.report(job, job["trials"][0], timing(9.0), attempt=2))
    for _ in range(2):
        agent.heartbeat(job, log=[LogLine("one", 0, "A line")])
        replies.append(agent.end(job))
    assert {reply.status_code for reply in replies} == {204}
    assert [each["samples"] for each in results(api, run_id)] == [[1.0, 2.0]]
    assert [each["text"] for each in api.get(f"/runs/{run_id}/log").json()] == ["A line"]


def test_an_agent_that_lost_its_job_gets_only_the_rest(agent):
    agent.start_run()
    agent.start_run()
    job = agent.poll()
    agent.report(job, job["trials"][0], timing(1.0))
    again = agent.poll()
    assert (again["id"], again["trials"]) == (job["id"], job["trials"][1:])


def test_reports_that_never_arrived_are_a_problem(api, agent):
    run_id = agent.start_run()
    job = agent.poll()
    agent.report(job, job["trials"][0], timing(1.0))
    agent.end(job)
    (problem,) = api.get(f"/runs/{run_id}").json()["problems"]
    assert "3 of 4 trials never arrived" in problem["message"]


def test_a_void_trial_gives_no_result_and_a_run_of_them_fails(api, agent):
    run_id = agent.start_run()
    job = agent.poll()
    for trial in job["trials"]:
        agent.report(job, trial, timing(1.0), status="void")
    agent.end(job)
    assert results(api, run_id) == []
    assert api.get(f"/runs/{run_id}").json()["state"] == "failed"


def test_a_different_answer_fails_and_a_different_plan_warns(api, agent):
    run_id = agent.start_run(rounds=3)
    job = agent.poll()
    for number, trial in enumerate(job["trials"]):
        answer, plan = "wrong" if number == 5 else "right", trial["setting"]
        agent.report(
            job,
            trial,
            timing(10.0 + number, params={"query": 1}, answer=answer, plan="same"),
            timing(10.0 + number, params={"query": 2}, answer="right", plan=plan),
        )
    assert [each["params"]["query"] for each in results(api, run_id) if each["status"] == "failed"] == [1]
    (problem,) = api.get(f"/runs/{run_id}").json()["problems"]
    assert (problem["workload"], problem["params"]["query"]) == ("tpch", 1)
    assert "answer to query 1 differs" in problem["message"]
    assert api.get(f"/executions/{problem['execution_id']}/output").text == "raw"
    first, second = comparisons(api, run_id)
    assert first["baseline_side"]["trials"] + first["setting_side"]["trials"] < 6
    assert "differing_plan" not in [each["code"] for each in first["warnings"]]
    assert "differing_plan" in [each["code"] for each in second["warnings"]]


def test_bad_conditions_become_warnings_with_advice(api, agent):
    run_id = agent.start_run()
    job = agent.poll()
    for number, trial in enumerate(job["trials"]):
        agent.report(job, trial, timing(10.0 + number), conditions=Conditions(steal_fraction=0.3, on_battery=True))
    (comparison,) = comparisons(api, run_id)
    assert comparison["verified"]
    assert {each["code"] for each in comparison["warnings"] if each["advice"]} == {"steal_time", "on_battery"}


def test_excluding_a_trial_is_visible_and_reversible(api, agent):
    run_id = agent.start_run(rounds=3)
    job = agent.poll()
    outlier = next(trial for trial in job["trials"] if trial["setting"] == "as-is-again")
    for trial in job["trials"]:
        agent.report(job, trial, timing(80.0 if trial is outlier else 10.0))
    route = f"/runs/{run_id}/trials/{outlier['id']}/exclusion"
    assert comparisons(api, run_id)[0]["ratio"] == pytest.approx(0.5)
    api.put(route, json={"reason": "A backup ran"}).raise_for_status()
    analysis = api.get(f"/runs/{run_id}/comparisons").json()
    assert analysis["comparisons"][0]["ratio"] == pytest.approx(1)
    assert "A backup ran" in analysis["warnings"][-1]["message"]
    api.delete(route).raise_for_status()
    assert comparisons(api, run_id)[0]["ratio"] == pytest.approx(0.5)


def test_a_queued_run_is_cancelled_at_once(api, agent):
    run_id = agent.start_run()
    assert api.post(f"/runs/{run_id}/cancel").json()["state"] == "cancelled"
    assert agent.poll() is None


def test_an_unrestored_machine_gets_no_job_until_an_admin_releases_it(api, agent):
    first, _ = agent.start_run(), agent.start_run()
    job = agent.poll()
    agent.end(job, restored=False)
    assert api.get(f"/runs/{first}").json()["state"] == "failed"
    assert agent.poll() is None
    api.post(f"/machines/{agent.machine_id}/release", json={"reason": "Checked at the console"}).raise_for_status()
    assert agent.poll()["id"] != job["id"]


def test_silence_makes_a_run_overdue_then_lost_and_late_results_still_count(start_bare_service):
    short = {"MITIGAUGE_LEASE_SECONDS": "1", "MITIGAUGE_LOST_AFTER_SECONDS": "2", "MITIGAUGE_TICK_SECONDS": "0.3"}
    service = start_bare_service(env=short)
    agent = ScriptedAgent(service)
    run_id, waiting = agent.start_run(), agent.start_run()
    job = agent.poll()
    service.wait_for_run(run_id, ["overdue"])
    service.wait_for_run(run_id, ["lost"])
    assert service.api.get(f"/machines/{agent.machine_id}").json()["held_by_run"] == run_id
    assert service.api.get(f"/runs/{waiting}").json()["state"] == "queued"

    for trial in job["trials"]:
        agent.report(job, trial, timing(1.0)).raise_for_status()
    agent.end(job)
    assert service.api.get(f"/runs/{run_id}").json()["state"] == "finished"
    assert len(results(service.api, run_id)) == 4
