"""Settings that need no reboot."""

import signal
from dataclasses import replace

import pytest

from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.switches.kept_knobs import kept_knobs
from mitigauge_core.host.system import System
from mitigauge_core.protocol import Switch
from mitigauge_core.settings.arguments import parse_arguments
from mitigauge_core.settings.weakening import weakens
from tests.support.grub_root import make_grub_root
from tests.support.simulated_kernel import L1D_FLUSH, SMT_CONTROL, show_kernel
from tests.support.simulated_machine import ARGUMENTS, KERNEL, OLD_KERNEL
from tests.support.simulated_systemd import require_confined, running_deadlines
from tests.support.waiting import wait_until

ENDLESS = [{"name": "syscall", "params": {"case": "getppid", "samples": 1000, "milliseconds": 1000}}]


@pytest.fixture
def machine(lab):
    return lab.add({"allow_weakening": True})


@pytest.fixture
def killed_while_weakened(lab, machine):
    run_id = lab.start(machine, ["l1d-flush-never"], workloads=ENDLESS)
    wait_until(lambda: machine.system.read(L1D_FLUSH) == "never")
    machine.stop_agent(signal.SIGKILL)
    assert (machine.system.read(L1D_FLUSH), lab.alarms(machine)) == ("never", ["weakened"])
    return run_id


def test_each_knob_holds_for_its_trial_alone(lab, machine):
    run = lab.run(machine, ["as-is", "smt-off", "l1d-flush-never"], rounds=2)
    seen = {
        (each["setting"], each["status"], each["state"]["smt"], each["state"]["knobs"]["vmentry_l1d_flush"])
        for each in lab.trials(run["id"])
    }
    assert seen == {
        ("as-is", "finished", True, "cond"),
        ("smt-off", "finished", False, "cond"),
        ("l1d-flush-never", "finished", True, "never"),
    }
    assert (machine.system.read(SMT_CONTROL), machine.system.read(L1D_FLUSH), machine.boots) == ("on", "cond", [])
    assert running_deadlines(machine.system) == []
    assert not any("changed_nothing" in codes for codes in lab.warnings(run["id"]).values())
    lab.assert_restored(run, machine)


def test_an_agent_that_returns_after_being_killed_puts_the_knob_back(lab, machine, killed_while_weakened):
    lab.cancel(killed_while_weakened)
    machine.start_agent()
    lab.assert_restored(lab.wait(killed_while_weakened, "cancelled"), machine)
    assert machine.system.read(L1D_FLUSH) == "cond"


def test_the_deadline_puts_the_knob_back_with_no_agent(lab, machine, killed_while_weakened):
    machine.let_deadlines_pass()
    assert (machine.system.read(L1D_FLUSH), machine.boots) == ("cond", [])
    machine.start_agent()
    run = lab.wait(killed_while_weakened, "failed")
    assert "the deadline has undone" in run["jobs"][0]["problem"]
    lab.assert_restored(run, machine)


@pytest.mark.parametrize("damaged", [False, True])
def test_restore_puts_the_knob_back(lab, machine, killed_while_weakened, damaged):
    if damaged:
        (machine.data_dir / "journal.json").write_text("")
    restored = machine.restore()
    assert (restored.returncode, machine.system.read(L1D_FLUSH)) == (0, "cond"), restored.stderr
    lab.assert_as_found(machine)
    machine.start_agent()
    [job] = lab.wait(killed_while_weakened, "failed")["jobs"]
    assert (job["restored"], machine.system.read(L1D_FLUSH)) == (not damaged, "cond")


def test_knobs_that_the_owner_had_set_hold_in_every_boot_and_afterwards(lab):
    machine = lab.add()
    machine.system.path(L1D_FLUSH).write_text("always\n")
    machine.system.path(SMT_CONTROL).write_text("off\n")
    lab.wait_for_polls(machine)
    run = lab.run(machine, ["no-pti", "off"])
    lab.assert_restored(run, machine)
    assert {
        (each["setting"], each["status"], each["state"]["smt"], each["state"]["knobs"]["vmentry_l1d_flush"])
        for each in lab.trials(run["id"])
    } == {("no-pti", "finished", False, "always"), ("off", "finished", False, "never")}
    assert (machine.system.read(SMT_CONTROL), machine.system.read(L1D_FLUSH)) == ("off", "always")


@pytest.mark.parametrize(
    ("own", "arguments", "kernel", "kept", "weakening"),
    [
        ("", "", KERNEL, {"smt", "vmentry_l1d_flush"}, False),
        ("", "", OLD_KERNEL, {"smt", "vmentry_l1d_flush"}, True),
        ("", "mitigations=auto,nosmt", KERNEL, {"vmentry_l1d_flush"}, False),
        ("", "l1tf=flush", KERNEL, {"smt"}, True),
        ("nosmt", "", KERNEL, {"vmentry_l1d_flush"}, True),
    ],
)
def test_a_boot_keeps_the_knobs_that_its_arguments_leave_alone(tmp_path, own, arguments, kernel, kept, weakening):
    system = make_grub_root(tmp_path, KERNEL, ARGUMENTS, [])
    show_kernel(system, own.split(), is_guest=False)
    facts = replace(observe_facts(system), architecture="x86_64")
    by_hand = {"smt": "off", "vmentry_l1d_flush": "always"}
    state = replace(observe_state(system), kernel=KERNEL, cmdline=own, smt=False, knobs=by_hand)
    switches = [Switch("boot", parse_arguments(arguments)), Switch("kernel", {"version": kernel})]
    assert (kept_knobs(switches, facts, state).keys(), weakens(switches, state)) == (kept, weakening)


@pytest.mark.parametrize("line", ["systemctl reboot", "/sbin/reboot", "echo off >/sys/x", "rm {root}/../x"])
def test_the_simulation_runs_no_script_that_reaches_outside_its_root(tmp_path, line):
    script = tmp_path / "script"
    script.write_text(line.format(root=tmp_path))
    with pytest.raises(AssertionError, match="outside the root"):
        require_confined(System(tmp_path), script)
