"""The views that mix runs, on a small synthetic fleet, through a real worker."""

import json
from statistics import geometric_mean

import psycopg
import pytest

from tests.support import synthetic_fleet as synthetic
from tests.support.views import chosen, follow, part, settled, texts, view

RUNS = 21
CASES = [*synthetic.CASES[:2], *synthetic.CASES[6:9]]
INTEL, AMD = synthetic.machine_name(0), synthetic.machine_name(1)
READ_ONLY = "clients=16, mode=read-only, scale=100"
SHIFTED_ON = synthetic.run_date(synthetic.shift_index(0, RUNS), RUNS).date().isoformat()


@pytest.fixture(scope="module")
def fleet(own_service):
    synthetic.upload_fleet(own_service.api, machines=2, runs=RUNS, cases=CASES)
    # Two more of the first one's CPU, of which the second is a guest, and one of another.
    for number in (8, 14):
        own_service.api.post("/results", json=synthetic.submission(number, RUNS - 1, RUNS, CASES)).raise_for_status()
    settled(own_service)
    return own_service


def runs_of(fleet, machine):
    """Oldest first."""
    return [each["id"] for each in reversed(fleet.api.get("/runs", params={"machine": machine}).json())]


def comparisons(fleet, run_id, workload):
    found = fleet.api.get(f"/runs/{run_id}/comparisons").json()["comparisons"]
    return [each for each in found if each["workload"] == workload and each["primary"]]


def test_a_shift_is_found_with_its_cause_and_only_where_it_was(fleet):
    lately = texts(part(view(fleet, "overview"), "What changed lately"))
    assert sorted((since, where, causes) for since, where, _, causes, _ in lately) == [
        (SHIFTED_ON, f"{workload} on {INTEL}", "; ".join(synthetic.CAUSES)) for workload in ("pgbench", "tpch")
    ]
    assert view(fleet, "history", machine=AMD)["answer"]["headline"] == f"No lasting shift in {RUNS} runs."


def test_history_has_each_runs_cost_though_the_protected_side_was_the_baseline(fleet):
    history = view(fleet, "history", machine=INTEL, workload="pgbench", case=READ_ONLY)
    expected = [comparisons(fleet, each, "pgbench")[0] for each in runs_of(fleet, INTEL)]
    assert all(each["ratio"] > 1 for each in expected)
    rows = part(history, "Cost over time")["rows"]
    assert [(each["value"], each["low"], each["outcome"]) for each in rows] == [
        (each["cost"], each["cost_low"], "slower") for each in expected
    ]
    levels = [each["value"] for each in part(history, "Absolute values")["rows"] if each["series"] == "default"]
    assert levels == pytest.approx([each["baseline_side"]["value"] for each in expected])
    changes = [text for _, text, _ in texts(part(history, "Kernel, microcode"))]
    assert changes == [
        "kernel 6.1.0-11-amd64 → 6.1.0-12-amd64",
        "microcode 0xde → 0xf4; gather_data_sampling now mitigated under default",
        "kernel 6.1.0-10-amd64 → 6.1.0-11-amd64",
    ]
    assert history["answer"]["headline"].startswith(
        f"On {SHIFTED_ON}, the cost of default against off went from 11.9% to 16.7%"
    )


def test_the_history_of_a_mean_names_the_case_whose_shift_it_quotes(fleet):
    history = view(fleet, "history", machine=INTEL, workload="tpch", case="*")
    assert history["answer"]["headline"].startswith(f"On {SHIFTED_ON} for query=")
    newest = geometric_mean(each["cost"] for each in comparisons(fleet, runs_of(fleet, INTEL)[-1], "tpch"))
    assert part(history, "Cost over time")["rows"][-1]["value"] == pytest.approx(newest)


def test_the_runs_around_a_shift_are_compared_with_their_differences(fleet):
    link = part(view(fleet, "overview"), "What changed lately")["rows"][0]["entries"][-1]["link"]
    runs = follow(fleet, link)
    assert texts(part(runs, "Differences")) == [
        [INTEL, synthetic.CAUSES[0]],
        [f"{INTEL}, under default", synthetic.CAUSES[1]],
    ]
    ratios = {name: [] for name in ("default", "off")}
    for each in part(runs, "B against A: tpch")["rows"]:
        ratios[each["series"]].append(each["value"])
    assert [geometric_mean(each) for each in ratios.values()] == pytest.approx([1 - synthetic.SHIFT, 1], abs=0.015)


def test_runs_of_different_machines_meet_only_as_ratios(fleet):
    runs = view(fleet, "compare", a=runs_of(fleet, INTEL)[-1], b=runs_of(fleet, AMD)[-1])
    assert [each["title"] for each in runs["parts"]] == [
        "Differences",
        "Cost in each run: pgbench",
        "Cost in each run: tpch",
    ]
    assert [f"{INTEL} → {AMD}", "microarchitecture skylake_avx512 → zen2"] in texts(runs["parts"][0])


def test_cross_cpu_shows_each_machines_newest_cost_in_its_group(fleet):
    cross = view(fleet, "cross-cpu", workload="tpch")
    machines = {each["place"]: each["value"] for each in part(cross, "Each machine")["rows"]}
    assert list(machines.values()) == sorted(machines.values())
    assert set(machines) == {
        f"{AMD}, AMD zen2",
        "synthetic-14 (guest), AMD zen3",
        f"{INTEL}, Intel skylake_avx512",
        "synthetic-08, Intel skylake_avx512",
    }
    newest = comparisons(fleet, runs_of(fleet, AMD)[-1], "tpch")
    assert machines[f"{AMD}, AMD zen2"] == pytest.approx(geometric_mean(each["cost"] for each in newest))
    by_vendor = part(view(fleet, "cross-cpu", workload="tpch", group="vendor"), "By vendor")["rows"]
    assert [each["place"] for each in by_vendor] == ["AMD, 1 machine", "AMD, guests, 1 machine", "Intel, 2 machines"]
    assert by_vendor[2]["value"] == pytest.approx(
        geometric_mean(machines[each] for each in machines if "Intel" in each)
    )
    assert len(part(cross, "Every workload")["rows"]) == 8


def test_the_overview_has_a_figure_for_each_class_and_cpu(fleet):
    overview = view(fleet, "overview")
    rows = {each["place"]: each["value"] for each in part(overview, "Current cost")["rows"]}
    assert len(rows) == 6
    assert rows["OLTP, Intel Xeon Gold 6130"] == pytest.approx((0.88 * 0.952) ** 0.5 * 0.95, abs=0.01)
    assert overview["answer"]["headline"].startswith("For OLTP work on Intel Xeon Gold 6130, default costs 13%")


def test_one_run_shows_ratios_against_any_baseline_and_all_runs_show_cost(fleet):
    newest = runs_of(fleet, INTEL)[-1]
    expected = comparisons(fleet, newest, "tpch")

    def values(sort="query", **choices):
        document = view(fleet, "olap", machine=INTEL, sort=sort, **choices)
        return [each["value"] for each in part(document, "By query")["rows"]]

    assert values(run=newest) == [each["ratio"] for each in expected]
    assert values() == [each["cost"] for each in expected]
    assert values(run=newest, baseline="off") == pytest.approx(values())
    assert values(sort="cost") == sorted(values())


def test_every_link_and_every_option_leads_to_a_view(fleet):
    for name in ("overview", "olap", "oltp", "workloads", "cross-cpu", "history", "compare"):
        document = view(fleet, name)
        links = [each["link"] for each in document["links"]]
        for each in document["parts"]:
            links += [row.get("link") or row.get("entries", [{}])[-1].get("link") for row in each["rows"][:1]]
        for link in filter(None, links):
            if "comparison?" in link or not link.startswith("/runs"):
                followed = follow(fleet, link)
                assert followed["parts"], link
                assert "not available" not in " ".join(followed["notices"]), link
        for choice in document["choices"]:
            value = choice["options"][-1]["value"]
            after = view(fleet, name, **{choice["name"]: value})
            assert (chosen(after)[choice["name"]], bool(after["parts"])) == (value, True)


def test_a_choice_that_is_not_there_gives_way_and_says_so(fleet):
    oltp = view(fleet, "oltp", machine="gone\0", values="absolute")
    assert oltp["notices"][0].startswith("Machine: “gone\0” is not available here, so this shows synthetic-")
    assert part(oltp, "pgbench tps")["rows"][0]["unit"] == "1/s"


@pytest.mark.parametrize(
    ("name", "choices", "status"),
    [
        ("comparison", {}, 422),
        ("compare", {"a": "x"}, 422),
        ("run", {"run": "00000000-0000-0000-0000-000000000000"}, 404),
        ("nothing", {}, 422),
    ],
)
def test_a_damaged_address_gets_a_clear_refusal(fleet, name, choices, status):
    reply = fleet.api.get(f"/views/{name}", params=choices)
    assert (reply.status_code, type(reply.json()["detail"])) == (status, str)


def test_views_that_mix_runs_read_no_sample(fleet):
    with psycopg.connect(fleet.database_url) as db:
        db.execute("LOCK TABLE results IN ACCESS EXCLUSIVE MODE")
        for name in ("overview", "cross-cpu", "history", "olap", "oltp"):
            reply = fleet.api.get(f"/views/{name}", params={"machine": INTEL, "values": "absolute"}, timeout=20)
            assert reply.json()["parts"]


@pytest.mark.parametrize(
    ("filters", "runs"),
    [
        ({"cpu": "AMD EPYC 7502"}, RUNS),
        ({"cpu": "Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz"}, RUNS + 1),
        ({"kernel": "6.1.0-10-amd64", "machine": INTEL}, 9),
        ({"since": "2026-12-01", "until": "2026-12-01"}, 4),
        ({"until": "2026-11-30", "workload": "tpch", "setting": "off", "author": "admin"}, 2 * RUNS - 2),
        ({"q": "FORTNIGHTLY synthetic-14"}, 1),
        ({"q": "%"}, 0),
        ({"author": "nobody"}, 0),
        ({"live": True}, 0),
    ],
)
def test_the_archive_is_filtered(fleet, filters, runs):
    assert len(fleet.api.get("/runs", params=filters).raise_for_status().json()) == runs


def test_a_run_is_renamed_tagged_and_found_by_its_notes(fleet):
    route = f"/runs/{runs_of(fleet, AMD)[0]}"
    fleet.api.patch(route, json={"tags": ["Before Move", "a", "a"], "notes": " new rack "}).raise_for_status()
    changed = fleet.api.patch(route, json={"name": "First"}).json()
    assert (changed["name"], changed["tags"], changed["notes"]) == ("First", ["a", "before move"], "new rack")
    assert [each["name"] for each in fleet.api.get("/runs", params={"q": "rack", "tag": "a"}).json()] == ["First"]
    assert fleet.api.patch(route, json={"name": " "}).status_code == 422
    assert fleet.api.get("/run-facets").json()["tag"] == ["a", "before move"]


def test_the_worker_makes_history_again_from_the_runs_as_after_an_upgrade(fleet):
    def history():
        return json.dumps(view(fleet, "history", machine=INTEL, workload="tpch"))

    before = history()
    with psycopg.connect(fleet.database_url) as db:
        db.execute("TRUNCATE tracks, tracked_runs CASCADE")
    settled(fleet)
    assert history() == before


def test_a_shift_goes_with_the_runs_that_showed_it(fleet):
    for run_id in runs_of(fleet, INTEL)[synthetic.shift_index(0, RUNS) + 2 :]:
        fleet.api.delete(f"/runs/{run_id}").raise_for_status()
    settled(fleet)
    assert "What changed lately" not in [each["title"] for each in view(fleet, "overview")["parts"]]
