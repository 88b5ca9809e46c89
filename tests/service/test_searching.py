"""The Archive and the audit log are searched as people type."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import mitigauge
from mitigauge.web.accounts.audit_words import ACTIONS
from tests.serve.stored_runs import store_run
from tests.service.ended_runs import measure
from tests.service.scripted_agent import ScriptedAgent
from tests.support.people import PASSWORD, client_of, invitation_for
from tests.support.waiting import wait_until


def found(service, **filters):
    return [each["id"] for each in service.api.get("/runs", params=filters).raise_for_status().json()]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Übersicht", ["übersicht", "ubersicht", "U\u0308BERSICHT"]),
        ("Resume of Łódź", ["résumé lodz"]),
        ("Große Messung", ["GROSSE", "große"]),
        ("ОТЧЁТ ΟΔΌΣ", ["отчет", "οδος"]),
        ("50%_[a]\\", ["%_[a]\\"]),
    ],
)
def test_case_and_accents_do_not_count(bare_service, name, typed):
    run_id = store_run(bare_service)
    bare_service.api.patch(f"/runs/{run_id}", json={"name": name}).raise_for_status()
    assert [found(bare_service, q=each) for each in typed] == [[run_id]] * len(typed)


def test_a_run_is_found_by_its_cpu(bare_service):
    agent = ScriptedAgent(bare_service)
    agent.facts = replace(agent.facts, cpu_name="AMD EPYC 7763 64-Core Processor")
    run_id = measure(agent)
    assert found(bare_service, q="epyc 7763 tpch") == [run_id]
    assert found(bare_service, q="epyc pgbench") == []


@pytest.mark.parametrize(
    ("date", "zone", "day"),
    [
        ("2020-03-02T01:30:00Z", "UTC", "2020-03-02"),
        ("2020-04-02T01:30:00Z", "America/New_York", "2020-04-01"),
        ("2020-05-02T23:30:00Z", "Asia/Tokyo", "2020-05-03"),
        ("2020-06-02", "America/New_York", "2020-06-02"),
    ],
)
def test_days_are_those_of_the_readers_zone(bare_service, date, zone, day):
    result = {"machine": "db1", "setting": "off", "workload": "w", "metric": "t", "unit": "s", "samples": [1.0]}
    stored = bare_service.api.post("/results", json={"results": [{**result, "date": date}]}).raise_for_status()
    assert wait_until(lambda: found(bare_service, since=day, until=day, time_zone=zone)) == [stored.json()["run_id"]]


def test_the_first_and_last_days_are_taken_and_an_unknown_zone_is_refused(bare_service):
    run_id = store_run(bare_service)
    assert run_id in found(bare_service, since="0001-01-01", until="9999-12-31", time_zone="America/New_York")
    assert bare_service.api.get("/runs", params={"time_zone": "Mars"}).status_code == 422


def test_the_audit_log_takes_plain_words(bare_service):
    api = bare_service.api

    def logged(**filters):
        return [(each["user"], each["in_words"]) for each in api.get("/audit", params=filters).json()]

    for name in ("rón@example.org", "ronja", "ronjas"):
        invitation = invitation_for(bare_service, "runner", name)
        acceptance = {"token": invitation["url"].partition("#")[2], "password": PASSWORD}
        client_of(bare_service).put("/auth/invitation", json=acceptance).raise_for_status()
    for change in ({"disabled": True}, {"disabled": False}, {"role": "viewer"}):
        api.patch(f"/users/{invitation['user']['id']}", json=change).raise_for_status()
    api.delete(f"/runs/{store_run(bare_service)}").raise_for_status()

    assert [user for user, _ in logged(user="RON", action="sign in")] == ["ronjas", "ronja", "rón@example.org"]
    assert {user for user, _ in logged(user="ronja")} == {"ronja"}
    assert logged(action="delete") == [("admin", "Deleted a run")]
    assert logged(action="Disable") == [("admin", "Disabled a user")]
    assert logged(action="add", details="ron@") == [("admin", "Added a user")]
    changes = [words for _, words in logged(action="user.change")]
    assert changes == ["Changed a user's role", "Enabled a user", "Disabled a user"]


def test_every_audited_action_has_plain_words():
    source = "".join(each.read_text() for each in Path(mitigauge.__file__).parent.rglob("*.py"))
    audited = set(re.findall(r'audit\(\s*db,\s*[\w.]+,\s*"([\w.-]+)"', source))
    assert "run.delete" in audited
    assert audited - set(ACTIONS) == set()
