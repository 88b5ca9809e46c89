"""Where the dashboard says that an agent, or the service, needs an upgrade."""

from playwright.sync_api import expect

from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.browser.dashboard import visit
from tests.service.scripted_agent import ScriptedAgent


def test_the_list_the_machine_and_its_waiting_run_name_the_upgrade(page, bare_service):
    older, newer = ScriptedAgent(bare_service, "older"), ScriptedAgent(bare_service, "newer")
    run_id = older.start_run()
    older.poll_as(PROTOCOL_VERSION - 1)
    newer.poll_as(PROTOCOL_VERSION + 1)

    visit(page, bare_service, "/machines")
    expect(page.get_by_text("needs upgrade", exact=True)).to_be_visible()
    expect(page.get_by_text("service needs upgrade", exact=True)).to_be_visible()
    expect(page.get_by_role("status").filter(has_text="on older")).to_contain_text("mitigauge add-machine")

    page.get_by_role("link", name="older", exact=True).click()
    expect(page.get_by_role("status", name="Upgrade the agent").locator("pre")).to_have_text("mitigauge add-machine")
    expect(page.get_by_role("link", name="Measure this machine")).to_be_hidden()

    page.goto(f"{bare_service.url}/machines/{newer.machine_id}")
    expect(page.get_by_role("status", name="Upgrade the service")).not_to_contain_text("add-machine")

    page.goto(f"{bare_service.url}/runs/{run_id}")
    expect(page.get_by_role("region", name="Progress")).to_contain_text("Waiting for an upgrade. The agent on older")
