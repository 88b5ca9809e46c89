"""Views agree with each other, rank only like cases, and keep dated rows apart. All figures are synthetic."""

import cProfile
import json
import pstats
from datetime import UTC, date, datetime, timedelta
from statistics import geometric_mean

import pytest

from mitigauge.present.views.registry import built_view
from mitigauge.store.database import connect, transaction
from tests.advice.states import server
from tests.support.in_process import InProcessService
from tests.support.ticking import command
from tests.support.uploads import codes, comparisons, measured, store, write_csv
from tests.support.views import chosen, follow, part, settled, texts, view

FIRST_WEEK = date(2025, 1, 6)


@pytest.fixture(scope="module")
def service(stores):
    """It starts with the examples, as a new installation does."""
    with InProcessService(stores, examples=True) as running:
        settled(running)
        yield running


def marks_of(document):
    return [row for each in document["parts"] if "figure" in each for row in each["rows"]]


def assert_marks_lead_to_their_figures(service, document):
    assert marks_of(document)
    for mark in marks_of(document):
        (figure,) = part(follow(service, mark["link"]), "The figure")["rows"]
        assert [figure[name] for name in ("value", "low", "outcome")] == [
            pytest.approx(mark["value"]),
            pytest.approx(mark["low"]),
            mark["outcome"],
        ]


def imported(service, path, *flags):
    run_id = json.loads(command(service, "import", str(path), "--json", *flags))["run_id"]
    settled(service)
    return run_id


def weekly(machine, costs, rounds=3, **fields):
    return [
        each
        for week, cost in enumerate(costs)
        for each in measured(
            {"off": 100, "default": 100 * (1 - cost)},
            rounds,
            seed=week,
            machine=machine,
            date=str(FIRST_WEEK + timedelta(weeks=week)),
            **fields,
        )
    ]


def test_the_examples_build_mark_leads_to_its_figure_and_its_parts(service):
    (mark,) = (each for each in marks_of(view(service, "examples")) if each["place"].startswith("build"))
    page = follow(service, mark["link"])
    assert part(page, "The figure")["rows"][0]["value"] == mark["value"]
    assert geometric_mean(each["value"] for each in part(page, "Its parts")["rows"]) == pytest.approx(mark["value"])


def test_only_shared_cases_are_ranked_and_the_examples_stay_apart(service):
    # The machine that lacks the cheap case would look the worst, though it is the best.
    for machine, costs in {"a": (0.10, 0.01), "b": (0.12, 0.01), "c": (0.08,), "d": ()}.items():
        modes = dict(zip(("read-only", "read-write"), costs, strict=False)) or {"custom": 0.02}
        for mode, cost in modes.items():
            store(service, measured({"off": 100, "default": 100 * (1 - cost)}, machine=machine, params={"mode": mode}))
    settled(service)
    cross, overview = view(service, "cross-cpu", workload="pgbench"), view(service, "overview")
    ranked = {each["place"]: round(each["value"], 2) for each in part(cross, "Each machine")["rows"]}
    assert ranked == {"a": 0.9, "b": 0.88, "c": 0.92}
    assert [each["place"] for each in part(cross, "Not ranked")["rows"]] == ["d"]
    assert any(each.startswith("It fares best on c") for each in cross["answer"]["details"])
    assert [round(each["value"], 2) for each in marks_of(overview)] == [0.9, 0.88, 0.92, 0.98]
    assert "unlike_cases" in codes(overview["answer"])

    examples = view(service, "cross-cpu", results="examples")
    assert (sorted(cross["machines"]), set(examples["machines"]) & set("abcd")) == (list("abcd"), set())
    for document in (cross, overview, examples, view(service, "cross-cpu", case="mode=read-write", group="vendor")):
        assert_marks_lead_to_their_figures(service, document)


def test_a_saved_view_follows_new_runs_and_a_baseline_keeps_its_run(service):
    first = store(service, measured({"off": 100, "default": 90}, machine="e"))
    settled(service)
    turned = view(service, "oltp", machine="e", baseline="default")
    saved = service.api.post("/saved-views", json={"name": "e", "view": "oltp", "choices": {"machine": "e"}}).json()
    store(service, measured({"off": 100, "default": 80}, machine="e"))
    settled(service)
    again = view(service, "oltp", machine="e", baseline="default")
    assert (chosen(again)["run"], marks_of(again)) == (first, marks_of(turned))
    assert [round(each["value"], 2) for each in marks_of(follow(service, saved["address"]))] == [0.8]


@pytest.mark.parametrize("how", ["upload", "csv", "csv without rounds"])
def test_a_year_of_dated_weeks_is_a_history(service, tmp_path, how):
    machine, costs = f"year by {how}", [0.04] * 30 + [0.12] * 22
    results = weekly(machine, costs)
    if how == "upload":
        run_id = store(service, results)
        settled(service)
    else:
        rows = [{name: value for name, value in each.items() if name != "round" or how == "csv"} for each in results]
        run_id = imported(service, write_csv(tmp_path / "year.csv", rows), "--baseline", "off")
    history = view(service, "history", machine=machine)
    points = part(history, "Cost over time")["rows"]
    assert [1 - each["value"] for each in points] == pytest.approx(costs, abs=0.006)
    assert history["answer"]["headline"].startswith("On 2025-08-04, the cost of default against off went from 4")
    assert marks_of(view(service, "oltp", machine=machine))[0]["value"] == points[-1]["value"]
    assert part(follow(service, points[3]["link"]), "The figure")["rows"][0]["value"] == points[3]["value"]
    assert "several_dates" in codes(comparisons(service, run_id)["answer"])


def test_a_kernel_column_in_dated_rows_is_the_cause_of_a_shift(service, tmp_path):
    results = weekly("updated", [0.04] * 12 + [0.12] * 8)
    for each in results:
        each["kernel"] = "6.1.0-9" if each["date"] < "2025-03-31" else "6.1.0-10"
    imported(service, write_csv(tmp_path / "kernels.csv", results), "--baseline", "off")
    history = view(service, "history", machine="updated")
    ((since, _, _, causes, _),) = texts(part(history, "Lasting shifts"))
    assert (since, causes) == ("2025-03-31", "kernel 6.1.0-9 → 6.1.0-10")
    points = part(history, "Cost over time")["rows"]
    assert (len(points), part(follow(service, points[0]["link"]), "The figure")["rows"][0]["value"]) == (
        20,
        points[0]["value"],
    )


def test_a_date_in_the_future_is_refused(service, tmp_path):
    results = measured({"off": 100, "default": 90}, machine="future", date="2072-01-01")
    refused = service.api.post("/results", json={"results": results})
    assert (refused.status_code, "2072-01-01 lies in the future" in refused.json()["detail"]) == (422, True)
    ended = service.cli("import", write_csv(tmp_path / "future.csv", results), "--baseline", "off")
    assert (ended.returncode, "line 2: the date 2072-01-01 lies in the future" in ended.stderr) == (1, True)
    assert store(
        service, measured({"off": 1, "on": 1}, machine="east", date=str(datetime.now(UTC) + timedelta(hours=13)))
    )


def test_a_file_with_no_date_does_not_replace_a_measurement(service, tmp_path):
    store(service, measured({"off": 100, "default": 90}, machine="today"))
    imported(
        service,
        write_csv(tmp_path / "old.csv", measured({"off": 100, "default": 70}, machine="today")),
        "--baseline",
        "off",
    )
    assert [round(each["value"], 2) for each in marks_of(view(service, "oltp", machine="today"))] == [0.9]
    history = view(service, "history", machine="today")
    assert (len(part(history, "Cost over time")["rows"]), history["notices"]) == (
        1,
        ["Left out: 1 import with no date."],
    )


def test_a_history_goes_on_across_a_change_of_unit(service):
    for week in range(18):
        unit, level, cost = ("ms", 2000, 0.05) if week < 10 else ("s", 2, 0.29)
        case = {"machine": "units", "metric": "time", "unit": unit, "date": str(FIRST_WEEK + timedelta(weeks=week))}
        store(service, measured({"off": level, "default": level / (1 - cost)}, seed=week, **case))
    settled(service)
    history = view(service, "history", machine="units")
    assert history["answer"]["headline"].startswith("On 2025-03-17, the cost of default against off went from 5")
    off = [each["value"] for each in part(history, "Absolute values")["rows"] if each["series"] == "off"]
    assert off == pytest.approx([2] * 18, rel=0.01)


def test_the_mean_of_a_history_leads_to_its_parts(service):
    store(service, [each for size in (1, 2) for each in weekly("means", [0.05 * size] * 2, params={"size": size})])
    settled(service)
    assert_marks_lead_to_their_figures(service, view(service, "history", machine="means", case="*"))


def test_deleting_and_restoring_an_import_leaves_its_machines_state(service, tmp_path):
    for name, capture in (("off", "mitigations-off"), ("on", "default")):
        write_csv(tmp_path / f"{name}.csv", measured({name: 100}, machine="restored"))
        (tmp_path / f"state-{name}.txt").write_text(server(f"haswell--{capture}").raw)
    run_id = imported(service, tmp_path, "--baseline", "off")

    def state():
        return next(each["state"] for each in service.api.get("/machines").json() if each["name"] == "restored")

    before = state()
    service.api.delete(f"/runs/{run_id}").raise_for_status()
    service.api.post(f"/deleted-runs/{run_id}/restore").raise_for_status()
    assert state() == before
    assert before["vulnerabilities"]["meltdown"]["status"] == "mitigated"


def test_a_reports_work_grows_as_its_cases_do(service):
    """It counts function calls, which no other load on the machine changes."""
    levels = {
        f"pti-{pti}-mds-{mds}": 100 - 5 * (pti == "on") - 2 * (mds == "on")
        for pti in ("off", "on")
        for mds in ("off", "on")
    }
    factors = {name: {"pti": name.split("-")[1], "mds": name.split("-")[3]} for name in levels}

    def calls(cases):
        results = [
            each
            for case in range(cases)
            for each in measured(
                levels, 3, seed=case, machine=f"{cases} cases", params={"a": case % 10, "b": case // 10}
            )
        ]
        run_id = store(service, results, "pti-off-mds-off", factors=factors)
        view(service, "run", run=run_id)
        engine = connect(service.database_url)
        with transaction(engine) as db, cProfile.Profile() as profile:
            built_view(db, "run", {"run": run_id})
        engine.dispose()
        return pstats.Stats(profile).total_calls

    calls(10)
    assert calls(400) < 4.4 * calls(100)
