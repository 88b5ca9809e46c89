"""A schedule starts observations in place of runs."""

from dataclasses import replace

from tests.schedules.scheduling import RARELY, definition
from tests.service.scripted_agent import ScriptedAgent
from tests.support.ticking import alerts_about, command, unique


def test_it_asks_the_machines_that_allow_it_and_none_twice(service, schedules, agent):
    closed = ScriptedAgent(service)
    for each in (agent.allow_observing(), closed):
        schedules.label(each, agent.name)
    schedule = schedules.add(None, observation={"labels": [agent.name], "seconds": 7})
    first, second = schedules.fire(schedule), schedules.fire(schedule)
    assert (first["run_id"], first["observation"]["waiting"], closed.name in first["reason"]) == (None, 1, True)
    assert (second["observation"], second["problem"], "has not ended" in second["reason"]) == (None, None, True)
    order = agent.poll_lightly()["observation"]
    agent.report_observation(order).raise_for_status()
    assert (order["seconds"], schedules.firings(schedule)[0]["observation"]["finished"]) == (7, 1)

    agent.policy = closed.policy
    agent.poll()
    assert "allow_observing = true" in schedules.fire(schedule)["problem"]
    assert len(alerts_about(service, schedule["name"])) == 1


def test_it_observes_a_machine_whose_kernel_has_changed(schedules, agent):
    schedule = schedules.add(None, observation={"machines": [agent.allow_observing().name]}, cron=None, on_change=True)
    agent.state = replace(agent.state, kernel="9.9.9")
    agent.poll()
    assert schedules.wait_for_firing(schedule)["observation"]["waiting"] == 1


def test_it_needs_consent_and_exactly_one_thing_to_start(service, agent):
    observation = {"machines": [agent.name]}
    bodies = (definition(None), definition(agent.request(), observation=observation))
    for body in bodies:
        assert service.api.post("/schedules", json=body).json() == {"detail": "Give either a run or an observation."}
    refusal = service.api.post("/schedules", json=definition(None, observation=observation))
    assert "allow_observing = true" in refusal.json()["detail"]


def test_the_command_line_adds_fires_and_shows_one(service, schedules, agent):
    name = unique("hourly")
    adding = ("schedule", "add", name, "--cron", RARELY, "--machine", agent.allow_observing().name, "--observe", "30")
    assert "only by --machine and --label" in service.cli(*adding, "--suite", "quick").stderr
    assert f"An observation of 30 s on {agent.name}" in command(service, *adding)
    observation_id = command(service, "schedule", "fire", name).strip()
    assert service.api.get(f"/observations/{observation_id}").json()["waiting"] == 1
    assert "Machines: 1 waiting." in command(service, "schedule", "history", name)
    for action in ("pause", "resume", "take-over"):
        command(service, "schedule", action, name)
    assert [each["paused"] for each in schedules.all()] == [False]
