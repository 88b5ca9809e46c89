"""New run starts from the question. The machines are scripted, so nothing reboots."""

import re

import pytest
from playwright.sync_api import Locator, Page, expect

from tests.browser.dashboard import choose_own_settings, visit
from tests.browser.plotted import serious_violations
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import Haswell
from tests.support.service import ServiceClient

RUN_PAGE = re.compile(r"/runs/[0-9a-f-]{36}$")


@pytest.fixture
def willing(bare_service: ServiceClient) -> str:
    """The name of one of several machines that may be rebooted."""
    return [Haswell(ScriptedAgent(bare_service)) for _ in range(2)][-1].agent.name


def plan_of(page: Page) -> Locator:
    return page.get_by_role("region", name="Plan")


def started(page: Page, service: ServiceClient) -> dict:
    """The run whose page opens."""
    expect(page).to_have_url(RUN_PAGE)
    return service.api.get(page.url.removeprefix(service.url)).json()


def tab_to(page: Page, target: Locator) -> None:
    expect(target).to_be_enabled()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The keyboard does not reach {target}.")


def test_all_mitigations_start_in_three_clicks_from_the_overview(page: Page, bare_service: ServiceClient, willing):
    page.set_viewport_size({"width": 1280, "height": 800})
    visit(page, bare_service, "/")
    page.evaluate("window.clicks = 0; addEventListener('pointerdown', () => window.clicks++, true)")
    page.get_by_role("main").get_by_role("link", name="New run").first.click()
    expect(page.get_by_role("radio", name="What do all mitigations cost here?")).to_be_checked()
    page.get_by_role("checkbox", name=willing).check()
    start = plan_of(page).get_by_role("button", name=f"Start: reboot and weaken {willing}")
    expect(plan_of(page)).to_contain_text(re.compile(f"reboots.*{willing} will be weakened.*is restored"))
    for part in (start, page.get_by_label("Rounds", exact=True)):
        expect(part).to_be_in_viewport(ratio=1)
    assert serious_violations(page) == []
    start.click()
    run = started(page, bare_service)
    assert (run["machines"], run["settings"], run["baseline"]) == ([willing], ["default", "off"], "default")
    assert page.evaluate("window.clicks") == 3

    bare_service.api.post(f"/runs/{run['id']}/cancel").raise_for_status()
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("radio", name="What do all mitigations cost here?")).to_be_checked()
    expect(page.get_by_label("Name", exact=True)).to_have_value("")


@pytest.mark.refusals(422)  # the form also asks for estimates of what is only half entered
def test_a_phone_and_a_keyboard_alone_will_do(page: Page, bare_service: ServiceClient, willing):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    visit(page, bare_service, f'/runs/new?machines=["{willing}"]')
    tab_to(page, page.get_by_role("radio", name="What do all mitigations cost here?"))
    for key, heading in [("ArrowUp", "Settings"), ("ArrowDown", "Workload")]:
        page.keyboard.press(key)
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert serious_violations(page) == []
    tab_to(page, page.get_by_role("combobox", name="Workload"))
    page.keyboard.type("tpch")
    tab_to(page, page.get_by_role("radio", name="A number of rounds"))
    page.keyboard.press("ArrowUp")
    tab_to(page, page.get_by_label("Minutes", exact=True))
    page.keyboard.type("1,000")
    tab_to(page, plan_of(page).get_by_role("button", name="Start: reboot and weaken"))
    page.keyboard.press("Enter")
    again = started(page, bare_service)["again"]
    assert (again["workloads"][0]["name"], again["time_seconds"]) == ("tpch", 60_000)


def test_a_machine_that_may_not_reboot_says_so_and_offers_the_rest(page: Page, bare_service: ServiceClient):
    closed = Haswell(ScriptedAgent(bare_service), policy={}).agent.name
    bare_service.api.post("/settings", json={"name": "lean", "arguments": "mds=off"}).raise_for_status()
    visit(page, bare_service, f"/runs/new?machines={closed}")
    expect(page.get_by_role("status", name=f"{closed} cannot measure this yet")).to_contain_text("allow_reboot = true")
    expect(plan_of(page).get_by_role("button", name="Start")).to_be_disabled()
    assert serious_violations(page) == []

    page.get_by_role("button", name="Measure what needs no reboot").click()
    page.get_by_text("Runtime knobs, saved settings and matrices").click()
    saved = page.get_by_role("group", name="Saved settings")
    saved.get_by_text("1 unavailable setting").click()
    expect(saved.get_by_role("checkbox", name="lean")).to_be_disabled()
    page.get_by_text("How to add a workload of your own").click()
    expect(page.get_by_text("/etc/mitigauge/workloads/sorting.toml")).to_be_visible()
    plan_of(page).get_by_role("button", name="Start run").click()
    assert started(page, bare_service)["settings"] == ["as-is", "ssbd", "stibp", "retpoline-build"]


def test_an_agent_that_is_not_root_is_not_told_to_change_its_policy(page: Page, bare_service: ServiceClient):
    machine = Haswell(ScriptedAgent(bare_service), policy={})
    machine.agent.poll(settings=machine.settings, knobs_unavailable="The agent does not run as root.")
    visit(page, bare_service, f"/runs/new?machines={machine.agent.name}")
    notice = page.get_by_role("status", name="cannot measure this yet")
    expect(notice).to_contain_text("The agent does not run as root.")
    expect(notice.get_by_role("link", name="Add machine")).to_be_visible()
    expect(notice).not_to_contain_text("policy.toml")


def test_the_full_form_keeps_what_was_entered_and_reads_it_as_typed(page: Page, bare_service: ServiceClient, willing):
    visit(page, bare_service, f"/runs/new?machines={willing}&suite=quick")
    ticked = page.get_by_role("region", name="Settings").get_by_role("checkbox", checked=True)
    for name in ("default", "off"):
        page.get_by_role("checkbox", name=name, exact=True).check()
    expect(plan_of(page)).to_contain_text("10 trials and 11 reboots")
    page.get_by_role("radio", name="Which one costs most?").check()
    expect(plan_of(page)).to_contain_text("this screens no-pti")
    choose_own_settings(page)
    expect(ticked).to_have_count(2)
    expect(plan_of(page)).to_contain_text("10 trials and 11 reboots")

    page.get_by_text("More options").click()
    budget, rounds = page.get_by_label("Time budget"), page.get_by_label("Rounds", exact=True)
    for field, typed, problem in [
        (rounds, "1.5", "The number of rounds must be a whole number from 1 to 200."),
        (budget, "1,5", "The comma in 1,5 is unclear."),
    ]:
        field.press_sequentially(typed)
        expect(field).to_have_accessible_description(re.compile(problem))
        expect(plan_of(page)).to_contain_text(problem)
        expect(plan_of(page).get_by_role("button", name="Start")).to_be_disabled()
        assert serious_violations(page) == []
        field.clear()
    with page.expect_request(lambda sent: "estimate" in sent.url and '"budget_seconds":5430' in sent.post_data):
        budget.press_sequentially("90.5")
    expect(budget).to_have_value("90.5")


@pytest.mark.refusals(404)
def test_an_address_that_names_nothing_says_so_plainly(page: Page, bare_service: ServiceClient):
    for kind in ("run", "machine"):
        visit(page, bare_service, f"/{kind}s/abc")
        expect(page.get_by_role("heading", name=f"There is no {kind} at this address")).to_be_visible()
