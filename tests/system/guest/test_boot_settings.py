"""Boot settings across real reboots. The guest is emulated, so its timings prove plumbing only."""

import pytest

from mitigauge_agent.runner.proofs import PROOFS_FILE
from tests.support.waiting import wait_until
from tests.system.guest.lab import BOOT_SECONDS, OPEN_POLICY


@pytest.mark.long
def test_a_host_that_has_not_opted_in_is_never_rebooted(lab):
    boot_id = lab.boot_id()
    lab.guest.run("systemctl stop mitigauge-agent; echo 'allow_reboot = false' >/etc/mitigauge/policy.toml")
    # The service still believes in the earlier policy, so only the agent stands in the way.
    run_id = lab.start(["default", "no-pti"])
    lab.guest.run("systemctl start mitigauge-agent")
    run = lab.finish(run_id, boots=0)
    assert run["state"] == "failed"
    assert "allow_reboot = true" in run["jobs"][0]["problem"]

    refusal = lab.service.api.post("/runs", json=lab.request(["default", "no-pti"]))
    assert refusal.status_code == 422
    assert "allow_reboot = true" in refusal.json()["detail"]
    assert lab.boot_id() == boot_id


@pytest.mark.parametrize(
    "rounds", [pytest.param(1, marks=pytest.mark.abridged), pytest.param(2, marks=pytest.mark.long)]
)
def test_each_setting_is_booted_verified_and_undone(lab, rounds):
    settings = ["default", "no-pti", "no-pcid"]

    def planned():
        return lab.service.api.post("/runs/estimate", json=lab.request(settings, rounds=rounds)).json()["machines"][0]

    if rounds == 1:  # the abridged run also saves the two boots that prove the one-shot
        lab.guest.run(f"echo grub >/var/lib/mitigauge-agent/{PROOFS_FILE}")
        wait_until(lambda: planned()["proof_reboots"] == 0, BOOT_SECONDS, pause=2)
    plan = planned()
    assert (plan["mechanism"], plan["reboots"]) == ("grub", plan["proof_reboots"] + 3 * rounds + 1)
    assert [each["name"] for each in plan["settings"] if each["changes_nothing"]] == ["no-pcid"]

    run = lab.finish(lab.start(settings, rounds=rounds), boots=plan["reboots"])
    assert (run["state"], run["problems"]) == ("finished", [])
    assert sum(line["text"].startswith("Rebooting") for line in lab.get(f"/runs/{run['id']}/log")) == plan["reboots"]
    trials = lab.get(f"/runs/{run['id']}/trials")
    assert len({trial["boot_id"] for trial in trials} - {lab.boot_id()}) == len(trials) == 3 * rounds
    for trial in trials:
        words, weakened = trial["state"]["cmdline"].split(), trial["setting"] == "no-pti"
        assert (trial["status"], trial["state"]["pti"]) == ("finished", not weakened)
        assert trial["state"]["vulnerabilities"]["meltdown"]["status"] == ("vulnerable" if weakened else "mitigated")
        assert ("nopcid" in words) == (trial["setting"] == "no-pcid")

    compared = {each["setting"]: each for each in lab.get(f"/runs/{run['id']}/comparisons")["comparisons"]}
    print({name: (each["ratio"], each["finding"]) for name, each in compared.items()})
    assert compared["no-pti"]["ratio"] > 1
    assert compared["no-pti"]["cost"] == pytest.approx(1 / compared["no-pti"]["ratio"])
    assert (compared["no-pti"]["verified"], compared["no-pti"]["changed_nothing"]) == (True, False)
    assert (compared["no-pcid"]["changed_nothing"], compared["no-pcid"]["finding"]) == (True, "changed nothing")
    assert run["jobs"][0]["state_unchanged"]
    assert {"Boot", "Boot configuration", "Mitigations"} <= {check["subject"] for check in run["jobs"][0]["checks"]}


@pytest.mark.long
def test_kexec_boots_each_trial(lab):
    run = lab.finish(lab.start(["default", "off"], mechanism="kexec"), boots=5)
    assert (run["state"], run["problems"]) == ("finished", [])
    states = {trial["setting"]: trial["state"] for trial in lab.get(f"/runs/{run['id']}/trials")}
    assert (states["default"]["pti"], states["off"]["pti"]) == (True, False)
    assert states["off"]["vulnerabilities"]["spectre_v2"]["status"] == "vulnerable"
    assert not any("BOOT_IMAGE=" in state["cmdline"] for state in states.values())  # which GRUB would have added


@pytest.mark.long
def test_an_unbootable_entry_is_not_tried_again(lab):
    lab.add_unbootable_kernels()
    try:
        lab.set_policy(**OPEN_POLICY, kernels=["*-broken"])
        run = lab.finish(lab.start(["kernel=1-broken"], rounds=2), boots=4)
    finally:
        lab.guest.run("rm /boot/*-broken && update-loader")
    first, second = lab.get(f"/runs/{run['id']}/trials")
    assert (run["state"], first["status"], second["status"]) == ("failed", "failed", "failed")
    assert "fell back" in first["problem"]
    assert "not tried again" in second["problem"]
    assert first["boot_id"] == second["boot_id"] == lab.boot_id()


@pytest.mark.long
def test_a_screening_finds_pti_as_the_main_cost_of_a_system_call(lab):
    run = lab.finish(lab.start([], find_costs=True, until=0.2), boots=30)
    assert (run["state"], run["problems"]) == ("finished", [])
    assert all(job["restored"] and job["state_unchanged"] for job in run["jobs"])
    (found,) = lab.get(f"/runs/{run['id']}/attribution")["attributions"]
    print([job["conclusion"] for job in run["jobs"]], {each["name"]: each["finding"] for each in found["effects"]})
    assert {each["name"] for each in found["effects"]} >= {"pti", "spectre-v1", "spectre-v2", "mds"}
    assert (found["effects"][0]["factors"], found["effects"][0]["verdict"], found["verified"]) == (
        ["pti"],
        "slower",
        True,
    )
