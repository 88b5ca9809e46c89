"""Applies emitted changes with the real GRUB, across real reboots. No recommendation here depends on a timing."""

import contextlib
import shlex

import pytest

from tests.support.rollout_tools import ansible_playbook
from tests.support.waiting import wait_until
from tests.system.guest.lab import BOOT_SECONDS
from tests.system.guest.test_layouts import lab_of

_BRIEF_WORKLOAD = {"name": "syscall", "params": {"case": "getppid", "samples": 2, "milliseconds": 5}}
_OWN = "/etc/default/grub.d/50-own.cfg"
_CONFIGURATION = "cat /etc/default/grub /boot/grub/grub.cfg; grep -rs . /etc/default/grub.d || true"


def emit(lab, run_id, use, *options, form="grub"):
    ended = lab.service.cli("advise", run_id, "--use", use, "--emit", form, *options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def pipe(lab, script):
    return lab.guest.run(f"printf %s {shlex.quote(script)} | sh && sync")


def verify(lab, use):
    ended = lab.service.cli("verify", "--machine", "guest", "--use", use)
    print(ended.stdout, ended.stderr)
    return ended.returncode


def reboot(lab):
    """Gives the words of the new command line, once the agent has reported it."""
    lab.guest.reboot()
    line = lab.guest.run("cat /proc/cmdline").strip()
    wait_until(lambda: lab.machine()["state"]["cmdline"] == line, BOOT_SECONDS, pause=2)
    return line.split()


@contextlib.contextmanager
def configured_without_mitigations(lab):
    """It uses a file of its own for that, as cloud images do."""
    setting = shlex.quote('GRUB_CMDLINE_LINUX_DEFAULT="mitigations=off $GRUB_CMDLINE_LINUX_DEFAULT"')
    lab.guest.run(f"mkdir -p /etc/default/grub.d && echo {setting} >{_OWN} && update-grub && sync")
    try:
        yield
    finally:
        lab.guest.run(f"rm {_OWN} && update-grub && sync")


def measure_as_it_is(lab):
    """The advice from this run is to boot as the guest does now, since both of its settings do."""
    return lab.finish(lab.start(["as-is", "as-is-again"], _BRIEF_WORKLOAD), boots=0)["id"]


def switch_mitigations_back_on(lab, use, status_without, while_off=lambda lab: None):
    """Lets the guest drift to mitigations=off, and brings it back by the advice. Returns what `while_off` does."""
    usual, run_id = lab.guest.run("cat /proc/cmdline").split(), measure_as_it_is(lab)
    with configured_without_mitigations(lab):
        original = lab.guest.run(_CONFIGURATION)
        assert "mitigations=off" in reboot(lab)
        assert verify(lab, use) == status_without
        found = while_off(lab)

        assert "changed=yes" in pipe(lab, emit(lab, run_id, use))
        assert reboot(lab) == usual
        assert verify(lab, use) == 0

        pipe(lab, emit(lab, run_id, use, "--undo"))
        assert lab.guest.run(_CONFIGURATION) == original
    return found


@pytest.mark.abridged
def test_the_change_is_booted_and_its_undoing_restores_the_files(lab):
    # QEMU's x86 CPUs lack IBPB, so under any setting they cover only trusted software.
    switch_mitigations_back_on(lab, "trusted", status_without=0)


@pytest.mark.long
def test_the_change_ends_a_violation(tmp_path):
    with lab_of(tmp_path, "arm64") as lab:
        switch_mitigations_back_on(lab, "users", status_without=3)


@pytest.mark.long
def test_a_weakening_is_applied_and_undone_by_the_script_and_by_ansible(lab, tmp_path):
    run_id = switch_mitigations_back_on(lab, "trusted", status_without=0, while_off=measure_as_it_is)
    usual, original = lab.guest.run("cat /proc/cmdline").split(), lab.guest.run(_CONFIGURATION)
    change, undoing = emit(lab, run_id, "trusted"), emit(lab, run_id, "trusted", "--undo")
    assert "changed=yes" in pipe(lab, change)
    changed, weakened = lab.guest.run(_CONFIGURATION), reboot(lab)
    assert (weakened.count("mitigations=off"), [word for word in weakened if word != "mitigations=off"]) == (1, usual)
    assert (lab.machine()["state"]["pti"], verify(lab, "trusted"), verify(lab, "users")) == (False, 0, 3)
    assert "changed=yes" in pipe(lab, undoing)
    assert (reboot(lab), lab.guest.run(_CONFIGURATION)) == (usual, original)

    (tmp_path / "hosts").write_text(f"guest {lab.guest.ansible_variables()}\n")
    for options, expected in (([], changed), (["--undo"], original)):
        (tmp_path / "play.yml").write_text(emit(lab, run_id, "trusted", *options, form="ansible"))
        played = ansible_playbook(tmp_path, "-i", "hosts", "-e", "target=guest", "play.yml")
        assert (played.returncode, "changed=1" in played.stdout) == (0, True), played.stdout + played.stderr
        assert lab.guest.run(_CONFIGURATION) == expected
