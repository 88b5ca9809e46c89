"""A runner observes a machine from its page, and schedules that. The rates are synthetic."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.browser.plotted import serious_violations
from tests.service.scripted_agent import ScriptedAgent
from tests.support.service import ServiceClient


def test_from_consent_to_rates_and_a_schedule(page: Page, bare_service: ServiceClient):
    agent, rates = ScriptedAgent(bare_service), page.get_by_role("region", name="Rates")
    visit(page, bare_service, f"/machines/{agent.machine_id}")
    expect(rates).to_contain_text("allow_observing = true")
    expect(rates.get_by_role("button", name="Observe")).to_have_count(0)

    agent.allow_observing()
    page.reload()
    rates.get_by_label("Seconds to count").fill("5")
    rates.get_by_role("button", name="Observe").click()
    expect(rates).to_contain_text("An observation of 5 s is waiting")
    agent.report_observation(agent.poll_lightly()["observation"]).raise_for_status()
    expect(rates.get_by_role("row", name="postgresql.service")).to_contain_text("100,000")
    expect(rates).to_contain_text("System calls120,000")
    expect(rates).to_contain_text("Not counted: VM exits. No KVM.")
    assert serious_violations(page) == []

    page.goto(f"{bare_service.url}/schedules")
    page.get_by_role("button", name="New schedule").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("hourly")
    dialog.get_by_label("An observation").check()
    dialog.get_by_role("combobox", name="Machines").click()
    page.get_by_role("option", name=agent.name).click()
    dialog.get_by_label("Name").click()
    dialog.get_by_role("button", name="Save").click()
    card = page.get_by_role("region", name="hourly")
    expect(card).to_contain_text(f"An observation of {agent.name}, for 60 s.")
    card.get_by_role("button", name="Observe now").click()
    dialog.get_by_role("button", name="Start observing").click()
    expect(card).to_contain_text("1 waiting")
