"""However a run ends, the machine is as it was."""

import signal
from pathlib import Path

import pytest

from mitigauge_core.host.files import draft_of
from tests.support.grub_root import put
from tests.support.simulated_agent import MISHAPS
from tests.support.simulated_machine import OPEN_POLICY
from tests.support.waiting import wait_until
from tests.switching.lab import failed_checks, hook_calls, let_hours_pass, with_hooks, without_pti
from tests.switching.proxy import behind_proxy


def test_cancel_restores_clears_the_alarm_and_lets_the_next_run_in(lab):
    machine = lab.add()
    run_id = lab.start_lingering(machine, rounds=2)
    waiting = lab.start(machine, ["as-is"])
    assert lab.alarms(machine) == ["weakened"]
    assert [(job["state"], job["activity"]) for job in lab.jobs(waiting)] == [("queued", "Waiting for its turn")]
    assert lab.view(machine)["state"]["pti"] is True
    lab.cancel(run_id)
    run = lab.wait(run_id, "cancelled")
    lab.wait(waiting)
    lab.assert_restored(run, machine)
    assert (len(machine.boots), lab.statuses(run_id)) == (2, ["skipped"] * 2)
    assert [trial["boot_id"] for trial in lab.trials(waiting)] == [machine.boot.id]


def test_cancel_disarms_a_one_shot_that_is_still_pending(lab):
    machine = lab.add()
    machine.faults.reboot_hangs = True
    run_id = lab.start(machine, ["no-pti"])
    wait_until(machine.is_told_to_reboot)
    machine.stop_agent()
    assert b"pti=off" in b"".join(machine.boot_files().values())
    lab.cancel(run_id)
    machine.start_agent()
    lab.assert_restored(lab.wait(run_id, "cancelled"), machine)
    assert machine.boots == []


def test_a_one_shot_that_cannot_be_disarmed_keeps_its_deadline_and_the_agent(lab):
    machine = lab.add()
    machine.faults.reboot_hangs = True
    run_id = lab.start(machine, ["no-pti"])
    wait_until(machine.is_told_to_reboot)
    machine.stop_agent()
    deadline_files = set(machine.deadline_files())
    editor = Path(machine.system.which("grub-editenv"))
    working = editor.read_bytes()
    editor.write_text("#!/bin/sh\necho Read-only file system >&2; exit 1\n")
    obstacle = machine.system.path(draft_of(Path("/boot/grub/custom.cfg")))
    obstacle.mkdir()
    machine.system.path("/etc/mitigauge/mitigauge-boot-deadline").write_text("")  # so only the loader can disarm it

    for _ in range(2):  # the second finds no journal
        refused = machine.command("uninstall")
        assert (refused.returncode, "not removed" in refused.stderr) == (1, True)
    assert "Next boot" in failed_checks(lab.wait(run_id, "failed")["jobs"][0])
    assert deadline_files <= set(machine.deadline_files())

    editor.write_bytes(working)
    obstacle.rmdir()
    assert machine.restore().stdout == "The agent's changes are undone.\n"
    lab.assert_as_found(machine)
    assert [machine.command("uninstall", *options).returncode for options in ([], ["--force"])] == [1, 0]


def test_uninstall_disarms_although_the_journal_is_damaged(lab):
    machine = lab.add()
    machine.faults.reboot_hangs = True
    lab.start(machine, ["no-pti"])
    wait_until(machine.is_told_to_reboot)
    machine.stop_agent()
    (machine.data_dir / "journal.json").write_text("")
    uninstalled = machine.command("uninstall")
    assert (uninstalled.returncode, "set aside" in uninstalled.stdout) == (0, True), uninstalled.stderr
    lab.assert_as_found(machine)


def test_a_boot_is_not_begun_without_time_for_the_way_back(lab):
    machine = lab.add()
    machine.hold_at(lambda boot: boot.is_one_shot)
    run_id = lab.start(machine, budget_seconds=3600)
    machine.wait_until_held()
    let_hours_pass(machine, 58 / 60)  # which leaves less than two boots
    machine.start_agent()
    run = lab.wait(run_id)
    assert (lab.statuses(run_id), len(machine.boots)) == (["finished", "skipped"], 2)
    assert "the way back would not fit" in run["jobs"][0]["problem"]
    lab.assert_restored(run, machine)


def test_a_round_that_would_overrun_the_time_budget_is_not_begun(lab):
    machine = lab.add()
    assert "more than the time budget" in lab.refusal(machine, budget_seconds=5)
    run_id = lab.start_held(machine, rounds=3, budget_seconds=3 * 3600)
    let_hours_pass(machine, 2)
    machine.start_agent()
    run = lab.wait(run_id)
    assert lab.statuses(run_id) == ["finished", "skipped", "skipped"]
    assert "Round 2 would not fit into the time budget" in run["jobs"][0]["problem"]
    lab.assert_restored(run, machine)


def test_a_time_budget_that_runs_out_ends_the_trial(lab):
    machine = lab.add()
    run_id = lab.start_held(machine, budget_seconds=3600)
    let_hours_pass(machine, 2)
    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert (run["jobs"][0]["problem"], lab.statuses(run_id)) == ("The time budget ran out.", ["skipped"])
    lab.assert_restored(run, machine)


def test_revocation_restores_and_the_proof_arrives_after_enrolling_again(lab):
    machine = lab.add()
    run_id = lab.start_lingering(machine)
    lab.service.api.delete(f"{lab.route_of(machine)}/agent").raise_for_status()
    wait_until(lambda: not (machine.data_dir / "journal.json").exists())
    lab.assert_as_found(machine)
    assert lab.view(machine)["held_by_run"] == run_id
    machine.stop_agent()
    lab.enrol(machine)
    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert "revoked" in run["jobs"][0]["problem"]
    lab.assert_restored(run, machine)


@pytest.mark.parametrize(
    ("key", "options"),
    [("allow_reboot_of_service", {"runs_service": True}), ("allow_reboot_with_guests", {"other_guests": 1})],
)
def test_withdrawing_one_consent_ends_the_run(lab, key, options):
    machine = lab.add({**OPEN_POLICY, key: True}, **options)
    run_id = lab.start_held(machine)
    machine.set_policy(OPEN_POLICY)
    machine.start_agent()
    run = lab.wait(run_id, "failed")
    assert (key in run["jobs"][0]["problem"], lab.statuses(run_id)) == (True, ["skipped"])
    lab.assert_restored(run, machine)


def test_closing_the_policy_ends_the_run(lab):
    machine = lab.add()
    run_id = lab.start_lingering(machine, rounds=2)
    machine.set_policy({})
    run = lab.wait(run_id, "failed")
    assert "no longer allows this run" in run["jobs"][0]["problem"]
    assert [without_pti(boot) for boot in machine.boots] == [True, False]
    lab.assert_restored(run, machine)


def test_a_dead_agents_deadline_boots_the_default_and_the_run_does_not_weaken_again(lab):
    machine = lab.add()
    run_id = lab.start_lingering(machine, rounds=2)
    machine.stop_agent(signal.SIGKILL)
    machine.set_policy(OPEN_POLICY)
    machine.let_deadlines_pass()
    run = lab.wait(run_id, "failed")
    assert "the deadline has undone" in run["jobs"][0]["problem"]
    assert [without_pti(boot) for boot in machine.boots] == [True, False]
    lab.assert_restored(run, machine)


def test_restore_ends_the_run_although_the_journal_is_damaged(lab):
    machine = lab.add()
    run_id = lab.start_held(machine, rounds=2)
    (machine.data_dir / "journal.json").write_text('{"format": 2, "jo')
    restored = machine.restore()
    assert (restored.returncode, "set aside" in restored.stdout) == (0, True), restored.stderr
    run = lab.wait(run_id, "failed")
    assert "`mitigauge-agent restore` was run" in run["jobs"][0]["problem"]
    assert [without_pti(boot) for boot in machine.boots] == [True, False]
    lab.assert_as_found(machine)
    assert lab.alarms(machine) == ["unrestored"]  # for want of proof
    lab.release(machine)
    assert lab.statuses(lab.run(machine, ["as-is"])["id"]) == ["finished"]


def test_a_job_that_a_full_disk_ended_does_not_go_on_once_there_is_room(lab):
    machine, ends = lab.add(), []
    machine.set_policy(with_hooks(machine))
    full = machine.system.path(f"{MISHAPS}/full")

    def away_while_full(route, _):
        ends.extend([route] * route.endswith("/end"))
        return 503 if full.exists() else None

    with behind_proxy(machine, lab.service.url, away_while_full):
        run_id = lab.start_held(machine, rounds=2)
        put(machine.system, f"{MISHAPS}/full", "")
        machine.start_agent()
        wait_until(lambda: len(ends) > 3, what="the agent to give up on its last report, and to start over")
        full.unlink()
        run = lab.wait(run_id, "failed")
    lab.assert_restored(run, machine)
    assert [without_pti(boot) for boot in machine.boots] == [True, False]
    assert hook_calls(machine)[-1] == ("undrain", machine.boot.id)
