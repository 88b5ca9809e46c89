"""Real runs on the local agent, from the browser."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import (
    add_workload,
    bar_names,
    chart,
    choose_own_settings,
    click_mark,
    go_to,
    read_mark,
    unfold,
    visit,
)
from tests.support.service import ServiceClient

RUN_MS = 300_000


def as_shown(comparison: dict) -> object:
    """Three decimals, or three digits where a number is very large."""
    return pytest.approx([comparison[name] for name in ("ratio", "ci_low", "ci_high")], abs=0.00051, rel=0.005)


def test_a_run_from_the_form_ends_in_charts_of_its_comparisons(page: Page, service: ServiceClient):
    page.goto(service.sign_in_link())
    go_to(page, "Start a run")
    choose_own_settings(page)
    page.get_by_role("checkbox", name="local", exact=True).check()
    add_workload(page, "pgbench", scale="1", seconds="1")
    add_workload(page, "tpch", scale="0.01", samples="1")
    page.get_by_role("checkbox", name="as-is", exact=True).check()
    page.get_by_role("checkbox", name="as-is-again").check()
    page.get_by_label("Rounds", exact=True).fill("3")
    plan = page.get_by_role("region", name="Plan")
    expect(plan).to_contain_text(re.compile(r"About \d+ (s|min)6 trials"))
    plan.get_by_role("button", name="Start run").click()

    progress = page.get_by_role("region", name="Progress")
    expect(progress).to_contain_text(re.compile(r"[1-5] of 6 trials done.*left"), timeout=RUN_MS)
    expect(progress.get_by_role("log")).to_contain_text("as-is")
    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("Restored: the state of local after the run equals", timeout=RUN_MS)
    expect(progress).to_be_hidden()

    run_id = page.url.rpartition("/")[2]
    assert service.api.get(f"/runs/{run_id}").json()["state"] == "finished"
    comparisons = [
        each for each in service.api.get(f"/runs/{run_id}/comparisons").json()["comparisons"] if each["primary"]
    ]
    (pgbench,) = (each for each in comparisons if each["workload"] == "pgbench")
    queries = {each["params"]["query"]: each for each in comparisons if each["workload"] == "tpch"}

    oltp, olap = chart(page, "OLTP by size"), chart(page, "OLAP by query")
    assert bar_names(oltp) == ["scale 1"]
    assert read_mark(oltp, 0) == as_shown(pgbench)
    by_cost = sorted(queries, key=lambda query: queries[query]["ratio"])
    assert bar_names(olap) == [f"query {query}" for query in by_cost]
    for place, query in enumerate(by_cost):
        assert read_mark(olap, place) == as_shown(queries[query]), f"query {query}"

    page.get_by_role("tab", name="trials").click()
    page.get_by_role("button", name="Round 1, as-is-again").click()
    workloads = page.get_by_role("group", name="Workloads")
    expect(workloads.get_by_role("row").filter(has_text="pgbench")).to_contain_text(re.compile(r"\d+ × postgres"))
    output = workloads.get_by_role("link", name="Kept output").first.get_attribute("href")
    assert "tps = " in page.request.get(f"{service.url}{output}").text()

    page.get_by_role("tab", name="charts").click()
    click_mark(oltp, 0)
    times = unfold(page, "User and system time").get_by_role("row")
    expect(times.last).to_contain_text(re.compile(r"as-is-again[\d.]+ s .*[\d.]+%"))
    expect(page.get_by_role("region", name="How the two states differ")).to_contain_text("states are the same")
    output = unfold(page, "Trials").get_by_role("link", name="Raw output").first.get_attribute("href")
    assert "tps = " in page.request.get(f"{service.url}{output}").text()

    page.get_by_role("link", name="The run").click()
    page.get_by_role("button", name="Run again").click()
    expect(plan).to_contain_text("6 trials")
    with page.expect_request("**/runs/estimate") as asked:
        page.reload()
    # The same series, or the new run would start a history of its own.
    repeated = service.api.post("/runs", json=asked.value.post_data_json).raise_for_status().json()
    service.api.post(f"/runs/{repeated['id']}/cancel").raise_for_status()
    assert repeated["again"] == service.api.get(f"/runs/{run_id}").json()["again"]


def test_a_running_run_is_found_at_once_and_can_be_cancelled(page: Page, service: ServiceClient):
    workloads = [{"name": "pgbench", "params": {"scale": 1, "seconds": 600}}]
    request = {"name": "A long one", "machines": ["local"], "settings": ["as-is"], "workloads": workloads}
    run_id = service.api.post("/runs", json=request).raise_for_status().json()["id"]
    try:
        service.wait_for_run(run_id, ["running"])
        page.goto(service.sign_in_link())
        page.get_by_role("region", name="A long one").get_by_role("link", name="Watch this run").click()
        page.get_by_role("button", name="Cancel", exact=True).click()
        page.get_by_role("button", name="Cancel the run").click()
        expect(page.get_by_text("This run was cancelled after 0 of 5 trials")).to_be_visible(timeout=RUN_MS)
        expect(page.get_by_role("region", name="Answer")).to_contain_text("Restored:")
        assert service.api.get(f"/runs/{run_id}").json()["state"] == "cancelled"
    finally:
        service.api.post(f"/runs/{run_id}/cancel")  # other tests need the machine


@pytest.mark.refusals(422)
def test_the_form_shows_a_refusal_and_survives_a_reload(page: Page, service: ServiceClient):
    visit(page, service, "/runs/new?machines=local")
    choose_own_settings(page)
    add_workload(page, "pgbench", scale="huge")
    plan = page.get_by_role("region", name="Plan")
    expect(plan).to_contain_text("scale must be a whole number")
    expect(plan.get_by_role("button", name="Start run")).to_be_disabled()

    page.get_by_role("button", name="Remove pgbench").click()
    add_workload(page, "pgbench", scale="1", seconds="5", transactions="100")
    add_workload(page, "pgbench", scale="2")
    add_workload(page, "tpch", query="1-3")
    with page.expect_request("**/runs/estimate") as asked:
        page.reload()
    assert asked.value.post_data_json["workloads"] == [
        {"name": "pgbench", "params": {"scale": "1", "transactions": "100"}},
        {"name": "pgbench", "params": {"scale": "2"}},
        {"name": "tpch", "params": {"query": "1-3"}},
    ]
    expect(page.get_by_label("seconds", exact=True).first).to_be_disabled()
    expect(plan.get_by_role("button", name="Start run")).to_be_enabled()


def test_the_form_follows_the_address(page: Page, service: ServiceClient):
    visit(page, service, "/runs/new?machines=local")
    choose_own_settings(page)
    add_workload(page, "pgbench", scale="3")
    expect(page).to_have_url(re.compile("scale"))
    go_to(page, "Start a run")
    expect(page).to_have_url(re.compile("/runs/new$"))
    expect(page.get_by_role("button", name="Remove pgbench")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("scale", exact=True).and_(page.locator("input"))).to_have_value("3")


def test_a_machine_shows_the_state_that_its_agent_observed(page: Page, service: ServiceClient):
    (machine,) = (each for each in service.api.get("/machines").json() if each["name"] == "local")
    visit(page, service, "/machines")
    page.get_by_role("link", name="local", exact=True).click()
    state = page.get_by_role("region", name="State")
    expect(state).to_contain_text(machine["state"]["kernel"])
    state.get_by_text("Each vulnerability, in plain words").click()
    shown = [row.get_by_role("cell").all_text_contents() for row in state.locator("tbody tr").all()]
    observed = machine["state"]["vulnerabilities"]
    assert sorted([status, raw] for _, status, _, raw in shown) == sorted(
        [each["status"], each["raw"]] for each in observed.values()
    )
    meltdown = state.get_by_role("row").filter(has_text="CVE-2017-5754")
    expect(meltdown).to_contain_text(observed["meltdown"]["raw"])
    expect(meltdown).to_contain_text(re.compile("read the kernel’s memory|this CPU not affected"))
