"""From the button on a machine's page to attribution, advice and capacity. The machine is scripted."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import chart, visit
from tests.browser.plotted import serious_violations
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import Haswell

_WITHOUT_STROKE = "bar => ({ x: bar.getBBox().x, width: bar.getBBox().width })"


def test_one_button_finds_the_costs_and_the_next_pages_say_what_to_do(page: Page, bare_service):
    agent = ScriptedAgent(bare_service)
    machine, answer = Haswell(agent, noise=0.001), page.get_by_role("region", name="Answer")
    visit(page, bare_service, f"/machines/{agent.machine_id}")
    page.get_by_role("link", name="Find what costs the most").click()
    expect(page.get_by_text("this screens no-pti, no-spectre-v1, no-spectre-v2, no-mds")).to_be_visible()
    page.get_by_role("button", name=f"Start: reboot and weaken {agent.name}").click()
    page.wait_for_url(re.compile(r"/runs/[0-9a-f-]{36}$"))
    route = page.url.removeprefix(bare_service.url)
    machine.do_all()
    expect(answer).to_contain_text("pti costs the most")
    expect(answer).to_contain_text("Restored")

    page.get_by_role("link", name="What costs what").click()
    expect(page.get_by_role("heading", name="What costs what")).to_be_visible()
    waterfall = bare_service.api.get(f"{route}/attribution").json()["attributions"][0]["waterfall"]
    bars = chart(page, "to “Default mitigations”").locator(".barlayer .point path")
    expect(bars).to_have_count(len(waterfall["steps"]) + 1)
    pti, mds, total = (bars.nth(place).evaluate(_WITHOUT_STROKE) for place in (0, 1, -1))
    assert pti["width"] / total["width"] == pytest.approx(
        waterfall["steps"][0]["change"] / (waterfall["ratio"] - 1), abs=0.01
    )
    assert mds["x"] == pytest.approx(pti["x"] + pti["width"], abs=2)
    assert serious_violations(page) == []

    page.get_by_role("link", name="Which setting to take").click()
    expect(answer).to_contain_text("No measured setting is shown to cover tenants sharing a core")
    page.get_by_label("Who runs code on it").select_option("trusted")
    expect(answer).to_contain_text(re.compile("Boot with .*pti=off"))

    page.get_by_role("link", name="How many machines").click()
    page.get_by_label("To", exact=True).select_option(waterfall["start"])
    page.get_by_label("Machines now").fill("2.5")
    page.keyboard.press("Tab")
    expect(answer.get_by_text("“2.5” is not a whole number")).to_be_visible()
    page.get_by_label("Machines now").fill("20")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("takes 18 in place of 20 machines")
    page.reload()
    expect(answer).to_contain_text("takes 18 in place of 20 machines")
    assert serious_violations(page) == []
