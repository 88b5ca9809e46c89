"""Installs the agent and its deadlines under FreeBSD's rc.d."""

from __future__ import annotations

import shlex
from pathlib import Path

from mitigauge_agent.installation.managers import PROGRAM, Manager
from mitigauge_core.host.files import install_file
from mitigauge_core.state.evidence import MARKER

_NAME = "mitigauge_agent"
_SCRIPT = """\
#!/bin/sh
# PROVIDE: {name}
# REQUIRE: LOGIN
# KEYWORD: shutdown

. /etc/rc.subr

name={name}
rcvar={name}_enable
# It names daemon(8), which restarts the agent and passes a stop on to it.
pidfile=/var/run/{name}.pid
command=/usr/sbin/daemon
command_args="-f -S -T {name} -R 5 -P $pidfile {program} run"
PATH=$PATH:/usr/local/bin

load_rc_config $name
run_rc_command "$1"
"""
_DEADLINE_SCRIPT = """\
#!/bin/sh
# PROVIDE: mitigauge_deadline
# REQUIRE: FILESYSTEMS
# BEFORE: NETWORKING

case "$1" in
*start)
    if kenv -q {marker} >/dev/null; then /usr/sbin/daemon -f /bin/sh {script}; fi ;;
esac
"""


class Rcd(Manager):
    """FreeBSD's service manager. The agent is enabled by a file of its own, so /etc/rc.conf is never edited."""

    def is_present(self) -> bool:
        return self.system.is_freebsd

    def files(self, program: Path = PROGRAM) -> dict[Path, str]:
        return {
            self.root / "usr/local/etc/rc.d" / _NAME: _SCRIPT.format(name=_NAME, program=program),
            self.root / "etc/rc.conf.d" / _NAME: f'{_NAME}_enable="YES"\n',
        }

    def start(self) -> None:
        self.system.run("service", _NAME, "start")

    def stop(self) -> None:
        if self.system.ask("service", _NAME, "onestatus") is not None:
            self.system.run("service", _NAME, "onestop")

    def starts_agent_at_boot(self) -> bool:
        return self.is_installed()

    def is_booting(self) -> bool:
        return self.system.ask("pgrep", "-f", "^sh /etc/rc") is not None

    def reboot(self) -> None:
        self.system.run("shutdown", "-r", "now")

    def reboot_script(self) -> str:
        shutdown, reboot = (shlex.quote(self.system.which(name) or "false") for name in ("shutdown", "reboot"))
        return f"{shutdown} -r now && sleep 300\n{reboot}"

    def run_in_marked_boots(self, script: Path) -> None:
        install_file(self._deadline_script, _DEADLINE_SCRIPT.format(marker=MARKER, script=script).encode())

    def forget_marked_boots(self) -> None:
        self._deadline_script.unlink(missing_ok=True)

    def run_detached(self, script: Path) -> None:
        self.system.run("daemon", "-f", "-p", self._pid_file, "/bin/sh", script)

    def end_detached(self) -> None:
        # With -L, pkill acts only while daemon(8) holds the file, so it never hits a process that reuses the number.
        self.system.ask("pkill", "-L", "-F", self._pid_file)

    @property
    def _deadline_script(self) -> Path:
        return self.root / "etc/rc.d/mitigauge_deadline"

    @property
    def _pid_file(self) -> Path:
        return self.root / "var/run/mitigauge_knob_deadline.pid"
