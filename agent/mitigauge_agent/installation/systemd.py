"""Installs the agent and its deadlines as systemd units."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from mitigauge_agent.installation.managers import PROGRAM, Manager
from mitigauge_core.host.files import install_file
from mitigauge_core.host.system import FULL_REBOOTS_ONLY
from mitigauge_core.state.evidence import MARKER

_NAME = "mitigauge-agent.service"
_UNIT = """\
[Unit]
Description=mitigauge agent
After=network.target
StartLimitIntervalSec=0

# Add no sandboxing. Most of it installs a seccomp filter, under which some kernels switch SSBD and STIBP on
# for every workload.
[Service]
ExecStart={program} run
Restart=always
RestartSec=5
# The agent ends its own children, in order.
KillMode=mixed
# A workload that runs out of memory fails alone.
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=multi-user.target
"""
_DETACHED = "mitigauge-knob-deadline.service"
_DEADLINE = "mitigauge-boot-deadline.service"
_DEADLINE_UNIT = """\
[Unit]
Description=Reboot into the default entry if the mitigauge agent is dead
ConditionKernelCommandLine={marker}
# So that it also runs through an emergency shell, and through a shutdown that hangs.
DefaultDependencies=no
IgnoreOnIsolate=yes

[Service]
ExecStart=/bin/sh {script}
Restart=always
RestartSec=5
OOMScoreAdjust=-1000

[Install]
WantedBy=sysinit.target emergency.target
"""


class Systemd(Manager):
    def is_present(self) -> bool:
        return (self.root / "run/systemd/system").is_dir()

    def files(self, program: Path = PROGRAM) -> dict[Path, str]:
        return {self.root / "etc/systemd/system" / _NAME: _UNIT.format(program=program)}

    def start(self) -> None:
        self.system.run("systemctl", "enable", "--now", _NAME)

    def stop(self) -> None:
        self.system.run("systemctl", "stop", _NAME)

    def starts_agent_at_boot(self) -> bool:
        return any(path.is_symlink() for path in (self.root / "etc/systemd/system").glob(f"*.wants/{_NAME}"))

    def is_booting(self) -> bool:
        return self.system.ask("systemctl", "show", "--property=SystemState") in (
            "SystemState=initializing",
            "SystemState=starting",
        )

    def reboot(self) -> None:
        self.system.run("systemctl", "reboot")

    def reboot_script(self) -> str:
        systemctl = shlex.quote(self.system.which("systemctl") or "false")
        variables = " ".join(f"{name}={value}" for name, value in FULL_REBOOTS_ONLY.items())
        return f"export {variables}\n{systemctl} reboot && sleep 300\n{systemctl} reboot --force"

    def run_in_marked_boots(self, script: Path) -> None:
        install_file(self._deadline_unit, _DEADLINE_UNIT.format(marker=MARKER, script=script).encode())
        self.system.run("systemctl", "enable", "--no-reload", _DEADLINE)
        os.sync()  # the links must be on disk before a one-shot is

    def forget_marked_boots(self) -> None:
        if self._deadline_unit.exists():
            self.system.run("systemctl", "disable", "--now", "--no-reload", _DEADLINE)
            self._deadline_unit.unlink()
            self.system.run("systemctl", "daemon-reload")

    def run_detached(self, script: Path) -> None:
        self.system.run("systemd-run", f"--unit={_DETACHED}", "--property=OOMScoreAdjust=-1000", "/bin/sh", script)

    def end_detached(self) -> None:
        for verb in ("stop", "reset-failed"):
            self.system.ask("systemctl", verb, _DETACHED)  # which fails if it has already ended

    @property
    def _deadline_unit(self) -> Path:
        return self.root / "etc/systemd/system" / _DEADLINE

    def remove(self, program: Path = PROGRAM) -> None:
        if self.is_installed(program):
            self.system.run("systemctl", "disable", _NAME)
        super().remove(program)
        self.system.run("systemctl", "daemon-reload")
