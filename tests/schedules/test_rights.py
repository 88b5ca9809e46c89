"""A schedule acts with the rights that its owner has as it fires."""

import pytest

from tests.schedules.scheduling import definition
from tests.support.people import Colleague, client_of
from tests.support.ticking import alerts_about, command, sql
from tests.switching.lab import Lab


@pytest.fixture(scope="module")
def rebooting(ticking_service):
    """A request that needs an operator. Its machine's agent is stopped, so its runs stay queued."""
    with Lab(ticking_service) as lab:
        machine = lab.add()
        lab.wait_for_polls(machine)
        machine.stop_agent()
        yield lab.request(machine)


@pytest.mark.parametrize(
    ("loss", "cause"),
    [({"role": "runner"}, "needs the role operator"), ({"role": "viewer"}, "viewer"), ({"disabled": True}, "disabled")],
    ids=str,
)
def test_it_is_paused_with_its_owners_rights_until_another_takes_it_over(service, schedules, rebooting, loss, cause):
    owner, heir = Colleague(service, "operator"), Colleague(service, "operator")
    schedule = schedules.add(rebooting, by=owner.api)
    route = f"/schedules/{schedule['id']}"
    assert heir.api.post(f"{route}/take-over").status_code == 403

    for change in (loss, {"role": "operator", "disabled": False}):
        service.api.patch(f"/users/{owner.id}", json=change).raise_for_status()
    paused, [alert] = schedules.view(schedule), alerts_about(service, schedule["name"])
    assert (paused["paused"], paused["due_at"], cause in paused["ownerless"]) == (True, None, True)
    assert (alert["title"], cause in alert["body"]) == (f"Schedule paused: {schedule['name']}", True)
    assert service.api.post(f"{route}/resume").status_code == 409
    assert Colleague(service, "runner").api.post(f"{route}/take-over").status_code == 403

    taken = heir.api.post(f"{route}/take-over").raise_for_status().json()
    assert (taken["owner"], taken["paused"], taken["ownerless"]) == (heir.name, False, None)
    started = schedules.fire(schedule)["run_id"]
    assert [run["id"] for run in service.api.get(f"/runs?author={heir.name}").json()] == [started]


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_it_is_paused_when_its_token_ends(service, schedules, agent, ending):
    owner = Colleague(service, "runner")
    token = owner.token()
    schedule = schedules.add(agent.request(), by=client_of(service, token["token"]))
    of_a_session = schedules.add(agent.request(), by=owner.api)
    if ending == "revoked":
        owner.api.delete(f"/tokens/{token['id']}").raise_for_status()
    else:
        sql(service, "UPDATE tokens SET expires_at = now() WHERE id = %s", token["id"])
    owner.api.delete("/auth/session").raise_for_status()
    schedules.make_due(schedule)
    assert schedules.settled_firings(schedule) == []
    [alert] = alerts_about(service, schedule["name"])
    assert ending in alert["body"]
    assert ending in command(service, "schedule", "list")
    assert not schedules.view(of_a_session)["paused"]

    assert command(service, "schedule", "take-over", schedule["name"]).startswith(f"{schedule['name']}, owned by admin")
    assert schedules.fire(schedule)["run_id"]


def test_it_never_outranks_the_token_that_saved_it(service, schedules, rebooting):
    owner = Colleague(service, "operator")
    client = client_of(service, owner.token(scope="runner")["token"])
    assert client.post("/schedules", json=definition(rebooting)).status_code == 403

    # As if a name in it had since come to mean a reboot.
    schedule = schedules.add({**rebooting, "settings": ["as-is"]}, by=client)
    sql(service, 'UPDATE schedules SET request = request || \'{"settings": ["no-pti"]}\'')
    assert "needs the role operator" in schedules.fire(schedule)["problem"]
    assert client.post(f"/schedules/{schedule['id']}/firings").status_code == 403
    assert schedules.view(schedule)["paused"]
    assert client.post(f"/schedules/{schedule['id']}/take-over").status_code == 403
    service.api.post(f"/schedules/{schedule['id']}/take-over").raise_for_status()

    # Nor can it resume a schedule of its own that needs more.
    sql(service, "UPDATE schedules SET paused = true, owner_id = %s", owner.id)
    assert client.post(f"/schedules/{schedule['id']}/resume").status_code == 403


def test_others_may_only_pause_it_and_an_admin_who_saves_it_takes_it_over(service, schedules, agent):
    stranger = Colleague(service, "operator")
    owner, other = Colleague(service, "runner").api, stranger.api
    route, changed = f"/schedules/{schedules.add(agent.request(), by=owner)['id']}", definition(agent.request())
    assert other.post(f"{route}/pause").status_code == 204
    refused = [other.post(f"{route}/resume"), other.post(f"{route}/firings"), other.put(route, json=changed)]
    assert [each.status_code for each in (*refused, other.delete(route))] == [403] * 4
    assert owner.post(f"{route}/resume").status_code == 204

    assert service.api.put(route, json=changed).json()["owner"] == "admin"
    assert owner.delete(route).status_code == 403
    assert [each["action"] for each in service.api.get(f"/audit?user={stranger.name}&action=schedule").json()] == [
        "schedule.pause"
    ]
