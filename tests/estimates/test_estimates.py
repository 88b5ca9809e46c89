import json
from dataclasses import replace

import pytest

from mitigauge.insight.estimates.user_code import IN_SANDBOXES, slowing_all_programs, slowing_some_programs
from mitigauge_core.protocol import Vulnerability
from tests.estimates.synthetic_twins import rates, state_of
from tests.support.uploads import codes, message

SERVICES = [("postgresql.service", "service", 40_000), ("docker 0123", "container", 5000)]


@pytest.fixture(scope="module")
def calibrated(twins):
    twin = twins()
    twin(name="lab").calibrate(("default", "off", "no-pti", "nosmt"))
    return twin


def estimates(service, twin, **query):
    return service.api.get("/estimates", params={"machine": twin.name, **query}).raise_for_status().json()


def by_setting(found):
    return {each["setting"]: each for each in found["machines"][0]["settings"]}


def ends(setting):
    return setting["estimated_cost"]["low"], setting["estimated_cost"]["high"]


def test_a_twin_gets_a_labelled_range_for_each_measured_setting(service, calibrated):
    found = estimates(service, calibrated(name="db7").observe(rates(50_000, busy=6), SERVICES))
    assert ends(by_setting(found)["off"]) == pytest.approx((0.05, 0.1), rel=0.1)
    assert ends(by_setting(found)["no-pti"]) == pytest.approx((0.0375, 0.075), rel=0.1)
    assert by_setting(found)["off"]["twin"] == "lab"
    answer = found["answer"]
    assert answer["headline"] == "Estimate for db7: its present mitigations cost 5% to 11% against off."
    assert (found["kind"], answer["trust"]["level"]) == ("estimate", "fair")
    assert "estimate" in codes(answer)
    assert "postgresql.service and docker 0123" in answer["details"][0]


def test_system_calls_that_were_hardly_sampled_widen_the_range(service, calibrated):
    sure, unsure, unknown = (
        estimates(service, calibrated().observe(rates(50_000), sampling_error=error)) for error in (0, 0.2, None)
    )
    (low, high), (lower, higher) = (ends(by_setting(each)["off"]) for each in (sure, unsure))
    assert 0.5 * low < lower < 0.95 * low
    assert 1.05 * high < higher < 1.3 * high
    assert "sampled too seldom" in message(unknown["answer"], "no_estimate")


def test_smt_off_is_declined(service, calibrated):
    nosmt = by_setting(estimates(service, calibrated().observe(rates(50_000))))["nosmt"]
    assert nosmt["estimated_cost"] is None
    assert "SMT off, which slows user code itself" in nosmt["declined"]


def test_a_machine_with_mitigations_off_learns_what_they_would_cost(service, calibrated):
    found = estimates(service, calibrated(setting="off").observe(rates(100_000)))
    assert ends(by_setting(found)["default"]) == pytest.approx((0.1 / 1.1, 0.2 / 1.2), rel=0.1)
    assert "would cost" in found["answer"]["headline"]


@pytest.mark.parametrize(
    ("counted", "why"),
    [
        (None, "has not been observed"),
        (rates(5_000_000), "more often than anything that was calibrated"),
        (rates(50_000, vm_exits=40_000), "more VM exits"),
        (rates(50_000, busy=0.01), "almost no load"),
        (rates(50_000, syscalls=None), "lack a count"),
    ],
)
def test_what_cannot_be_estimated_says_why_and_is_incomplete(service, calibrated, counted, why):
    twin = calibrated()
    found = estimates(service, twin.observe(counted) if counted else twin)
    assert found["answer"]["headline"] == f"Incomplete: {twin.name} has no estimate."
    assert why in message(found["answer"], "no_estimate")
    assert not any(each["estimated_cost"] for each in by_setting(found).values())


def test_observations_are_pooled_but_only_within_one_state(service, calibrated):
    twin = calibrated().observe(rates(20_000, busy=3)).observe(rates(100_000, busy=1))
    assert estimates(service, twin)["machines"][0]["entries_per_cpu_second"] == pytest.approx(40_000)
    assert estimates(service, twin, observations=1)["machines"][0]["entries_per_cpu_second"] == pytest.approx(100_000)
    twin.rest_in("no-pti")
    assert "has not been observed" in estimates(service, twin)["machines"][0]["finding"]


def test_with_no_twin_it_still_names_the_machines_that_rarely_enter_the_kernel(service, twins, calibrated):
    twin = twins()
    quiet, busy = twin().observe(rates(1500, busy=8)), twin().observe(rates(4000, busy=8))
    assert "not worth a reboot" in estimates(service, quiet)["answer"]["headline"]
    assert "entries_only" in codes(estimates(service, quiet)["answer"])
    found = service.api.get("/estimates", params={"label": quiet.kernel}).json()
    assert {each["machine"]: each["rarely_enters_kernel"] for each in found["machines"]} == {
        quiet.name: True,
        busy.name: False,
    }
    assert "No twin has been measured" in message(found["answer"], "no_estimate")


def test_applications_alone_and_runs_without_counts_calibrate_nothing(service, twins):
    twin = twins()
    lab, live = twin(), twin().observe(rates(50_000))
    lab.measure()
    lab.calibrate(rounds=2, counts=False)
    declined = by_setting(estimates(service, live))["off"]["declined"]
    assert f"2 workloads gave rates and an interval. Run the suite calibration on {lab.name}" in declined

    run_id = lab.calibrate(rounds=2)
    assert by_setting(estimates(service, live))["off"]["calibrated_workloads"] == 27
    service.api.delete(f"/runs/{run_id}").raise_for_status()
    assert by_setting(estimates(service, live))["off"]["estimated_cost"] is None


def test_a_share_link_shows_the_estimate_but_names_no_service(service, calibrated):
    twin = calibrated().observe(rates(50_000), SERVICES)
    wanted = {"name": twin.name, "view": "estimate", "choices": {"machine": twin.name}}
    saved = service.api.post("/saved-views", json=wanted).raise_for_status().json()
    share = service.api.post("/shares", json={"saved_view_id": saved["id"], "host_names": True, "states": True})
    shown = service.api.get(f"/shared/{share.raise_for_status().json()['url'].rpartition('/')[2]}").text
    assert "5% to 11%" in shown
    assert "postgresql.service" not in shown
    assert "postgresql.service" in service.api.get("/views/estimate", params=wanted["choices"]).text


def test_the_command_prints_the_same_answer(service, calibrated):
    twin = calibrated().observe(rates(50_000), SERVICES)
    found = json.loads(service.cli("estimate", "--machine", twin.name, "--json").stdout)
    assert found == estimates(service, twin)
    printed = service.cli("estimate", "--machine", twin.name).stdout
    assert printed.startswith(found["answer"]["headline"])
    assert "nosmt: No estimate." in printed
    assert "lab" in service.api.get("/estimates", params={"machine": "lap"}).json()["detail"]


@pytest.mark.parametrize(
    ("name", "text", "all_programs", "some_programs"),
    [
        ("spec_store_bypass", "Mitigation: Speculative Store Bypass disabled", ["SSBD for every process"], []),
        ("spec_store_bypass", "Mitigation: Speculative Store Bypass disabled via prctl", [], []),
        (
            "spec_store_bypass",
            "Mitigation: Speculative Store Bypass disabled via prctl and seccomp",
            [],
            [IN_SANDBOXES],
        ),
        ("spectre_v2", "Mitigation: Retpolines; IBPB: conditional; STIBP: always-on", ["STIBP for every process"], []),
        ("spectre_v2", "Mitigation: Retpolines; IBPB: conditional; STIBP: conditional", [], []),
        ("gather_data_sampling", "Mitigation: Microcode", [], ["the microcode that slows gather instructions"]),
    ],
)
def test_mitigations_that_slow_user_code_are_told_from_the_states(name, text, all_programs, some_programs):
    off = state_of("off", "6.1")
    on = replace(off, vulnerabilities={**off.vulnerabilities, name: Vulnerability("mitigated", text)})
    assert (slowing_all_programs(on, off), slowing_some_programs(off, on)) == (all_programs, some_programs)
