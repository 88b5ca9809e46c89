"""The rounds, time and precision that a request comes to. The scripted agent's figures are synthetic."""

import math
import time
from dataclasses import asdict, replace

import pytest

from mitigauge_core import protocol
from mitigauge_core.protocol import DurationTerm, Parameter, TrialMethod, WorkloadOffer
from tests.service.scripted_agent import timing
from tests.service.scripted_haswell import Haswell

SECONDS = Parameter("seconds", "integer", "How long a trial measures.", 30, 1, 1000, when_sliced=1)
IN_BLOCKS = WorkloadOffer("in-blocks", "Synthetic.", "cpu", [SECONDS], trial_duration=[DurationTerm(1, ["seconds"])])
IN_TURNS = replace(IN_BLOCKS, name="in-turns", sliced_when=[{}])
WORKLOADS = [IN_TURNS, IN_BLOCKS]


@pytest.fixture
def machine(agent):
    agent.poll(workloads=WORKLOADS)
    return agent


def request(agent, **fields):
    return agent.request(**{"workloads": [{"name": "in-turns"}], "rounds": None} | fields)


def preview(agent, **fields):
    reply = agent.service.api.post("/runs/estimate", json=request(agent, **fields))
    assert reply.is_success, reply.text
    return reply.json()["machines"][0]


def start(agent, **fields):
    return agent.start_run(**request(agent, **fields)), agent.poll(workloads=WORKLOADS)


def report(agent, job, trials, seconds=1.0, span=2.0, noise=0.0):
    """Reports trials that each took `seconds` of a shared `span`. A round's ratio is off by `noise`, up or down."""
    now = time.time()
    for trial in trials:
        value = math.exp(noise * (-1) ** trial["round"] * (trial["setting"] == "as-is"))
        method = TrialMethod(**job["methods"][0])
        execution = protocol.Execution(0, "finished", seconds, [timing(value)], method=method)
        sent = protocol.TrialReport(
            trial["id"], 1, "finished", now - span, now, "boot", agent.facts, agent.state, [execution]
        )
        agent.http.post(f"/agent/jobs/{job['id']}/trials", json=asdict(sent)).raise_for_status()


def measure(agent, seconds=1.0, noise=0.02, **fields):
    run_id, job = start(agent, **fields)
    report(agent, job, job["trials"], seconds, noise=noise)
    agent.end(job).raise_for_status()
    return run_id


def lasting(seconds):
    return [{"name": "in-turns", "params": {"seconds": seconds}}]


@pytest.mark.parametrize(
    ("fields", "rounds", "seconds", "method"),
    [
        ({}, 20, 40, "take turns in slices, so"),
        ({"rounds": 3}, 3, 6, "take turns"),
        ({"interleave": False}, 5, 300, "one long block"),
        ({"workloads": lasting(10)}, 5, 100, "take turns"),
        ({"workloads": [{"name": "in-turns"}, {"name": "in-blocks"}]}, 5, 310, "long blocks for in-blocks"),
        ({"budget_seconds": 25}, 12, 24, "take turns"),
        ({"budget_seconds": 3600, "interleave": False}, 5, 300, "one long block"),
        ({"time_seconds": 121}, 60, 120, "take turns"),
        ({"time_seconds": 121, "budget_seconds": 61}, 30, 60, "take turns"),
        ({"time_seconds": 3600, "interleave": False}, 60, 3600, "one long block"),
        ({"time_seconds": 3600}, 200, 400, "take turns"),
    ],
)
def test_the_rounds_and_the_time_follow_the_method(machine, fields, rounds, seconds, method):
    planned = preview(machine, **fields)
    assert (planned["rounds"], planned["seconds"], planned["expected_seconds"]) == (rounds, seconds, seconds)
    assert method in planned["summary"]["method"]
    assert f"for {rounds} rounds" in planned["summary"]["time"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"rounds": 3}, "decides the rounds"),
        ({"until": 0.02}, "decides the rounds"),
        ({"find_costs": True}, "decides the rounds"),
        ({"interleave": False}, "takes about 60 s, with all that it needs. Give it more time"),
    ],
)
def test_a_time_that_cannot_be_kept_is_refused(api, machine, fields, cause):
    reply = api.post("/runs", json=request(machine, time_seconds=30, **fields))
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_run_for_a_time_is_fixed_beforehand_and_cannot_overrun_by_much(api, machine):
    run_id, job = start(machine, time_seconds=20)
    assert (len(job["trials"]), job["pace"]["budget_seconds"]) == (20, 24)
    again = api.get(f"/runs/{run_id}").json()["again"]
    assert (again["time_seconds"], again["rounds"], again["budget_seconds"]) == (20, None, None)


@pytest.mark.parametrize(("params", "lengths"), [({}, {"seconds": 1}), ({"seconds": "30"}, {}), ({"seconds": 5}, {})])
def test_a_run_again_keeps_a_length_only_if_it_was_given(api, machine, params, lengths):
    run_id, first = start(machine, workloads=[{"name": "in-turns", "params": params}])
    machine.end(first).raise_for_status()
    _, second = start(machine, **api.get(f"/runs/{run_id}").json()["again"])
    assert (second["workloads"], len(second["trials"])) == (first["workloads"], len(first["trials"]))
    assert second["methods"][0]["lengths"] == first["methods"][0]["lengths"] == lengths


def test_a_time_budget_adds_no_reboots(agent):
    Haswell(agent)
    fields = {"workloads": [{"name": "syscall"}], "settings": ["default", "no-pti"]}
    assert preview(agent, **fields, budget_seconds=86400)["reboots"] == preview(agent, **fields, rounds=5)["reboots"]
    assert "since the settings change the machine" in preview(agent, **fields)["summary"]["method"]


def test_a_duration_comes_from_the_same_method_and_else_is_scaled(machine):
    assert "a guess" in preview(machine)["summary"]["time"]
    measure(machine, seconds=60, rounds=2, interleave=False)
    assert preview(machine, rounds=1)["seconds"] == 2 * 2
    measure(machine, seconds=3, rounds=1)
    assert preview(machine, rounds=1)["seconds"] == 2 * 3
    assert preview(machine, rounds=1, interleave=False)["seconds"] == 2 * 60
    assert "a guess" not in preview(machine)["summary"]["time"]


def test_the_time_left_counts_a_round_in_slices_once(api, machine):
    run_id, job = start(machine, workloads=lasting(10), rounds=4)
    report(machine, job, job["trials"][:2], seconds=15, span=30)
    machine.heartbeat(job).raise_for_status()
    assert api.get(f"/runs/{run_id}").json()["progress"]["seconds_left"] == pytest.approx(3 * 30)


def test_the_time_left_ends_where_the_run_would_be_stopped(api, machine):
    run_id, job = start(machine, time_seconds=1000)
    report(machine, job, job["trials"][:2], seconds=15, span=30)
    machine.heartbeat(job).raise_for_status()
    assert 1000 < api.get(f"/runs/{run_id}").json()["progress"]["seconds_left"] <= 1200


def test_the_precision_is_unknown_until_the_same_method_has_shown_the_noise(machine):
    measure(machine, rounds=6, interleave=False)
    unknown = preview(machine)
    assert unknown["intervals"][0]["widest"] is None
    assert unknown["summary"]["precision"].startswith("It is not known yet how noisy in-turns will be")

    measure(machine, rounds=10, noise=0.02)
    few, many = (preview(machine, rounds=rounds) for rounds in (10, 40))
    same_again = 2.262 * 0.02 / math.sqrt(9)
    assert same_again < few["intervals"][0]["widest"] < 1.5 * same_again
    assert many["intervals"][0]["widest"] < few["intervals"][0]["widest"] / 2
    assert "within ±2.1% for in-turns" in few["summary"]["precision"]
    assert preview(machine, workloads=lasting(2))["intervals"][0]["widest"] is None
    assert preview(machine, workloads=lasting(30))["intervals"][0]["widest"] is None  # the same series, but longer


def test_a_precision_is_previewed_with_its_time(machine):
    unknown = preview(machine, until=0.02)
    assert unknown["expected_seconds"] is None
    assert unknown["summary"]["time"].startswith("At least 8 s for 4 rounds, and at most 4 min for 120 rounds")
    assert "for 30 rounds" in preview(machine, until=0.02, interleave=False)["summary"]["time"]

    measure(machine, rounds=10, noise=0.02)
    loose, tight, beyond = (preview(machine, until=until) for until in (0.02, 0.01, 0.001))
    assert 8 < loose["expected_seconds"] < tight["expected_seconds"] < beyond["expected_seconds"] == 240
    assert tight["intervals"][0]["widest"] <= 0.01
    assert ["may not reach" in each["summary"]["precision"] for each in (tight, beyond)] == [False, True]


def test_short_rounds_go_on_past_thirty_until_the_intervals_are_narrow(api, machine):
    run_id, job = start(machine, until=0.008)
    while job:
        report(machine, job, job["trials"], noise=0.02)
        machine.end(job).raise_for_status()
        job = machine.poll(workloads=WORKLOADS)
    run = api.get(f"/runs/{run_id}").json()
    assert (run["rounds"] > 30, run["again"]["rounds"]) == (True, None)
    assert "as narrow as was asked" in run["jobs"][-1]["conclusion"]


def test_a_settled_workload_takes_no_time_in_later_rounds(machine):
    measure(machine, seconds=50, noise=0.001, rounds=10, workloads=lasting(50))
    measure(machine, seconds=1, noise=0.02, rounds=10)
    noisy = preview(machine, until=0.01)
    both = preview(machine, until=0.01, rounds=120, workloads=[*lasting(50), {"name": "in-turns"}])
    assert both["expected_seconds"] == noisy["expected_seconds"] + 4 * 2 * 50


SIZED = {"workloads": [{"name": "long"}], "settings": ["default", "no-pti"]}
LONG = replace(IN_BLOCKS, name="long", parameters=[replace(SECONDS, default=900, when_sliced=None, shortest=10)])


class Rebooting(Haswell):
    def poll(self):
        mechanisms = [protocol.MechanismOffer(self.mechanism, "")]
        return self.agent.poll(settings=self.settings, mechanisms=mechanisms, workloads=[LONG])


@pytest.fixture
def rebooting(agent):
    return Rebooting(agent)


def test_a_sized_run_is_previewed_with_its_range_and_its_extra_boot(api, rebooting):
    agent = rebooting.agent
    kept = preview(agent, **SIZED | {"workloads": [{"name": "long", "params": {"seconds": 900}}]})
    sized = preview(agent, **SIZED)
    boot = (kept["seconds"] - 10 * 900) / kept["reboots"]
    assert kept["least_seconds"] == kept["seconds"]
    assert (sized["reboots"], sized["seconds"]) == (kept["reboots"] + 1, kept["seconds"] + boot)
    assert sized["least_seconds"] == sized["seconds"] - 8 * (900 - 10)
    assert "Later trials are made as short as" in sized["summary"]["time"]

    run_id = agent.start_run(**request(agent, **SIZED))
    agent.heartbeat(rebooting.poll()).raise_for_status()
    assert api.get(f"/runs/{run_id}").json()["progress"]["seconds_left"] == pytest.approx(sized["seconds"], rel=0.05)


@pytest.mark.parametrize("fields", [{"time_seconds": 3 * 3600}, {"budget_seconds": 3 * 3600, "rounds": 50}])
def test_the_reboots_of_a_sized_run_are_the_most_that_fit_its_time(rebooting, fields):
    planned = preview(rebooting.agent, **SIZED, **fields)
    assert planned["seconds"] <= 3 * 3600
    assert planned["reboots"] > 2 * planned["rounds"] > 20
    assert f"for 4 to {planned['rounds']} rounds" in planned["summary"]["time"]


def test_the_command_line_asks_for_a_time_and_prints_all_three(machine):
    options = ["--machine", machine.name, "--workload", "in-turns", "--setting", "as-is", "--setting", "as-is-again"]
    printed = machine.service.cli("run", *options, "--time", "10m", "--no-interleave", "--preview").stdout
    assert "Time: About 10 min for 10 rounds." in printed
    assert "Precision: It is not known yet" in printed
    assert "Method: Each trial is one long block." in printed

    machine.service.cli("schedule", "add", machine.name, "--on-change", *options, "--no-interleave")
    (saved,) = (each["run"] for each in machine.service.api.get("/schedules").json() if each["name"] == machine.name)
    assert (saved["rounds"], saved["interleave"]) == (None, False)
