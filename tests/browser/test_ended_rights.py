"""What the dashboard shows of a disabled colleague's link and schedule."""

from playwright.sync_api import expect

from tests.browser.dashboard import visit
from tests.schedules.scheduling import Schedules
from tests.serve.stored_runs import store_run
from tests.service.scripted_agent import ScriptedAgent
from tests.support.people import Colleague


def test_the_link_is_listed_as_ended_and_the_schedule_is_taken_over(page, bare_service):
    service, maker, schedules = bare_service, Colleague(bare_service, "runner"), Schedules(bare_service)
    maker.api.post("/shares", json={"run_id": store_run(service)}).raise_for_status()
    schedule = schedules.add(ScriptedAgent(service).request(), by=maker.api)
    service.api.patch(f"/users/{maker.id}", json={"disabled": True}).raise_for_status()

    visit(page, service, "/saved")
    expect(page.get_by_role("row").filter(has_text=maker.name)).to_contain_text(f"ended{maker.name} was disabled.")

    page.goto(f"{service.url}/schedules")
    card = page.get_by_role("region", name=schedule["name"])
    expect(card).to_contain_text("It starts no run by itself until someone takes it over.")
    card.get_by_role("button", name="Take over").click()
    expect(page.get_by_role("dialog")).to_contain_text("It reboots nothing.")
    page.get_by_role("button", name="Take over and resume").click()
    expect(card).to_contain_text("Owned by admin. Next:")
    service.api.delete(f"/schedules/{schedule['id']}").raise_for_status()
