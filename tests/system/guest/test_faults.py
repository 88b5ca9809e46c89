"""However a run ends, the guest is put back. The `lab` fixture checks that, without the agent's help."""

import pytest

from tests.system.guest.lab import KILL_AGENT, OPEN_POLICY, REVIVE_AGENT, SLOW_WORKLOAD

pytestmark = pytest.mark.long

_MELTDOWN = "/sys/devices/system/cpu/vulnerabilities/meltdown"
_IS_PROTECTED = f"grep -q PTI {_MELTDOWN}"
_SMT = "/sys/devices/system/cpu/smt/active"


def weakened_run(lab, **fields):
    run_id = lab.start(["no-pti"], SLOW_WORKLOAD, **fields)
    lab.wait_until_measuring(run_id, "no-pti")
    assert lab.guest.run(f"cat {_MELTDOWN}") == "Vulnerable\n"
    assert [(each["machine"], each["kind"]) for each in lab.get("/alarms")] == [("guest", "weakened")]
    return run_id


def test_a_power_cut_in_a_trial_resumes(lab):
    run_id, cut_boot = weakened_run(lab), lab.boot_id()
    lab.guest.power_off()
    lab.guest.start()
    assert lab.finish(run_id, boots=2)["state"] == "finished"
    (trial,) = lab.get(f"/runs/{run_id}/trials")
    assert (trial["status"], trial["attempt"], trial["state"]["pti"]) == ("finished", 2, False)
    assert trial["boot_id"] != cut_boot


def test_cancel_restores(lab):
    run_id = weakened_run(lab, rounds=5)
    lab.service.api.post(f"/runs/{run_id}/cancel").raise_for_status()
    assert lab.finish(run_id, boots=1)["state"] == "cancelled"


def test_the_deadline_restores_when_the_agent_is_dead(lab):
    lab.set_policy(**OPEN_POLICY, deadline_minutes=5)
    run_id = weakened_run(lab, rounds=5)
    lab.guest.run(KILL_AGENT)
    try:
        lab.wait_for_guest(_IS_PROTECTED, boots=3)
        assert [(each["kind"], each["may_be_weakened"]) for each in lab.get("/alarms")] == [("overdue", True)]
        assert lab.guest.run("ls /boot/grub/custom.cfg || grub-editenv list") == ""
    finally:
        lab.guest.run(REVIVE_AGENT)
    run = lab.finish(run_id, boots=0)
    assert run["state"] == "failed"
    assert "deadline" in run["jobs"][0]["problem"]


@pytest.fixture
def with_smt(joined_lab):
    joined_lab.restart_guest(threads=2)
    yield
    joined_lab.restart_guest(threads=1)


def test_a_knob_is_verified_and_has_a_deadline_too(with_smt, lab):
    lab.set_policy(**OPEN_POLICY, deadline_minutes=2)
    boot_id, run = lab.boot_id(), lab.finish(lab.start(["as-is", "smt-off"]), boots=0)
    trials = lab.get(f"/runs/{run['id']}/trials")
    observed = {trial["setting"]: (trial["status"], trial["state"]["smt"]) for trial in trials}
    assert observed == {"as-is": ("finished", True), "smt-off": ("finished", False)}

    run_id = lab.start(["smt-off"], SLOW_WORKLOAD, rounds=5)
    lab.wait_until_measuring(run_id, "smt-off")
    try:
        assert lab.guest.run(f"{KILL_AGENT}; cat {_SMT}") == "0\n"
        lab.wait_for_guest(f"grep -q 1 {_SMT}", boots=1)
    finally:
        lab.guest.run(REVIVE_AGENT)
    assert "deadline" in lab.finish(run_id, boots=0)["jobs"][0]["problem"]
    assert lab.boot_id() == boot_id


def test_an_outage_of_the_service_loses_no_result(lab):
    run_id = weakened_run(lab, rounds=2)
    lab.service.stop()
    try:
        lab.wait_for_guest("! test -e /var/lib/mitigauge-agent/journal.json", boots=3)
        assert len(lab.guest.run(f"{_IS_PROTECTED} && ls /var/lib/mitigauge-agent/spool").split()) == 3
    finally:
        lab.restart_service()
    assert lab.finish(run_id, boots=0)["state"] == "finished"
    assert [len(each["samples"]) for each in lab.get(f"/runs/{run_id}/results")] == [450, 450]


def test_restore_needs_no_service(lab):
    run_id = weakened_run(lab, rounds=5)
    lab.service.stop()
    try:
        lab.guest.attempt("mitigauge-agent restore")  # its connection may drop
        lab.wait_for_guest(f"{_IS_PROTECTED} && ! test -e /var/lib/mitigauge-agent/journal.json", boots=2)
    finally:
        lab.restart_service()
    assert "`mitigauge-agent restore` was run" in lab.finish(run_id, boots=0)["jobs"][0]["problem"]


def test_uninstall_restores_first(lab):
    run_id = weakened_run(lab, rounds=5)
    lab.guest.attempt("mitigauge-agent uninstall")
    assert "uninstalled" in lab.finish(run_id, boots=1)["jobs"][0]["problem"]
