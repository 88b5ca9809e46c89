"""Runs that reboot, on simulated machines with real agents. Their figures are synthetic."""

import json
import re
from collections.abc import Iterator
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Locator, Page, expect

from tests.browser.dashboard import chart, go_to, hover_over, visit
from tests.support.service import ServiceClient
from tests.support.simulated_machine import KERNEL, QUICK_WORKLOAD, Faults
from tests.switching.lab import Lab, unique

RUN_MS = 120_000


@pytest.fixture
def lab(bare_service: ServiceClient) -> Iterator[Lab]:
    with Lab(bare_service) as opened:
        yield opened


def open_form(page: Page, lab: Lab, **draft: object) -> Locator:
    """Returns the plan."""
    fields = {"workloads": [QUICK_WORKLOAD], "rounds": 1, **draft}
    visit(page, lab.service, "/runs/new?" + urlencode({name: json.dumps(value) for name, value in fields.items()}))
    return page.get_by_role("region", name="Plan")


def row(within: Locator, text: str) -> Locator:
    return within.get_by_role("row").filter(has_text=text)


def test_a_reboot_run_is_previewed_and_ends_with_its_proof(page: Page, lab: Lab):
    machine = lab.add(faults=Faults(ignored_by_kernel=["spectre_v2=off"]))
    plan = open_form(page, lab, machines=[machine.name])
    expect(plan.get_by_role("button", name="Start run")).to_be_enabled()
    expect(page.get_by_role("group", name="Boot settings").get_by_role("checkbox", checked=True)).to_have_count(0)

    page.get_by_role("group", name="Boot settings").get_by_text(re.compile(r"\d more settings")).click()
    for name in ("no-pti", "no-pcid", "no-spectre-v2"):
        page.get_by_role("checkbox", name=name, exact=True).check()
    expect(page.get_by_label("Baseline")).to_have_value("default")
    expect(plan).to_contain_text("5 reboots")
    plan.get_by_role("button", name="See what each machine goes through").click()
    preview = page.get_by_role("region", name="What each machine goes through")
    expect(preview).to_contain_text("5 reboots by the mechanism grub")
    expect(row(preview, "no-pti")).to_contain_text("boot with pti=offweakens")
    expect(row(preview, "no-pcid")).to_contain_text("would change nothing")
    page.keyboard.press("Escape")
    assert machine.boots == []
    plan.get_by_role("button", name=f"Start: reboot and weaken {machine.name}").click()

    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text(f"Restored: the state of {machine.name} after the run equals", timeout=RUN_MS)
    assert len(machine.boots) == 5
    expect(answer.locator("[data-caveat=host_unknown]")).to_have_count(1)
    assert "changed nothing" in hover_over(chart(page, "syscall"), 1)
    page.get_by_role("tab", name="settings").click()
    settings = page.get_by_role("region", name="Settings")
    expect(row(settings, "no-pti")).to_contain_text("PTI off · meltdown vulnerable")
    expect(row(settings, "no-pcid")).to_contain_text("1 changed nothing")
    expect(row(settings, "no-pcid")).not_to_contain_text(re.compile("inconclusive|at most|rounds"))
    page.get_by_role("tab", name="comparisons").click()
    expect(row(page.get_by_role("group", name="Comparisons of syscall"), "no-pcid")).to_contain_text("changed nothing")

    page.get_by_role("tab", name="settings").click()
    settings.get_by_role("link", name="1 void trial").click()
    page.get_by_role("button", name="Round 1, no-spectre-v2").click()
    unmet = page.get_by_role("group", name="Expected and observed: differences")
    expect(row(unmet, "spectre_v2")).to_contain_text("VulnerableMitigation: Retpolines")

    answer.get_by_role("link", name="See the checks").click()
    proof = page.get_by_role("region", name="Proof of restoration")
    expect(row(proof, "Boot configuration")).to_contain_text("passed")
    proof.get_by_text("The whole state, before and after").click()
    expect(row(proof, "meltdown").get_by_role("cell")).to_have_text(["meltdown", *["Mitigation: PTI"] * 2])


def test_a_person_boots_what_the_page_says_and_every_page_shows_the_weakened_machine(page: Page, lab: Lab):
    machine = lab.add()
    run_id = lab.start(machine, ["no-pti"], mechanism="manual")
    visit(page, lab.service, f"/runs/{run_id}")
    instruction = page.get_by_role("alert", name=f"Reboot {machine.name} by hand")
    expect(instruction.locator("pre")).to_contain_text("pti=off")
    expect(instruction.get_by_role("button", name="Copy")).to_be_visible()
    machine.reboot((KERNEL, instruction.locator("pre").inner_text()))
    expect(instruction).to_contain_text("Reboot into the default entry")

    go_to(page, "Check machines")
    alarm = page.get_by_role("region", name="Alarms").locator("p").filter(has_text=machine.name)
    expect(alarm).to_contain_text("is weakened now")
    alarm.evaluate("line => line.closest('details')?.setAttribute('open', '')")  # behind other tests' alarms
    expect(
        page.get_by_role("group", name="Machines by vulnerabilities").get_by_role("row", name=machine.name)
    ).to_contain_text("weakened now")
    alarm.get_by_role("link", name="See the run").click()
    machine.reboot()
    expect(page.get_by_role("region", name="Answer")).to_contain_text("Restored:")
    expect(instruction).to_be_hidden()
    expect(alarm).to_have_count(0)


@pytest.mark.refusals(422)
def test_a_label_a_saved_setting_and_a_matrix_make_a_plan(page: Page, lab: Lab):
    label, saved = unique("rack"), unique("lean")
    willing, closed = lab.add(labels=[label]), lab.add({}, labels=[label])
    plan = open_form(page, lab, labels=[label])
    refusal = page.get_by_text(f"Unavailable on {closed.name}. It takes a reboot")
    expect(refusal).to_have_count(1)

    page.get_by_text("Runtime knobs, saved settings and matrices").click()
    page.get_by_role("button", name="Define a setting").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(saved)
    dialog.get_by_label("Kernel arguments").fill("init=/bin/sh")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("init")
    dialog.get_by_label("Kernel arguments").fill("mds=off")
    dialog.get_by_role("button", name="Save").click()

    for number, level in enumerate((saved, "no-pti"), 1):
        page.get_by_role("button", name="Add a factor").click()
        page.get_by_placeholder("Choose its levels").fill(level)
        page.get_by_role("option", name=level, exact=True).click()
        page.keyboard.press("Escape")
        expect(page.get_by_text(f"Factor {number}: without and with")).to_be_visible()
    page.get_by_label("Baseline").select_option(f"{saved}+no-pti")
    page.reload()
    expect(page.get_by_label("Baseline").locator("option")).to_have_count(4)
    expect(page.get_by_label("Baseline")).to_have_value(f"{saved}+no-pti")
    expect(plan).to_contain_text(f"Left out: {closed.name}")
    expect(plan.get_by_role("button", name="Start")).to_have_text(f"Start: reboot and weaken {willing.name}")

    page.get_by_role("button", name=f"Delete {saved}").click()
    page.get_by_role("button", name="Delete the setting").click()
    expect(page.get_by_role("checkbox", name=saved)).to_have_count(0)
    expect(plan).to_contain_text("This run cannot start")


def test_a_guest_names_its_host_and_the_plan_switches_both(page: Page, lab: Lab):
    host, guest = lab.add(name="host", is_guest=False), lab.add(name="guest")
    visit(page, lab.service, lab.route_of(guest))
    page.get_by_role("button", name="Edit host and labels").click()
    page.get_by_role("dialog").get_by_label("Host").select_option(host.name)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"guest of {host.name}")).to_be_visible()

    plan = open_form(page, lab, machines=[guest.name], settings=["default", "no-pti"])
    expect(plan.get_by_role("button", name="Start")).to_have_text(f"Start: reboot and weaken {guest.name}")
    page.get_by_role("checkbox", name="Host only").check()
    page.get_by_role("checkbox", name="Both").check()
    expect(plan).to_contain_text("Weakens: no-pti, host:no-pti and no-pti+host:no-pti")
    expect(plan.get_by_role("button", name="Start")).to_contain_text(f"{guest.name} and {host.name}")
