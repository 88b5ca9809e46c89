"""The run page shows the service's answer, and an address goes on showing what it showed. All figures are synthetic."""

import re

from playwright.sync_api import Page, expect

from tests.browser.dashboard import chart, go_to, more_choices, visit
from tests.browser.plotted import plotted, serious_violations
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.service import ServiceClient
from tests.support.ticking import unique
from tests.support.uploads import codes, comparisons, measured, store
from tests.support.views import settled


def assert_shows_its_answer(page: Page, service: ServiceClient, run_id: str) -> None:
    answer, shown = comparisons(service, run_id)["answer"], page.get_by_role("region", name="Answer")
    expect(shown.get_by_role("heading", level=2)).to_have_text(answer["headline"])
    assert [each.get_attribute("data-caveat") for each in shown.locator("[data-caveat]").all()] == codes(answer)


def test_the_protected_side_is_said_on_the_page_and_can_be_taken_back(page: Page, bare_service: ServiceClient):
    run_id = store(bare_service, measured({"before": 377_200, "after": 433_800}, machine=unique("m")), "before")
    visit(page, bare_service, f"/runs/{run_id}")
    answer = page.get_by_role("region", name="Answer")
    for side, words in (("before", "before costs 13%"), ("", "after is 15% faster than before")):
        page.get_by_label("Protected side").select_option(side)
        expect(answer).to_contain_text(words)
        assert_shows_its_answer(page, bare_service, run_id)
    expect(answer).to_contain_text("Which side is protected?")
    assert serious_violations(page) == []


def test_an_incomplete_run_is_not_green(page: Page, bare_service: ServiceClient):
    agent = ScriptedAgent(bare_service)
    run_id, job = agent.start_run(), agent.poll()
    for trial in job["trials"]:
        if trial["setting"] == "as-is":
            agent.report(job, trial, timing(10.0)).raise_for_status()
        else:
            agent.fail(job, trial, "It did not start.")
    agent.end(job).raise_for_status()
    visit(page, bare_service, f"/runs/{run_id}")
    assert_shows_its_answer(page, bare_service, run_id)
    expect(page.get_by_role("note", name="What is missing")).to_contain_text("It did not start.")
    expect(page.get_by_text("incomplete", exact=True)).to_be_visible()
    assert serious_violations(page) == []
    go_to(page, "Browse runs")
    expect(page.get_by_role("heading", name="Archive")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text=agent.name)).to_contain_text("incomplete")


def test_an_address_stays_on_its_run_and_a_saved_view_follows_new_ones(page: Page, start_bare_service):
    service = start_bare_service()

    def add_run(level, machine):
        store(service, measured({"off": 100, "default": level}, machine=machine, params={"scale": 1}))
        settled(service)

    def shown():
        figure = chart(page, "pgbench tps")
        figure.get_by_role("button", name="Table").click()
        return [round(each, 2) for each in plotted(figure)], figure.get_by_role("columnheader").nth(3).inner_text()

    add_run(80, "first")
    visit(page, service, "/oltp")
    page.get_by_role("button", name="Save or share").click()
    expect(page.get_by_role("dialog")).to_contain_text("follows new results")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Saved.")
    page.keyboard.press("Escape")
    untouched = page.url
    more_choices(page)
    page.get_by_label("Baseline").select_option("default")
    page.wait_for_url(re.compile("baseline=default"))
    turned = page.url

    add_run(50, "first")
    add_run(70, "second")
    (saved,) = service.api.get("/saved-views").json()
    for address, kept, baseline in (
        (untouched, 0.8, "off"),
        (turned, 0.8, "default"),
        (service.url + saved["address"], 0.5, "off"),
    ):
        page.goto(address)
        assert shown() == ([kept], f"performance against {baseline}")
