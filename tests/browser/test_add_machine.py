import shlex
import subprocess

import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import go_to
from tests.support.jobs import AGENT
from tests.support.service import ServiceClient


def test_a_machine_that_joins_with_the_commands_token_appears_with_its_labels(
    page: Page, bare_service: ServiceClient, agent
):
    page.goto(bare_service.sign_in_link())
    go_to(page, "Check machines")
    page.get_by_role("link", name="Add machine").click()
    page.get_by_label("Labels").first.fill("<b>Rack 7")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Make the command").click()
    expect(page.get_by_role("alert")).to_contain_text("Only the service's own host can reach")
    expect(page.get_by_text("No machine has joined")).to_be_visible()

    # Installing is for the guest tests: here the same token only enrols.
    *_, script_url, token = shlex.split(page.get_by_test_id("command").inner_text())
    assert script_url == f"{bare_service.url}/api/v1/agent/join"
    options = ["--url", bare_service.url, "--token", token, "--name", "newcomer", "--data-dir", agent.data_dir]
    subprocess.run([*AGENT, "enroll", *options], check=True)
    agent.start()
    page.get_by_role("link", name="newcomer").click()
    expect(page.get_by_role("heading", name="newcomer")).to_be_visible()
    expect(page.get_by_role("definition").filter(has_text="<b>rack 7")).to_be_visible()


@pytest.mark.refusals(422)
def test_plain_http_to_another_host_needs_the_admins_word(page: Page, bare_service: ServiceClient):
    page.goto(bare_service.sign_in_link())
    go_to(page, "Check machines")
    page.get_by_role("link", name="Add machine").click()
    page.get_by_label("This service's address").fill("http://gauge.example.org")
    page.get_by_role("button", name="Make the command").click()
    expect(page.get_by_role("alert")).to_contain_text("is not encrypted")
    expect(page.get_by_test_id("command")).to_have_count(0)
    page.get_by_label("Allow plain HTTP").check()
    page.get_by_role("button", name="Make the command").click()
    expect(page.get_by_test_id("command")).to_contain_text("--allow-http")
