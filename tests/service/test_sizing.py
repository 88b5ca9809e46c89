"""Later stages are sized from the first. The machine is scripted, and its figures are synthetic."""

import time

import numpy as np
import pytest

from mitigauge_core import protocol
from tests.service.scripted_agent import timing
from tests.service.scripted_haswell import DEFAULT, Haswell, state_under

SETTINGS = {"settings": ["default", "no-pti"], "find_costs": False}


def get(api, route):
    return api.get(route).raise_for_status().json()


class Machine(Haswell):
    """Each workload gives one metric in ten parts. `noises` is the noise between boots, by the workload's position."""

    def __init__(self, agent, noises=None, recorded=lambda asked: asked):
        super().__init__(agent)
        self.noises, self.recorded = noises or {}, recorded

    def measure(self, job):
        for trial in job["trials"]:
            is_off = trial["setting"] == "no-pti"
            state = state_under({"pti": "off"}) if is_off else DEFAULT
            executions = [self._execution(job, position, 1 if is_off else 1.1) for position in trial["workloads"]]
            now = time.time()
            report = protocol.TrialReport(
                trial["id"], 1, "finished", now, now, trial["id"], self.agent.facts, state, executions, None, 240
            )
            self.agent._send(job, "trials", report).raise_for_status()

    def _execution(self, job, position, level):
        method = self.recorded(protocol.TrialMethod(**job["methods"][position]))
        params = job["workloads"][position]["params"] | method.lengths
        parts = level * np.exp(
            self.random.normal(0, self.noises.get(position, 0.002)) + self.random.normal(0, 0.002, 10)
        )
        measured = timing(parts.mean(), course=parts.tolist())
        return protocol.Execution(position, "finished", params.get("seconds", 60), [measured], method=method)


def lengths(job):
    return [each["lengths"] for each in job["methods"]]


def rounds(job):
    return sorted({each["round"] for each in job["trials"]})


def test_standard_has_one_long_round_and_keeps_its_data_and_the_users_lengths(api, agent):
    machine, own = Machine(agent), [{"name": "apache", "params": {"seconds": 100}}, {"name": "hackbench"}]
    run_id = machine.start(**SETTINGS, suite="standard", workloads=own, rounds=3)
    first, later = machine.do_all()
    assert (rounds(first), rounds(later), later["workloads"]) == ([1], [2, 3], first["workloads"])
    assert not any(lengths(first))
    reading, writing, tpch, *_, apache, hackbench = lengths(later)
    assert reading["seconds"] < 30
    assert (writing, apache, set(tpch), set(hackbench)) == ({}, {}, {"samples"}, {"samples"})

    run, compared = get(api, f"/runs/{run_id}"), get(api, f"/runs/{run_id}/comparisons")
    assert f"pgbench (mode=read-only), seconds from 120 to {reading['seconds']}" in run["jobs"][0]["conclusion"]
    assert (run["state"], run["rounds"], compared["answer"]["complete"]) == ("finished", 3, True)
    assert [each["setting_side"]["trials"] for each in compared["comparisons"]] == [3] * 14
    assert "staged" not in [each["code"] for each in compared["warnings"]]


@pytest.mark.parametrize("asked", [{"suite": "postgresql-2018", "workloads": []}, {"workloads": [{"name": "syscall"}]}])
def test_a_study_or_a_short_trial_is_one_job(agent, asked):
    machine = Machine(agent)
    machine.start(**SETTINGS | asked, rounds=3)
    (job,) = machine.do_all()
    assert (rounds(job), any(lengths(job))) == ([1, 2, 3], False)


def test_a_time_is_filled_with_shorter_rounds(api, agent):
    machine = Machine(agent)
    asked = SETTINGS | {"suite": "standard", "workloads": [], "rounds": None, "time_seconds": 4 * 3600}
    (previewed,) = api.post("/runs/estimate", json=agent.request(**asked)).json()["machines"]
    run_id = machine.start(**asked)
    first, later = machine.do_all()
    long_rounds = asked["time_seconds"] // first["pace"]["round_seconds"]
    assert 2 * long_rounds < len(first["trials"]) + len(later["trials"]) <= previewed["trials"]
    assert rounds(later)[-1] == get(api, f"/runs/{run_id}")["rounds"]


@pytest.mark.parametrize(("ending", "said"), [("cancel", "cancelled after 2 of 6"), ("policy", "stopped after 2 of 6")])
def test_a_run_that_ends_after_its_first_round_says_so(api, agent, ending, said):
    machine = Machine(agent)
    run_id = machine.start(**SETTINGS, suite="standard", workloads=[], rounds=3)
    job = machine.poll()
    machine.measure(job)
    if ending == "cancel":
        api.post(f"/runs/{run_id}/cancel").raise_for_status()
    else:
        Haswell(agent, policy={})
    for _ in range(2):
        agent.end(job).raise_for_status()
    answer = get(api, f"/runs/{run_id}/comparisons")["answer"]
    assert not answer["complete"]
    assert any(said in each["message"] for each in answer["caveats"])


def test_a_settled_workload_is_left_out_and_the_answer_is_complete(api, agent):
    machine = Machine(agent, noises={1: 0.025})
    run_id = machine.start(**SETTINGS, workloads=[{"name": "syscall"}, {"name": "nginx"}], until=0.02, rounds=60)
    later = machine.do_all()
    assert {tuple(trial["workloads"]) for trial in later[-1]["trials"]} == {(1,)}
    run, compared = get(api, f"/runs/{run_id}"), get(api, f"/runs/{run_id}/comparisons")
    assert any("left out from here on: syscall." in each["conclusion"] for each in run["jobs"])
    assert "as narrow as was asked" in run["jobs"][-1]["conclusion"]
    quiet, noisy = compared["comparisons"]
    assert 4 <= quiet["setting_side"]["trials"] < noisy["setting_side"]["trials"] == run["rounds"]
    assert compared["answer"]["complete"]
    assert "missing_cases" not in [each["code"] for each in compared["answer"]["caveats"]]


@pytest.mark.parametrize("sliced", [True, False])
def test_a_later_stage_carries_on_the_method_that_the_agent_used(agent, sliced):
    def recorded(asked):
        return protocol.TrialMethod(True, True, asked.lengths) if sliced else protocol.TrialMethod()

    machine = Machine(agent, noises={0: 0.1}, recorded=recorded)
    asked = {"settings": ["as-is", "as-is-again"], "workloads": [{"name": "syscall"}], "until": 0.02, "rounds": 6}
    machine.start(**SETTINGS | asked)
    first, later = machine.do_all()
    (before,), (after,) = first["methods"], later["methods"]
    assert (before["sliced"], before["pinned"], bool(before["lengths"])) == (True, None, True)
    assert after == (before | {"pinned": True} if sliced else {"sliced": False, "pinned": False, "lengths": {}})


@pytest.mark.parametrize("budget", [None, 86400])
def test_the_rounds_go_on_after_a_lost_report_and_no_budget_is_blamed(api, agent, budget):
    machine = Machine(agent)
    run_id = machine.start(**SETTINGS, suite="standard", workloads=[], rounds=3, budget_seconds=budget)
    job = machine.poll()
    machine.measure(job | {"trials": job["trials"][:1]})
    agent.end(job).raise_for_status()
    assert [rounds(each) for each in machine.do_all()] == [[2, 3]]
    answer = get(api, f"/runs/{run_id}/comparisons")["answer"]
    assert "time_budget" not in [each["code"] for each in answer["caveats"]]
    assert any("never arrived" in each["message"] for each in answer["caveats"])


def test_a_run_until_narrow_that_cannot_go_on_after_its_first_round_fails(api, agent):
    machine = Machine(agent)
    run_id = machine.start(**SETTINGS, suite="standard", workloads=[], until=0.02, rounds=10)
    job = machine.poll()
    machine.measure(job)
    Haswell(agent, policy={})
    agent.end(job).raise_for_status()
    answer = get(api, f"/runs/{run_id}/comparisons")["answer"]
    assert (rounds(job), get(api, f"/runs/{run_id}")["state"], answer["complete"]) == ([1], "failed", False)
    assert any("stopped after 2 of 8" in each["message"] for each in answer["caveats"])


class Breaking(Machine):
    """Its second workload fails under the `broken` settings in every stage after the first."""

    broken = ()

    def measure(self, job):
        for trial in job["trials"]:
            self.fails = trial["round"] > 4 and trial["setting"] in self.broken
            super().measure(job | {"trials": [trial]})

    def _execution(self, job, position, level):
        if self.fails and position == 1:
            return protocol.Execution(position, "failed", 1.0, [], problem="It broke.")
        return super()._execution(job, position, level)


@pytest.mark.parametrize("broken", [["default", "no-pti"], ["no-pti"]])
@pytest.mark.parametrize("other_noise", [0.0, 0.04])
def test_a_workload_that_gains_no_result_gets_no_further_stage(api, agent, broken, other_noise):
    machine = Breaking(agent, noises={0: other_noise, 1: 0.05})
    machine.broken = broken
    asked = {"workloads": [{"name": "syscall"}, {"name": "hackbench"}], "until": 0.02, "rounds": 40}
    run_id = machine.start(**SETTINGS | asked)
    jobs = [job for job in machine.do_all() if rounds(job)[0] > 4]
    assert [any(1 in trial["workloads"] for trial in job["trials"]) for job in jobs] == [True] + [False] * len(jobs[1:])
    assert (len(jobs) > 1) == bool(other_noise)
    said = " ".join(each["conclusion"] for each in get(api, f"/runs/{run_id}")["jobs"])
    assert "for want of new results: hackbench." in said
    assert "left out from here on: hackbench" not in said


@pytest.mark.parametrize("asked", [{"suite": "standard", "workloads": []}, {"workloads": [{"name": "syscall"}]}])
def test_the_previewed_reboots_hold_if_more_rounds_fit_the_budget_than_estimated(api, agent, asked):
    machine, asked = Machine(agent), SETTINGS | asked | {"rounds": 40, "budget_seconds": 3 * 3600}
    (previewed,) = api.post("/runs/estimate", json=agent.request(**asked)).json()["machines"]
    machine.start(**asked)
    reboots = sum(len(job["trials"]) + 1 for job in machine.do_all())
    assert previewed["rounds"] < 40
    assert previewed["reboots"] - previewed["proof_reboots"] == reboots


def test_a_time_beyond_the_budget_plans_only_the_budget(api, agent):
    machine = Machine(agent)
    asked = SETTINGS | {"suite": "standard", "workloads": [], "rounds": None, "budget_seconds": 3 * 3600}
    within, beyond = (
        api.post("/runs/estimate", json=agent.request(**asked, time_seconds=hours * 3600)).json() for hours in (3, 10)
    )
    assert beyond == within
    machine.start(**asked, time_seconds=10 * 3600)
    first, later = machine.do_all()
    assert len(rounds(later)) * later["pace"]["round_seconds"] <= 3 * 3600
    assert len(first["trials"]) + len(later["trials"]) + 2 <= beyond["machines"][0]["reboots"]


@pytest.mark.parametrize(("params", "may_shorten"), [({}, True), ({"seconds": 900}, False)])
def test_the_previewed_precision_says_if_it_holds_only_at_full_length(api, agent, params, may_shorten):
    machine = Machine(agent)
    asked = SETTINGS | {"workloads": [{"name": "apache", "params": params}]}
    machine.start(**asked, rounds=2)
    machine.do_all()
    (previewed,) = api.post("/runs/estimate", json=agent.request(**asked, until=0.02, rounds=20)).json()["machines"]
    assert "four intervals in five" in previewed["summary"]["precision"]
    assert ("holds for trials at full length" in previewed["summary"]["precision"]) == may_shorten


def test_the_first_round_of_a_new_workload_of_the_users_shows_how_many_fit_into_the_time(api, agent):
    guess = [protocol.DurationTerm(20)]
    offered = [protocol.WorkloadOffer("mine", "", "other", [], trial_duration=guess, custom=True)]
    agent.poll(workloads=offered)
    refused = api.post("/runs/estimate", json=agent.request(workloads=[{"name": "mine"}], rounds=None, time_seconds=30))
    assert "a round is guessed to take 40 s" in refused.json()["detail"]
    run_id = agent.start_run(workloads=[{"name": "mine"}], rounds=None, time_seconds=51)
    agent.do(first := agent.poll(workloads=offered))  # each of its two trials takes a second
    agent.do(later := agent.poll(workloads=offered))
    assert (rounds(first), rounds(later)[0], len(rounds(later)) in range(20, 26)) == ([1], 2, True)
    answer = get(api, f"/runs/{run_id}/comparisons")["answer"]
    assert "time_budget" not in [each["code"] for each in answer["caveats"]]
