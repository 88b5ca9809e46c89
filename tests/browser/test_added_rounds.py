"""Adding rounds on a run's page, and the noise control's line there and in the report. All figures are synthetic."""

from playwright.sync_api import Page, expect

from tests.browser.dashboard import synthetic_rounds, upload
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import Haswell
from tests.support.service import ServiceClient


def test_the_suggested_rounds_are_previewed_and_two_clicks_add_them_once(page: Page, bare_service: ServiceClient):
    machine, api = Haswell(ScriptedAgent(bare_service, "noisy"), noise=0.08), bare_service.api
    # The seed and the name fix the order of the trials, and so which side gets which noise.
    route = f"/runs/{machine.start(find_costs=None, settings=['default', 'no-pti'], rounds=4, seed=1)}"
    machine.do_all()
    suggested = api.post(f"{route}/rounds/estimate", json={}).json()["suggested_rounds"]
    assert f"mitigauge extend {route[6:14]}" in bare_service.cli("show", route[6:]).stdout
    page.goto(bare_service.sign_in_link())
    page.goto(bare_service.url + route)
    page.get_by_role("button", name="Add rounds").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Rounds to add")).to_have_value(str(suggested))
    dialog.get_by_label("Rounds to add").fill("6")
    expect(dialog).to_contain_text("13 reboots")
    dialog.get_by_role("button", name=f"Start: reboot and weaken {machine.agent.name}").dblclick()
    expect(page.get_by_role("heading", name="Progress")).to_be_visible()
    assert [len(job["trials"]) for job in machine.do_all()] == [12]
    expect(page.get_by_role("region", name="Answer")).to_contain_text("Rounds were added to the finished run")
    expect(page.get_by_role("button", name="Add rounds")).to_be_visible()


def test_the_noise_control_is_one_line_until_its_rows_are_asked_for(page: Page, bare_service: ServiceClient):
    sides = {"as-is": [100, 101, 100, 99], "as-is-again": [101, 100, 99, 100], "retpoline": [90, 92, 90, 88]}
    route = upload(bare_service, "noise", [row for each in sides.items() for row in synthetic_rounds(*each)], "as-is")
    line = "The noise control behaved: its interval holds 1."
    page.goto(bare_service.sign_in_link())
    page.goto(bare_service.url + route)
    expect(page.get_by_role("region", name="Answer")).to_contain_text(line)
    expect(page.get_by_role("button", name="Add rounds")).to_have_count(0)
    details = page.get_by_role("tabpanel")
    expect(details).to_contain_text("Retpoline on")
    expect(details).not_to_contain_text("As is, again")
    page.get_by_role("tab", name="comparisons").click()
    expect(details.get_by_role("row")).to_have_count(2)
    page.get_by_role("switch", name="Show the noise control").click()
    expect(details.get_by_role("row")).to_have_count(3)
    page.get_by_role("tab", name="charts").click()
    expect(details).to_contain_text("As is, again")

    for control in (True, False):
        report = bare_service.api.get("/views/run/report", params={"run": route[6:], "control": control})
        assert line in report.raise_for_status().text
        view = bare_service.api.get("/views/run", params={"run": route[6:], "control": control})
        assert ("as-is-again" in view.raise_for_status().text) == control
