import pytest
from playwright.sync_api import Page, expect

from tests.browser.dashboard import visit
from tests.support.service import ServiceClient

pytestmark = pytest.mark.refusals(401)


def test_a_used_link_says_so_and_a_token_signs_in_instead(page: Page, service: ServiceClient):
    link = service.sign_in_link()
    page.goto(link)
    page.get_by_role("button", name="Account").click()
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("expired or was already used")
    expect(page.get_by_text("mitigauge sign-in-link")).to_be_visible()
    token = page.get_by_label("Or paste an API token")
    token.fill("not-a-token")
    token.press("Enter")
    expect(page.get_by_text("This token is unknown")).to_be_visible()
    token.fill(service.token)
    token.press("Enter")
    expect(page.get_by_role("heading", name="Overview", exact=True)).to_be_visible()
    expect(page).to_have_url(f"{service.url}/")


def test_a_session_that_ends_leads_to_sign_in_and_back_to_the_same_page(page: Page, service: ServiceClient):
    visit(page, service, "/machines")
    expect(page.get_by_role("link", name="local", exact=True)).to_be_visible()
    page.context.clear_cookies()
    page.locator("body").dispatch_event("visibilitychange")  # coming back to the tab refreshes it
    page.get_by_label("Or paste an API token").fill(service.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Machines")).to_be_visible()
