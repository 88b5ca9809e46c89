"""What destroys or grants something asks first, or can be undone."""

from playwright.sync_api import expect

from tests.browser.dashboard import synthetic_rounds, upload, visit
from tests.browser.dialogs import decline_then_agree, press
from tests.browser.plotted import serious_violations
from tests.serve.stored_runs import store_run
from tests.support.people import Colleague
from tests.support.views import settled


def test_roles_accounts_and_invitations(page, bare_service):
    colleague, dialog = Colleague(bare_service, "operator"), page.get_by_role("dialog")

    def stored(field):
        return next(each[field] for each in bare_service.api.get("/users").json() if each["id"] == colleague.id)

    def invitations():
        return len(bare_service.api.get("/audit", params={"action": "invite", "details": colleague.name}).json())

    page.set_viewport_size({"width": 390, "height": 500})
    visit(page, bare_service, "/users")
    press(page, f"Change role: {colleague.name}")
    dialog.get_by_role("radio", name="operator").press("ArrowDown")
    expect(dialog.get_by_role("radio", name="admin")).to_be_checked()
    assert (stored("role"), serious_violations(page)) == ("operator", [])
    press(dialog, "Save")
    expect(dialog).to_have_count(0)
    assert stored("role") == "admin"

    for verb, disabled in (("Disable", True), ("Enable", False)):
        button, consent = f"{verb}: {colleague.name}", f"{verb} the account"
        assert decline_then_agree(page, button, consent, lambda: stored("disabled")) == disabled
    assert decline_then_agree(page, f"New invitation: {colleague.name}", "Make the invitation", invitations) == 2
    expect(page.get_by_test_id("invitation")).to_be_in_viewport(ratio=1)
    press(dialog, "Close")
    press(page, "Disable: admin")
    expect(page.get_by_role("dialog", name="Disable yourself?")).to_contain_text("You are signed out at once")


def test_tokens_links_and_saved_views(page, bare_service):
    api = bare_service.api
    api.post("/tokens", json={"name": "nightly"}).raise_for_status()
    api.post("/shares", json={"run_id": store_run(bare_service)}).raise_for_status()
    settled(bare_service)
    api.post("/saved-views", json={"name": "Ours", "view": "oltp", "choices": {}}).raise_for_status()

    for address, button, consent, route in (
        ("/account", "Revoke: nightly", "Revoke the token", "/tokens"),
        ("/saved", "Revoke: kept", "Revoke the link", "/shares"),
        ("/saved", "Delete: Ours", "Delete the view", "/saved-views"),
    ):
        visit(page, bare_service, address)
        before = len(api.get(route).json())
        assert decline_then_agree(page, button, consent, lambda route=route: len(api.get(route).json())) == before - 1


def test_a_runner_deletes_only_their_own_import_from_the_archive(page, bare_service):
    runner = Colleague(bare_service, "runner")
    upload(bare_service, "Of another", synthetic_rounds("off", [1.0]))
    runner.api.post("/results", json={"name": "Of mine", "results": synthetic_rounds("off", [2.0])}).raise_for_status()
    page.request.get(runner.api.post("/auth/links").raise_for_status().json()["url"])
    page.goto(f"{bare_service.url}/runs?q=Of")
    press(page.get_by_role("row").filter(has_text="Of mine"), "Delete")
    press(page, "Delete the run")
    expect(page.get_by_role("link", name="Of mine")).to_have_count(0)
    expect(page.get_by_role("link", name="Of another")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_a_withdrawn_alias_is_brought_back(page, bare_service):
    store_run(bare_service)
    bare_service.api.put("/aliases", json={"kind": "setting", "name": "on", "same_as": "default"}).raise_for_status()
    visit(page, bare_service, "/cross-cpu")
    press(page, "Declare names the same")
    press(page, "Withdraw on")
    expect(page.get_by_role("dialog")).to_contain_text("on is no longer shown as default")
    assert bare_service.api.get("/aliases").json() == []
    press(page, "Undo")
    expect(page.get_by_role("dialog")).to_contain_text("The setting on is shown as default.")
