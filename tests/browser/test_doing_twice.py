"""Two people at one form, two clicks on one button, and Run again."""

import re

import pytest
from playwright.sync_api import Page, expect

from tests.service.scripted_agent import ScriptedAgent
from tests.support.service import ServiceClient


@pytest.fixture
def scripted(page: Page, bare_service: ServiceClient):
    page.goto(bare_service.sign_in_link())
    agent = ScriptedAgent(bare_service)
    yield agent
    agent.http.post("/agent/leave").raise_for_status()


def test_an_edit_of_a_run_keeps_what_another_saved_meanwhile(page: Page, bare_service: ServiceClient, scripted):
    api, route = bare_service.api, f"/runs/{scripted.start_run()}"
    page.goto(bare_service.url + route)
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_label("Tags", exact=True).first.fill("mine")
    page.keyboard.press("Enter")
    api.patch(route, json={"notes": "Theirs.", "tags": ["theirs"]}).raise_for_status()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    run = api.get(route).json()
    assert (run["notes"], run["tags"]) == ("Theirs.", ["mine", "theirs"])

    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_label("Notes", exact=True).fill("Mine.")
    api.patch(route, json={"notes": "Theirs, again."}).raise_for_status()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Someone else has changed the notes")
    assert api.get(route).json()["notes"] == "Theirs, again."


def test_an_edit_of_a_machines_labels_keeps_the_host_that_another_named(
    page: Page, bare_service: ServiceClient, scripted
):
    api, route, host = bare_service.api, f"/machines/{scripted.machine_id}", ScriptedAgent(bare_service)
    page.goto(bare_service.url + route)
    page.get_by_role("button", name="Edit host and labels").click()
    page.get_by_label("Labels", exact=True).first.fill("mine")
    page.keyboard.press("Enter")
    api.patch(route, json={"host": host.name}).raise_for_status()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    machine = api.get(route).json()
    assert (machine["host"], machine["labels"]) == (host.name, ["mine"])


def test_run_again_keeps_the_request_and_two_clicks_start_one_run(page: Page, bare_service: ServiceClient, scripted):
    api = bare_service.api

    def runs():
        return [each["id"] for each in api.get("/runs", params={"machine": scripted.name}).json()]

    api.patch(f"/machines/{scripted.machine_id}", json={"labels": [scripted.name]}).raise_for_status()
    asked = {"machines": [], "labels": [scripted.name], "suite": "quick", "workloads": [], "rounds": 100}
    first = scripted.start_run(**asked, budget_seconds=3640, seed=7, max_parallel=2, baseline="as-is-again")
    api.post(f"/runs/{first}/cancel").raise_for_status()
    page.goto(f"{bare_service.url}/runs/{first}")
    page.get_by_role("button", name="Run again").click()
    start = page.get_by_role("region", name="Plan").get_by_role("button", name="Start")
    expect(start).to_be_enabled()
    form = page.url
    start.evaluate("button => { button.click(); button.click(); }")
    expect(page).to_have_url(re.compile(r"/runs/[0-9a-f-]{36}"))
    second, _ = runs()
    assert api.get(f"/runs/{second}").json()["again"] == api.get(f"/runs/{first}").json()["again"]

    page.goto(form)
    start.click()
    expect(page.get_by_role("link", name="started this run already")).to_have_attribute("href", f"/runs/{second}")
    assert len(runs()) == 2
    page.get_by_role("button", name="Queue a second one").click()
    expect(page).to_have_url(re.compile(r"/runs/[0-9a-f-]{36}"))
    assert len(runs()) == 3


def test_edits_of_a_schedule_and_of_a_destination_keep_anothers(page: Page, bare_service: ServiceClient, scripted):
    api = bare_service.api
    schedule = {"name": "Yearly", "run": scripted.request(), "cron": "0 2 1 7 *"}
    destination = {"name": "Hook", "url": "json://127.0.0.1:9/", "events": ["cost-shift"]}
    for address, listing, made, method, theirs in [
        ("/schedules", "/schedules", schedule, "PUT", {"cron": "0 3 1 7 *"}),
        ("/alerts", "/alert-destinations", destination, "PATCH", {"events": ["state-changed"]}),
    ]:
        route = f"{listing}/{api.post(listing, json=made).raise_for_status().json()['id']}"
        page.goto(bare_service.url + address)
        page.get_by_role("button", name="Edit", exact=True).click()
        page.get_by_role("dialog").get_by_role("textbox", name="Name").first.fill("Mine")
        api.request(method, route, json=made | theirs).raise_for_status()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        (saved,) = api.get(listing).json()
        api.delete(route).raise_for_status()
        assert saved == saved | theirs | {"name": "Mine"}
