"""Views that mix runs do not let an older figure hide what a newer run lacks. All figures are synthetic."""

import json

import pytest

from tests.support.in_process import InProcessService
from tests.support.uploads import codes, measured, message, store
from tests.support.views import chosen, settled, view

FREE, STALLED = {"off": 1000, "default": 1000}, {"off": 1000, "default": 0}


@pytest.fixture(scope="module")
def running(stores):
    with InProcessService(stores, examples=True) as started:
        yield started


@pytest.fixture
def service(running):
    yield running
    for run in running.api.get("/runs").json():
        if not run["is_example"]:
            running.api.delete(f"/runs/{run['id']}").raise_for_status()


def on(month, levels, **fields):
    return measured(levels, date=f"2026-{month:02}-01T00:00:00Z", **fields)


def answers(service, *names):
    settled(service)
    return [view(service, name, machine="db1", run="*")["answer"] for name in names]


def is_complete_in_metrics(service):
    (line,) = (each for each in service.api.get("/metrics").text.splitlines() if "cost_complete{" in each)
    return line.endswith(" 1.0")


@pytest.mark.parametrize("in_one_upload", [False, True])
def test_a_newer_stall_is_not_hidden_by_an_older_figure_until_it_is_measured_again(service, in_one_upload):
    dates = [on(1, FREE), on(2, FREE), on(3, STALLED)]
    for results in [[each for own in dates for each in own]] if in_one_upload else dates:
        store(service, results)
    everywhere = ("overview", "cross-cpu", "oltp", "history")
    for answer in answers(service, *everywhere):
        assert answer["headline"].startswith("Incomplete: pgbench ")
        assert "No cost" not in json.dumps(answer)
    assert not is_complete_in_metrics(service)

    store(service, on(4, FREE))
    assert all(each["complete"] for each in answers(service, *everywhere))
    assert is_complete_in_metrics(service)


def test_nor_is_one_workloads_stall_in_a_run_that_gave_other_figures(service):
    store(service, on(1, FREE) + on(1, FREE, workload="redis"))
    store(service, on(2, STALLED) + on(2, FREE, workload="redis"))
    assert answers(service, "overview")[0]["headline"].startswith("Incomplete: pgbench stalled")
    store(service, on(3, FREE))
    assert answers(service, "overview")[0]["complete"]


def test_a_machine_that_gave_no_cost_is_named_on_the_fleets_views_only(service):
    store(service, on(1, FREE) + on(1, STALLED, machine="db2"))
    overview, cross_cpu, own = answers(service, "overview", "cross-cpu", "oltp")
    assert "(on db2)" in overview["headline"]
    assert (overview["complete"], cross_cpu["complete"], own["complete"]) == (False, False, True)


def test_a_newer_run_of_one_setting_is_no_gap(service):
    store(service, on(1, FREE))
    store(service, on(2, {"default": 1000}), None)
    assert all(each["complete"] for each in answers(service, "overview", "cross-cpu"))


def test_the_single_case_that_the_overview_quotes_brings_its_caveats(service):
    store(service, on(1, FREE) + on(6, {"nosmt": 700}))
    (overview,) = answers(service, "overview")
    assert ("nosmt costs 30%" in overview["headline"], "different_times" in codes(overview)) == (True, True)


def test_two_runs_name_a_setting_that_only_one_has(service):
    a, b = store(service, on(1, FREE)), store(service, on(2, {"off": 1000}), None)
    headline = view(service, "compare", a=a, b=b)["answer"]["headline"]
    assert headline == "Incomplete: default was measured only in run A."


def test_a_benchmarks_own_kernels_stay_cases(service):
    store(service, on(1, {"off": 1000, "default": 700}, workload="stream", params={"kernel": "copy"}))
    store(service, on(2, FREE, workload="stream", params={"kernel": "triad"}))
    assert "default costs 30%" in json.dumps(answers(service, "overview"))


def test_a_link_to_a_workload_of_the_examples_opens_on_them(service):
    store(service, on(1, FREE))
    settled(service)
    assert chosen(view(service, "cross-cpu", workload="buildworld")).items() >= {("workload", "buildworld")}
    assert chosen(view(service, "cross-cpu", workload="pgbench"))["results"] == "own"


def test_a_stall_that_is_never_measured_again_does_not_lapse(service):
    store(service, on(1, FREE))
    store(service, on(2, STALLED))
    store(service, on(12, FREE, workload="redis"))
    assert answers(service, "overview")[0]["headline"].startswith("Incomplete: pgbench stalled")


def test_whatever_is_about_one_workload_names_a_gap_in_another_until_it_is_measured_again(service):
    run = store(service, on(1, FREE) + on(1, STALLED, workload="redis"))
    settled(service)

    def of_pgbench(*names, **choices):
        return [view(service, name, machine="db1", workload="pgbench", **choices)["answer"] for name in names]

    def asked(question, **query):
        return service.api.get(f"/runs/{run}/{question}", params=query).raise_for_status().json()["answer"]

    mixing = ("oltp", "workloads", "history", "cross-cpu")
    for answer in [
        *of_pgbench(*mixing, run="*"),
        *of_pgbench("oltp", run=run),
        asked("advice", use="trusted", workload="pgbench"),
        asked("capacity", setting="off", machines=40, utilisation=0.6, mix="pgbench=1"),
    ]:
        assert answer["complete"]
        assert message(answer, "gap_elsewhere").startswith("Outside what is counted here, redis stalled under default")

    store(service, on(2, FREE, workload="redis"))
    settled(service)
    assert [name for name in mixing if "gap_elsewhere" in codes(*of_pgbench(name, run="*"))] == []
