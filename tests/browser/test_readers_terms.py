"""The pages take a reader's own words, time zone and addresses."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import synthetic_rounds, upload, visit
from tests.browser.dialogs import press
from tests.browser.plotted import serious_violations
from tests.schedules.scheduling import Schedules
from tests.service.scripted_agent import ScriptedAgent
from tests.support.receivers import SECRET, webhook_receiver
from tests.support.ticking import sql
from tests.support.waiting import wait_until


@pytest.fixture
def page(page: Page) -> Page:
    """Its reader is in Tokyo."""
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    return page


def test_the_archive_and_the_audit_log_are_searched(page, ticking_service):
    service = ticking_service
    upload(service, "Übersicht", synthetic_rounds("off", [1.0], date="2020-05-02T23:30:00Z"))
    wait_until(lambda: service.api.get("/runs", params={"until": "2020-12-31"}).json())
    visit(page, service, "/runs?q=ubersicht&since=2020-05-03&until=2020-05-03")
    expect(page.get_by_role("row").filter(has_text="Übersicht")).to_contain_text("2020-05-03")
    expect(page.get_by_label("Measured since")).to_be_visible()

    page.goto(f"{service.url}/audit")
    page.get_by_label("User").fill("ADM")
    page.get_by_label("Action").fill("uploaded")
    expect(page.locator("tbody tr")).to_contain_text(["Uploaded results"])
    expect(page.locator("tbody tr")).to_have_count(1)
    assert serious_violations(page) == []


def test_a_schedule_is_told_in_the_readers_time_and_may_follow_only_changes(page, ticking_service):
    schedules, dialog = Schedules(ticking_service), page.get_by_role("dialog")
    run = ScriptedAgent(ticking_service).request(workloads=[{"name": "tpch"}, {"name": "tpch", "params": {"scale": 2}}])
    schedule = schedules.add(run)
    card = page.get_by_role("region", name=schedule["name"])
    visit(page, ticking_service, "/schedules")

    press(card, "Edit")
    dialog.get_by_label("Time zone", exact=True).fill("new york")
    page.get_by_role("option", name="America/New York").click()
    page.mouse.click(5, 5)
    dialog.get_by_role("button", name="Remove: The workload tpch (").click()
    expect(dialog).to_contain_text("5:00 PM your time")
    assert serious_violations(page) == []
    press(dialog, "Save")
    expect(card).to_contain_text(re.compile(r"5:00.PM your time \(\w+ 3:00.AM in America/New York\)"))
    assert len(schedules.view(schedule)["run"]["workloads"]) == 1

    press(card, "Edit")
    dialog.get_by_role("radio", name="After a machine").check()
    press(dialog, "Save")
    press(card, "Pause")
    expect(card).to_contain_text("admin paused it.")
    press(card, "Resume")
    expect(dialog).to_contain_text("It reboots nothing.")
    press(dialog, "Resume it")
    expect(card).not_to_contain_text("paused")
    assert [schedules.view(schedule)[field] for field in ("cron", "due_at", "on_change")] == [None, None, True]


def test_a_webhook_is_taken_as_typed_and_a_lost_key_is_explained_once(page, ticking_service):
    service, dialog = ticking_service, page.get_by_role("dialog")
    destinations, log = (page.get_by_role("region", name=name) for name in ("Destinations", "Latest alerts"))
    with webhook_receiver() as hook:
        hook.status, path = 403, f"/hooks?key={SECRET}"
        url = f"http://127.0.0.1:{hook.port}{path}"
        visit(page, service, "/alerts")
        press(page, "Add destination")
        dialog.get_by_label("Name").fill("pager")
        dialog.get_by_label("URL").fill(url)
        assert dialog.get_by_label("URL").get_attribute("type") != "password"
        press(dialog, "Save")
        press(page, "Send a test")
        expect(log).to_contain_text("403")
        assert [each["path"] for each in hook.requests] == [path]

        second = service.api.post("/alert-destinations", json={"name": "chat", "url": url}).json()
        sql(service, "UPDATE alert_destinations SET encrypted_url = 'under another key'")
        service.api.post(f"/alert-destinations/{second['id']}/test").raise_for_status()
        wait_until(lambda: service.api.get("/alerts").json()[0]["deliveries"][0]["problem"])
    page.reload()
    expect(log).to_contain_text("Its key is missing.")
    expect(page.get_by_text("If the key is lost")).to_have_count(1)
    expect(destinations).to_contain_text("chat and pager")
    expect(destinations).not_to_contain_text("undelivered")
    assert SECRET not in page.content()
    assert serious_violations(page) == []
