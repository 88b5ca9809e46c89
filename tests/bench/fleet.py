"""A thousand simulated agents poll, take jobs and upload synthetic results, while a person uses the dashboard."""

import random
import threading
import time
from collections import Counter

import psycopg

from mitigauge_agent.runner.client import Client, Refused, Unreachable
from mitigauge_agent.runner.polls import Poller
from mitigauge_core import protocol
from mitigauge_core.wire import encode
from tests.bench.timing import spell, timed
from tests.bench.views import requests_of
from tests.service.scripted_agent import timing, usual_poll
from tests.support.service import Service
from tests.support.usage import cpu_seconds, process_of
from tests.support.views import settled
from tests.support.waiting import wait_until

AGENTS, IN_A_RUN, QUERIES = 1000, 100, 22
# Each trial has one heartbeat, as a real one has every 10 s while it is timed.
_TRIAL_SECONDS, _IDLE_SECONDS = 10, 30


class Fleet:
    def __init__(self, service):
        self.requests, self.errors, self.given, self.ended = Counter(), [], [], []
        self.leaving, self.poll = threading.Event(), usual_poll()
        joining = Client(service.url, service.api.post("/enrolment-tokens").json()["token"])
        self.names = [f"simulated-{number}" for number in range(AGENTS)]
        tokens = [joining.post("enrol", encode(protocol.Enrolment(name)))["token"] for name in self.names]
        self.polled = set()
        for token in tokens:
            threading.Thread(target=self._work, args=[Client(service.url, token)], daemon=True).start()

    def _work(self, client):
        poller, pause = Poller(client), random.uniform(0, 30)
        while not self.leaving.wait(pause):
            reply = self._insist(client, "poll", lambda: poller.send(self.poll))
            self.polled.add(client)
            if job := reply["job"]:
                self.given.append(job["id"])
                self._do(client, job)
            pause = reply["poll_seconds"]

    def _do(self, client, job):
        facts, state = usual_poll().facts, usual_poll().state
        for trial in job["trials"]:
            self._post(client, f"jobs/{job['id']}/heartbeat", encode(protocol.Heartbeat("Measuring", trial["id"])))
            time.sleep(_TRIAL_SECONDS)
            times = [timing(*(random.gauss(10, 0.1) for _ in range(3)), params={"query": q}) for q in range(QUERIES)]
            execution, now = protocol.Execution(0, "finished", 1.0, times, output="synthetic " * 500), time.time()
            report = protocol.TrialReport(trial["id"], 1, "finished", now - 1, now, "boot", facts, state, [execution])
            self._post(client, f"jobs/{job['id']}/trials", encode(report))
        self._post(client, f"jobs/{job['id']}/end", encode(protocol.JobReport("finished", True, state, state)))
        self.ended.append(job["id"])

    def _post(self, client, route, body):
        return self._insist(client, route.rpartition("/")[2], lambda: client.post(route, body))

    def _insist(self, client, kind, send):
        while not self.leaving.is_set():
            self.requests[kind] += 1
            try:
                return send()
            except (Unreachable, Refused) as error:
                self.errors.append(str(error))
                time.sleep(max(client.seconds_to_wait, 1) * random.uniform(1, 1.5))
        raise SystemExit  # of this thread


def measure(large, folder):
    env = large | {"MITIGAUGE_POLL_SECONDS": "2"}
    with Service(folder / "large", "--no-local-agent", env=env) as service:
        pages, fleet = requests_of(service), Fleet(service)
        try:
            print(f"{AGENTS:,} simulated agents, the large archive, one API process")
            wait_until(lambda: len(fleet.polled) == AGENTS, 600, what="every agent to poll")
            until = time.monotonic() + _IDLE_SECONDS
            _watch("idle", service, fleet, {}, lambda: time.monotonic() > until)
            _work(service, fleet, pages, apart=30)
            assert fleet.errors == []
        finally:
            fleet.leaving.set()


def _work(service, fleet, pages, apart):
    """One job for each machine."""
    due, until = len(fleet.ended) + AGENTS, time.monotonic() + 900
    threading.Thread(target=_start_runs, args=[service, fleet, apart], daemon=True).start()
    phase = f"a run of {IN_A_RUN} machines every {apart} s"
    _watch(phase, service, fleet, pages, lambda: len(fleet.ended) == due or time.monotonic() > until)
    print(f"    history had caught up {timed(settled, service)[0]:.0f} s later")
    _check(service, fleet, due)


def _start_runs(service, fleet, apart):
    for first in range(0, AGENTS, IN_A_RUN):
        request = {"machines": fleet.names[first : first + IN_A_RUN], "max_parallel": IN_A_RUN, "rounds": 1}
        request |= {"workloads": [{"name": "tpch"}], "settings": ["as-is", "as-is-again"]}
        service.api.post("/runs", json=request).raise_for_status()
        time.sleep(apart)


def _watch(phase, service, fleet, pages, is_over):
    api, started, sent, seconds = process_of(service, "uvicorn"), time.monotonic(), fleet.requests.total(), []
    cpu = cpu_seconds(api)
    while not is_over():
        time.sleep(0.5)
        if pages:
            route = list(pages)[len(seconds) % len(pages)]
            seconds.append(timed(lambda own=route: service.api.get(own, params=pages[own]).raise_for_status())[0])
    elapsed, sent, cpu = time.monotonic() - started, fleet.requests.total() - sent, cpu_seconds(api) - cpu
    print(
        f"  {phase}, {elapsed:.0f} s: {sent / elapsed:.0f} requests a second, the API at {cpu / elapsed:.0%} of a core"
        + (f"; the dashboard's median and p95 of {len(seconds)}: {spell(seconds)}" if pages else "")
    )


def _check(service, fleet, jobs):
    with psycopg.connect(service.database_url) as db:
        query = "SELECT count(*) FROM results JOIN trials ON trials.id = trial_id WHERE job_id = ANY(%s::uuid[])"
        (stored,) = db.execute(query, [fleet.given]).fetchone()
    twice = len(fleet.given) - len(set(fleet.given))
    sent, errors = fleet.requests.total(), dict(Counter(fleet.errors))
    print(f"    so far {sent:,} requests; errors: {errors}; given twice: {twice}; stored: {stored:,}")
    assert (twice, stored) == (0, jobs * 2 * QUERIES)
