"""Observations between the service and a scripted agent, whose rates are synthetic."""

import json
import math
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.base.errors import UserError
from mitigauge.control.observations.checks import LONGEST_TEXT, MOST_GROUPS, checked_observation
from mitigauge.control.observations.tasks import expire_observations
from mitigauge_core.control_characters import has_controls
from mitigauge_core.rates import GroupRates, Rates
from mitigauge_core.wire import encode
from tests.service.scripted_agent import SYNTHETIC_RATES, ScriptedAgent
from tests.support.ticking import sql

CONSENT = "`allow_observing = true` in that machine's /etc/mitigauge/policy.toml"


@pytest.fixture
def agent(agent):
    return agent.allow_observing()


def ask(agent, **fields):
    return agent.service.api.post("/observations", json={"machines": [agent.name], "seconds": 5} | fields)


def order_for(agent):
    ask(agent).raise_for_status()
    return agent.poll_lightly()["observation"]


def shown(agent):
    [found] = agent.service.api.get("/rates", params={"machine": agent.name}).raise_for_status().json()
    return found


def stored(agent):
    return sql(agent.service, "SELECT id::text FROM observed_rates WHERE machine_id = %s", agent.machine_id)


def let_pass(agent, interval):
    """Ages the machine's requests and rates, and does the tick's work."""
    earlier = {name: f"{name} = {name} - interval '{interval}'" for name in ("due_at", "started_at", "ended_at")}
    for table, changes in (("observation_requests", earlier.values()), ("observed_rates", [earlier["ended_at"]])):
        sql(agent.service, f"UPDATE {table} SET {', '.join(changes)} WHERE machine_id = %s", agent.machine_id)
    expire_observations()


def test_it_goes_from_waiting_to_rates_that_are_stored_once_and_needs_no_window(agent, api):
    agent.window_seconds = 0
    started = ask(agent).json()
    assert (started["asked"], shown(agent)["request"]["stage"], ask(agent).status_code) == (1, "waiting", 409)
    order = agent.poll_lightly()["observation"]
    assert agent.poll_lightly()["observation"] == order  # the first reply was lost
    assert agent.poll_lightly(observing=order["id"]).keys().isdisjoint({"observation", "stop_observing"})
    assert api.get(f"/observations/{started['id']}").json() == {
        "waiting": 0,
        "observing": 1,
        "finished": 0,
        "failed": 0,
    }
    assert api.get(f"/machines/{agent.machine_id}").json()["held_by_run"] is None
    for observation in (SYNTHETIC_RATES, replace(SYNTHETIC_RATES, seconds=9), None):
        agent.report_observation(order, observation).raise_for_status()
    assert (shown(agent)["observation"], shown(agent)["request"]["stage"]) == (asdict(SYNTHETIC_RATES), "finished")
    assert (stored(agent), "observation" in agent.poll_lightly()) == ([(order["id"],)], False)


def test_a_named_machine_without_consent_is_refused_and_a_labelled_one_left_out(agent, api, bare_service):
    closed, old = ScriptedAgent(bare_service), ScriptedAgent(bare_service).allow_observing()
    old.poll_as(1)
    for each in (agent, closed, old):
        api.patch(f"/machines/{each.machine_id}", json={"labels": [agent.name, each.name]}).raise_for_status()
    for fields in ({"machines": [agent.name, closed.name]}, {"machines": [], "labels": [closed.name]}):
        refusal = ask(agent, **fields)
        assert (refusal.status_code, CONSENT in refusal.json()["detail"]) == (422, True)
    assert shown(agent)["request"] is None
    started = ask(agent, machines=[], labels=[agent.name]).json()
    reasons = {name: each["reason"] for each in started["left_out"] for name in each["machines"]}
    assert (started["asked"], CONSENT in reasons[closed.name], "upgrade" in reasons[old.name]) == (1, True, True)


@pytest.mark.parametrize("fields", [{"seconds": 0}, {"seconds": 901}, {"machines": []}, {"machines": ["nowhere"]}])
def test_a_bad_request_is_refused(agent, fields):
    assert ask(agent, **fields).status_code == 422


def test_a_run_interrupts_it_and_it_is_ordered_again_afterwards(agent):
    order = order_for(agent)
    agent.start_run()
    reply = agent.poll_lightly(observing=order["id"])
    assert (reply["stop_observing"], shown(agent)["request"]["stage"]) == (True, "waiting")
    assert "observation" not in agent.poll_lightly()
    agent.do(reply["job"])
    assert agent.poll_lightly()["observation"] == order


@pytest.mark.parametrize("observed_is_host", [True, False])
def test_it_never_overlaps_a_job_of_its_host_or_guest(agent, api, bare_service, observed_is_host):
    other = ScriptedAgent(bare_service)
    guest, host = (other, agent) if observed_is_host else (agent, other)
    api.patch(f"/machines/{guest.machine_id}", json={"host": host.name}).raise_for_status()
    order = order_for(agent)
    other.start_run()
    job = other.poll()
    assert agent.poll_lightly(observing=order["id"])["stop_observing"]
    assert "observation" not in agent.poll_lightly()
    other.do(job)

    assert agent.poll_lightly()["observation"] == order
    other.start_run()
    other.do(other.poll())  # all between two polls of the observed machine
    agent.report_observation(order).raise_for_status()
    assert (stored(agent), shown(agent)["request"]["problem"].startswith("A run began meanwhile")) == ([], True)


@pytest.mark.parametrize("cause", ["It was silent", "never reported", "A run is at work"])
def test_one_that_is_not_answered_expires_with_its_reason(agent, cause):
    if cause == "A run is at work":
        agent.start_run()
        agent.poll()
    ask(agent).raise_for_status()
    order = agent.poll_lightly()["observation"] if cause == "never reported" else None
    let_pass(agent, "14 minutes")
    assert shown(agent)["request"]["problem"] is None
    let_pass(agent, "2 minutes")
    assert cause in shown(agent)["request"]["problem"]
    if order:  # its rates waited in the spool
        agent.report_observation(order).raise_for_status()
        age = "SELECT now() - ended_at > '15 minutes' FROM observed_rates WHERE id = %s"
        assert (shown(agent)["request"]["stage"], sql(agent.service, age, order["id"])) == ("finished", [(True,)])


def test_a_large_fleet_begins_bit_by_bit(agent, bare_service, monkeypatch):
    monkeypatch.setattr("mitigauge.control.observations.starting._STARTS_PER_SECOND", 0.01)
    first, second = sorted([agent, ScriptedAgent(bare_service).allow_observing()], key=lambda each: each.name)
    ask(agent, machines=[first.name, second.name]).raise_for_status()
    second.poll()
    assert ["observation" in each for each in (first.poll_lightly(), second.reply)] == [True, False]
    let_pass(second, "100 seconds")
    assert second.poll_lightly()["observation"]


@pytest.mark.parametrize(
    "damage",
    [
        {"rates": Rates(syscalls=-1)},
        {"rates": Rates(page_faults=math.nan)},
        {"groups": [GroupRates("a", "service", Rates(syscalls=math.inf))]},
        {"groups": [GroupRates("a", "service", Rates())] * (MOST_GROUPS + 1)},
        {"seconds": 0},
        {"sampled_share": 2},
    ],
)
def test_rates_that_cannot_be_true_fail_it_and_are_not_stored(agent, damage):
    agent.report_observation(order_for(agent), replace(SYNTHETIC_RATES, **damage)).raise_for_status()
    assert (stored(agent), "cannot be right" in shown(agent)["request"]["problem"]) == ([], True)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(), st.floats() | st.none(), st.text(st.characters()), st.integers(1, 600))
def test_whatever_passes_the_check_can_be_stored_and_shown(seconds, rate, text, repeats):
    groups = [GroupRates(text * repeats, "service", Rates(syscalls=rate))]
    try:
        checked = checked_observation(replace(SYNTHETIC_RATES, seconds=seconds, groups=groups, uncounted={text: text}))
    except UserError:
        assert not (1 <= seconds <= 900 and (rate is None or 0 <= rate <= 1e9))
        return
    [group] = json.loads(encode(checked))["groups"]
    assert (len(group["name"]) <= LONGEST_TEXT, (group["rates"]["syscalls"] or 0) >= 0) == (True, True)
    assert not has_controls("".join([group["name"], *checked.uncounted, *checked.uncounted.values()]))


def test_an_agent_reports_only_what_it_was_asked_for(agent, bare_service):
    assert ScriptedAgent(bare_service).report_observation(order_for(agent)).status_code == 404
    assert stored(agent) == []


def test_old_rates_go_only_when_newer_ones_come_and_all_go_with_the_machine(agent, api):
    orders = []
    for days in (20, 30, 400):
        agent.report_observation(order := order_for(agent)).raise_for_status()
        orders.append((order["id"],))
        let_pass(agent, f"{days} days")
    assert (sorted(stored(agent)), shown(agent)["request"]) == (sorted(orders[1:]), None)
    agent.start_run()
    agent.do(agent.poll())  # so that the machine itself stays
    ask(agent).raise_for_status()
    api.delete(f"/machines/{agent.machine_id}").raise_for_status()
    assert (stored(agent), shown(agent)["request"]) == ([], None)


def test_the_command_line_shows_the_rates_and_what_is_missing(agent, bare_service):
    odd = GroupRates("evil\x1b[2J\0", "container", Rates())
    agent.report_observation(order_for(agent), replace(SYNTHETIC_RATES, groups=[*SYNTHETIC_RATES.groups, odd]))
    started = bare_service.cli("observe", "--machine", agent.name, "--seconds", "7")
    assert started.stdout.startswith("Asked 1 machine to count for 7 s.")
    printed = bare_service.cli("rates", "--machine", agent.name).stdout
    assert "120,000" in next(line for line in printed.splitlines() if "whole machine" in line)
    for words in ("postgresql.service", r"evil\x1b[2J\x00", "of 7 s is waiting", "Not counted: VM exits. No KVM."):
        assert words in printed
