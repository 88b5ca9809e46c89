"""Advice and capacity through the service, for synthetic figures under captured states."""

import json
import uuid
from dataclasses import asdict

import numpy as np
import pytest

from tests.advice.states import server
from tests.settings.machines import captured
from tests.support.views import choices_of, follow, part, texts, view

INTEL = {"default": 1, "pti-off": 1.1, "spectre_v2-off": 1.15, "mds-off": 1.05, "mitigations-off": 1.3, "nosmt": 0.8}
AMD = {"default": 1, "spec_rstack_overflow-off": 1.1, "spectre_v2-off": 1.05, "mitigations-off": 1.2}


def upload(service, cpu, ratios, state_of=server, unobserved=(), rounds=5, noise=0.002):
    machine, random = f"{cpu}-{uuid.uuid4().hex[:8]}", np.random.default_rng(1)
    results = [
        {"machine": machine, "setting": setting, "round": number, "workload": workload, "metric": "rate", "unit": "1/s"}
        | {"samples": (ratio**power * np.exp(random.normal(0, noise) + random.normal(0, 0.0001, 3))).tolist()}
        for setting, ratio in ratios.items()
        for number in range(rounds)
        for workload, power in (("db", 1), ("web", 2))
    ]
    states = [
        {"machine": machine, "setting": name, "state": asdict(state_of(f"{cpu}--{name}"))}
        for name in ratios
        if name not in unobserved
    ]
    body = {"baseline": next(reversed(ratios)), "results": results, "states": states}
    return service.api.post("/results", json=body).raise_for_status().json()["run_id"]


def advice(service, run_id, use, **query):
    return service.api.get(f"/runs/{run_id}/advice", params={"use": use, **query}).raise_for_status().json()


def covering(found):
    return {each["setting"] for each in found["settings"] if each["covers"]}


@pytest.fixture(scope="module")
def intel(bare_service):
    return upload(bare_service, "haswell", INTEL)


@pytest.mark.parametrize(
    ("use", "covered", "recommended", "step"),
    [
        ("trusted", set(INTEL), "mitigations-off", "with `mitigations=off`"),
        ("users", {"nosmt"}, "nosmt", "with `nosmt`"),
        ("guests", {"nosmt"}, "nosmt", "with `nosmt`"),
        ("tenants", {"nosmt"}, "nosmt", "with `nosmt`"),
    ],
)
def test_intel(bare_service, intel, use, covered, recommended, step):
    found = advice(bare_service, intel, use)
    assert (covering(found), found["recommended"], found["cheapest"]) == (covered, recommended, recommended)
    assert found["steps"][0].startswith(f"Boot {step}")
    assert any(each.startswith("default is not enough") for each in found["reasons"]) == (recommended == "nosmt")


def test_amd(bare_service):
    run_id = upload(bare_service, "epyc", AMD)
    found = {use: advice(bare_service, run_id, use) for use in ("trusted", "users", "guests", "tenants")}
    assert [each["recommended"] for each in found.values()] == ["mitigations-off", "default", "default", "default"]
    srso = next(each for each in found["users"]["settings"] if each["setting"] == "spec_rstack_overflow-off")
    assert [(each["name"], each["cves"]) for each in srso["gaps"]] == [("spec_rstack_overflow", ["CVE-2023-20569"])]
    assert srso["performance"]["ratio"] == pytest.approx(1.1**1.5, abs=0.005)


def test_a_host_of_guests_needs_no_pti_but_its_users_do(bare_service):
    def without_smt(capture):
        return server(capture, smt=False)

    run_id = upload(bare_service, "haswell", {"default": 1, "pti-off": 1.1}, without_smt)
    found = [advice(bare_service, run_id, use)["recommended"] for use in ("guests", "users", "tenants")]
    assert found == ["pti-off", "default", "default"]
    assert advice(bare_service, run_id, "guests")["steps"][1] == "Keep SMT off."


@pytest.mark.parametrize(("cpu", "ratios"), [("haswell", INTEL), ("epyc", AMD)])
def test_the_captures_as_they_are_lack_microcode_and_cover_nothing_untrusted(bare_service, cpu, ratios):
    run_id = upload(bare_service, cpu, ratios, captured)
    for use in ("users", "guests", "tenants"):
        found = advice(bare_service, run_id, use)
        assert (covering(found), found["recommended"], found["steps"]) == (set(), None, [])


def test_smt_off_is_suggested_for_measuring_and_never_recommended_unmeasured(bare_service):
    found = advice(bare_service, upload(bare_service, "haswell", {"default": 1, "pti-off": 1.1}), "guests")
    assert found["recommended"] is None
    assert "Measure nosmt" in found["reasons"][1]


def test_an_unverified_setting_counts_as_exposed(bare_service):
    run_id = upload(bare_service, "epyc", AMD, unobserved=["mitigations-off"])
    assert advice(bare_service, run_id, "trusted")["recommended"] == "spec_rstack_overflow-off"
    assert covering(advice(bare_service, run_id, "users")) == {"default"}


@pytest.mark.parametrize(
    ("gain", "options", "reason"),
    [
        (1.004, {}, "too little to be worth any risk"),
        (1.03, {"noise": 0.1}, "More rounds"),
        (1.025, {"rounds": 1}, "More rounds"),
    ],
)
def test_a_small_or_unproven_gain_is_not_worth_a_risk(bare_service, gain, options, reason):
    found = advice(
        bare_service, upload(bare_service, "epyc", {"default": 1, "mitigations-off": gain}, **options), "trusted"
    )
    assert (found["recommended"], found["headline"]) == ("default", "Keep default.")
    assert reason in found["reasons"][0]


def test_of_two_settings_that_gain_alike_the_safer_is_taken(bare_service):
    run_id = upload(bare_service, "haswell", {"default": 1, "pti-off": 1.1, "mitigations-off": 1.105})
    found = advice(bare_service, run_id, "trusted", workload="db")
    assert (found["cheapest"], found["recommended"]) == ("mitigations-off", "pti-off")


def test_capacity_on_the_command_line_and_in_its_view(bare_service, intel):
    arguments = ["--setting", "nosmt", "--machines", "40", "--utilisation", "80%", "--mix", "db=3", "--mix", "web=1"]
    found = json.loads(bare_service.cli("capacity", intel, *arguments, "--json").stdout)
    demand = 0.75 / 0.8 + 0.25 / 0.64
    assert found["utilisation"]["low"] < found["utilisation"]["value"] < found["utilisation"]["high"]
    assert found["utilisation"]["value"] == pytest.approx(0.8 * demand, rel=0.005)
    assert found["machines"]["low"] <= 54 <= found["machines"]["high"] <= 55
    assert "could not carry" in found["details"][1]
    assert found["assumptions"][-1].startswith("SMT differs")
    shares = {"share.db": 75, "share.web": 25}
    page = view(bare_service, "capacity", run=intel, to="nosmt", machines=40, utilisation=80, **shares)
    assert page["answer"]["headline"] == found["headline"]
    assert "not a whole number" in view(bare_service, "capacity", run=intel, machines="many")["notices"][0]


@pytest.mark.parametrize(("utilisation", "most", "is_too_much"), [(0.3, "60%", False), (0.6, "105%", True)])
def test_idle_sibling_threads_do_not_hide_the_load_that_nosmt_must_carry(
    bare_service, intel, utilisation, most, is_too_much
):
    def details(setting):
        query = {"setting": setting, "machines": 40, "utilisation": utilisation, "mix": "db=1"}
        return " ".join(bare_service.api.get(f"/runs/{intel}/capacity", params=query).json()["answer"]["details"])

    assert (f"as much as {most}" in details("nosmt"), "could not carry" in details("nosmt")) == (True, is_too_much)
    assert "sibling" not in details("pti-off")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"setting": "nosmtt"}, "nosmt"),
        ({"mix": "dbb=1"}, "db"),
        ({"mix": "db=0"}, "above 0"),
        ({"setting": "default"}, "starts from default"),
    ],
)
def test_capacity_names_what_is_wrong(bare_service, intel, query, cause):
    refused = bare_service.api.get(
        f"/runs/{intel}/capacity", params={"setting": "nosmt", "machines": 1, "utilisation": 1} | query
    )
    assert refused.status_code == 422
    assert cause in refused.json()["detail"]


def test_the_views_lead_to_each_other_and_say_what_the_command_does(bare_service, intel):
    page = view(bare_service, "advice", run=intel, use="guests")
    assert page["answer"]["headline"] in bare_service.cli("advise", intel[:8], "--use", "Guests").stdout
    assert ["nosmt", "yes, recommended, cheapest that covers"] in [each[:2] for each in texts(part(page, "Cost and"))]
    assert any("CVE-2018-3646" in each[4] for each in texts(part(page, "What is left open")))
    pages = {choices_of(each["link"])[0]: follow(bare_service, each["link"]) for each in page["links"][1:]}
    assert list(pages) == ["attribution", "capacity"]
    # With no factor levels given, the observed states tell them.
    assert pages["attribution"]["answer"]["headline"].startswith("smt off costs the most")
    assert "Each factor" in [each["title"] for each in view(bare_service, "run", run=intel)["parts"]]
