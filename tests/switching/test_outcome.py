"""A setting that was not meant to weaken the machine, and does."""

import pytest

from tests.support.grub_root import put, stand_in
from tests.support.simulated_kernel import L1D_FLUSH
from tests.switching.lab import LINGERING_POLICY

MELTDOWN = "/sys/devices/system/cpu/vulnerabilities/meltdown"
HUGE_PAGES = "/sys/module/kvm/parameters/nx_huge_pages"


def in_first_boot(lab, machine, setting):
    machine.hold_at(lambda boot: boot.is_one_shot)
    run_id = lab.start(machine, [setting], rounds=2)
    machine.wait_until_held()
    return run_id


def assert_stopped_unmeasured(lab, run, cause):
    [job], [void, *others] = run["jobs"], lab.trials(run["id"])
    assert "was not meant to weaken the machine" in job["problem"]
    assert cause in job["problem"]
    assert (void["status"], void["executions"], cause in void["problem"]) == ("void", [], True)
    assert [trial["status"] for trial in others] == ["skipped"]
    assert lab.get(f"/runs/{run['id']}/results") == []


@pytest.mark.parametrize("policy", [{"allow_reboot": True}, LINGERING_POLICY], ids=["no consent", "consent"])
def test_a_more_exposed_boot_is_left_without_waiting_for_it_to_settle(lab, policy):
    machine = lab.add({**policy, "settle_seconds": 3600})
    run_id = in_first_boot(lab, machine, "nosmt")
    assert lab.alarms(machine) == []
    put(machine.system, MELTDOWN, "Vulnerable\n")
    machine.hold_at(lambda boot: not boot.is_one_shot)
    machine.start_agent()
    machine.wait_until_held()
    assert lab.alarms(machine) == ["weakened"]

    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert_stopped_unmeasured(lab, run, "meltdown was 'Mitigation: PTI' and is 'Vulnerable'")
    assert len(machine.boots) == 2
    lab.assert_restored(run, machine)


def test_a_knob_that_a_boot_has_lost_is_found_once_it_has_settled(lab):
    machine = lab.add({"allow_reboot": True})
    put(machine.system, HUGE_PAGES, "Y\n")
    lab.wait_for_polls(machine)
    run_id = in_first_boot(lab, machine, "nosmt")
    put(machine.system, HUGE_PAGES, "N\n")
    machine.hold_at(lambda boot: not boot.is_one_shot)
    machine.start_agent()
    machine.wait_until_held()
    assert lab.alarms(machine) == ["weakened"]

    put(machine.system, HUGE_PAGES, "Y\n")
    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert_stopped_unmeasured(lab, run, "knob nx_huge_pages was 'Y' and is 'N'")
    lab.assert_restored(run, machine)


def test_without_a_reboot_the_knob_is_put_back_and_an_exposure_that_stays_is_reported(lab):
    machine = lab.add({})
    # The drain command stands in for a side effect that putting the knob back does not undo.
    stand_in(machine.system, "drain", f'echo Vulnerable >"$ROOT{MELTDOWN}"')
    machine.set_policy({"drain": [machine.system.which("drain")]})
    run = lab.run(machine, ["l1d-flush-always"], rounds=2, ending="failed")
    assert_stopped_unmeasured(lab, run, "meltdown was 'Mitigation: PTI' and is 'Vulnerable'")
    assert machine.system.read(L1D_FLUSH) == "cond"
    assert run["jobs"][0]["restored"] is False
    assert lab.alarms(machine)
