"""An admin revokes a machine's agent and removes the machine, on its page."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.browser.plotted import serious_violations
from tests.service.scripted_agent import ScriptedAgent
from tests.support.service import ServiceClient


def test_each_asks_first_and_the_results_stay(page: Page, bare_service: ServiceClient):
    agent, dialog = ScriptedAgent(bare_service), page.get_by_role("dialog")
    ScriptedAgent(bare_service)
    agent.start_run()
    job = agent.poll()
    visit(page, bare_service, f"/machines/{agent.machine_id}")
    expect(page.get_by_role("button", name="Remove the machine")).to_be_disabled()
    expect(page.get_by_text("How to add a workload of your own")).to_be_visible()
    agent.do(job)
    page.reload()

    page.get_by_role("button", name="Revoke the agent").click()
    assert agent.poll() is None
    dialog.get_by_role("button", name="Revoke the agent").click()
    expect(page.get_by_text("Its agent was revoked")).to_be_visible()
    expect(page.get_by_role("link", name="Measure this machine")).to_have_count(0)
    assert agent.poll_as(1).status_code == 401
    assert serious_violations(page) == []

    page.get_by_role("button", name="Remove the machine").click()
    dialog.get_by_role("button", name="Remove the machine").click()
    expect(page.get_by_role("row").filter(has_text=agent.name)).to_contain_text("no agent")
    page.get_by_role("link", name=agent.name).click()
    expect(page.get_by_role("region", name="Runs")).to_contain_text(f"tpch on {agent.name}")
