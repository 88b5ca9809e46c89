"""Through the real scheduler, Redis and worker."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.schedules.scheduling import RARELY, definition
from tests.service.scripted_agent import ScriptedAgent
from tests.support.service import clean_environment
from tests.support.ticking import alerts_about, command, sql, unique
from tests.support.waiting import wait_until


@pytest.fixture
def service(ticking_processes):
    return ticking_processes


@pytest.fixture
def second_scheduler(service, tmp_path):
    """It ticks so often that the worker's threads meet."""
    stores = {"MITIGAUGE_DATABASE_URL": service.database_url, "MITIGAUGE_REDIS_URL": service.redis_url}
    log = tmp_path / "beat.log"
    log.touch()
    celery = [sys.executable, "-m", "celery", "--app", "mitigauge.embedded.worker", "--quiet"]
    beat = [*celery, "beat", "--scheduler=celery.beat:Scheduler", "--loglevel=info", f"--logfile={log}"]
    with subprocess.Popen(beat, env=clean_environment({**stores, "MITIGAUGE_TICK_SECONDS": "0.1"})) as process:
        try:
            wait_until(lambda: "Sending due task tick" in log.read_text(), what="the second scheduler's tick")
            yield
        finally:
            process.kill()


def test_each_schedule_fires_once_with_two_schedulers(service, schedules, agent, second_scheduler):
    made = [schedules.add(agent.request(), time_zone="Asia/Tokyo") for _ in range(5)]
    sql(service, "UPDATE schedules SET due_at = '2020-02-28 18:00Z'")
    fired = [schedules.wait_for_firing(each) for each in made]
    for _ in made:
        agent.do(agent.poll())  # so that no live run hides a second firing
    schedules.settled_firings(made[0])

    assert [len(schedules.firings(each)) for each in made] == [1] * 5
    assert {each["reason"] for each in fired} == {"Due at 2020-02-29 03:00 JST"}
    runs = service.api.get("/runs", params={"machine": agent.name}).json()
    assert sorted(run["name"] for run in runs) == sorted(each["name"] for each in made)
    assert {(run["state"], run["author"], *run["tags"]) for run in runs} == {("finished", "admin", "scheduled")}
    assert [schedules.view(each)["due_at"] for each in made] == [each["due_at"] for each in made]


def test_a_week_of_missed_hours_fires_once(schedules, agent):
    schedule = schedules.add(agent.request(), cron=f"{(datetime.now(UTC).minute + 30) % 60} * * * *")
    schedules.make_due(schedule, "7 days")
    schedules.wait_for_firing(schedule)
    agent.do(agent.poll())
    assert len(schedules.settled_firings(schedule)) == 1
    assert schedules.view(schedule)["due_at"] == schedule["due_at"]


def test_what_comes_due_during_its_own_run_fires_once_after_it(service, schedules, agent):
    schedule = schedules.add(agent.request())
    first, job = schedules.fire(schedule), agent.poll()
    schedules.make_due(schedule)
    assert len(schedules.settled_firings(schedule)) == 1
    assert schedules.view(schedule)["waits_for_run"] == first["run_id"]
    assert service.api.post(f"/schedules/{schedule['id']}/firings").status_code == 409

    agent.do(job)
    schedules.wait_for_firing(schedule, 2)
    agent.do(agent.poll())
    assert [each["run_state"] for each in schedules.settled_firings(schedule)] == ["finished", "finished"]


def test_labels_are_resolved_as_it_fires_and_a_dead_machine_holds_up_no_later_run(service, schedules, agent):
    label, newcomer = unique("label"), ScriptedAgent(service)
    schedules.label(agent, label)
    schedule = schedules.add(agent.request(machines=[], labels=[label]))
    schedules.label(newcomer, label)
    first = schedules.fire(schedule)
    assert schedules.run_of(first)["machines"] == sorted([agent.name, newcomer.name])

    agent.do(agent.poll())
    sql(service, "UPDATE machines SET last_seen_at = now() - interval '1 day' WHERE id = %s", newcomer.machine_id)
    assert schedules.fire(schedule)["run_state"] == "queued"
    jobs = {job["machine"]: job for job in schedules.run_of(first)["jobs"]}
    assert (jobs[agent.name]["state"], jobs[newcomer.name]["state"]) == ("finished", "failed")
    assert "silent agent" in jobs[newcomer.name]["problem"]


def test_an_agent_that_needs_an_upgrade_holds_up_no_other_machine_and_is_left_out_by_name(service, schedules, agent):
    label, older = unique("label"), ScriptedAgent(service)
    for each in (agent, older):
        schedules.label(each, label)
    schedule = schedules.add(agent.request(machines=[], labels=[label]))
    first = schedules.fire(schedule)
    agent.do(agent.poll())
    older.poll_as(1)

    [left_out] = schedules.run_of(schedules.fire(schedule))["left_out"]
    assert (left_out["machine"], "mitigauge add-machine" in left_out["reason"]) == (older.name, True)
    [problem] = schedules.run_of(first)["problems"]
    assert problem["message"].endswith(f"still waited for an upgrade. {left_out['reason']}")


def test_a_run_that_holds_up_no_other_machine_waits_for_the_upgrade(service, schedules, agent):
    schedule = schedules.add(agent.request())
    first = schedules.fire(schedule)
    agent.poll_as(1)
    schedules.make_due(schedule)
    assert [each["run_state"] for each in schedules.settled_firings(schedule)] == ["queued"]

    service.api.post(f"/runs/{first['run_id']}/cancel").raise_for_status()
    assert "needs an upgrade" in schedules.wait_for_firing(schedule, 2)["problem"]
    assert "run-failed" in [each["event"] for each in alerts_about(service, schedule["name"])]


def test_it_waits_for_the_maintenance_window_though_it_changes_nothing(schedules, agent):
    agent.window_seconds = 0
    fired = schedules.fire(schedules.add(agent.request()))
    assert agent.poll() is None
    assert "maintenance window" in schedules.run_of(fired)["jobs"][0]["activity"]

    by_hand = agent.start_run()
    agent.do(agent.poll())
    assert schedules.run_of({"run_id": by_hand})["state"] == "finished"
    agent.window_seconds = 3600
    agent.do(agent.poll())
    assert schedules.run_of(fired)["state"] == "finished"


def test_a_run_that_cannot_start_is_recorded_and_alerted_of_once(service, schedules, agent):
    suite = unique("suite")
    service.api.post("/suites", json={"name": suite, "workloads": [{"name": "tpch"}]}).raise_for_status()
    schedule = schedules.add(agent.request(workloads=[], suite=suite))
    service.api.delete(f"/suites/{suite}").raise_for_status()
    for fired in (schedules.fire(schedule), schedules.fire(schedule)):
        assert fired["run_id"] is None
        assert "Unknown suite" in fired["problem"]
    assert [each["event"] for each in alerts_about(service, schedule["name"])] == ["run-failed"]


def test_saving_keeps_a_time_that_is_due_unless_the_times_change(service, schedules, agent):
    schedule = schedules.add(agent.request())
    schedules.fire(schedule)
    schedules.make_due(schedule)
    route = f"/schedules/{schedule['id']}"
    assert service.api.put(route, json=definition(agent.request(rounds=3))).json()["waits_for_run"]
    changed = service.api.put(route, json=definition(agent.request(), cron=None, on_change=True)).json()
    assert (changed["due_at"], changed["waits_for_run"]) == (None, None)


def test_a_bad_schedule_is_refused_and_nothing_is_stored(service, schedules, agent):
    faults = {
        "Say when it fires": {"cron": None},
        "Bad hour": {"cron": "0 25 * * *"},
        "Unknown time zone": {"cron": None, "on_change": True, "time_zone": "CEST"},
        "Unknown machine": {"run": {"machines": ["nowhere"], "suite": "quick"}},
        "control character": {"name": "a\0b"},
    }
    for message, fields in faults.items():
        refused = service.api.post("/schedules", json=definition(agent.request()) | fields)
        assert refused.status_code == 422
        assert message in refused.json()["detail"]
    assert schedules.all() == []


def test_the_command_line_keeps_schedules(service, schedules, agent):
    def cli(*arguments):
        return command(service, "schedule", *arguments)

    adding = ("add", "leap day", "--machine", agent.name, "--workload", "tpch", "--cron", RARELY)
    assert "At 03:00 on February 29 (Europe/Paris)" in cli(*adding, "--time-zone", "Europe/Paris")
    assert service.cli("schedule", *adding).stderr == "mitigauge: There is already a schedule called leap day.\n"
    assert json.loads(cli(*adding, "--on-change", "--replace", "--json"))["on_change"]
    run_id = cli("fire", "leap day").strip()
    assert f"Started by admin. Run {run_id}, queued." in cli("history", "leap day")
    cli("pause", "leap day")
    assert "leap day (paused), owned by admin" in cli("list")
    cli("resume", "leap day")
    assert schedules.all()[0]["due_at"]
    cli("delete", "leap day")
    assert schedules.all() == []
    assert schedules.run_of({"run_id": run_id})["state"] == "queued"


def test_a_name_with_a_control_character_is_refused_but_a_stored_one_fires(service, schedules, agent):
    for refused in (definition(agent.request(), name="a\x1bb"), definition(agent.request() | {"name": "a\nb"})):
        reply = service.api.post("/schedules", json=refused)
        assert (reply.status_code, "control character" in reply.text) == (422, True)
    schedule = schedules.add(agent.request())
    sql(service, "UPDATE schedules SET name = %s WHERE id = %s", "night\nly", schedule["id"])
    assert schedules.view(schedule)["name"] == "night\nly"
    assert schedules.run_of(schedules.fire(schedule))["name"] == "night ly"


def test_added_rounds_that_wait_for_a_silent_agent_are_taken_back(service, schedules, agent):
    schedule = schedules.add(agent.request())
    first = schedules.fire(schedule)
    agent.do(agent.poll())
    service.api.post(f"/runs/{first['run_id']}/rounds", json={"rounds": 2}).raise_for_status()
    sql(service, "UPDATE machines SET last_seen_at = now() - interval '1 day' WHERE id = %s", agent.machine_id)
    assert schedules.fire(schedule)["run_state"] == "queued"
    run = schedules.run_of(first)
    assert (run["state"], run["rounds"], len(run["jobs"])) == ("finished", 2, 1)
