"""What views and reports do for their reader: the time zone, the first page, and the main figure. All is synthetic."""

import html
import re

import pytest

from tests.browser.stories import tell
from tests.support.uploads import measured, shared, store
from tests.support.views import follow, part, settled, view


@pytest.fixture
def service(start_bare_service):
    return start_bare_service()


def first_page(service, name, **choices):
    page = service.api.get(f"/views/{name}/report", params=choices).raise_for_status().text
    first = page.partition('<div class="first-page">')[2].partition("The answer in full")[0]
    return first.count("<figure"), " ".join(html.unescape(re.sub(r"(?s)<script.*?</script>|<.*?>", " ", first)).split())


def test_a_reports_first_page_has_the_finding_one_chart_the_exposure_and_the_recommendation(service):
    tell(service, "clear", "db-epyc")
    run_id = tell(service, "clear")
    settled(service)
    for name, choices in (("run", {"run": run_id}), ("overview", {}), ("cross-cpu", {"workload": "pgbench"})):
        charts, text = first_page(service, name, **choices)
        assert charts == 1
        assert view(service, name, **choices)["answer"]["headline"] in text
        assert "“Mitigations off” Meltdown, Spectre variant 1" in text
        assert "Only trusted software “Mitigations off” is the setting to take." in text
        assert "default is not enough for this use" in text
        assert "For db-haswell, from the run" in text

    _, text = first_page(service, "run", run=tell(service, "incomplete"))
    assert "No setting can be recommended" in text
    assert "setting to take" not in text
    _, text = first_page(service, "run", run=store(service, measured({"off": 100, "default": 80})))
    assert "no state was observed. Count it as exposed." in text
    assert "setting to take" not in text


def test_a_link_that_hides_host_names_hides_them_in_the_figure_and_on_a_phone(service):
    results = [each for name in ("secret-1", "secret-2") for each in measured({"off": 100, "on": 80}, machine=name)]
    document = shared(service, store(service, results))
    assert document["parts"][0]["narrow"]["layout"]["annotations"]
    assert document["answer"]["figure"]["number"] == "20%"
    assert "secret" not in str(document)


def test_dates_are_in_the_readers_zone_but_a_bare_date_keeps_its_day(service):
    for date in ("2026-03-01", "2026-03-03T12:00:00Z", "2026-03-05T23:30:00Z"):
        store(service, measured({"off": 100, "default": 90}, date=date))
    settled(service)

    def dates(zone):
        return [each["place"] for each in part(view(service, "history", tz=zone), "Cost over time")["rows"]]

    assert dates("Pacific/Auckland") == ["2026-03-01", "2026-03-03", "2026-03-06"]
    assert dates("America/New_York") == dates("nowhere") == ["2026-03-01", "2026-03-03", "2026-03-05"]


def test_runs_that_look_alike_are_told_apart_in_the_picker(service):
    for level in (70, 80, 90):
        store(service, measured({"off": 100, "default": level}), name="nightly")
    labels = [each["label"] for each in view(service, "compare")["choices"][0]["options"]]
    assert len(set(labels)) == 3


def test_the_overview_leads_with_the_machines_own_mitigations_once_those_are_measured(service):
    store(service, measured({"as-is": 100, "ssbd": 10}, workload="syscall"), "as-is")
    store(service, measured({"as-is": 100, "ssbd": 95}, noise=0.0001, workload="nginx"), "as-is")
    settled(service)
    first = view(service, "overview")
    assert (first["is_first_visit"], first["answer"]["figure"]["number"]) == (True, "5%")
    assert "not the whole cost" in [each["label"] for each in first["answer"]["caveats"]]

    store(service, measured({"off": 100, "default": 80}))
    settled(service)
    later = view(service, "overview")
    assert (later["is_first_visit"], later["answer"]["figure"]["number"]) == (False, "20%")
    *_, extra, micro = later["answer"]["details"]
    assert "ssbd costs 5%" in extra
    assert re.search("microbenchmarks, which overstate.*ssbd costs 90%", micro)
    assert [[row["drawn"] for row in each["rows"]] for each in later["parts"]] == [["20%"], ["5%"], ["90%"]]
    assert follow(service, later["links"][0]["link"])["title"] == "Which setting to take"


def test_a_page_about_one_machine_names_it_and_the_others(service):
    results = [each for name in ("a", "b") for each in measured({"off": 100, "default": 80}, machine=name)]
    run_id = store(service, results)
    settled(service)
    assert view(service, "oltp", machine="b")["notices"] == [
        "This is b alone, of 2 machines that ran pgbench. See Cross-CPU for others."
    ]
    assert view(service, "cross-cpu")["answer"]["details"][0].startswith("The data cannot tell whether it fares best")
    for name in ("advice", "capacity"):
        assert view(service, name, run=run_id, machine="b")["subtitle"].startswith("For b · ")


def test_a_large_fleet_is_ranked_by_its_two_ends_and_mapped_by_group(service):
    fleet = [measured({"off": 100, "default": 50 + number}, 3, machine=f"m{number}") for number in range(45)]
    store(service, [result for results in fleet for result in results])
    settled(service)
    document = view(service, "cross-cpu")
    ranking = part(document, "Each machine")
    assert len(ranking["rows"]) == 45
    assert ranking["figure"]["layout"]["yaxis"]["ticktext"] == [f"m{each}" for each in (*range(30), *range(35, 45))]
    (cell,) = part(document, "Every workload on every microarchitecture")["rows"]
    assert part(follow(service, cell["link"]), "The figure")["rows"][0]["value"] == cell["value"]
    assert len(part(view(service, "cross-cpu", group="machine"), "Every workload on every machine")["rows"]) == 45


def test_the_overview_does_not_reassure_while_a_microbenchmark_shows_a_cost(service):
    store(service, measured({"as-is": 100, "ssbd": 100}, noise=0.0001), "as-is")
    store(service, measured({"as-is": 100, "ssbd": 10}, workload="syscall"), "as-is")
    settled(service)
    answer = view(service, "overview")["answer"]
    assert "For syscall, ssbd costs 90%" in answer["headline"]
    assert "overstates" in answer["trust"]["text"]
