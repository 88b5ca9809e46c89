"""What a share link shows, and what it does not. The figures are synthetic."""

import json
import re
from dataclasses import replace
from unittest.mock import Mock

import psycopg
import pytest

from mitigauge.web.sharing import pseudonyms
from mitigauge_agent.state.live import observe_state
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.in_process import InProcessService
from tests.support.people import Colleague, client_of
from tests.support.uploads import measured, shared, store
from tests.support.views import settled

PUBLIC = "https://mitigauge.example.org"
# The second is long enough for a chart to wrap it.
NAMES = ["zebra.example.org", "quokka-with-a-name-that-goes-on-and-on-and-on <b>"]


@pytest.fixture(scope="module")
def service(stores):
    with InProcessService(stores, {"MITIGAUGE_PUBLIC_URL": PUBLIC}) as running:
        yield running


@pytest.fixture(scope="module")
def run_id(service):
    cases = [("pgbench", {"scale": 1, "server": "zebra"}), ("tpch", {"query": 1}), ("tpch", {"query": 2})]
    results = [
        {"machine": machine, "setting": setting, "round": number, "workload": workload, "params": params}
        | {"metric": "rate", "unit": "1/s", "samples": [level + (number * level) % 7 / 10], "date": "2024-03-05"}
        for machine in NAMES
        for workload, params in cases
        for setting, level in (("off", 100), ("pti", 90))
        for number in range(1, 5)
    ]
    stored = service.api.post("/results", json={"name": "Nightly on Zebra", "baseline": "off", "results": results})
    run_id = stored.raise_for_status().json()["run_id"]
    service.api.patch(f"/runs/{run_id}", json={"notes": "A private note."}).raise_for_status()
    service.api.put("/aliases", json={"kind": "machine", "name": NAMES[0], "same_as": "yak"}).raise_for_status()
    settled(service)
    return run_id


def share(api, **fields):
    made = api.post("/shares", json=fields).raise_for_status().json()
    assert made["url"].startswith(f"{PUBLIC}/shared/")
    return made | {"route": made["url"].removeprefix(PUBLIC)}


def save(api, name, view, **choices):
    return api.post("/saved-views", json={"name": name, "view": view, "choices": choices}).raise_for_status().json()


def seen(service, made):
    return client_of(service).get(made["route"]).raise_for_status().json()


@pytest.mark.parametrize("view", ["run", "oltp", "olap", "workloads", "cross-cpu"])
@pytest.mark.parametrize("scope", [{}, {"run": "*"}, {"machine": "yak"}], ids=str)
def test_a_link_gives_the_figures_and_no_name_id_or_note(service, run_id, view, scope):
    choices = {"run": run_id} if view == "run" else scope
    saved = save(service.api, f"{view} {len(service.api.get('/saved-views').json())}", view, **choices)
    page = seen(service, share(service.api, saved_view_id=saved["id"], states=bool(scope)))
    for secret in ("zebra", "quokka", "yak", "goes-on", run_id, "private note", "/runs/"):
        assert secret not in json.dumps(page).lower()

    def values(document):
        return sorted(row["value"] for part in document["parts"] if "figure" in part for row in part["rows"])

    assert values(page["view"]) == values(service.api.get(f"/views/{view}", params=choices).json()) != []
    assert re.search(r"pti costs (9\.\d|10)% ", page["view"]["answer"]["headline"])
    assert page["measured_until"].startswith("2024-03-05")


def test_names_states_and_output_are_each_shown_only_if_chosen(service):
    agent, outputs = ScriptedAgent(service), []
    for _ in range(2):
        run_id = agent.start_run()
        job = agent.poll()
        for number, trial in enumerate(job["trials"]):
            agent.report(job, trial, timing(10 + number, params={"query": 1})).raise_for_status()
        agent.end(job).raise_for_status()
        outputs.append(service.api.get(f"/runs/{run_id}/trials").json()[0]["executions"][0]["id"])
    signs = {"host_names": agent.name, "states": observe_state().kernel, "raw_output": "/outputs/"}
    for chosen in (None, *signs):
        made = share(service.api, run_id=run_id, **({chosen: True} if chosen else {}))
        text = json.dumps(seen(service, made))
        assert [name for name, sign in signs.items() if sign in text] == [chosen] * bool(chosen)
        if chosen == "raw_output":
            assert re.search(r'"text": "tpch \w+=', text)
        others, own = (client_of(service).get(f"{made['route']}/outputs/{each}") for each in outputs)
        assert (others.status_code, own.text == "raw") == (404, chosen == "raw_output")


def test_the_name_that_a_machine_gives_itself_is_hidden_too(service):
    agent = ScriptedAgent(service)
    agent.facts = replace(agent.facts, hostname="okapi.example.org")
    run_id, job = agent.start_run(), agent.poll()
    agent.report(job, job["trials"][0], timing(10), output="Linux okapi 6.1, okapi.example.org").raise_for_status()
    agent.end(job, "failed").raise_for_status()
    [execution] = [each for trial in service.api.get(f"/runs/{run_id}/trials").json() for each in trial["executions"]]
    route = f"{share(service.api, run_id=run_id, raw_output=True)['route']}/outputs/{execution['id']}"
    assert client_of(service).get(route).text == "Linux machine 1 6.1, machine 1"


def test_a_view_that_is_about_machines_is_shared_with_them_or_not_at_all(service, run_id):
    saved = save(service.api, "Over time", "history")
    assert service.api.post("/shares", json={"saved_view_id": saved["id"], "host_names": True}).status_code == 422
    assert seen(service, share(service.api, saved_view_id=saved["id"], host_names=True, states=True))["view"]["parts"]


def test_a_link_never_falls_back_on_another_machine(service, run_id):
    made = share(service.api, saved_view_id=save(service.api, "Yak's", "oltp", machine="yak")["id"])
    assert seen(service, made)
    (alias,) = service.api.get("/aliases").json()
    service.api.delete(f"/aliases/{alias['id']}").raise_for_status()
    try:
        assert client_of(service).get(made["route"]).status_code == 404
    finally:
        service.api.put("/aliases", json={"kind": "machine", "name": NAMES[0], "same_as": "yak"})


def test_a_link_ends_when_revoked_expired_or_its_maker_or_view_is_gone(service, run_id):
    maker, other = Colleague(service, "runner"), Colleague(service, "operator")
    saved = save(maker.api, "Mine", "oltp")
    revoked, expired, orphaned = (share(maker.api, run_id=run_id) for _ in range(3))
    of_view = share(maker.api, saved_view_id=saved["id"])
    assert other.api.get("/shares").json() == []
    assert other.api.delete(f"/shares/{revoked['id']}").status_code == 403
    assert other.api.delete(f"/saved-views/{saved['id']}").status_code == 403

    def working():
        return [client_of(service).get(each["route"]).is_success for each in (revoked, expired, of_view, orphaned)]

    assert working() == [True] * 4
    maker.api.delete(f"/shares/{revoked['id']}").raise_for_status()
    with psycopg.connect(service.database_url) as connection:
        connection.execute("UPDATE shares SET expires_at = now() WHERE id = %s", [expired["id"]])
    maker.api.delete(f"/saved-views/{saved['id']}").raise_for_status()
    assert working() == [False, False, False, True]
    service.api.patch(f"/users/{maker.id}", json={"disabled": True}).raise_for_status()
    assert working() == [False] * 4


def test_a_link_hides_hosts_that_the_service_does_not_know(service):
    cases = [
        {"target": "https://me:hunter2@okapi-with-a-name-that-goes-on-and-on-and-on.example.org:8443/cart"},
        {"target": "https://tapir.example.org/cart"},
        {"command": "psql -h gnu.internal -c select"},
        {"host": "ibex", "via": "10.20.30.40"},
        {"target": "http://127.0.0.1:8080/", "release": "5.15.90.1-standard"},
    ]
    results = [each for params in cases for each in measured({"off": 100, "default": 90}, params=params)]
    run_id = store(service, results)
    hidden, whole = (json.dumps(shared(service, run_id, host_names=chosen, states=True)) for chosen in (False, True))
    for secret in ("hunter2", "okapi", "goes-on", "tapir", "gnu.internal", "ibex", "10.20.30"):
        assert (secret in hidden, secret in whole) == (False, True), secret
    assert len(set(re.findall(r"other-host-\d+", hidden))) == 5
    assert ("127.0.0.1:8080" in hidden, "5.15.90.1-standard" in hidden) == (True, True)


@pytest.mark.parametrize(
    ("parameter", "text", "left"),
    [
        ("pgbench -h pg", "pgbench<br>slower", None),
        ("pgbench -h pg", "mpg<br>-h<br>pg<br>slower", "mpg<br>-h<br>other-host-1<br>slower"),
        ("pgbench -h 10.0.0.5", "clients=1…", None),
        ("pgbench -h 10.0.0.5", "-h<br>10.<br>0.0…", "-h<br>other-host-1…"),
        ("", "kernel 5.15.167.4, Linux version 5.15.167.4, Xeon@2.4GHz", None),
        ("", "Linux 10.0.0.5, via 5.15.167.4", "Linux other-host-1, via other-host-2"),
        ("", "PGHOST=db.corp.example ssh root@db.corp.example.", "PGHOST=other-host-1 ssh root@other-host-1."),
        ("ssh root@db.corp.example", "root@db.co<br>rp.example", "root@other-host-1"),
    ],
)
def test_what_counts_as_another_host(monkeypatch, parameter, text, left):
    monkeypatch.setattr(pseudonyms, "_parameters", lambda *_: [parameter])
    names = pseudonyms.Pseudonyms(Mock(scalars=lambda _: [], execute=lambda _: []), ["web1"])
    assert names.within(text) == (left or text)
