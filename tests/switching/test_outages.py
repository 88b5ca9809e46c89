"""Runs whose service goes away, or whose agent does."""

import time

from tests.support.simulated_machine import OPEN_POLICY
from tests.support.waiting import wait_until
from tests.switching.lab import LINGERING_POLICY, Lab, hook_calls, with_hooks, without_pti


def has_no_job(machine):
    return not (machine.data_dir / "journal.json").exists()


def test_without_the_service_a_run_finishes_restore_works_and_a_pair_stops(own_lab):
    """In one test, since they can share the outage."""
    lab, impatient = own_lab, {"deadline_minutes": 1}
    finishing, rescued = lab.add(), lab.add()
    host = lab.add(OPEN_POLICY | impatient, is_guest=False)
    guest = lab.add(LINGERING_POLICY | impatient, host=host)
    stuck_host = lab.add(OPEN_POLICY | impatient, is_guest=False)
    drained = lab.add(host=stuck_host)
    drained.set_policy(with_hooks(drained, LINGERING_POLICY | impatient))
    drained_run = lab.start(drained, ["no-pti+host:no-pti"], rounds=2)
    lab.wait_for_activity(drained_run, "to settle")
    stuck_host.stop_agent()
    paired_run = lab.start(guest, ["no-pti+host:no-pti"], rounds=2)
    finishing_run, rescued_run = lab.start_held(finishing, rounds=2), lab.start_held(rescued, rounds=2)
    lab.wait_for_activity(paired_run, "to settle")
    assert (without_pti(host.boot), without_pti(guest.boot)) == (True, True)
    lab.service.stop()

    finishing.start_agent()
    assert rescued.restore().stdout == "The machine is rebooting.\n"
    machines = (finishing, rescued, host, guest)
    wait_until(lambda: all(map(has_no_job, machines)), 180, what="every agent to end its job")
    for machine in machines:
        lab.assert_as_found(machine)
    assert rescued.restore().stdout == "No run has changed this machine.\n"
    rescued.start_agent()
    # It has waited as long as the other guest, which has given up, and its host is still weakened.
    time.sleep(3)
    assert (without_pti(stuck_host.boot), [name for name, _ in hook_calls(drained)]) == (True, ["drain"])

    lab.restart_service()
    stuck_host.start_agent()
    lab.assert_restored(lab.wait(drained_run, "failed"), stuck_host, drained)
    assert hook_calls(drained)[-1] == ("undrain", drained.boot.id)
    lab.assert_restored(lab.wait(finishing_run), finishing)
    assert len(lab.get(f"/runs/{finishing_run}/results")) == 2
    run = lab.wait(rescued_run, "failed")
    lab.assert_restored(run, rescued)
    assert "`mitigauge-agent restore` was run" in run["jobs"][0]["problem"]
    assert [without_pti(boot) for boot in rescued.boots] == [True, False]
    run = lab.wait(paired_run, "failed")
    lab.assert_restored(run, host, guest)
    assert all("The service was away" in job["problem"] for job in run["jobs"])
    assert lab.statuses(paired_run) == ["skipped"] * 2


def test_a_machine_that_does_not_come_back_raises_alarms_and_holds_up_the_others(start_bare_service):
    hasty = {"MITIGAUGE_REBOOT_SECONDS": "1", "MITIGAUGE_LOST_AFTER_SECONDS": "1", "MITIGAUGE_TICK_SECONDS": "0.5"}
    with Lab(start_bare_service(env=hasty)) as lab:
        silent, waiting = lab.add(), lab.add()
        waiting.stop_agent()
        silent.hold_at(without_pti)
        run_id = lab.start([silent, waiting], ["no-pti"], max_parallel=2)
        silent.wait_until_held()
        wait_until(lambda: lab.alarms(silent) == ["lost"])
        assert [alarm["may_be_weakened"] for alarm in lab.get("/alarms")] == [True]
        waiting.start_agent()
        lab.wait_for_polls(waiting)
        assert (lab.jobs(run_id)[1]["state"], waiting.boots) == ("queued", [])
        assert "has not come back" in lab.jobs(run_id)[1]["activity"]
        silent.start_agent()
        lab.assert_restored(lab.wait(run_id), silent, waiting)
