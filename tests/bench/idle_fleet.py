"""10,000 simulated agents poll one API process at default settings, while a person opens a machine's page.

Threads and the real client would take more CPU than the service does. So each agent is a coroutine that sends the
bytes that the real client sends, on a new connection each time, and waits as long as it is told to. The machines are
copies of one that enrolled and polled, so the service starts with all of them known but no token looked up, as after
a restart.
"""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from urllib.parse import urlsplit

import psutil
import psycopg

from mitigauge.base.config import Config
from mitigauge.store.accounts.credentials import digest_of, new_secret
from mitigauge_core import __version__, protocol
from mitigauge_core.rates import GroupRates, RateObservation, Rates
from mitigauge_core.wire import encode
from tests.bench.timing import spell, timed
from tests.service.scripted_agent import ScriptedAgent, usual_poll
from tests.support.service import Service
from tests.support.usage import cpu_seconds, peak_megabytes, process_of

AGENTS, JOBS = 10_000, 20
_LEASE_SECONDS, _POLL_SECONDS = (Config.model_fields[name].default for name in ("lease_seconds", "poll_seconds"))
# The API may use at most this share of its core for idle agents. The rest is for people.
_MOST_OF_A_CORE = 0.5
_COPIED = "snapshot_id, agent_version, protocol, policy, catalogue, poll_digest, resting_state_id"
_RATES = Rates(1e5, 1e4, 1e3, 1e4, 0, 0.5, 2)
_SYNTHETIC = RateObservation(5, _RATES, [GroupRates(f"synthetic-{n}.service", "service", _RATES) for n in range(20)])


class Agents:
    def __init__(self, url, tokens, digest):
        self.counts, self.errors, self.jobs_at = Counter(), Counter(), []
        self._address, self._digest = urlsplit(url), digest
        self._loop = asyncio.new_event_loop()
        self._tasks = [self._loop.create_task(self._work(token)) for token in tokens]
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[asyncio.wait(self._tasks)])
        self._thread.start()

    def stop(self):
        self._loop.call_soon_threadsafe(lambda: [task.cancel() for task in self._tasks])
        self._thread.join()

    async def _work(self, token):
        state = usual_poll().state
        poll = encode(protocol.LightPoll(protocol.PROTOCOL_VERSION, __version__, self._digest, None))
        pause = random.uniform(0, 0.9 * _LEASE_SECONDS / 2)
        while True:
            await asyncio.sleep(pause)
            reply = await self._post(token, "poll", poll)
            pause = 0 if reply["job"] or reply.get("observation") else reply["poll_seconds"]
            if reply["digest"] != self._digest:
                self.errors["asked for a whole poll"] += 1
            if job := reply["job"]:
                self.jobs_at.append(time.monotonic())
                ending = protocol.JobReport("cancelled", True, state, state)
                await self._post(token, f"jobs/{job['id']}/end", encode(ending))
            if order := reply.get("observation"):
                await asyncio.sleep(order["seconds"])
                await self._post(
                    token, f"observations/{order['id']}", encode(protocol.ObservationReport(state, _SYNTHETIC))
                )
                self.counts["observations"] += 1

    async def _post(self, token, route, body):
        head = (
            f"POST /api/v1/agent/{route} HTTP/1.1\r\nAccept-Encoding: identity\r\nContent-Length: {len(body)}\r\n"
            f"Host: {self._address.netloc}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n"
            f"User-Agent: mitigauge-agent/{__version__}\r\nConnection: close\r\n\r\n"
        )
        while True:
            try:
                async with asyncio.timeout(60):
                    reply = await self._exchange(head.encode(), body.encode())
                status = reply[9:12].decode()
            except OSError as error:
                status = type(error).__name__
            if status in ("200", "204"):
                if route == "poll":
                    self.counts.update(polls=1, sent=len(head) + len(body), received=len(reply))
                return json.loads(reply.partition(b"\r\n\r\n")[2] or "null")
            self.errors[status] += 1
            await asyncio.sleep(5 * random.uniform(1, 1.5))

    async def _exchange(self, *pieces):
        reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        try:
            for piece in pieces:  # urllib too sends the head and the body apart
                writer.write(piece)
            return await reader.read()
        finally:
            writer.close()


def measure(folder):
    env = {"MITIGAUGE_POLL_SECONDS": str(_POLL_SECONDS)}
    with (
        Service(folder / "idle-fleet", "--no-local-agent", env=env) as service,
        psycopg.connect(service.database_url, autocommit=True) as db,
    ):
        first = ScriptedAgent(service).allow_observing()
        tokens = _copy_machine(db, first)
        print(f"{AGENTS:,} simulated agents, one API process; a whole poll has {len(encode(usual_poll())):,} B")
        print(f"  a machine's page with no agent polling, median and p95: {spell([_page(first) for _ in range(30)])}")
        agents = Agents(service.url, tokens, first.reply["digest"])
        try:
            phases = [_watch("the first polls after a start", 30, first, db, agents)]
            phases.append(idle := _watch("idle", _LEASE_SECONDS, first, db, agents))
            _start_run_and_observation(first)
            queued_at = time.monotonic()
            phases.append(_watch(f"a run on {JOBS} machines, and an observation of all", 35, first, db, agents))
        finally:
            agents.stop()
        waits = [each - queued_at for each in agents.jobs_at]
        print(
            f"    {len(waits)} jobs began, the last after {max(waits):.0f} s; {agents.counts['observations']} observed"
        )
        print(
            f"  errors: {dict(agents.errors)}; the API's peak: {peak_megabytes(process_of(service, 'uvicorn')):.0f} MB"
        )
        assert (dict(agents.errors), max(offline for offline, _ in phases), len(waits)) == ({}, 0, JOBS)
        assert idle[1] < _MOST_OF_A_CORE


def _copy_machine(db, agent):
    """Returns the copies' tokens."""
    tokens = [new_secret() for _ in range(AGENTS)]
    copies = db.execute(
        f"INSERT INTO machines (name, labels, last_seen_at, {_COPIED}) "
        f"SELECT 'simulated-' || number, '{{simulated}}', now(), {_COPIED} "
        "FROM machines, generate_series(1, %s) AS number WHERE id = %s RETURNING id",
        [AGENTS, agent.machine_id],
    )
    db.execute(
        "INSERT INTO tokens (kind, digest, machine_id) SELECT 'agent', * FROM unnest(%s::text[], %s::bigint[])",
        [[digest_of(each) for each in tokens], [row[0] for row in copies]],
    )
    db.execute("VACUUM (FREEZE, ANALYZE)")  # or tidying up after the copying would count as the polls' work
    db.execute("CHECKPOINT")
    return tokens


def _start_run_and_observation(agent):
    agent.service.api.post("/observations", json={"labels": ["simulated"], "seconds": 5}).raise_for_status()
    agent.start_run(machines=[f"simulated-{number}" for number in range(9001, 9001 + JOBS)], max_parallel=JOBS)


def _page(agent):
    """Returns the seconds that the requests of a machine's page take, one after another."""
    routes = [f"/machines/{agent.machine_id}", "/auth/me", "/alarms", f"/runs?machine={agent.name}&limit=5"]
    routes.append(f"/rates?machine={agent.name}")
    return sum(timed(lambda own=route: agent.service.api.get(own).raise_for_status())[0] for route in routes)


def _watch(phase, seconds, agent, db, agents):
    """Prints a phase's figures. Returns the most machines that were offline, and the API's share of a core."""
    api, pages, offline = process_of(agent.service, "uvicorn"), [], 0
    silent = "SELECT count(*) FROM machines WHERE labels <> '{}' AND last_seen_at <= now() - make_interval(secs => %s)"
    postgres = psutil.Process(db.info.backend_pid).parent()

    def totals():
        written = db.execute("SELECT (pg_current_wal_insert_lsn() - '0/0')::float").fetchone()[0]
        database = sum(postgres.cpu_times()[:4]) + sum(map(cpu_seconds, postgres.children()))
        return Counter(
            agents.counts.copy(), time=time.monotonic(), api=cpu_seconds(api), database=database, wal=written
        )

    before = totals()
    while time.monotonic() < before["time"] + seconds:
        time.sleep(2)
        pages.append(_page(agent))
        offline = max(offline, db.execute(silent, [_LEASE_SECONDS]).fetchone()[0])
    used = totals() - before
    polls, elapsed = used["polls"], used["time"]
    print(
        f"  {phase}, {elapsed:.0f} s: {polls / elapsed:.0f} polls a second, the API at {used['api'] / elapsed:.0%} "
        f"of a core and PostgreSQL at {used['database'] / elapsed:.0%}; at most {offline} machines offline\n"
        f"    for each poll: {used['sent'] / polls:.0f} B sent, {used['received'] / polls:.0f} B received, "
        f"{1000 * used['api'] / polls:.2f} ms of the API's CPU, {used['wal'] / polls:.0f} B of PostgreSQL's log\n"
        f"    a machine's page, median and p95 of {len(pages)}: {spell(pages)}"
    )
    return offline, used["api"] / elapsed
