"""A guest and its host, each with an agent."""

import pytest

from mitigauge_agent.runner import pairing
from mitigauge_agent.runner.client import Client
from mitigauge_agent.runner.heartbeats import Heartbeats
from mitigauge_agent.runner.journal import Journal
from mitigauge_agent.runner.site import Site
from mitigauge_agent.runner.spool import Spool
from mitigauge_core.errors import Stopped
from mitigauge_core.host.system import System
from mitigauge_core.protocol import ENDING, Heartbeat, State
from tests.support.grub_root import stand_in
from tests.support.jobs import NO_SERVICE, job_of
from tests.support.simulated_kernel import L1D_FLUSH
from tests.support.simulated_machine import ARGUMENTS, KERNEL, OLD_KERNEL, OPEN_POLICY, Faults
from tests.support.waiting import wait_until
from tests.switching.lab import (
    LINGERING_POLICY,
    failed_checks,
    hook_calls,
    let_hours_pass,
    window,
    with_hooks,
    without_pti,
)
from tests.switching.proxy import behind_proxy


def add_pair(lab, host_policy=OPEN_POLICY, guest_policy=OPEN_POLICY, proven=True, **host_options):
    host = lab.add(host_policy, name="host", is_guest=False, proven=proven, **host_options)
    return host, lab.add(guest_policy, name="guest", host=host, proven=proven)


def test_host_only_guest_only_and_both_with_both_states_on_each_trial(lab):
    host, guest = add_pair(lab, proven=False)
    for machine in (host, guest):
        machine.system.path(L1D_FLUSH).write_text("always\n")  # by hand, so every boot forgets it
        lab.wait_for_polls(machine)
    settings = ["default", "no-pti", "host:no-pti", "no-pti+host:no-pti"]
    [estimate] = lab.estimate(guest, settings)["machines"]
    run = lab.run(guest, settings)
    trials = {each["setting"]: each for each in lab.trials(run["id"])}
    assert [trial["status"] for trial in trials.values()] == ["finished"] * 4
    assert [(trials[name]["state"]["pti"], trials[name]["host_state"]["pti"]) for name in settings] == [
        (True, True),
        (False, True),
        (True, False),
        (False, False),
    ]
    assert (estimate["host"], estimate["host_reboots"]) == (host.name, len(host.boots))
    assert not {"host_unknown", "changed_nothing"} & set().union(*lab.warnings(run["id"]).values())
    lab.assert_restored(run, host, guest)
    assert [machine.system.read(L1D_FLUSH) for machine in (host, guest)] == ["always"] * 2


def test_added_rounds_reboot_the_guest_and_its_host_again_and_end_restored(lab):
    host, guest = add_pair(lab)
    run_id = lab.run(guest, ["no-pti", "host:no-pti"])["id"]
    for machine in (host, guest):
        lab.wait_for_polls(machine)
    added = lab.service.api.post(f"/runs/{run_id}/rounds", json={"rounds": 1})
    assert added.is_success, added.text
    run = lab.wait(run_id)
    assert [(trial["round"], trial["status"]) for trial in lab.trials(run_id)] == [
        (number, "finished") for number in (1, 1, 2, 2)
    ]
    assert [job["restored"] for job in run["jobs"]] == [True] * 4
    lab.assert_restored(run, host, guest)


def test_a_guest_is_out_of_service_for_all_of_its_hosts_reboots(lab):
    host, guest = add_pair(lab)
    guest.stop_agent()
    guest.set_policy(with_hooks(guest))
    first_boot = guest.boot.id
    run_id = lab.start(guest, ["host:no-pti"])
    lab.wait_for_activity(run_id, "waiting for the guest")
    assert host.boots == []
    guest.start_agent()
    lab.assert_restored(lab.wait(run_id), host, guest)
    assert (len(host.boots), hook_calls(guest)) == (2, [("drain", first_boot), ("undrain", guest.boot.id)])


def test_a_guest_only_run_notes_its_idle_host_and_leaves_it_alone(lab):
    host, guest = add_pair(lab, host_policy={})
    run = lab.run(guest)
    assert [trial["host_state"]["pti"] for trial in lab.trials(run["id"])] == [True, True]
    assert "host_unknown" not in lab.warnings(run["id"])["no-pti"]
    assert ([job["machine"] for job in run["jobs"]], host.boots) == ([guest.name], [])


def test_both_are_locked_and_cancel_restores_both(lab):
    host, guest = add_pair(lab, guest_policy=LINGERING_POLICY)
    run_id = lab.start(guest, ["no-pti+host:no-pti"])
    lab.wait_for_activity(run_id, "to settle")
    assert [lab.view(each)["held_by_run"] for each in (host, guest)] == [run_id] * 2
    assert [lab.alarms(each) for each in (host, guest)] == [["weakened"]] * 2
    waiting = [lab.start(each, ["as-is"]) for each in (host, guest)]
    lab.cancel(run_id)
    run = lab.wait(run_id, "cancelled")
    for each, machine in zip(waiting, (host, guest), strict=True):
        lab.wait(each)
        assert [trial["boot_id"] for trial in lab.trials(each)] == [machine.boot.id]
    lab.assert_restored(run, host, guest)


def test_both_policies_must_consent(lab):
    host, guest = add_pair(lab)
    for machine, policy, refusal in [
        (host, {"allow_reboot": True}, "On its host: It counts as weakening"),
        (guest, {"allow_weakening": True}, "Rebooting its host takes the guest down"),
        (guest, {"allow_reboot": True}, "Weakening its host exposes the guest"),
    ]:
        for each in (host, guest):
            each.set_policy(policy if each is machine else OPEN_POLICY)
        for each in (host, guest):
            lab.wait_for_polls(each)
        assert refusal in lab.refusal(guest, ["host:no-pti"])
    assert "names no host" in lab.refusal(host, ["host:no-pti"])


def test_a_host_is_not_rebooted_under_a_guest_that_could_not_be_rebooted_itself(lab):
    host = lab.add(name="host", is_guest=False)
    guest = lab.add({**OPEN_POLICY, "allow_reboot_of_service": True}, name="guest", host=host, runs_service=True)

    def assert_both_refuse_after(change, reason):
        guest.stop_agent()
        planned_before = lab.start(guest, ["host:no-pti"])
        change()
        guest.start_agent()
        assert reason in lab.wait(planned_before, "failed")["jobs"][0]["problem"]
        lab.wait_for_polls(guest)
        assert reason in lab.refusal(guest, ["host:no-pti"])

    assert_both_refuse_after(lambda: guest.set_policy(OPEN_POLICY), "allow_reboot_of_service = true")
    guest.reboot()  # which leaves the service behind
    lab.wait_for_polls(guest)
    guest.hold_at(lambda boot: True)
    assert_both_refuse_after(lambda: guest.reboot((OLD_KERNEL, ARGUMENTS)), f"A reboot would start kernel {KERNEL}")
    assert host.boots == []


def test_a_guest_whose_last_report_is_refused_frees_its_host_and_outwaits_a_lost_heartbeat(lab):
    host, guest = add_pair(lab)
    guest.set_policy(with_hooks(guest))
    losses = [502]

    def fault(route, body):
        if losses and (body.get("visit") or "").startswith(ENDING):
            return losses.pop()
        return 413 if route.endswith("/trials") else None

    with behind_proxy(guest, lab.service.url, fault):
        run = lab.run(guest, ["host:no-pti"], ending="failed")
    assert "A report was refused" in run["jobs"][0]["problem"]
    assert (losses, hook_calls(guest)[1:]) == ([], [("undrain", guest.boot.id)])
    lab.assert_restored(run, host, guest)


def test_a_host_whose_report_is_refused_stops_and_if_unrestored_keeps_its_guest_drained(lab):
    host, guest = add_pair(lab, faults=Faults(ignored_by_kernel=["pti=off"]))
    for machine in (host, guest):
        machine.set_policy(with_hooks(machine))
    stand_in(host.system, "undrain", "exit 1")
    with behind_proxy(host, lab.service.url, lambda route, _: 413 if route.endswith("/trials") else None):
        of_guest, of_host = lab.run(guest, ["host:no-pti"], rounds=2, ending="failed")["jobs"]
    assert "A report was refused" in of_host["problem"]
    assert [without_pti(boot) for boot in host.boots] == [True, False]
    assert (failed_checks(of_guest), [name for name, _ in hook_calls(guest)]) == (["Host", "Undrain"], ["drain"])


def test_a_report_that_never_gets_through_stops_a_paired_job(tmp_path, monkeypatch):
    journal, spool = Journal.begin(tmp_path, job_of([]), State({}), []), Spool(tmp_path)
    delivery = pairing.ReportDelivery(Site(System(tmp_path), journal, Heartbeats(Client(NO_SERVICE, ""), "job")), spool)
    spool.add("jobs/job/trials", Heartbeat("any report"))
    for _ in range(2):
        delivery.require()
    monkeypatch.setattr(pairing, "_patience_seconds", lambda _: 0)
    with pytest.raises(Stopped, match="does not get through"):
        delivery.require()


def test_a_host_is_not_rebooted_again_without_time_for_the_way_back(lab):
    host, guest = add_pair(lab)
    host.hold_at(lambda boot: boot.is_one_shot)
    run_id = lab.start(guest, ["host:default", "host:no-pti"], budget_seconds=3600)
    host.wait_until_held()
    wait_until(lambda: guest.boots)
    guest.stop_agent()
    let_hours_pass(guest, 54 / 60)  # which leaves one and a half of the host's boots
    for machine in (guest, host):
        machine.start_agent()
    run = lab.wait(run_id)
    assert (lab.statuses(run_id), len(host.boots)) == (["finished", "skipped"], 2)
    lab.assert_restored(run, host, guest)


def test_a_host_is_not_touched_for_a_guest_that_has_withdrawn_its_consent(lab):
    host, guest = add_pair(lab)
    guest.stop_agent()
    run_id = lab.start(guest, ["host:no-pti"])
    guest.set_policy({})
    lab.wait_for_activity(run_id, "waiting for the guest")
    guest.start_agent()
    run = lab.wait(run_id, "failed")
    assert "takes the guest down" in run["jobs"][0]["problem"]
    assert host.boots == []
    lab.assert_restored(run, host, guest)


@pytest.mark.parametrize(
    ("faults", "status"), [(Faults(ignored_by_kernel=["pti=off"]), "void"), (Faults(unbootable=["pti=off"]), "failed")]
)
def test_a_setting_that_the_host_cannot_apply_is_not_measured(lab, faults, status):
    host, guest = add_pair(lab, faults=faults)
    run = lab.run(guest, ["as-is", "host:no-pti"])
    trial = next(each for each in lab.trials(run["id"]) if each["setting"] == "host:no-pti")
    assert (trial["status"], trial["executions"], trial["host_state"]["pti"]) == (status, [], True)
    assert trial["problem"].startswith(f"On the host, {host.name}")
    lab.assert_restored(run, host, guest)


@pytest.mark.parametrize("closing", ["host", "guest"])
def test_the_end_of_either_window_pauses_both(lab, closing):
    host, guest = add_pair(lab)
    guest.set_policy(with_hooks(guest, LINGERING_POLICY))
    run_id = lab.start(guest, ["no-pti+host:no-pti"])
    lab.wait_for_activity(run_id, "to settle")
    machine, policy = (host, OPEN_POLICY) if closing == "host" else (guest, with_hooks(guest))
    machine.set_policy({**policy, "windows": [window(3, 5)]})
    lab.assert_restored(lab.wait(run_id, "paused"), host, guest)
    assert (without_pti(host.boot), hook_calls(guest)[-1]) == (False, ("undrain", guest.boot.id))
    for each in (guest, host):
        each.set_policy(OPEN_POLICY)
    lab.assert_restored(lab.wait(run_id), host, guest)
    assert lab.statuses(run_id) == ["finished"]


def test_a_drained_guest_whose_job_the_service_has_forgotten_ends_it_and_stays_drained(lab):
    _, guest = add_pair(lab)
    guest.set_policy(with_hooks(guest, LINGERING_POLICY))
    forgotten = []
    with behind_proxy(guest, lab.service.url, lambda route, _: 404 if forgotten and "/jobs/" in route else None):
        run_id = lab.start(guest, ["no-pti+host:no-pti"])
        lab.wait_for_activity(run_id, "to settle")
        forgotten.append(True)
        wait_until(lambda: (guest.data_dir / "unrestored").exists(), 120, what="the guest to end its job")
        lab.cancel(run_id)
    assert "no longer knows this job" in (guest.data_dir / "unrestored").read_text()
    assert ([name for name, _ in hook_calls(guest)], without_pti(guest.boot)) == (["drain"], False)
