"""Asking the forms for a number of rounds, a precision or a time."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import add_workload, choose_own_settings, visit
from tests.service.scripted_agent import ScriptedAgent
from tests.service.test_previews import WORKLOADS, measure
from tests.support.service import ServiceClient


def test_the_form_states_time_and_precision_whichever_is_asked(page: Page, bare_service: ServiceClient):
    agent = ScriptedAgent(bare_service)
    agent.poll(workloads=WORKLOADS)
    visit(page, bare_service, f"/runs/new?machines={agent.name}")
    choose_own_settings(page)
    add_workload(page, "in-turns")
    plan = page.get_by_role("region", name="Plan")
    for words in ("for 20 rounds", "It is not known yet how noisy in-turns", "take turns in slices"):
        expect(plan).to_contain_text(words)

    page.get_by_role("radio", name="To a precision").check()
    expect(plan).to_contain_text("At least")
    page.get_by_label("Until within").fill("")
    expect(plan).to_contain_text("Give the precision.")
    expect(plan.get_by_role("button", name="Start run")).to_be_disabled()

    measure(agent, rounds=10)
    page.get_by_label("Until within").fill("1")
    expect(plan).to_contain_text("Time: Probably")
    expect(plan).to_contain_text("It aims at ±1%. By this machine's earlier runs")

    page.get_by_role("radio", name="For a time").check()
    page.get_by_label("Minutes", exact=True).fill("30")
    page.get_by_text("More options").click()
    page.get_by_label("Take turns in short slices").uncheck()
    expect(plan).to_contain_text("Each trial is one long block.")
    plan.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("region", name="Progress")).to_be_visible()
    agent.do(agent.poll(workloads=WORKLOADS) | {"trials": []})

    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("radio", name="For a time")).to_be_checked()
    expect(page.get_by_label("Minutes", exact=True)).to_have_value("30")
    expect(page.get_by_label("Take turns in short slices")).not_to_be_checked()


def test_a_schedule_keeps_rounds_that_were_not_given(page: Page, bare_service: ServiceClient):
    agent = ScriptedAgent(bare_service)
    bare_service.api.post("/schedules", json={"name": "nightly", "on_change": True, "run": agent.request(rounds=None)})
    visit(page, bare_service, "/schedules")
    card, dialog = page.get_by_role("region", name="nightly"), page.get_by_role("dialog")
    card.get_by_role("button", name="Edit").click()
    dialog.get_by_label("Take turns in short slices").uncheck()
    dialog.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("the usual rounds of as-is and as-is-again, in long blocks")

    card.get_by_role("button", name="Edit").click()
    dialog.get_by_role("radio", name="For a time").check()
    expect(dialog).to_contain_text("Each trial is one long block.")
    dialog.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("10 min of as-is")
