"""From a use to the change, in the dashboard. The machines are scripted, and their figures synthetic."""

from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from tests.advice.test_advice import upload
from tests.browser.dashboard import visit
from tests.browser.test_new_run import plan_of, started
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import Haswell
from tests.support.service import ServiceClient


@pytest.mark.refusals(422)
def test_a_use_chooses_the_settings_or_says_why_none(page: Page, bare_service: ServiceClient):
    name = Haswell(ScriptedAgent(bare_service)).agent.name
    visit(page, bare_service, f"/runs/new?machines={name}&suite=quick")
    page.get_by_role("radio", name="What can I safely switch off?").check()
    expect(plan_of(page)).to_contain_text("No setting is forecast to cover")
    page.get_by_role("radio", name="Only trusted software").check()
    expect(plan_of(page)).to_contain_text("off: It is the weakest that is forecast to cover this use.")
    plan_of(page).get_by_role("button", name="Reboot").click()
    run = started(page, bare_service)
    assert (run["settings"], run["again"]["for_use"]) == (["default", "off"], "trusted")


def test_the_download_is_what_the_command_prints(page: Page, bare_service: ServiceClient):
    run_id = upload(bare_service, "haswell", {"default": 1, "mitigations-off": 1.3})
    visit(page, bare_service, f"/runs/{run_id}/advice?use=trusted")
    page.get_by_label("Roll out with").select_option("grub")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download change-grub.sh").click()
    printed = bare_service.cli("advise", run_id, "--use", "trusted", "--emit", "grub").stdout
    assert Path(download.value.path()).read_text() == printed
