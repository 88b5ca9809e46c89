"""What raises an alert, and how often. A machine's change of state is tested with the triggers."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.ticking import alerts_about, sql, unique
from tests.support.waiting import wait_until


def titles(service, agent):
    return [each["title"].partition(":")[0] for each in alerts_about(service, agent.name)]


def test_a_failed_run_raises_one_and_a_cancelled_run_none(service, agent):
    service.api.post(f"/runs/{agent.start_run()}/cancel").raise_for_status()
    run_id = agent.start_run()
    job = agent.poll()
    for _ in range(2):
        agent.end(job, "failed").raise_for_status()
    assert [(each["event"], each["path"]) for each in alerts_about(service, agent.name)] == [
        ("run-failed", f"/runs/{run_id}")
    ]


def test_a_silent_machine_is_overdue_once_and_lost_once(service, agent):
    run_id = agent.start_run()
    job = agent.poll()

    def lapse(state):
        sql(service, "UPDATE jobs SET deadline = now() WHERE id = %s", job["id"])
        service.wait_for_run(run_id, [state])

    for _ in range(2):
        agent.heartbeat(job, weakened=True).raise_for_status()
        lapse("overdue")
    lapse("lost")
    assert titles(service, agent) == ["Machine overdue", "Machine lost"]
    assert "may be weakened" in alerts_about(service, agent.name)[0]["body"]


def test_a_machine_that_is_not_restored_raises_one_however_often_it_says_so(service, agent):
    agent.start_run()
    job = agent.poll()
    for _ in range(2):
        agent.end(job, "failed", restored=False).raise_for_status()
    assert titles(service, agent) == ["Machine not restored", "Run failed"]


@pytest.fixture
def upload(service):
    """Stores daily runs in which `default` keeps these shares of `off`, and returns the alerts after the search."""
    machine = unique("synthetic")

    def store(shares, first_day_ago):
        for day, share in enumerate(shares):
            date = datetime.now(UTC) - timedelta(days=first_day_ago - day)
            wobble = 1 + (day % 3 - 1) / 1000
            series = {"machine": machine, "workload": "pgbench", "metric": "tps", "unit": "1/s", "date": str(date)}
            results = [
                {**series, "params": {"scale": scale}, "setting": setting, "samples": [value]}
                for scale in (1, 2)
                for setting, value in (("off", 100.0), ("default", 100 * share * wobble))
            ]
            service.api.post("/results", json={"baseline": "off", "results": results}).raise_for_status()
        unsearched = """SELECT 1 FROM runs LEFT JOIN tracked_runs ON run_id = id
            WHERE %s = ANY(machines) AND shifts_due IS NOT false"""
        wait_until(lambda: not sql(service, unsearched, machine), what="the search for shifts", pause=0.3)
        return alerts_about(service, machine)

    store.machine = machine
    return store


def test_a_lasting_shift_in_cost_raises_one_and_a_spike_none(upload):
    assert upload([0.95] * 7 + [0.7] + [0.95] * 2, 17) == []
    [alert] = upload([0.85] * 5, 7)
    assert (alert["event"], alert["title"]) == ("cost-shift", f"Cost shifted: pgbench on {upload.machine}")
    for scale in (1, 2):
        assert f"tps (scale={scale}): the cost of default against off went from 5% to 15%." in alert["body"]
    assert upload([0.85] * 2, 2) == [alert]


def test_a_shift_in_an_old_history_is_no_news(service, upload):
    assert upload([0.95] * 7 + [0.85] * 5, 400) == []
    clear = """SELECT 1 FROM shifts JOIN runs ON runs.id = run_id JOIN tracks ON tracks.id = track_id
        WHERE %s = ANY(machines) AND is_clear AND against = 'off'"""
    assert len(sql(service, clear, upload.machine)) == 2
