"""A colleague joins, measures and shares."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import add_workload, choose_own_settings, go_to, visit
from tests.support.people import PASSWORD


def choose_from_account_menu(page, item):
    page.get_by_role("button", name="Account").click()
    page.get_by_role("menuitem", name=item).click()


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Account")).to_be_visible()


@pytest.mark.refusals(401, 404)
def test_an_invited_colleague_starts_a_run_and_shares_it_until_the_link_is_revoked(page, service):
    visit(page, service, "/")
    choose_from_account_menu(page, "Users")
    page.get_by_label("Name").fill("Colleague")
    page.get_by_label("Role", exact=True).select_option("runner")
    page.get_by_role("button", name="Invite", exact=True).click()
    invitation = page.get_by_test_id("invitation").inner_text()
    choose_from_account_menu(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    page.goto(invitation)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    choose_from_account_menu(page, "Sign out")
    sign_in(page, "colleague")
    page.goto(f"{service.url}/users")
    expect(page.get_by_role("heading", name="This page needs the role admin")).to_be_visible()

    go_to(page, "Start a run")
    choose_own_settings(page)
    page.get_by_role("checkbox", name="local", exact=True).check()
    add_workload(page, "syscall", samples="2")
    page.get_by_label("Rounds", exact=True).fill("2")
    expect(page.get_by_role("region", name="Plan")).to_contain_text("4 trials")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("region", name="Answer")).to_contain_text("Restored", timeout=300_000)
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_test_id("share-link").inner_text()

    page.context.clear_cookies()
    page.goto(link)
    expect(page.get_by_role("heading", name="syscall on machine 1")).to_be_visible()
    expect(page.get_by_role("region", name="Answer")).to_contain_text(re.compile(r"Measured on .*20\d\d"))
    expect(page.locator(".barlayer .point").first).to_be_visible()
    expect(page.get_by_role("link")).to_have_text(["Skip to the content", "mitigauge"])
    expect(page.get_by_role("main")).not_to_contain_text("local")

    page.goto(f"{service.url}/saved")
    sign_in(page, "colleague")
    page.get_by_role("button", name="Revoke: syscall on local").click()
    page.get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_role("region", name="Links")).to_contain_text("There are none.")
    page.context.clear_cookies()
    page.goto(link)
    expect(page.get_by_text("This link has expired or was revoked")).to_be_visible()

    visit(page, service, "/audit")
    for action in ("run.start", "share.create", "share.revoke"):
        expect(page.get_by_role("row").filter(has_text=action).filter(has_text="colleague")).to_have_count(1)


@pytest.mark.refusals(401)
def test_a_public_service_is_read_without_signing_in(page, start_bare_service):
    service = start_bare_service(env={"MITIGAUGE_PUBLIC_READ": "1"}, examples=True)
    page.goto(f"{service.url}/oltp")
    expect(page.locator(".barlayer .point").first).to_be_visible()
    expect(page.get_by_role("link", name=re.compile("New run|Start a run"))).to_have_count(0)
    expect(page.get_by_role("button", name="Save or share")).to_have_count(0)

    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Or paste an API token").fill(service.token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("navigation").get_by_role("link", name="OLTP").click()
    page.get_by_role("button", name="Save or share").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Ours")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Make a link").click()
    page.get_by_role("dialog").get_by_role("link", name="Saved").click()
    page.get_by_role("region", name="Saved views").get_by_role("link", name="Ours").click()
    expect(page).to_have_url(re.compile(r"/oltp\?.*machine=i5-3320M"))
