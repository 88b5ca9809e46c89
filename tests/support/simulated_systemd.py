"""Stand-ins for systemd's programs, which only leave files in the root, and the deadlines that they were given."""

import re
import shutil
import subprocess
from pathlib import Path

from mitigauge_agent.installation.systemd import Systemd
from mitigauge_core.host.system import FULL_REBOOTS_ONLY, System
from mitigauge_core.state.evidence import MARKER
from tests.support.grub_root import stand_in

REBOOT_FLAG = "/run/reboot-requested"
_UNITS = "/etc/systemd/system"
_DETACHED = "/run/detached-script"
_SYSTEMCTL = f"""\
for unit; do :; done
case $1 in
reboot) : >"$ROOT{REBOOT_FLAG}" ;;
show) echo SystemState=running ;;
enable) ln -sf "../$unit" "$ROOT{_UNITS}/multi-user.target.wants/$unit" ;;
disable) rm -f "$ROOT{_UNITS}/multi-user.target.wants/$unit" ;;
stop) rm -f "$ROOT{_DETACHED}" ;;
esac"""
# All that a deadline's script may say, other than paths inside the root.
_HARMLESS_WORDS = {
    *("while", "do", "done", "if", "then", "fi", "break", "exit", "echo", "sleep", "rm", "touch", "sync", "/dev/null"),
    *("now", "on", "off", "cond", "never", "always", "set", "unset", "next_entry", "mitigauge-once"),
    *("list", "export", *FULL_REBOOTS_ONLY),
}


def install_systemd(system: System) -> None:
    system.path(f"{_UNITS}/multi-user.target.wants").mkdir(parents=True)
    stand_in(system, "systemctl", _SYSTEMCTL)
    stand_in(system, "systemd-run", f'for script; do :; done\necho "$script" >"$ROOT{_DETACHED}"')
    manager = Systemd(system.root)
    manager.install()
    manager.start()


def empty_run(system: System) -> None:
    shutil.rmtree(system.path("/run"))
    system.path("/run/systemd/system").mkdir(parents=True)


def running_deadlines(system: System) -> list[Path]:
    """The scripts that systemd would be running in this boot."""
    scripts = [system.read(_DETACHED)]
    unit = system.read(f"{_UNITS}/multi-user.target.wants/mitigauge-boot-deadline.service")
    if unit and MARKER in (system.read("/proc/cmdline") or ""):
        scripts += re.findall(r"^ExecStart=/bin/sh (.*)$", unit, re.MULTILINE)
    return [Path(script) for script in scripts if script]


def run_without_waiting(system: System, script: Path) -> None:
    require_confined(system, script)
    subprocess.run(["/bin/sh", "-c", 'sleep() { :; }; sync() { :; }; . "$0"', script], check=True, timeout=60)


def require_confined(system: System, script: Path) -> None:
    """A deadline reboots and writes knobs, so one that could reach the real machine is never run."""
    root = re.escape(str(system.root))
    text = re.sub(r"^(#|PATH=).*", "", script.read_text(), flags=re.MULTILINE)
    text = re.sub(r"'(/\^)?### BEGIN mitigauge.*?'|'### END mitigauge ###'", "", text)
    text = re.sub(rf"{root}/usr/bin/systemctl reboot|{root}(/\.?\w[\w.-]*)+", "", text)
    words = set(re.findall(r"(?<![\w-])[A-Za-z/][\w/.-]*", text))
    assert words <= _HARMLESS_WORDS, f"{script} may reach outside the root: {words - _HARMLESS_WORDS}"
