"""A synthetic agent reports what a healthy machine cannot be made to: a crash, and a failed restoration."""

from dataclasses import asdict
from typing import Any

from playwright.sync_api import Page, expect

from mitigauge_core import protocol
from tests.browser.dashboard import choose_own_settings, visit
from tests.service.scripted_agent import ScriptedAgent
from tests.support.service import ServiceClient

FACTS = protocol.Facts("troubled", "Linux", "x86_64", cpus=2, memory_bytes=2**30)
STATE = protocol.State({"meltdown": protocol.Vulnerability("mitigated", "Mitigation: PTI")})
WEAKENED = protocol.State({"meltdown": protocol.Vulnerability("vulnerable", "Vulnerable")})
CATALOGUE = protocol.Catalogue(
    [protocol.WorkloadOffer("synthetic", "", "micro", [])],
    [protocol.Setting("as-is"), protocol.Setting("ssbd", unavailable="The kernel refuses it.")],
)
POLL = protocol.Poll(protocol.PROTOCOL_VERSION, "0", FACTS, STATE, protocol.Policy(), CATALOGUE, False, None)


def test_problems_are_shown_and_an_admin_releases_the_machine(page: Page, bare_service: ServiceClient):
    def send(route: str, token: str, message: Any) -> Any:
        reply = bare_service.api.post(route, json=asdict(message), headers={"Authorization": f"Bearer {token}"})
        return reply.raise_for_status().content and reply.json()

    enrolment_token = bare_service.api.post("/enrolment-tokens").json()["token"]
    token = send("/agent/enrol", enrolment_token, protocol.Enrolment("troubled"))["token"]
    send("/agent/poll", token, POLL)

    visit(page, bare_service, "/runs/new?machines=troubled")
    choose_own_settings(page)
    page.get_by_text("1 unavailable setting").click()
    expect(page.get_by_role("checkbox", name="ssbd")).to_be_disabled()
    expect(page.get_by_text("Unavailable on troubled. The kernel refuses it.")).to_be_visible()
    page.get_by_role("button", name="Add synthetic").click()
    expect(page.get_by_role("region", name="Plan")).to_contain_text("there will be nothing to compare")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_role("region", name="Progress")).to_be_visible()

    job = send("/agent/poll", token, POLL)["job"]
    crash = protocol.Execution(0, "failed", 1, problem="It crashed.", output="Segmentation fault")
    trial = protocol.TrialReport(job["trials"][0]["id"], 1, "finished", 0, 1, None, FACTS, STATE, [crash])
    send(f"/agent/jobs/{job['id']}/trials", token, trial)
    send(f"/agent/jobs/{job['id']}/end", token, protocol.JobReport("failed", False, STATE, WEAKENED))

    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("Not restored")
    with page.expect_popup() as output:
        page.get_by_role("row").filter(has_text="It crashed.").get_by_role("link", name="Kept output").click()
    expect(output.value.locator("body")).to_have_text("Segmentation fault")

    held = page.get_by_role("alert", name="The job on troubled is unrestored")
    held.get_by_role("button", name="Release the machine").click()
    page.get_by_label("Reason").fill("Rebooted by hand")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("an admin released troubled without proof")
    expect(held).to_be_hidden()
    expect(page.get_by_role("group", name="Problems")).to_contain_text("Rebooted by hand")


def test_cancelling_an_overdue_run_says_what_happens_next(page: Page, start_bare_service):
    service = start_bare_service(env={"MITIGAUGE_LEASE_SECONDS": "1", "MITIGAUGE_TICK_SECONDS": "0.3"})
    agent = ScriptedAgent(service)
    run_id = agent.start_run()
    agent.poll()
    service.wait_for_run(run_id, ["overdue"])
    visit(page, service, f"/runs/{run_id}")
    page.get_by_role("button", name="Cancel", exact=True).click()
    page.get_by_role("button", name="Cancel the run").click()
    expect(page.get_by_role("status", name="This run is cancelled")).to_contain_text("when its agent returns")
    expect(page.get_by_role("button", name="Cancel", exact=True)).to_be_disabled()
