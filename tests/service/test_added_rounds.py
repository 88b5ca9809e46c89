"""Rounds that are added to a finished run, for a scripted machine. Its figures are synthetic."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import psycopg
import pytest
from scipy import stats

from mitigauge_core import protocol
from tests.service.scripted_agent import ScriptedAgent, offers, timing
from tests.service.scripted_haswell import Haswell
from tests.support.people import Colleague
from tests.support.waiting import wait_until


def get(api, route):
    return api.get(route).raise_for_status().json()


def noisy(trial):
    return 10 + ((0.1 + trial["round"] / 1e4) * (-1) ** trial["round"] if trial["setting"] == "as-is" else 0)


def finished_run(agent, **fields):
    run_id = agent.start_run(**{"rounds": 4} | fields)
    agent.do(agent.poll(), noisy)
    return run_id


def add(api, run_id, key=None, **body):
    return api.post(f"/runs/{run_id}/rounds", json=body, headers={"Idempotency-Key": key} if key else {})


def refusal(api, run_id, **body):
    """Returns the reason, which the preview must give too."""
    replies = [api.post(f"/runs/{run_id}/rounds{end}", json=body or {"rounds": 2}) for end in ("/estimate", "")]
    assert replies[0].is_client_error
    assert (replies[0].status_code, replies[0].json()) == (replies[1].status_code, replies[1].json())
    return replies[0].json()["detail"]


def test_added_rounds_join_the_run_under_stricter_tests(api, agent, bare_service, tmp_path):
    run_id = agent.start_run(rounds=4)
    first = agent.poll()
    agent.do(first, noisy)
    route = f"/runs/{run_id}"
    before = get(api, route)
    assert get(api, f"{route}/comparisons")["comparisons"][0]["setting_side"]["trials"] == 4
    link = api.post("/shares", json={"run_id": run_id}).raise_for_status().json()

    queued = add(api, run_id, rounds=8).raise_for_status().json()
    assert (queued["state"], queued["finished_at"], queued["rounds"], queued["extendable"]) == (
        "queued",
        None,
        12,
        False,
    )
    assert (queued["progress"]["trials_done"], queued["progress"]["trials"]) == (8, 24)
    assert not get(api, f"{route}/comparisons")["answer"]["complete"]
    job = agent.poll()
    assert all(job[name] == first[name] for name in ("settings", "workloads", "methods"))
    assert sorted(trial["round"] for trial in job["trials"]) == sorted(2 * [*range(5, 13)])
    assert get(api, route)["state"] == "running"
    agent.do(job, noisy)

    run, analysis = get(api, route), get(api, f"{route}/comparisons")
    assert (run["state"], run["rounds"], run["stopping"], run["extendable"]) == ("finished", 12, "extended", True)
    assert run["finished_at"] > before["finished_at"]
    assert (run["started_at"], run["again"]) == (before["started_at"], before["again"])
    (each,) = analysis["comparisons"]
    error = stats.sem([math.log(noisy({"round": number, "setting": "as-is"}) / 10) for number in range(1, 13)])
    assert math.log(each["ci_high"] / each["ci_low"]) / 2 == pytest.approx(stats.t.isf(0.0025 / 2, 11) * error)
    assert analysis["answer"]["complete"]
    (said,) = (caveat["message"] for caveat in analysis["answer"]["caveats"] if caveat["code"] == "extended")
    assert said in api.get(f"/shared/{link['url'].rpartition('/')[2]}").text
    (event,) = (event for event in get(api, "/audit") if event["action"] == "run.extend" and run_id in str(event))
    assert event["details"]["rounds"] == "8"
    wait_until(lambda: not get(api, route)["analysing"], what="history to take in the added rounds")

    exported = {kind: tmp_path / name for kind, name in (("archive", "run.zip"), ("json", "run.json"))}
    for kind, path in exported.items():
        path.write_bytes(api.get(f"{route}/export", params={"format": kind}).raise_for_status().content)
    api.delete(route).raise_for_status()
    assert "was deleted" in refusal(api, run_id)
    for path in exported.values():
        importing = bare_service.cli("import", path, "--baseline", "as-is", "--json")
        assert importing.returncode == 0, importing.stderr
        imported = json.loads(importing.stdout)
        assert imported["comparisons"][0]["ci_low"] == pytest.approx(each["ci_low"])
        assert "extended" in [caveat["code"] for caveat in imported["answer"]["caveats"]]
        assert "was imported" in refusal(api, imported["run_id"])


def test_a_repeated_request_adds_its_rounds_once(api, agent):
    run_id = finished_run(agent)
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda _: add(api, run_id, rounds=2), range(2)))
    assert sorted("Idempotent-Replayed" in each.raise_for_status().headers for each in replies) == [False, True]
    assert "only to a run that has finished" in refusal(api, run_id, rounds=3)
    agent.do(agent.poll(), noisy)
    add(api, run_id, "once", rounds=2).raise_for_status()
    agent.do(agent.poll(), noisy)
    again = add(api, run_id, "once", rounds=2)
    assert (again.json()["state"], again.json()["rounds"], again.headers["Idempotent-Replayed"]) == (
        "finished",
        8,
        "true",
    )


def test_rounds_are_added_three_times_at_most_and_within_the_most_rounds(api, agent):
    run_id = finished_run(agent)
    assert "room for 196 more" in refusal(api, run_id, rounds=197)
    assert "Say how many" in add(api, run_id).json()["detail"]
    for _ in range(3):
        add(api, run_id, rounds=1).raise_for_status()
        agent.do(agent.poll(), noisy)
    assert "3 times" in refusal(api, run_id)


def test_cancelling_rounds_that_have_not_begun_leaves_the_run_as_it_was(api, agent):
    run_id = finished_run(agent)
    route = f"/runs/{run_id}"
    before, answer = get(api, route), get(api, f"{route}/comparisons")["answer"]
    add(api, run_id, rounds=4).raise_for_status()
    after = api.post(f"{route}/cancel").raise_for_status().json()
    assert all(after[name] == before[name] for name in before.keys() - {"revision", "analysing"})
    assert (get(api, f"{route}/comparisons")["answer"], agent.poll()) == (answer, None)

    add(api, run_id, rounds=4).raise_for_status()
    job = agent.poll()
    agent.report(job, job["trials"][0], timing(10.0)).raise_for_status()
    api.post(f"{route}/cancel").raise_for_status()
    agent.end(job, "cancelled").raise_for_status()
    assert (get(api, route)["state"], get(api, route)["stopping"]) == ("cancelled", "extended")


@pytest.mark.parametrize(("most", "conclusion"), [(None, "as narrow as was asked"), (5, "no more rounds were allowed")])
def test_rounds_go_on_until_the_intervals_are_narrow(api, agent, most, conclusion):
    run_id = finished_run(agent)
    assert "already" in refusal(api, run_id, until=0.1)
    preview = api.post(f"/runs/{run_id}/rounds/estimate", json={"until": 0.009, "rounds": most}).json()
    assert f"Up to {(most or 30) - 4} more" in preview["machines"][0]["summary"]["time"]
    assert f"up to {2 * ((most or 30) - 4)} more trials follow" in preview["warnings"][0]["message"]
    add(api, run_id, until=0.009, rounds=most).raise_for_status()
    while job := agent.poll():
        agent.do(job, noisy)
    run, (each,) = get(api, f"/runs/{run_id}"), get(api, f"/runs/{run_id}/comparisons")["comparisons"]
    assert run["state"] == "finished"
    assert conclusion in run["jobs"][-1]["conclusion"]
    caveats = get(api, f"/runs/{run_id}/comparisons")["answer"]["caveats"]
    assert ("precision_missed" in [each["code"] for each in caveats]) == bool(most)
    assert run["rounds"] == 9 if most else math.sqrt(each["ci_high"] / each["ci_low"]) <= 1.009


def test_the_method_that_was_used_is_asked_for_again(api, agent):
    run_id, method = agent.start_run(), protocol.TrialMethod(sliced=True, pinned=True, lengths={"samples": 7})
    job = agent.poll()
    report(agent, job, method=method)
    add(api, run_id, rounds=2).raise_for_status()
    assert agent.poll()["methods"] == [asdict(method)]


def report(agent, job, **fields):
    for trial in job["trials"]:
        execution = protocol.Execution(0, "finished", 1.0, [timing(noisy(trial))], **fields)
        whole = protocol.TrialReport(trial["id"], 1, "finished", 0, 1, "boot", agent.facts, agent.state, [execution])
        agent.http.post(f"/agent/jobs/{job['id']}/trials", json=asdict(whole)).raise_for_status()
    agent.end(job).raise_for_status()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"kernel": "9.9"}, "kernel"),
        ({"cmdline": "isolcpus=1"}, "kernel arguments"),
        ({"vulnerabilities": {}}, "state"),
    ],
)
def test_a_machine_that_has_changed_is_refused(api, agent, change, named):
    run_id, usual = finished_run(agent), agent.state
    agent.state = replace(usual, **change)
    agent.poll()
    assert f"has changed since the run, in its {named}" in refusal(api, run_id)
    agent.state = usual
    agent.poll()
    add(api, run_id, rounds=2).raise_for_status()


def test_an_edited_workload_is_refused(api, agent):
    run_id = agent.start_run()
    report(agent, agent.poll(), resolved={"definition": "first"})
    agent.poll(workloads=[replace(each, definition="second") for each in offers()])
    assert "the definition of the workload tpch has changed" in refusal(api, run_id)
    agent.poll(workloads=[replace(each, definition="first") for each in offers()])
    add(api, run_id, rounds=2).raise_for_status()


def test_rounds_are_taken_back_if_the_workload_is_edited_while_they_wait(api, agent):
    run_id = agent.start_run()
    report(agent, agent.poll(), resolved={"definition": "first"})
    before = get(api, f"/runs/{run_id}")
    add(api, run_id, rounds=2).raise_for_status()
    assert agent.poll(workloads=[replace(each, definition="second") for each in offers()]) is None
    after = get(api, f"/runs/{run_id}")
    assert [after[name] for name in ("state", "rounds", "jobs")] == ["finished", 2, before["jobs"]]


def test_only_rounds_that_were_taken_back_are_reported_so_to_whoever_waits(api, agent, bare_service):
    settings = ("--setting", "as-is", "--setting", "as-is-again")
    with ThreadPoolExecutor() as threads:
        command = ("run", "--machine", agent.name, "--workload", "tpch", *settings, "--rounds", "5", "--wait", "--json")
        waiting = threads.submit(bare_service.cli, *command)
        job = wait_until(agent.poll)
        for trial in job["trials"][:6]:
            agent.report(job, trial, timing(noisy(trial)), resolved={"definition": "first"}).raise_for_status()
        agent.end(job, problem="The time budget ran out.").raise_for_status()
        assert waiting.result().returncode == 0, waiting.result().stderr
        assert "time_budget" in waiting.result().stdout

        run_id = api.get("/runs", params={"limit": 1}).json()[0]["id"]
        waiting = threads.submit(bare_service.cli, "extend", run_id, "--rounds", "2", "--wait")
        wait_until(lambda: get(api, f"/runs/{run_id}")["state"] == "queued")
        agent.poll(workloads=[replace(each, definition="second") for each in offers()])
        assert (waiting.result().returncode != 0, "taken back" in waiting.result().stderr) == (True, True)


def test_exports_keep_the_stricter_tests_or_say_that_they_lose_them(api, agent, bare_service, tmp_path):
    run_id = finished_run(agent)
    add(api, run_id, rounds=2).raise_for_status()
    agent.do(agent.poll(), noisy)
    assert "too narrow" in bare_service.cli("export", run_id, "-o", tmp_path / "run.csv").stderr
    assert "too narrow" not in bare_service.cli("export", run_id, "-o", tmp_path / "run.json").stderr
    answer = json.loads(bare_service.cli("compare", tmp_path / "run.json", "--baseline", "as-is", "--json").stdout)
    assert "extended" in [each["code"] for each in answer["answer"]["caveats"]]


def test_reboots_need_an_operator_the_hosts_consent_and_the_same_settings(api, agent, bare_service):
    machine = Haswell(agent)
    run_id = machine.start(find_costs=None, settings=["default", "no-pti"], rounds=2)
    machine.do_all()
    denied = add(Colleague(bare_service, "runner").api, run_id, rounds=2)
    assert (denied.status_code, get(api, f"/runs/{run_id}")["state"]) == (403, "finished")

    usual = machine.settings
    other = [protocol.Switch("boot", {"mds": "off"})]
    for change, reason in (({"switches": other}, "no longer means"), ({"unavailable": "Not allowed."}, "Not allowed.")):
        machine.settings = [replace(each, **change) if each.name == "no-pti" else each for each in usual]
        machine.poll()
        assert reason in refusal(api, run_id)
    machine.settings = usual
    machine.poll()

    previewed = bare_service.cli("extend", run_id[:8], "--rounds", "3", "--preview")
    assert ("7 reboots" in previewed.stdout, machine.poll()) == (True, None)
    started = bare_service.cli("extend", run_id[:8], "--rounds", "3")
    assert started.stdout.strip() == run_id
    assert "weakens" in started.stderr
    assert [len(job["trials"]) for job in machine.do_all()] == [6]


def test_a_run_of_an_earlier_release_is_extended_and_history_and_alerts_follow(api, agent, bare_service):
    machine = Haswell(agent)
    run_id = machine.start(find_costs=None, settings=["default", "no-pti"], rounds=3)
    machine.do_all()
    with psycopg.connect(bare_service.database_url, autocommit=True) as db:
        db.execute("UPDATE runs SET brief = NULL WHERE id = %s", [run_id])
        db.execute("UPDATE jobs SET job_order = job_order - 'methods' WHERE run_id = %s", [run_id])
        add(api, run_id, rounds=2).raise_for_status()
        machine.do_all()
        wait_until(lambda: not get(api, f"/runs/{run_id}")["analysing"])
        costs = db.execute("SELECT by_round FROM points WHERE run_id = %s AND outcome IS NOT NULL", [run_id])
        assert [len(by_round) for (by_round,) in costs] == [5]
        alerts = db.execute("SELECT event FROM alerts WHERE run_id = %s", [run_id]).fetchall()
    assert alerts == [("run-finished",)] * 2
    assert get(api, f"/runs/{run_id}")["again"]["rounds"] == 3


def test_a_screening_is_refused(api, agent):
    machine = Haswell(agent, noise=0.001)
    run_id = machine.start()
    machine.do_all()
    assert "screening" in refusal(api, run_id)


def test_every_machine_gets_the_suggested_rounds(api, agent, bare_service):
    other = ScriptedAgent(bare_service)
    run_id = agent.start_run(machines=[agent.name, other.name], rounds=5)
    for each in (agent, other):
        each.do(each.poll(), noisy)
    preview = api.post(f"/runs/{run_id}/rounds/estimate", json={}).raise_for_status().json()
    assert [each["code"] for each in preview["warnings"]] == ["extended"]
    few = api.post(f"/runs/{run_id}/rounds/estimate", json={"rounds": 1}).json()
    assert [each["code"] for each in few["warnings"]] == ["extended", "too_few_rounds"]
    assert "about 184% of their present width" in few["machines"][0]["summary"]["precision"]
    assert bare_service.cli("extend", run_id).returncode == 0
    assert [len(each.poll()["trials"]) for each in (agent, other)] == 2 * [2 * preview["suggested_rounds"]]


def test_rounds_that_wait_for_an_agent_that_leaves_are_taken_back(api, agent):
    run_id = finished_run(agent)
    route = f"/runs/{run_id}"
    answer = get(api, f"{route}/comparisons")["answer"]
    add(api, run_id, rounds=4).raise_for_status()
    agent.http.post("/agent/leave").raise_for_status()
    run = get(api, route)
    assert (run["state"], run["rounds"], run["stopping"]) == ("finished", 4, "fixed")
    assert get(api, f"{route}/comparisons")["answer"] == answer


def run_that_its_budget_ended(agent, rounds):
    """Returns a run that measured 8 of its rounds."""
    run_id = agent.start_run(rounds=rounds, budget_seconds=3600)
    job = agent.poll()
    for trial in job["trials"][:16]:
        agent.report(job, trial, timing(noisy(trial))).raise_for_status()
    agent.end(job, problem="The time budget ran out.").raise_for_status()
    return run_id


def test_skipped_rounds_take_no_room(api, agent):
    run_id = run_that_its_budget_ended(agent, 200)
    assert "room for 192 more" in refusal(api, run_id, rounds=193)
    assert add(api, run_id, rounds=2).raise_for_status().json()["rounds"] == 10
    job = agent.poll()
    assert {trial["round"] for trial in job["trials"]} == {201, 202}
    agent.do(job, noisy)
    analysis = get(api, f"/runs/{run_id}/comparisons")
    assert get(api, f"/runs/{run_id}")["rounds"] == analysis["comparisons"][0]["setting_side"]["trials"] == 10
    said = [each["message"] for each in analysis["answer"]["caveats"]]
    assert "The time budget ended the run after 8 of 200 rounds." in said
    api.get(f"/runs/{run_id}/export", params={"format": "archive"}).raise_for_status()


def test_skipped_rounds_do_not_count_towards_narrow_intervals(api, agent):
    run_id = run_that_its_budget_ended(agent, 100)
    add(api, run_id, until=0.001, rounds=25).raise_for_status()
    added = []
    while job := agent.poll():
        agent.do(job, noisy)
        added.append(len(job["trials"]) // 2)
    run = get(api, f"/runs/{run_id}")
    assert (added, run["rounds"]) == ([8, 16, 1], 33)
    assert run["jobs"][-1]["conclusion"].startswith("After 33 rounds")
