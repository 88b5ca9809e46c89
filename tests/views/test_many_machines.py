"""No reply that a page loads names every machine of a large fleet, though its answers rest on all. It is synthetic."""

from contextlib import contextmanager
from statistics import geometric_mean

import psycopg
import pytest
from sqlalchemy import Engine, event

from mitigauge.present.views import kept as kept_views
from mitigauge.present.views.parts.shortening import MOST_LISTED
from mitigauge.store.history import kept
from tests.service.scripted_agent import ScriptedAgent
from tests.service.test_metrics import values
from tests.support.many_machines import enrol_like, machine, upload_machines
from tests.support.views import chosen, follow, part, view
from tests.support.waiting import wait_until

MACHINES = 220
LOADED_BY_PAGES = [
    *(f"/views/{name}" for name in ("overview", "cross-cpu", "oltp", "workloads", "history")),
    "/run-facets?machines=false",
    *(f"/machine-search?among={among}" for among in ("all", "runs", "views")),
]


@contextmanager
def counted_queries():
    statements = []

    def count(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", count)
    try:
        yield statements
    finally:
        event.remove(Engine, "before_cursor_execute", count)


def weigh(service):
    """The bytes and the queries of each reply."""
    weights = {}
    for route in LOADED_BY_PAGES:
        with counted_queries() as statements:
            weights[route] = len(service.api.get(route).raise_for_status().content), len(statements)
    return weights


@pytest.fixture(scope="module")
def at_half_its_size(bare_service):
    upload_machines(bare_service, range(MACHINES // 2))
    return weigh(bare_service)


@pytest.fixture(scope="module")
def fleet(bare_service, at_half_its_size):
    upload_machines(bare_service, range(MACHINES // 2, MACHINES))
    return bare_service


def search(service, **query):
    return service.api.get("/machine-search", params=query).raise_for_status().json()


def test_replies_and_queries_do_not_grow_with_the_fleet(fleet, at_half_its_size):
    for route, (size, queries) in weigh(fleet).items():
        size_before, queries_before = at_half_its_size[route]
        assert size < 1.05 * size_before, route
        assert queries <= queries_before, route


def test_a_ranking_lists_its_ends_and_says_so_but_its_answer_and_means_are_of_all(fleet):
    short, full = view(fleet, "cross-cpu"), view(fleet, "cross-cpu", listed="all")
    ranking, every = part(short, "Each machine"), part(full, "Each machine")["rows"]
    assert ranking["rows"] == every[:75] + every[-25:]
    assert [each["place"] for each in every] == [machine(each) for each in reversed(range(MACHINES))]
    assert f"The table has {MOST_LISTED} of the {MACHINES}, from both ends." in ranking["key"]
    assert short["answer"] == full["answer"]
    assert f"{MACHINES} machines against off: {MACHINES} slower." in short["answer"]["details"]
    [mean] = part(short, "Every workload")["rows"]
    assert mean["value"] == pytest.approx(geometric_mean(each["value"] for each in every))
    assert len(part(follow(fleet, mean["link"]), "Its parts")["rows"]) == MOST_LISTED
    assert (len(short["machines"]), short["sources_cut"]) == (MOST_LISTED, True)
    assert (len(full["machines"]), full["sources_cut"]) == (MACHINES, False)


def test_machines_with_no_known_cpu_do_not_all_get_a_row_in_the_overview(fleet):
    heat_map = part(view(fleet, "overview"), "Current cost")
    assert {each["series"] for each in heat_map["rows"]} == set(map(machine, range(MACHINES - MOST_LISTED, MACHINES)))
    assert f"the {MOST_LISTED} dearest of {MACHINES} CPUs" in heat_map["subtitle"]


def test_any_machine_can_be_chosen_though_only_that_one_is_offered(fleet):
    [choice] = (each for each in view(fleet, "oltp", machine=machine(207))["choices"] if each["name"] == "machine")
    assert [each["value"] for each in choice["options"]] == [choice["value"]] == [machine(207)]
    assert search(fleet, among="views", q="207", **choice["search"])["names"] == [machine(207)]
    assert search(fleet, among="views", workload_class="OLAP")["total"] == 0


def test_a_share_link_hides_the_names_that_a_reply_leaves_out(fleet):
    saved = fleet.api.post("/saved-views", json={"name": "all", "view": "cross-cpu", "choices": {}}).raise_for_status()
    share = fleet.api.post("/shares", json={"saved_view_id": saved.json()["id"], "states": True}).raise_for_status()
    page = fleet.api.get(f"/shared/{share.json()['url'].rpartition('/')[2]}").raise_for_status()
    assert "node-" not in page.text
    assert len(part(page.json()["view"], "Machines")["rows"]) == MACHINES


def test_an_unknown_name_gets_a_near_one_and_not_the_whole_fleet(fleet):
    request = {"machines": ["node-2077"], "workloads": [{"name": "tpch"}]}
    message = fleet.api.post("/runs", json=request).json()["detail"]
    assert f"Did you mean {machine(207)}" in message
    assert message.endswith(f"{machine(9)} and {MACHINES - 10} more.")


def test_the_search_narrows_by_words_agents_labels_and_aliases(fleet):
    agent = ScriptedAgent(fleet, "Ünode-21")
    enrol_like(fleet, agent, range(200, MACHINES))
    assert search(fleet, q="NODE 21", limit=2)["total"] == 13
    assert (
        search(fleet, q="unode")["names"]
        == search(fleet, among="agents", q="-21", name=agent.name)["names"]
        == [agent.name]
    )
    assert search(fleet, q="%")["total"] == search(fleet, among="runs", q="unode")["total"] == 0
    labelled = search(fleet, among="agents", label="fleet", online=True, newest_first=True, limit=1)
    assert (labelled["total"], labelled["names"], labelled["labels"]) == (20, [machine(219)], ["fleet"])
    fleet.api.delete(f"/machines/{labelled['machines'][0]['id']}/agent").raise_for_status()
    assert search(fleet, among="agents", label="fleet")["total"] == 19
    for number in (1, 2):
        fleet.api.put("/aliases", json={"kind": "machine", "name": machine(number), "same_as": "node"})
    joined = search(fleet, among="views", q="node", limit=3)
    assert (joined["total"], joined["names"]) == (MACHINES - 1, ["node", machine(0), machine(3)])
    for wrong in ({"q": "\0"}, {"name": "\0"}, {"among": "others"}, {"limit": 0}):
        assert fleet.api.get("/machine-search", params=wrong).status_code == 422


@pytest.fixture
def slow(start_bare_service, monkeypatch):
    """A small fleet that is treated as a very large one."""
    service = start_bare_service(env={"MITIGAUGE_TICK_SECONDS": "0.5"})
    upload_machines(service, range(3), ["nginx", "pgbench"])
    monkeypatch.setattr(kept_views, "MOST_TRACKS_UNKEPT", 0)
    monkeypatch.setattr(kept, "MOST_TRACKS_READ_ON_REQUEST", 0)
    yield service
    assert "Traceback" not in service.output, service.output


def pages_kept(service):
    with psycopg.connect(service.database_url) as db:
        return db.execute("SELECT count(*) FROM kept_views").fetchone()[0]


def test_the_worker_makes_every_choice_ahead_and_each_is_what_a_request_would_make(slow, monkeypatch):
    # The Overview, and Cross-CPU for each workload, settings, case and grouping.
    every = 1 + 2 * 2 * 3 * 3
    wait_until(lambda: pages_kept(slow) == every)
    pinned = chosen(view(slow, "cross-cpu"))
    changes = [{}, {"workload": "nginx"}, {"case": "scale=10", "group": "vendor"}]
    changes += [{"workload": "nginx", "settings": "default against off", "case": "scale=1", "group": "machine"}]
    addresses = [*changes, *(pinned | each for each in changes)]
    with psycopg.connect(slow.database_url) as db:
        db.execute("LOCK TABLE points IN ACCESS EXCLUSIVE MODE")
        ready = [view(slow, "cross-cpu", **each) for each in addresses]
        assert view(slow, "cross-cpu", tz="Asia/Tokyo")["notices"][0].startswith("Dates are in UTC")
    wait_until(lambda: pages_kept(slow) == 2 * every - 1)
    assert view(slow, "cross-cpu", tz="Asia/Tokyo")["notices"] == []
    assert "“gone\0” is not available" in view(slow, "cross-cpu", workload="gone\0")["notices"][0]
    monkeypatch.undo()
    assert ready == [view(slow, "cross-cpu", **each) for each in addresses]


def test_the_costs_of_a_very_large_fleet_are_kept_for_scrapes_and_never_outlive_a_deletion(slow, monkeypatch):
    assert values(slow.api, "costs_as_of_timestamp_seconds") == [0]
    ratios = wait_until(lambda: values(slow.api, "cost_ratio"))
    with psycopg.connect(slow.database_url) as db:
        db.execute("LOCK TABLE points IN ACCESS EXCLUSIVE MODE")
        assert values(slow.api, "costs_as_of_timestamp_seconds")[0] > 0
    assert "mitigauge_cost_" not in slow.api.get("/metrics?costs=false").raise_for_status().text
    with monkeypatch.context() as small:
        small.setattr(kept, "MOST_TRACKS_READ_ON_REQUEST", 1000)
        assert (len(ratios), ratios) == (12, values(slow.api, "cost_ratio"))
        small.setattr(kept_views, "MOST_TRACKS_UNKEPT", 1000)
        upload_machines(slow, [3])
    slow.api.delete(f"/runs/{slow.api.get('/runs').json()[-1]['id']}").raise_for_status()
    assert values(slow.api, "cost_ratio") == []
    assert len(wait_until(lambda: values(slow.api, "cost_ratio"))) == 2
