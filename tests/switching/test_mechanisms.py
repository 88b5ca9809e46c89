"""A refusal names the mechanisms that do work, for these settings on this machine."""

from tests.support.grub_root import calls, put, stand_in
from tests.support.simulated_machine import OPEN_POLICY
from tests.support.waiting import wait_until


def give_ibrs(machine):
    put(machine.system, "/proc/cpuinfo", machine.system.read("/proc/cpuinfo").replace(" fpu ", " fpu ibrs "))


def machine_with_kexec(lab, prepare=lambda machine: None):
    machine = lab.add()
    machine.stop_agent()
    put(machine.system, "/sys/kernel/kexec_loaded", "0\n")
    stand_in(machine.system, "kexec")
    prepare(machine)
    machine.set_policy(OPEN_POLICY)
    machine.start_agent()
    wait_until(lambda: "kexec" in str(lab.get(lab.route_of(machine))))
    return machine


def test_kexec_is_offered_only_for_settings_that_leave_nothing_behind(lab):
    machine = machine_with_kexec(lab, give_ibrs)
    refusal = lab.refusal(machine, ["default", "off"], mechanism="kexec")
    assert "off changes `mitigations=off`" in refusal
    assert refusal.endswith("Choose the mechanism grub or manual.")
    assert lab.estimate(machine, ["default", "no-pti"], mechanism="kexec")["machines"][0]["mechanism"] == "kexec"


def test_the_agent_refuses_by_itself_what_the_service_let_through(lab):
    machine = machine_with_kexec(lab)
    machine.stop_agent()
    run_id = lab.start(machine, ["default", "off"], mechanism="kexec")
    give_ibrs(machine)
    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert "does not reset this CPU's registers" in run["jobs"][0]["problem"]
    assert (calls(machine.system, "kexec"), machine.boots) == ([], [])


def test_secure_boot_with_boot_on_raid_and_no_efi_partition(lab):
    def prepare(machine):
        give_ibrs(machine)
        put(machine.system, "/sys/kernel/security/lockdown", "none [integrity] confidentiality")
        put(machine.system, "/proc/self/mountinfo", "21 1 9:0 / / rw - ext4 /dev/md0 rw\n")

    machine = machine_with_kexec(lab, prepare)
    assert "is on software RAID" in lab.refusal(machine, ["default", "no-pti"])
    assert lab.refusal(machine, ["default", "no-pti"]).endswith("Choose the mechanism kexec or manual.")
    assert lab.refusal(machine, ["default", "off"]).endswith("Choose the mechanism manual.")
