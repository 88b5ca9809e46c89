"""From the fleet's total to one machine's estimate. The machines are scripted, and their figures synthetic."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.browser.plotted import serious_violations
from tests.estimates.synthetic_twins import Twin, rates

MARKUP = "<b>bold</b>.service"


def test_the_total_leads_to_each_machines_estimate(page: Page, bare_service):
    lab, live, idle = (Twin(bare_service, "6.1.0-1", name, use="trusted") for name in ("lab", "db7", "db8"))
    lab.calibrate(rounds=2)
    lab.measure()
    live.observe(rates(50_000, busy=4), [(MARKUP, "service", 40_000)])
    answer = page.get_by_role("region", name="Answer")

    visit(page, bare_service, "/")
    page.get_by_role("link", name="Fleet cost").click()
    expect(answer).to_contain_text("Incomplete: 1 of 3 machines has no known cost.")
    expect(page.get_by_role("row", name="db8")).to_contain_text("has not been observed")
    page.get_by_label("Price of a core").fill("100")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Money to win back")).to_contain_text("unknown")
    assert serious_violations(page) == []
    page.get_by_label("Assume that other twins run").select_option("pgbench")
    expect(answer).to_contain_text("Estimated on 2 machines")

    page.get_by_role("link", name="Each machine's estimate").click()
    page.get_by_role("link", name="db7", exact=True).click()
    expect(answer).to_contain_text("an estimate, not a measurement")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    for each in (lab, live, idle):
        each.agent.http.close()
