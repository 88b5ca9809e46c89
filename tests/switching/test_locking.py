"""Requests of two agents in one run must not wait for each other."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import psycopg
from psycopg.types.json import Jsonb

from mitigauge.base.digests import content_id
from tests.service.scripted_agent import ScriptedAgent, usual_poll
from tests.support.waiting import wait_until


def test_a_poll_that_waits_for_its_run_does_not_block_a_report_of_the_same_state(bare_service):
    agent = ScriptedAgent(bare_service)
    run_id = agent.start_run()
    poll = replace(usual_poll(), state=replace(usual_poll().state, raw=agent.name))
    state = asdict(poll.state)
    with ThreadPoolExecutor() as threads, psycopg.connect(bare_service.database_url) as report:
        report.execute("SELECT FROM runs WHERE id = %s FOR NO KEY UPDATE", [run_id])
        polled = threads.submit(agent.http.post, "/agent/poll", json=asdict(poll))
        blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        wait_until(lambda: report.execute(blocked).fetchone(), what="the poll to wait for the run")
        insert = "INSERT INTO states (id, observed) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        report.execute(insert, [content_id(state), Jsonb(state)])
    agent.end(polled.result().raise_for_status().json()["job"]).raise_for_status()
