"""An idle agent sends only a digest, and the whole poll when something has changed or the service asks."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import ANY

import psycopg
import pytest

from mitigauge.web import idle_polls
from mitigauge_agent.runner import polls
from mitigauge_agent.runner.client import Client, Unreachable
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.host.system import THIS_MACHINE
from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.service.scripted_agent import ScriptedAgent, usual_poll
from tests.support.ticking import alerts_about, sql


def view(agent):
    return agent.service.api.get(f"/machines/{agent.machine_id}").raise_for_status().json()


def change(agent, assignment):
    sql(agent.service, f"UPDATE machines SET {assignment} WHERE id = %s", agent.machine_id)


def as_before(agent):
    """The reply to its last whole poll, but for the pause, which is drawn afresh."""
    return agent.reply | {"poll_seconds": ANY}


def fall_silent(agent):
    change(agent, "last_seen_at = now() - interval '1 day'")


@pytest.fixture
def shortcuts(monkeypatch):
    """Collects what the shortcut made of each batch of polls."""
    batches, real = [], idle_polls.answer_idle_polls
    monkeypatch.setattr(idle_polls, "answer_idle_polls", lambda *given: batches.append(real(*given)) or batches[-1])
    return batches


@pytest.mark.parametrize("by_route", [False, True])
def test_a_light_poll_keeps_the_machine_online_and_its_window_current(agent, shortcuts, monkeypatch, by_route):
    if by_route:
        monkeypatch.setattr(idle_polls, "_MOST_GATHERED", 0)
    fall_silent(agent)
    assert agent.poll_lightly(window_seconds=3600) == as_before(agent)
    assert (view(agent)["online"], shortcuts) == (True, [] if by_route else [[as_before(agent)]])
    [(left,)] = sql(agent.service, "SELECT window_until - now() FROM machines WHERE id = %s", agent.machine_id)
    assert 3500 < left.total_seconds() <= 3600


def test_polls_that_come_together_share_a_statement_and_each_gets_its_own_answer(bare_service, shortcuts, monkeypatch):
    monkeypatch.setattr(idle_polls, "_GATHERING_SECONDS", 1)
    idle, wanted, stale, revoked, odd = agents = [ScriptedAgent(bare_service) for _ in range(5)]
    wanted.start_run()
    change(stale, "poll_digest = gen_random_uuid()")
    bare_service.api.delete(f"/machines/{revoked.machine_id}/agent").raise_for_status()
    odd.reply["digest"] = "\0"
    with ThreadPoolExecutor(len(agents)) as threads:
        replies = list(threads.map(lambda each: each.http.post("/agent/poll", json=each.light_poll()), agents))
    assert [each.status_code for each in replies] == [200, 200, 200, 401, 200]
    assert (replies[0].json(), len(replies[1].json()["job"]["trials"])) == (as_before(idle), 4)
    assert (replies[2].json()["digest"], replies[4].json()["digest"]) == (None, None)
    [batch] = shortcuts
    assert (len(batch), batch.count(None)) == (4, 3)


def test_the_shortcut_takes_only_an_agents_token_and_is_counted_as_a_poll(agent, api):
    def counted():
        return float(re.search(r'requests_total{route="poll",status="200"} (\S+)', api.get("/metrics").text)[1])

    before = counted()
    assert api.post("/agent/poll", json=agent.light_poll()).status_code == 403
    reply = agent.http.post("/agent/poll", json=agent.light_poll())
    assert (reply.headers["Cache-Control"], counted()) == ("no-store", before + 1)


@pytest.mark.parametrize("damage", [{"digest": 5}, {"window_seconds": "soon"}, {"observing": []}])
def test_a_broken_light_poll_is_refused(agent, damage):
    assert agent.http.post("/agent/poll", json=agent.light_poll(**damage)).status_code == 422


@pytest.mark.parametrize("forgotten", ["poll_digest = NULL", "poll_digest = gen_random_uuid()", "protocol = 1"])
def test_a_service_that_knows_the_machine_otherwise_asks_for_the_whole_and_vouches_for_nothing(agent, forgotten):
    agent.start_run()
    fall_silent(agent)
    change(agent, forgotten)
    reply = agent.poll_lightly()
    assert (reply["digest"], reply["job"], view(agent)["online"]) == (None, None, False)
    assert agent.poll()


def test_a_light_poll_of_another_protocol_is_told_about_the_upgrade(agent):
    reply = agent.http.post("/agent/poll", json=agent.light_poll(protocol=PROTOCOL_VERSION + 1))
    assert (reply.status_code, view(agent)["upgrade"]["of"]) == (409, "service")


def test_a_light_poll_gets_a_lost_job_again(agent):
    agent.start_run()
    assert agent.poll_lightly()["job"] == agent.poll_lightly()["job"] == agent.poll()


def test_a_locked_machine_holds_up_no_other(agent, bare_service):
    other = ScriptedAgent(bare_service)
    with ThreadPoolExecutor() as threads, psycopg.connect(bare_service.database_url) as db:
        db.execute("SELECT FROM machines WHERE id = %s FOR UPDATE", [agent.machine_id])
        held_up = threads.submit(agent.poll_lightly)
        assert (other.poll_lightly(), held_up.done()) == (as_before(other), False)
    assert held_up.result() == as_before(agent)


def test_a_state_that_changed_while_a_run_held_the_machine_is_noticed_afterwards(agent, api):
    run_id = agent.start_run()
    agent.poll()
    agent.state = replace(agent.state, kernel="9.9.9")
    agent.poll()
    assert (agent.reply["digest"], alerts_about(agent.service, f"outside a run: {agent.name}")) == (None, [])
    sql(agent.service, "UPDATE jobs SET state = 'finished', ended_at = now() WHERE run_id = %s", run_id)
    agent.poll()
    assert agent.poll_lightly()["digest"]
    assert len(alerts_about(agent.service, f"outside a run: {agent.name}")) == 1


class Listening(Client):
    """The real client. It notes whether each poll was whole, and can lose a reply."""

    def __init__(self, agent):
        super().__init__(agent.service.url, agent.http.headers["Authorization"].removeprefix("Bearer "))
        self.sent, self.loses_reply = [], False

    def post(self, route, body, timeout=60):
        self.sent.append("whole" if "catalogue" in json.loads(body) else "light")
        reply = super().post(route, body, timeout)
        if self.loses_reply:
            raise Unreachable("The reply was lost.")
        return reply


def test_the_agent_sends_the_whole_only_after_a_change_a_lost_reply_or_a_restore(agent):
    client, usual = Listening(agent), usual_poll()
    poller, changed = polls.Poller(client), replace(usual, state=replace(usual.state, microcode="0xabc"))

    def sent_for(poll):
        client.sent.clear()
        poller.send(poll)
        assert view(agent)["state"]["microcode"] == poll.state.microcode
        return client.sent

    assert sent_for(usual) == ["whole"]
    assert sent_for(replace(usual, window_seconds=5)) == ["light"]
    assert sent_for(changed) == ["whole"]
    client.loses_reply = True
    with pytest.raises(Unreachable):
        poller.send(usual)
    client.loses_reply = False
    assert sent_for(changed) == ["whole"]
    agent.poll()  # the database now has an earlier poll, as after a restore
    assert sent_for(changed) == ["light", "whole"]
    assert sent_for(changed) == ["light"]


def test_an_unchanged_machine_is_described_the_same_although_its_free_disk_drifts(tmp_path, monkeypatch):
    monkeypatch.setattr(polls, "_CATALOGUE_SECONDS", -1)
    monkeypatch.setattr(polls, "_CATALOGUE_POLLS", 0)
    free = iter([100 * 10**9, 97 * 10**9, 94 * 10**9])
    monkeypatch.setattr(Workspace, "free_bytes", lambda _: next(free))
    describer = polls.Describer(tmp_path, Workspace(tmp_path), THIS_MACHINE)
    first, second, third = (describer.describe(hosts_service=False) for _ in range(3))
    assert (first == second, first.catalogue is second.catalogue) == (True, False)
    assert third.catalogue.free_disk_bytes == 94 * 10**9
