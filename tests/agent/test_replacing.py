"""How `install` puts a new agent in place of a running one, in a temporary root with a stand-in for systemd."""

import zipfile

import pytest

from mitigauge_agent.commands.install import install_program
from mitigauge_agent.installation.systemd import Systemd
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import install_file
from tests.support.grub_root import stand_in

_LOGGING_SYSTEMCTL = 'echo "$1 $("$ROOT/bin/agent")" >>"$ROOT/calls"'


@pytest.fixture
def manager(tmp_path):
    """It has an agent installed, and notes with each call which one is in place."""
    manager = Systemd(tmp_path / "root")
    install_file(manager.root / "bin/agent", b"#!/bin/sh\necho old\n")
    stand_in(manager.system, "systemctl", _LOGGING_SYSTEMCTL)
    manager.install(manager.root / "bin/agent")
    return manager


def upgrade(manager, source):
    with zipfile.ZipFile(manager.root / "download", "w") as zipapp:
        zipapp.writestr("__main__.py", source)
    try:
        install_program(manager, manager.root / "download", manager.root / "bin/agent")
    finally:
        assert not list(manager.root.glob("bin/.*"))


def calls(manager):
    return (manager.system.read("/calls") or "").splitlines()


def test_the_old_agent_is_stopped_before_its_file_changes_and_the_new_one_is_started(manager):
    upgrade(manager, "print('new')")
    assert calls(manager) == ["stop old", "enable new"]


def test_an_agent_that_cannot_run_leaves_the_old_one_at_work(manager):
    with pytest.raises(AgentError):
        upgrade(manager, "raise SystemExit(1)")
    assert calls(manager) == []
    assert "echo old" in manager.system.read("/bin/agent")


@pytest.mark.parametrize("mishap", [OSError, KeyboardInterrupt])
def test_a_full_disk_or_an_interrupt_after_the_stop_still_starts_an_agent(manager, monkeypatch, mishap):
    def fail(_):
        raise mishap

    monkeypatch.setattr(manager, "install", fail)
    with pytest.raises(mishap):
        upgrade(manager, "print('new')")
    assert calls(manager) == ["stop old", "enable new"]


def test_an_interrupted_stop_is_finished_before_the_old_agent_is_started_again(manager, monkeypatch):
    stop = manager.stop

    def interrupted_once():
        monkeypatch.setattr(manager, "stop", stop)
        raise KeyboardInterrupt

    monkeypatch.setattr(manager, "stop", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        upgrade(manager, "print('new')")
    assert calls(manager) == ["stop old", "enable old"]
