"""An admin revokes a machine's agent, or removes the machine."""

import psycopg

from tests.service.scripted_agent import ScriptedAgent


def remove(api, agent):
    return api.delete(f"/machines/{agent.machine_id}")


def shown(api, agent):
    return next((each for each in api.get("/machines").json() if each["name"] == agent.name), None)


def test_a_machine_with_no_run_is_erased_and_its_token_ends_for_good(bare_service, api, agent):
    with psycopg.connect(bare_service.database_url) as db:
        (digest,) = db.execute("SELECT digest FROM tokens WHERE machine_id = %s", [agent.machine_id]).fetchone()
        assert remove(api, agent).status_code == 204
        assert db.execute("SELECT count(*) FROM revocations WHERE digest = %s", [digest]).fetchone() == (1,)
    assert shown(api, agent) is None
    assert agent.poll_as(1).status_code == 401
    assert remove(api, agent).status_code == 404
    assert any(each["action"] == "machine.remove" and agent.name in str(each) for each in api.get("/audit").json())


def test_a_removed_machine_keeps_its_results_and_can_join_again(bare_service, api, agent):
    measured = agent.start_run()
    agent.do(agent.poll())
    waiting = agent.start_run()
    before = api.get(f"/runs/{measured}/results").json()
    api.patch(f"/machines/{agent.machine_id}", json={"labels": ["rack"]}).raise_for_status()
    remove(api, agent).raise_for_status()

    left = shown(api, agent)
    assert (left["enrolled"], left["agent_version"], left["policy"], left["labels"]) == (False, None, None, [])
    assert api.get(f"/runs/{measured}/results").json() == before
    assert api.get(f"/runs/{measured}/comparisons").json()["comparisons"]
    assert api.get(f"/runs/{waiting}").json()["state"] == "failed"
    assert "nothing can be run there" in api.post("/runs", json=agent.request()).json()["detail"]

    returned = ScriptedAgent(bare_service, agent.name)
    assert returned.machine_id == agent.machine_id
    assert api.post("/runs/estimate", json=returned.request()).is_success


def test_a_machine_that_may_be_weakened_is_not_removed(api, agent):
    agent.start_run()
    job = agent.poll()
    assert remove(api, agent).status_code == 409
    agent.end(job, "failed", restored=False).raise_for_status()
    api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    assert (shown(api, agent)["enrolled"], shown(api, agent)["online"]) == (False, False)
    assert "may be weakened" in remove(api, agent).json()["detail"]
    assert agent.name in [each["machine"] for each in api.get("/alarms").json()]
    api.post(f"/machines/{agent.machine_id}/release", json={"reason": "Rebooted."}).raise_for_status()
    assert remove(api, agent).status_code == 204
