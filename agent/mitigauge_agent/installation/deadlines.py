"""Arms shell scripts that undo the agent's changes if it stops giving signs of life.

They need no Python and no network.
"""

from __future__ import annotations

import contextlib
import shlex
from pathlib import Path

from mitigauge_agent.installation.managers import Manager
from mitigauge_agent.installation.registry import find_manager
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import install_file
from mitigauge_core.host.system import System

# It is not in /var, which a broken boot may have failed to mount.
_BOOT_SCRIPT = "/etc/mitigauge/mitigauge-boot-deadline"
# Each wait is half the time allowed: a sign given just after one began is consumed at its end, and missed at the next.
_SCRIPT = """\
#!/bin/sh
# Undoes what mitigauge-agent changed, if it has died. The agent removes this file when its run ends.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
while [ "$1" != now ]; do
    sleep {wait} || exit
    rm {sign} 2>/dev/null || break
done
{undo}
[ "$1" != now ] || exit 0
touch {note}
sync
{last}
"""


class Deadlines:
    def __init__(self, system: System, data_dir: Path) -> None:
        self._system = system
        self._volatile = system.path("/var/run" if system.is_freebsd else "/run")
        self._note = data_dir.absolute() / "deadline-passed"
        self._boot_script = system.path(_BOOT_SCRIPT)
        self._knob_script = self._volatile / "mitigauge-knob-deadline"

    @property
    def manager(self) -> Manager:
        manager = find_manager(self._system.root)
        if manager is None:
            raise AgentError("Neither systemd nor FreeBSD's rc.d runs here, so no deadline can be armed.")
        return manager

    def arm_for_boots(self, disarm: str, minutes: float) -> None:
        self._write(self._boot_script, disarm, minutes, self.manager.reboot_script())
        self.manager.run_in_marked_boots(self._boot_script)

    def arm_for_knobs(self, undo: str, minutes: float) -> None:
        self.disarm_for_knobs()
        self._write(self._knob_script, undo, minutes, f"rm {shlex.quote(str(self._knob_script))}")
        self.manager.run_detached(self._knob_script)

    def disarm_for_knobs(self) -> None:
        if self._knob_script.exists():
            self.manager.end_detached()
        for path in (self._knob_script, self._sign(self._knob_script)):
            path.unlink(missing_ok=True)

    def disarm(self) -> None:
        self.disarm_for_knobs()
        if self._boot_script.exists():
            self.manager.forget_marked_boots()
        for path in (self._boot_script, self._sign(self._boot_script)):
            path.unlink(missing_ok=True)
        self.forget_passing()

    def forget_passing(self) -> None:
        """Removes the note that a deadline leaves when it runs out."""
        self._note.unlink(missing_ok=True)

    def give_sign_of_life(self) -> None:
        for script in self.scripts():
            with contextlib.suppress(OSError):  # then the deadline passes, which is the safe way to fail
                self._sign(script).touch()

    def has_passed(self) -> bool:
        """Says whether a deadline has run out and undone the agent's changes."""
        return self._note.exists()

    def scripts(self) -> list[Path]:
        """Lists the armed scripts. Given the argument `now`, one undoes its changes at once and does not reboot."""
        return [script for script in (self._knob_script, self._boot_script) if script.exists()]

    def _sign(self, script: Path) -> Path:
        return self._volatile / f"{script.name}.alive"

    def _write(self, script: Path, undo: str, minutes: float, last: str) -> None:
        text = _SCRIPT.format(
            wait=round(minutes * 30),
            sign=shlex.quote(str(self._sign(script))),
            undo=f"(\n{undo.strip() or ':'}\n)",
            note=shlex.quote(str(self._note)),
            last=last,
        )
        install_file(script, text.encode())
