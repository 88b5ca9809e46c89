"""Past each limit the refusal is clear, stores nothing, and takes little memory."""

import asyncio
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import httpx
import psycopg
import pytest

from mitigauge.base.config import Config
from mitigauge.web.limits import rate
from mitigauge.web.limits.turns import MOST_WAITING
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.people import client_of
from tests.support.service import Service
from tests.support.usage import peak_megabytes, process_of
from tests.support.waiting import wait_until

RATE = 400
_JSON = {"Content-Type": "application/json"}
_ENTRY = '{"machine": "m", "setting": "s", "workload": "w", "metric": "t", "unit": "s", "samples": [%s]}'


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    env = {"MITIGAUGE_REQUESTS_PER_MINUTE": str(RATE)}
    with Service(tmp_path_factory.mktemp("limited"), "--no-local-agent", env=env) as service:
        yield service


def results(*entries):
    return f'{{"results": [{",".join(entries)}]}}'.encode()


def test_oversized_uploads_are_refused_within_a_cap_on_memory(limited):
    api, megabyte = process_of(limited, "uvicorn"), b" " * 2**20
    before = peak_megabytes(api)
    for content, status, cause in (
        ((megabyte for _ in range(70)), 413, "may have 64 MB"),
        (b'{"results": [' + b"[]," * 20_000_000, 413, "may hold 5,000,000 values"),
        (results(_ENTRY % ",".join(["1.5"] * 4_000_000)), 422, "at most 100,000 entries"),
        (results(_ENTRY % ",".join(['"x"'] * 100_000)), 422, "results.0.samples.0"),
        (results(*["{}"] * 100_000), 422, "results.0.machine"),
        (results(*[_ENTRY % 1] * 100_001), 422, "at most 100,000 entries"),
    ):
        refusal = limited.api.post("/results", content=content, headers=_JSON)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (status, True), refusal.text
    assert limited.api.get("/runs").json() == []
    assert peak_megabytes(api) - before < 400


@pytest.mark.parametrize(("announced", "sent", "status"), [(2**30, 0, 413), (60 * 2**20, 3 * 2**20, 401)])
def test_a_strangers_large_request_is_refused_before_it_has_all_come(limited, announced, sent, status):
    with closing(HTTPConnection(limited.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("POST", "/api/v1/auth/session", b" " * sent, _JSON | {"Content-Length": str(announced)})
        assert connection.getresponse().status == status


def test_a_report_past_the_limits_is_refused_whole(limited):
    agent = ScriptedAgent(limited)
    run, job = agent.start_run(), agent.poll()
    long = agent.report(job, job["trials"][0], timing(1.0), output="x" * (2**20 + 1))
    many = agent.report(job, job["trials"][0], timing(*[1.0] * 100_001))
    assert [(each.status_code, each.json()["detail"]) for each in (long, many)] == [
        (422, "A workload's raw output may have 1,048,576 characters."),
        (422, "A result may have 100,000 samples."),
    ]
    assert limited.api.get(f"/runs/{run}/results").json() == []
    agent.report(job, job["trials"][0], timing(*[1.0] * 100_000), output="x" * 2**20).raise_for_status()


@pytest.mark.parametrize("days", [-400, 400])
def test_a_trial_from_a_wrong_clock_is_dated_by_the_service(limited, days):
    agent = ScriptedAgent(limited)
    run, job = agent.start_run(), agent.poll()
    agent.report(job, job["trials"][0], timing(1.0), skew=days * 86400).raise_for_status()
    finished = datetime.fromisoformat(limited.api.get(f"/runs/{run}/trials").json()[0]["finished_at"])
    assert abs(datetime.now(UTC) - finished) < timedelta(minutes=5)


def first_refusal(service, token_of):
    with httpx.Client(base_url=service.url, trust_env=False) as http:
        # The minute may turn once meanwhile.
        headers = ({"Authorization": f"Bearer {token_of(number)}"} for number in range(2 * RATE + 1))
        replies = (http.get("/api/v1/agent/join", headers=each) for each in headers)
        return next((count, each) for count, each in enumerate(replies) if not each.is_success)


def test_a_token_that_asks_too_often_is_told_when_to_return_and_others_go_on(limited):
    runaway = limited.api.post("/enrolment-tokens").json()["token"]
    count, refusal = first_refusal(limited, lambda _: runaway)
    assert (count >= RATE, refusal.status_code) == (True, 429)
    assert refusal.json() == {"detail": "More than 400 requests in a minute. Try again when it is over."}
    assert 1 <= int(refusal.headers["Retry-After"]) <= 60
    assert limited.api.get("/runs").is_success
    assert client_of(limited).get("/auth/options").is_success


def test_made_up_tokens_share_the_limit_of_their_address_and_valid_ones_there_go_on(limited):
    _, refusal = first_refusal(limited, lambda number: f"mg_made_up_{number}")
    assert refusal.status_code == 429
    newcomer = ScriptedAgent(limited)  # its tokens are made now, so the service has not seen them before
    assert newcomer.poll() is None
    assert limited.api.get("/runs").is_success


def test_a_made_up_token_is_looked_up_once_unless_the_database_was_away(monkeypatch):
    replies, callers = [{}, {"made up": False}, {"made up": True}], rate._Callers()
    monkeypatch.setattr(rate, "_validity_of", lambda _: replies.pop(0))

    async def ask():
        return [await callers._is_valid("made up") for _ in range(5)]

    assert (asyncio.run(ask()), len(replies)) == ([False] * 5, 1)


def test_a_crowd_of_callers_takes_bounded_memory_and_hides_no_runaway(monkeypatch):
    monkeypatch.setattr(rate, "MOST_REMEMBERED", 50)
    monkeypatch.setattr(rate, "config", lambda: Config(requests_per_minute=10))
    monkeypatch.setattr(rate, "_validity_of", lambda digests: dict.fromkeys(digests, False))
    served = {"runaway": 0, "crowd": 0}

    async def route(scope, *_):
        served[scope["client"][0].split()[0]] += 1

    async def discard(_):
        pass

    async def flood(app, numbers):
        for number in numbers:
            headers = [(b"authorization", b"Bearer made-up-%d" % number)]
            for address in ("runaway", f"crowd {number}"):
                await app({"type": "http", "headers": headers, "client": (address, 0)}, None, discard)
        return tracemalloc.get_traced_memory()[0]

    async def growth():
        app = rate.with_rate_limit(route)
        before = await flood(app, range(200))
        return await flood(app, range(200, 2200)) - before

    tracemalloc.start()
    try:
        grown = asyncio.run(growth())
    finally:
        tracemalloc.stop()
    assert grown < 100_000  # remembering all 2,000 callers and tokens takes about 1 MB
    assert served["crowd"] == 2200
    assert 10 <= served["runaway"] <= 20  # the minute may turn once meanwhile


def test_agents_that_pile_up_are_turned_away_and_leave_room_for_people(limited):
    agent, crowd, statuses = ScriptedAgent(limited), MOST_WAITING + 60, []

    def leave_waiting(_):
        with closing(HTTPConnection(limited.url.removeprefix("http://"), timeout=120)) as connection:
            connection.request("POST", "/api/v1/agent/poll", "{}", _JSON | dict(agent.http.headers))
            reply = connection.getresponse()
            statuses.append((reply.status, reply.getheader("Retry-After")))

    with ThreadPoolExecutor(crowd) as pool, psycopg.connect(limited.database_url) as db:
        db.execute("SELECT FROM machines WHERE name = %s FOR UPDATE", [agent.name])
        pool.map(leave_waiting, range(crowd))
        wait_until(lambda: (429, "5") in statuses)
        assert limited.api.get("/machines").is_success
        wait_until(lambda: (503, "2") in statuses, what="those that wait for the lock to give way")
    # The others are served: their empty polls get a route's own answer.
    assert (len(statuses), set(statuses)) == (crowd, {(429, "5"), (503, "2"), (422, None)})
