import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import visit
from tests.service.scripted_agent import ScriptedAgent
from tests.support.receivers import SECRET, webhook_receiver
from tests.support.ticking import unique
from tests.support.waiting import wait_until


@pytest.mark.refusals(422)
def test_an_admin_schedules_a_run_and_follows_its_alert_to_a_webhook(page, ticking_service):
    service, agent, name = ticking_service, ScriptedAgent(ticking_service), unique("<b>weekly</b>")
    suite = {"name": unique("suite"), "workloads": [{"name": "tpch"}]}
    service.api.post("/suites", json=suite).raise_for_status()
    dialog = page.get_by_role("dialog")

    def press(label, within=dialog):
        within.get_by_role("button", name=label, exact=True).click()

    def choose(label, option):
        dialog.get_by_label(label, exact=True).fill(option)
        page.get_by_role("option", name=option, exact=True).click()
        dialog.get_by_role("heading").click()

    with webhook_receiver() as hook:
        hook.status = 503
        visit(page, service, "/alerts")
        press("Add destination", page)
        dialog.get_by_label("Name").fill("pager")
        dialog.get_by_label("URL").fill("syslog://")
        press("Save")
        expect(dialog).to_contain_text("A destination starts with")
        dialog.get_by_label("URL").fill(hook.url)
        press("Save")
        expect(dialog).to_be_hidden()

        page.goto(f"{service.url}/schedules")
        press("New schedule", page)
        dialog.get_by_label("Name").fill(name)
        dialog.get_by_label("Cron expression").fill("0 25 * * *")
        expect(dialog).to_contain_text("Bad hour")
        dialog.get_by_label("Cron expression").fill("0 3 29 2 *")
        choose("Time zone", "Europe/Paris")
        choose("Machines", agent.name)
        dialog.get_by_label("Suite").select_option(suite["name"])
        choose("Settings", "as-is")
        expect(dialog).to_contain_text("It reboots nothing.")
        press("Save")
        card = page.get_by_role("region", name=name)
        expect(card).to_contain_text("At 03:00 on February 29 (Europe/Paris)")
        press("Edit", card)
        dialog.get_by_label("Rounds", exact=True).fill("2")
        press("Save")
        expect(card).to_contain_text("2 rounds of as-is")
        press("Run now", card)
        press("Start run")
        agent.do(wait_until(agent.poll))
        press("Pause", card)
        expect(card).to_contain_text("paused")
        expect(card).to_contain_text("Started by admin")
        press("Delete", card)
        press("Delete it")
        expect(card).to_have_count(0)

        page.goto(f"{service.url}/alerts")
        row = page.get_by_role("row").filter(has_text=f"Run finished: {name}")
        expect(row).to_contain_text("503")
        hook.status = 200
        press("Try again now", row)
        expect(row.get_by_text("sent", exact=True)).to_be_visible()
        assert SECRET not in page.content()
        press("Delete", page)
        press("Delete it")
        expect(page.get_by_text("alerts are only listed here")).to_be_visible()
