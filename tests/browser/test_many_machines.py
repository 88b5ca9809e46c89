"""A machine far down a long list can be found and chosen, and no page asks for the list. The fleet is synthetic."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.service.scripted_agent import ScriptedAgent
from tests.support.many_machines import enrol_like, machine, upload_machines

MACHINES, LAST = 105, machine(104)


@pytest.fixture(scope="module")
def fleet(bare_service):
    upload_machines(bare_service, range(MACHINES))
    enrol_like(bare_service, ScriptedAgent(bare_service), range(MACHINES))
    return bare_service


@pytest.fixture(autouse=True)
def no_whole_list(page: Page):
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    yield
    assert [each for each in asked if each.endswith(("/api/v1/machines", "/run-facets"))] == []


def find_the_last(page: Page, label: str):
    field = page.get_by_label(label, exact=True).and_(page.locator("input"))
    field.click()
    expect(page.get_by_role("option", name="more. Type to narrow them down.")).to_be_visible()
    expect(page.get_by_role("option", name=LAST)).to_have_count(0)
    field.press_sequentially("104")
    page.get_by_role("option", name=LAST).click()
    return field


def test_in_a_view_and_in_the_archive(page: Page, fleet):
    visit(page, fleet, "/oltp")
    expect(page).to_have_url(re.compile("machine=node-000"))
    field = find_the_last(page, "Machine")
    expect(page.get_by_text(f"This is {LAST} alone")).to_be_visible()
    expect(field).to_have_value(LAST)
    page.go_back()
    expect(field).to_have_value(machine(0))

    page.goto(f"{fleet.url}/runs")
    find_the_last(page, "Machine")
    expect(page).to_have_url(re.compile(f"machine={LAST}"))
    page.get_by_label("Choose no machine").click()
    expect(page).to_have_url(f"{fleet.url}/runs")


def test_for_a_new_run_by_name_and_by_label(page: Page, fleet):
    visit(page, fleet, "/runs/new")
    find_the_last(page, "By name")
    expect(page.get_by_role("checkbox", name=LAST)).to_be_checked()
    expect(page.get_by_text(f"{LAST} cannot measure this yet")).to_be_visible()

    page.goto(f'{fleet.url}/runs/new?labels=["fleet"]')
    expect(page.get_by_text(f"The labels choose {MACHINES} machines.")).to_be_visible()
    expect(page.get_by_role("checkbox", name="node-")).to_have_count(20)


def test_for_a_schedule_and_an_alias(page: Page, fleet):
    visit(page, fleet, "/schedules")
    page.get_by_role("button", name="New schedule").first.click()
    find_the_last(page, "Machines")
    expect(page.get_by_role("dialog").locator(".mantine-Pill-root")).to_contain_text([LAST])

    page.goto(f"{fleet.url}/cross-cpu")
    page.get_by_role("button", name="Declare names the same").click()
    page.get_by_label("Kind").select_option("machine")
    find_the_last(page, "These")
    page.get_by_label("Are the same as").and_(page.locator("input")).fill("spare")
    page.get_by_role("button", name="Declare", exact=True).click()
    expect(page.get_by_text(f"The machine {LAST} is shown as spare.")).to_be_visible()
