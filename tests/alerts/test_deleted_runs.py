"""A run's alerts go with it."""

from tests.service.ended_runs import measure
from tests.support.ticking import alerts_about, let_ticks_pass, sql
from tests.support.waiting import wait_until


def test_they_are_hidden_and_held_while_it_is_deleted_and_are_purged_with_it(service, agent, add_destination, hook):
    hook.status = 503
    add_destination(hook.url, events=["machine-unrestored"])
    kept, run_id = measure(agent), measure(agent, restored=False)
    service.api.post(f"/machines/{agent.machine_id}/release", json={"reason": "Checked."}).raise_for_status()

    def shown():
        return [(each["event"], each["path"].removeprefix("/runs/")) for each in alerts_about(service, agent.name)]

    def undelivered():
        return service.api.get("/alert-destinations").json()[0]["undelivered"]

    wait_until(undelivered)
    every = shown()
    assert every == [("run-finished", kept), ("machine-unrestored", run_id), ("run-failed", run_id)]
    service.api.delete(f"/runs/{run_id}").raise_for_status()
    assert (shown(), undelivered()) == (every[:1], 0)
    hook.status, attempts = 200, len(hook.requests)
    sql(service, "UPDATE alert_deliveries SET due_at = now()")
    let_ticks_pass(service)
    assert len(hook.requests) == attempts

    service.api.post(f"/deleted-runs/{run_id}/restore").raise_for_status()
    assert shown() == every
    wait_until(lambda: len(hook.requests) > attempts)
    for route in (f"/runs/{run_id}", f"/deleted-runs/{run_id}"):
        service.api.delete(route).raise_for_status()
    assert shown() == every[:1]
