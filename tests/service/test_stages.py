"""Runs in stages, for a scripted machine."""

import json

import psycopg
import pytest

from mitigauge.control.runs.screening import own_switches
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge_core import protocol
from mitigauge_core.settings.catalogue import machine_settings
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import SYSCALL, Haswell
from tests.settings.machines import captured, facts_of


def get(api, route):
    return api.get(route).raise_for_status().json()


@pytest.mark.parametrize(
    ("capture", "expected"),
    [
        ("haswell--default", ["no-pti", "no-spectre-v1", "no-spectre-v2", "no-mds"]),
        ("cascadelake-server--default", ["no-pti", "no-spectre-v1", "no-spectre-v2", "no-mds"]),
        ("epyc--default", ["no-spectre-v1", "no-spectre-v2", "no-retbleed+no-srso", "no-ssbd"]),
    ],
)
def test_a_machines_factors_are_those_that_it_has_with_coupled_ones_as_one(capture, expected):
    state = captured(capture)
    catalogue = protocol.Catalogue([], machine_settings(facts_of(state), state))
    assert own_switches(MachineOffer(None, catalogue, protocol.Policy(), facts_of(state), state)) == expected


def test_a_clear_answer_takes_one_stage(api, agent, bare_service):
    machine = Haswell(agent, noise=0.001)
    estimate = api.post("/runs/estimate", json=agent.request(workloads=SYSCALL, settings=[], find_costs=True)).json()
    assert (estimate["machines"][0]["trials"], estimate["machines"][0]["reboots"]) == (8, 9)
    assert "up to 20 more trials follow, in up to 22 more reboots" in estimate["warnings"][0]["message"]
    run_id = machine.start()
    assert len(machine.do_all()) == 1
    run = get(api, f"/runs/{run_id}")
    assert (run["state"], run["baseline"], run["again"]["find_costs"]) == ("finished", "default", True)
    assert run["jobs"][0]["conclusion"].startswith("Settled")
    document = json.loads(bare_service.cli("attribute", run_id[:8], "--json").stdout)
    assert document == get(api, f"/runs/{run_id}/attribution")
    pti, mds, *others = document["attributions"][0]["effects"]
    assert [(each["factors"], each["verdict"]) for each in (pti, mds)] == [(["pti"], "slower"), (["mds"], "slower")]
    assert (pti["ratio"], mds["ratio"]) == pytest.approx((1 / 1.1, 1 / 1.05), abs=0.003)
    assert {each["verdict"] for each in others} == {"equivalent"}


def test_later_stages_take_what_is_open_and_an_archive_keeps_the_intervals(api, bare_service, tmp_path):
    # The name and the seed fix the order of the trials. A few orders happen to settle in the first stage.
    machine = Haswell(ScriptedAgent(bare_service, "staged"), noise=0.02)
    run_id = machine.start(seed=1)
    first, *later = machine.do_all()
    run, trials = get(api, f"/runs/{run_id}"), get(api, f"/runs/{run_id}/trials")
    assert later
    assert (run["state"], len(run["jobs"]), run["rounds"]) == ("finished", 1 + len(later), trials[-1]["round"])
    assert [each["id"] for each in trials] == [each["id"] for job in (first, *later) for each in job["trials"]]
    assert len({(each["setting"], each["round"]) for each in trials}) == len(trials)
    assert run["jobs"][0]["conclusion"].startswith("Still open")
    found = get(api, f"/runs/{run_id}/attribution")["attributions"]
    assert (found[0]["effects"][0]["factors"], found[0]["effects"][0]["verdict"]) == (["pti"], "slower")

    archive = tmp_path / "run.zip"
    archive.write_bytes(api.get(f"/runs/{run_id}/export", params={"format": "archive"}).raise_for_status().content)
    api.delete(f"/runs/{run_id}").raise_for_status()
    imported = json.loads(bare_service.cli("import", archive, "--json").stdout)
    assert imported["run_id"] != run_id
    assert get(api, f"/runs/{imported['run_id']}/attribution")["attributions"] == found


def test_a_switch_that_the_kernel_ignores_gets_no_estimate(api, agent):
    machine = Haswell(agent, noise=0.001, ignores=["mds"])
    run_id = machine.start()
    machine.do_all()
    found = get(api, f"/runs/{run_id}/attribution")
    assert not any("mds" in each["factors"] for each in found["attributions"][0]["effects"])
    assert {"changed_nothing", "observed_otherwise"} <= {each["code"] for each in found["warnings"]}


@pytest.mark.parametrize("ending", ["cancel", "unrestored", "policy", "mechanism", "budget"])
def test_no_stage_follows(api, agent, ending):
    machine = Haswell(agent, noise=0.1)
    request = agent.request(workloads=SYSCALL, settings=[], find_costs=True)
    seconds = api.post("/runs/estimate", json=request).json()["seconds"]
    run_id = machine.start(budget_seconds=seconds + 1 if ending == "budget" else None)
    job = machine.poll()
    machine.measure(job)
    if ending == "cancel":
        api.post(f"/runs/{run_id}/cancel").raise_for_status()
    if ending == "policy":
        Haswell(agent, policy={})
    if ending == "mechanism":
        machine.mechanism = "kexec"
        machine.poll()
    if ending == "budget":
        with psycopg.connect(agent.service.database_url) as database:
            database.execute("UPDATE jobs SET spent_seconds = %s WHERE id = %s", (seconds, job["id"]))
    agent.end(job, restored=ending != "unrestored").raise_for_status()
    (ended,) = get(api, f"/runs/{run_id}")["jobs"]
    assert ended["restored"] == (ending != "unrestored")
    assert ("time budget" in (ended["conclusion"] or "")) == (ending == "budget")
    cause = {"policy": "allow_reboot", "mechanism": "the way to boot it"}.get(ending)
    assert cause in ended["problem"] if cause else ended["problem"] is None
    if ending == "unrestored":
        api.post(f"/machines/{agent.machine_id}/release", json={"reason": "Checked."}).raise_for_status()


def test_without_leave_to_reboot_it_screens_what_needs_none_and_says_so(api, agent):
    Haswell(agent, policy={})
    estimate = api.post("/runs/estimate", json=agent.request(settings=[], find_costs=True)).json()
    assert [each["name"] for each in estimate["machines"][0]["settings"]] == ["as-is", "ssbd", "stibp", "ssbd+stibp"]
    assert "allow_reboot" in next(each for each in estimate["warnings"] if each["code"] == "no_boot_factors")["advice"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"settings": ["default", "no-pti"]}, "switches no factor"),
        ({"settings": ["no-pcid"]}, "no PCID"),
        ({"settings": ["retpoline-build"]}, "compiles"),
        ({"settings": ["host:no-pti"]}, "cannot be screened"),
        ({"settings": [], "factors": [["no-pti"]]}, "its own matrix"),
        ({"find_costs": False, "until": 0.02, "rounds": 3}, "4 rounds"),
    ],
)
def test_refusals(api, agent, fields, cause):
    Haswell(agent)
    refused = api.post("/runs", json=agent.request(**{"find_costs": True} | fields))
    assert refused.status_code == 422
    assert cause in refused.json()["detail"]


@pytest.mark.parametrize(("most", "ending"), [(30, "as narrow as was asked"), (5, "no more rounds were allowed")])
def test_until_the_interval_is_narrow(api, agent, most, ending):
    machine = Haswell(agent, noise=0.02)
    run_id = machine.start(find_costs=False, settings=["default", "no-pti"], until=0.02, rounds=most)
    jobs = machine.do_all()
    run, (comparison,) = get(api, f"/runs/{run_id}"), get(api, f"/runs/{run_id}/comparisons")["comparisons"]
    assert (len(jobs[0]["trials"]), run["state"], run["again"]["rounds"]) == (8, "finished", most)
    assert 4 < run["rounds"] == comparison["setting_side"]["trials"] <= most
    assert (comparison["ci_high"] / comparison["ratio"] <= 1.02) == (most == 30)
    assert ending in run["jobs"][-1]["conclusion"]
