"""Agents whose protocol version is not the service's. Their figures are synthetic."""

import logging
from dataclasses import replace

import psycopg
import pytest
from psycopg.types.json import Jsonb

from mitigauge_agent.runner import loop
from mitigauge_agent.runner.admission import admit
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.service.scripted_agent import ScriptedAgent, timing, usual_poll
from tests.service.scripted_haswell import Haswell

OLDER, NEWER = PROTOCOL_VERSION - 1, PROTOCOL_VERSION + 1
COMMAND = "mitigauge add-machine"
SYSCALL = [{"name": "syscall"}]


def get(agent, route):
    return agent.service.api.get(route).raise_for_status().json()


def view(agent):
    return get(agent, f"/machines/{agent.machine_id}")


def sql(agent, statement, *values):
    with psycopg.connect(agent.service.database_url) as database:
        database.execute(statement, values)


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize(("version", "side", "command"), [(OLDER, "agent", COMMAND), (NEWER, "service", None)])
def test_it_is_seen_and_told_what_needs_the_upgrade_whatever_its_poll_holds(agent, version, side, command, readable):
    run_id = agent.start_run()
    sql(agent, "UPDATE machines SET last_seen_at = now() - interval '1 day' WHERE id = %s", agent.machine_id)
    if readable:
        reply = agent.poll_as(version, agent_version="9", novelty=1)
    else:
        reply = agent.http.post("/agent/poll", json={"protocol": version, "agent_version": [9], "state": "new"})
    machine = view(agent)
    assert (reply.status_code, machine["online"]) == (409, True)
    assert machine["agent_version"] == ("9" if readable else "unknown")
    assert machine["upgrade"] == {"of": side, "message": reply.json()["detail"], "command": command}
    assert reply.json()["detail"].startswith(f"The {side} ")
    [job] = get(agent, f"/runs/{run_id}")["jobs"]
    assert (job["state"], job["activity"]) == ("queued", f"Waiting for an upgrade. {reply.json()['detail']}")

    agent.do(agent.poll())
    assert (view(agent)["upgrade"], view(agent)["agent_version"]) == (None, "test")
    assert get(agent, f"/runs/{run_id}")["state"] == "finished"


@pytest.mark.parametrize("body", [{"protocol": PROTOCOL_VERSION}, {}, [], {"protocol": 2**31}, {"protocol": "new"}])
def test_a_broken_poll_is_not_taken_for_one_of_another_version(agent, body):
    assert agent.http.post("/agent/poll", json=body).status_code == 422
    assert view(agent)["upgrade"] is None


def test_the_state_that_an_older_agent_reports_stays_current(agent):
    agent.state = replace(agent.state, microcode="0xabc")
    agent.poll_as(OLDER)
    assert view(agent)["state"]["microcode"] == "0xabc"


def test_a_run_is_refused_if_it_names_the_machine_and_leaves_it_out_if_a_label_does(api, agent, bare_service):
    current = ScriptedAgent(bare_service)
    for each in (agent, current):
        api.patch(f"/machines/{each.machine_id}", json={"labels": [agent.name]}).raise_for_status()
    agent.poll_as(OLDER)
    message = view(agent)["upgrade"]["message"]
    for route in ("/runs", "/runs/estimate"):
        for request in (agent.request(), agent.request(settings=[], find_costs=True)):
            refusal = api.post(route, json=request)
            assert (refusal.status_code, refusal.json()["detail"]) == (422, message)

    run = get(agent, f"/runs/{agent.start_run(machines=[], labels=[agent.name])}")
    assert run["machines"] == [current.name]
    assert run["left_out"] == [{"machine": agent.name, "setting": None, "reason": message}]


def test_a_guests_run_needs_its_hosts_agent_upgraded_only_if_it_switches_the_host(api, agent, bare_service):
    host = Haswell(ScriptedAgent(bare_service))
    guest = Haswell(agent)
    api.patch(f"/machines/{agent.machine_id}", json={"host": host.agent.name}).raise_for_status()
    paired = agent.request(workloads=SYSCALL, settings=["as-is", "host:no-pti"])
    run_id = agent.start_run(**paired)
    sql(agent, "UPDATE machines SET protocol = %s WHERE id = %s", OLDER, host.agent.machine_id)
    message = view(host.agent)["upgrade"]["message"]

    assert guest.poll() is None
    assert {job["activity"] for job in get(agent, f"/runs/{run_id}")["jobs"]} == {f"Waiting for an upgrade. {message}"}
    assert api.post("/runs/estimate", json=paired).json()["detail"] == message
    assert api.post("/runs/estimate", json=agent.request(workloads=SYSCALL)).is_success
    api.post(f"/runs/{run_id}/cancel").raise_for_status()


@pytest.mark.parametrize("paused", [False, True])
def test_a_job_of_the_release_that_was_waiting_runs_after_the_upgrade(agent, paused):
    run_id = agent.start_run(workloads=SYSCALL, budget_seconds=3600 if paused else None)
    if paused:
        job = agent.poll()
        agent.report(job, job["trials"][0], timing(1.0)).raise_for_status()
        agent.end(job, "paused").raise_for_status()
    with psycopg.connect(agent.service.database_url) as database:  # in the form in which the release stored it
        [order] = database.execute("SELECT job_order FROM jobs WHERE run_id = %s", [run_id]).fetchone()
    order = {name: value for name, value in order.items() if value is not None} | {"protocol": 1}
    for setting in order["settings"]:
        setting.pop("weakens", None)
        setting.pop("changes_nothing", None)
    sql(agent, "UPDATE jobs SET job_order = %s WHERE run_id = %s", Jsonb(order), run_id)

    assert agent.poll_as(1).status_code == 409
    [waiting] = get(agent, f"/runs/{run_id}")["jobs"]
    assert (waiting["state"], COMMAND in waiting["activity"]) == ("paused" if paused else "queued", True)
    job = agent.poll()
    assert len(admit(job).trials) == (3 if paused else 4)
    agent.do(job)
    assert get(agent, f"/runs/{run_id}")["state"] == "finished"


def test_a_run_in_stages_goes_on_after_the_upgrade(agent):
    machine = Haswell(agent, noise=0.1)
    run_id, job = machine.start(), machine.poll()
    sql(agent, "UPDATE machines SET protocol = %s WHERE id = %s", OLDER, agent.machine_id)
    machine.measure(job)
    agent.end(job).raise_for_status()
    first, second = get(agent, f"/runs/{run_id}")["jobs"]
    assert (first["restored"], first["problem"], COMMAND in second["activity"]) == (True, None, True)
    assert machine.do_all()
    assert get(agent, f"/runs/{run_id}")["state"] == "finished"


def test_a_job_that_it_has_lost_is_explained_and_sent_again_after_the_upgrade(agent):
    run_id, job = agent.start_run(), agent.poll()
    assert agent.poll_as(1).status_code == 409
    [problem] = get(agent, f"/runs/{run_id}")["problems"]
    assert ("no longer has this job" in problem["message"], COMMAND in problem["message"]) == (True, True)
    assert agent.poll() == job
    assert get(agent, f"/runs/{run_id}")["problems"] == []


def test_a_heartbeat_shows_an_upgrade_in_mid_job(agent):
    agent.start_run()
    job = agent.poll()
    sql(agent, "UPDATE machines SET protocol = 1 WHERE id = %s", agent.machine_id)
    assert agent.heartbeat(job).json()["cancel"] is False
    assert view(agent)["upgrade"]["of"] == "agent"
    agent.heartbeat(job, protocol=PROTOCOL_VERSION).raise_for_status()
    assert view(agent)["upgrade"] is None


def test_an_agent_that_is_revoked_or_replaced_needs_no_upgrade(api, agent):
    """`serve` replaces its own agent in this way at each start."""
    agent.poll_as(OLDER)
    api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    assert view(agent)["upgrade"] is None


def test_the_command_line_marks_them_and_gives_the_command(api, agent, bare_service):
    others = [ScriptedAgent(bare_service), ScriptedAgent(bare_service)]
    for each, version in zip([agent, *others], (NEWER, OLDER, OLDER), strict=True):
        api.patch(f"/machines/{each.machine_id}", json={"labels": [agent.name]}).raise_for_status()
        each.poll_as(version)
    listed = bare_service.cli("machines", "--label", agent.name)
    assert (listed.stdout.count("online, needs upgrade"), listed.stdout.count("service needs upgrade")) == (2, 1)
    of_service, of_agents = listed.stderr.splitlines()
    assert of_service == view(agent)["upgrade"]["message"]
    assert (f"`{COMMAND}`" in of_agents, of_agents.endswith("1 more, marked above.")) == (True, True)
    assert of_service in bare_service.cli("machine", agent.name).stdout


def test_the_agent_logs_once_that_the_service_needs_the_upgrade(agent, tmp_path, monkeypatch, caplog):
    token = agent.http.headers["Authorization"].removeprefix("Bearer ")
    save_credentials(tmp_path, Credentials(agent.service.url, agent.name, token))
    real = loop.Agent(tmp_path, Workspace(tmp_path / "work"))
    monkeypatch.setattr(real, "_poll", lambda: replace(usual_poll(), protocol=NEWER))
    with caplog.at_level(logging.ERROR), real._lock:
        waits = [real._step(lambda: None) for _ in range(2)]
    [logged] = caplog.messages
    assert logged.endswith(view(agent)["upgrade"]["message"])
    assert min(waits) > 1
