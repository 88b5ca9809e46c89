"""Runs that measure what would cover a use, on simulated machines. Their figures are synthetic."""

from tests.support.simulated_machine import ARGUMENTS, QUICK_WORKLOAD
from tests.switching.lab import unique


def test_each_machine_measures_its_own_choice_and_gets_advice(lab):
    label = unique("rack")
    usual, closed = lab.add(labels=[label]), lab.add({}, labels=[label])
    wary = lab.add({"allow_reboot": True}, labels=[label], arguments=f"{ARGUMENTS} pti=off")
    estimate = lab.estimate([], [], labels=[label], for_use="trusted")
    planned = {each["machine"]: [setting["name"] for setting in each["settings"]] for each in estimate["machines"]}
    assert planned == {usual.name: ["default", "off"], wary.name: ["default", "as-is"]}
    assert all(setting["chosen_because"] for each in estimate["machines"] for setting in each["settings"])
    warnings = {each["code"]: each for each in estimate["warnings"]}
    assert "allow_weakening = true" in warnings["forbidden_for_use"]["advice"]
    assert "no_application" in warnings
    [left_out] = estimate["left_out"]
    assert (left_out["machine"], "allow_reboot = true" in left_out["reason"]) == (closed.name, True)

    run = lab.run([], [], labels=[label], for_use="trusted")
    lab.assert_restored(run, usual, wary)
    assert (run["again"]["for_use"], run["again"]["settings"], closed.boots) == ("trusted", [], [])
    for machine in (usual, wary):
        advice = lab.get(f"/runs/{run['id']}/advice?use=trusted&machine={machine.name}")
        assert ([each["setting"] for each in advice["settings"]], advice["recommended"]) == (
            planned[machine.name],
            "default",
        )

    previewed = lab.service.cli(
        "run", "--machine", usual.name, "--workload", "syscall", "--for-use", "trusted", "--preview"
    )
    assert "Trusted software needs no mitigation." in previewed.stdout

    # These guests have no microcode against MDS.
    assert "No setting is forecast to cover" in lab.refusal(usual, [], for_use="users")
    assert "allow_reboot = true" in lab.refusal(closed, [], for_use="trusted")
    assert "A use decides the settings" in lab.refusal(usual, ["off"], for_use="trusted")

    request = {"machines": [usual.name], "workloads": [QUICK_WORKLOAD], "rounds": 1, "for_use": "trusted"}
    schedule = lab.service.api.post("/schedules", json={"name": label, "cron": "0 3 1 1 *", "run": request})
    assert schedule.raise_for_status().json()["run"]["for_use"] == "trusted"
