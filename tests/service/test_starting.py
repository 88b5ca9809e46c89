"""A request that arrives twice starts one run, and Run again asks for what was asked before."""

import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest

from mitigauge.cli.connection.client import Client
from tests.support.people import Colleague


def start(api, request, key=None):
    reply = api.post("/runs", json=request, headers={"Idempotency-Key": key} if key else {})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"], "Idempotent-Replayed" in reply.headers


def runs_on(api, agent):
    return [each["id"] for each in api.get("/runs", params={"machine": agent.name}).json()]


@pytest.mark.parametrize("key", [None, "build 7"])
def test_requests_at_the_same_moment_start_one_run(api, agent, key):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: start(api, agent.request(), key), range(8)))
    (run_id,) = runs_on(api, agent)
    assert sorted(replies) == [(run_id, False)] + [(run_id, True)] * 7


def test_a_repeat_gets_the_same_run_until_that_has_ended_or_been_cancelled(api, agent):
    first, _ = start(api, agent.request())
    job = agent.poll()
    assert start(api, dict(reversed(agent.request(labels=[]).items()))) == (first, True)
    agent.do(job)
    second, _ = start(api, agent.request())
    agent.poll()
    assert api.post(f"/runs/{second}/cancel").json()["state"] == "cancelling"
    third, _ = start(api, agent.request())
    assert runs_on(api, agent) == [third, second, first]


def test_a_new_key_another_request_or_another_user_starts_a_second_run(bare_service, api, agent):
    start(api, agent.request())
    keyed, _ = start(api, agent.request(), "second")
    start(api, agent.request(rounds=3), "second")
    start(api, agent.request(name="Another"))
    start(Colleague(bare_service, "runner").api, agent.request())
    api.post(f"/runs/{keyed}/cancel").raise_for_status()
    assert start(api, agent.request(), "second") == (keyed, True)
    assert len(runs_on(api, agent)) == 5


def test_the_command_line_asks_again_for_a_lost_reply(bare_service, api, agent):
    statuses = [504, 201, 201]

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            run_id, _ = start(api, request, self.headers["Idempotency-Key"])
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(json.dumps(run_id).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        client = Client(f"http://127.0.0.1:{proxy.server_port}", bare_service.token)
        first, second = (client.post_once("/runs", agent.request()) for _ in range(2))
        proxy.shutdown()
    assert (runs_on(api, agent), statuses) == ([second, first], [])


def again_of(api, run_id):
    return api.get(f"/runs/{run_id}").raise_for_status().json()["again"]


@pytest.mark.parametrize(
    "fields",
    [
        {"rounds": 100, "baseline": "as-is-again"},
        {"rounds": 12, "until": 0.02},
        {"settings": [], "factors": [["as-is", "as-is-again"]]},
        {"settings": ["retpoline-build"], "find_costs": True, "until": 0.05},
    ],
)
def test_run_again_keeps_every_field(api, agent, fields):
    label = uuid.uuid4().hex
    api.patch(f"/machines/{agent.machine_id}", json={"labels": [label]}).raise_for_status()
    api.post("/suites", json={"name": label, "workloads": [{"name": "syscall"}]}).raise_for_status()
    request = agent.request(machines=[], labels=[label], suite=label, workloads=[], name="Mine", seed=0)
    request |= {"budget_seconds": 3630, "max_parallel": 3, **fields}
    again = again_of(api, start(api, request)[0])
    api.delete(f"/suites/{label}").raise_for_status()
    assert {name: again[name] for name in request} == request


def test_run_again_measures_the_same_workloads_after_their_suite_has_changed(api, agent):
    name = uuid.uuid4().hex
    api.post("/suites", json={"name": name, "workloads": [{"name": "syscall"}]}).raise_for_status()
    run_id = agent.start_run(suite=name, workloads=[])
    api.delete(f"/suites/{name}").raise_for_status()
    api.post("/suites", json={"name": name, "workloads": [{"name": "tpch"}]}).raise_for_status()
    again = again_of(api, run_id)
    api.delete(f"/suites/{name}").raise_for_status()
    assert (again["suite"], [each["name"] for each in again["workloads"]]) == (None, ["syscall"])


def test_a_run_of_the_release_which_kept_no_request_keeps_its_budget_too(bare_service, api, agent):
    run_id = agent.start_run(rounds=100, budget_seconds=3630)
    with psycopg.connect(bare_service.database_url) as db:
        db.execute("UPDATE runs SET brief = NULL WHERE id = %s", [run_id])
    again = again_of(api, run_id)
    assert (again["budget_seconds"], again["rounds"], again["machines"]) == (3630, 100, [agent.name])


@pytest.mark.parametrize("kept_request", [True, False])
def test_run_again_keeps_a_name_only_if_a_person_chose_it(bare_service, api, agent, kept_request):
    runs = [agent.start_run(name=name) for name in (None, f"A first look at {agent.name}", "Mine")]
    if not kept_request:
        with psycopg.connect(bare_service.database_url) as db:
            db.execute("UPDATE runs SET brief = NULL WHERE id::text = ANY(%s)", [runs])
    assert [again_of(api, each)["name"] for each in runs] == [None, None, "Mine"]
