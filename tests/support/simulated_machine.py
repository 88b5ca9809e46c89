"""A machine in a temporary root, on which a real agent works for a real service. Its reboots take a second.

For a demonstration: python -m tests.support.simulated_machine --url URL --token ENROLMENT_TOKEN --name NAME
Its figures are synthetic: the workloads run on the real machine, where no simulated setting has any effect.
"""

import argparse
import contextlib
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import tomli

from mitigauge_agent.commands.enroll import join
from mitigauge_agent.loaders.grub_custom import ENTRY_ID
from mitigauge_agent.loaders.grub_environment import variables_in
from mitigauge_agent.policy import POLICY_FILE
from mitigauge_core.host.files import install_file
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals
from mitigauge_core.host.system import THIS_MACHINE
from mitigauge_core.state.evidence import MARKER
from tests.support import simulated_systemd as systemd
from tests.support.grub_root import make_grub_root, put
from tests.support.service import clean_environment
from tests.support.simulated_agent import DATA_DIR
from tests.support.simulated_kernel import show_kernel
from tests.support.waiting import wait_until

KERNEL, OLD_KERNEL = "6.1.0-59-cloud-amd64", "6.1.0-9-cloud-amd64"
ARGUMENTS = "root=/dev/vda1 ro console=ttyS0 quiet"
OPEN_POLICY = {"allow_reboot": True, "allow_weakening": True}
QUICK_WORKLOAD = {"name": "syscall", "params": {"case": "getppid", "samples": 2, "milliseconds": 5}}
_AGENT = (sys.executable, "-m", "tests.support.simulated_agent")
_CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Boot:
    id: str
    kernel: str
    cmdline: str
    came_up: bool = True

    @property
    def is_one_shot(self) -> bool:
        return MARKER in self.cmdline

    def has(self, argument: str) -> bool:
        return argument in self.cmdline.split()


@dataclass
class Faults:
    """They may be changed at any time, and apply from the next boot."""

    # An entry with one of these arguments resets the machine.
    unbootable: Collection[str] = ()
    # These reach /proc/cmdline, and do nothing.
    ignored_by_kernel: Collection[str] = ()
    one_shot_sticks: bool = False
    loader_ignores_arguments: bool = False
    reboot_hangs: bool = False


class SimulatedMachine:
    def __init__(
        self,
        name: str,
        policy: Mapping[str, Any] = OPEN_POLICY,
        *,
        arguments: str = ARGUMENTS,
        other_kernels: Iterable[str] = (OLD_KERNEL,),
        faults: Faults | None = None,
        host: "SimulatedMachine | None" = None,
        is_guest: bool = True,
        other_guests: int = 0,
        runs_service: bool = False,
    ) -> None:
        """A machine with a `host` goes down with it. Nothing runs before `enrol` and `start_agent`."""
        self.name, self.faults, self.is_guest = name, faults or Faults(), is_guest
        # Not under pytest's folder, which the workloads' account cannot enter.
        root = Path(tempfile.mkdtemp(prefix="mitigauge-machine-", dir="/tmp"))
        root.chmod(0o755)
        self.system = make_grub_root(root, KERNEL, arguments, other_kernels)
        self.data_dir = self.system.path(DATA_DIR)
        self.default_entry = (KERNEL, arguments)
        # Every boot but the first.
        self.boots: list[Boot] = []
        self.guests: list[SimulatedMachine] = []
        self._agent: subprocess.Popen[bytes] | None = None
        self._holds: Callable[[Boot], bool] | None = None
        self.is_held = False
        self._lock, self._closed = threading.RLock(), threading.Event()
        put(self.system, "/simulated", "")
        put(self.system, "/proc/sys/kernel/hostname", name)
        put(self.system, "/proc/sys/kernel/arch", "x86_64")
        put(self.system, "/etc/os-release", 'PRETTY_NAME="Simulated Debian 12"\n')
        systemd.install_systemd(self.system)
        self.set_policy(policy)
        boot_id = THIS_MACHINE.boot_id() if runs_service else None
        self._come_up(Boot(boot_id or str(uuid.uuid4()), *self.default_entry))
        for _ in range(other_guests):
            self.add_running_guest()
        if host:
            host.guests.append(self)
            host.add_running_guest()
        self._firmware = threading.Thread(target=self._obey_reboots, daemon=True)
        self._firmware.start()

    def set_policy(self, policy: Mapping[str, Any]) -> None:
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in {"settle_seconds": 0, **policy}.items()]
        install_file(self.system.path(POLICY_FILE), "".join(lines).encode())

    def add_running_guest(self) -> None:
        put(self.system, f"/proc/{1000 + len(list(self.system.path('/proc').iterdir()))}/comm", "qemu-system-x86\n")

    def enrol(self, url: str, token: str) -> None:
        join(argparse.Namespace(url=url, token=token, name=self.name, allow_http=False), self.data_dir)

    def start_agent(self) -> None:
        with self._lock, self.system.path("/agent.log").open("ab") as log:
            assert self._agent is None, "the agent is already running"
            self.is_held = False
            self._agent = subprocess.Popen(
                [*_AGENT, "run", self.system.root],
                cwd=_CHECKOUT,
                env=clean_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def stop_agent(self, stop_signal: int = signal.SIGTERM) -> None:
        """It stays stopped until the next boot."""
        with self._lock:
            if agent := self._agent:
                self._agent = None
                agent.send_signal(stop_signal)
                try:
                    agent.wait(60)
                except subprocess.TimeoutExpired:
                    agent.send_signal(signal.SIGABRT)  # which logs where it hangs
                    raise

    def restart_agent(self, stop_signal: int) -> None:
        with self._lock:
            self.stop_agent(stop_signal)
            self.start_agent()

    def reboot(self, entry: tuple[str, str] | None = None, stop_signal: int = signal.SIGTERM) -> None:
        """`entry` is a kernel and the command line that a person types for it."""
        with self._lock:
            for machine in (*self.guests, self):
                machine.stop_agent(stop_signal)
            while not (boot := self._load(entry)).came_up:
                self.boots.append(boot)
            self._come_up(boot)
            self.boots.append(boot)
            if self._holds and self._holds(boot):
                self._holds, self.is_held = None, True
            else:
                self.start_agent()
            for guest in self.guests:
                guest.reboot()

    def cut_power(self) -> None:
        self.reboot(stop_signal=signal.SIGKILL)

    def hold_at(self, condition: Callable[[Boot], bool]) -> None:
        """In the first boot that meets the condition, the agent waits for `release` or `start_agent`."""
        self._holds = condition

    def release(self) -> None:
        with self._lock:
            self._holds = None
            if self.is_held:
                self.start_agent()

    def is_told_to_reboot(self) -> bool:
        return self.system.path(systemd.REBOOT_FLAG).exists()

    def wait_until_held(self) -> None:
        wait_until(lambda: self.is_held, 120, what=f"{self.name} to reach the boot to be held", pause=0.02)

    def let_deadlines_pass(self) -> None:
        with self._lock:
            for script in systemd.running_deadlines(self.system):
                systemd.run_without_waiting(self.system, script)

    def restore(self) -> subprocess.CompletedProcess[str]:
        return self.command("restore")

    def command(self, verb: str, *options: str) -> subprocess.CompletedProcess[str]:
        """`mitigauge-agent restore` or `uninstall`, in a process of its own because it ends all its descendants."""
        with self._lock:
            self.stop_agent()
            for script in self.deadline_files():
                if script.suffix == "":
                    systemd.require_confined(self.system, script)
            command = [*_AGENT, verb, self.system.root, *options]
            return subprocess.run(command, cwd=_CHECKOUT, env=clean_environment(), capture_output=True, text=True)

    def boot_files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.system.path("/boot").rglob("*") if path.is_file()}

    def deadline_files(self) -> list[Path]:
        return [path for folder in ("/etc", "/run", DATA_DIR) for path in self.system.path(folder).rglob("*deadline*")]

    @property
    def log(self) -> str:
        return self.system.read("/agent.log") or ""

    def close(self) -> None:
        self._closed.set()
        self._firmware.join()
        self.stop_agent(signal.SIGKILL)
        shutil.rmtree(self.system.root, ignore_errors=True)

    def _obey_reboots(self) -> None:
        while not self._closed.wait(0.03):
            with self._lock:
                if self.is_told_to_reboot() and not self.faults.reboot_hangs:
                    self.reboot()

    def _load(self, typed: tuple[str, str] | None) -> Boot:
        """What GRUB does."""
        (kernel, arguments), block = typed or self.default_entry, self.system.path("/boot/grub/grubenv")
        if not typed and variables_in(block.read_bytes()).get("next_entry") == ENTRY_ID:
            if not self.faults.one_shot_sticks:
                self.system.run("grub-editenv", block, "set", "next_entry=")
            custom = self.system.read("/boot/grub/custom.cfg") or ""
            if linux := re.search(r"^\s*linux\s+/boot/vmlinuz-(\S+) (.*)", custom, re.MULTILINE):
                kernel, arguments = linux[1], arguments if self.faults.loader_ignores_arguments else linux[2]
        comes_up = set(arguments.split()).isdisjoint(self.faults.unbootable)
        return Boot(str(uuid.uuid4()), kernel, arguments, comes_up)

    def _come_up(self, boot: Boot) -> None:
        self.boot = boot
        systemd.empty_run(self.system)
        put(self.system, "/proc/sys/kernel/random/boot_id", f"{boot.id}\n")
        put(self.system, "/proc/sys/kernel/osrelease", f"{boot.kernel}\n")
        put(self.system, "/proc/cmdline", f"BOOT_IMAGE=/boot/vmlinuz-{boot.kernel} {boot.cmdline}\n")
        show_kernel(self.system, set(boot.cmdline.split()) - set(self.faults.ignored_by_kernel), self.is_guest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", required=True)
    parser.add_argument("--token", required=True, help="an enrolment token or, with --label, an admin's token")
    parser.add_argument("--name", required=True)
    parser.add_argument("--label", action="append", default=[])
    parser.add_argument("--policy", metavar="TOML", help="the policy's text; by default, reboots and weakening")
    parser.add_argument("--unbootable", action="append", default=[], metavar="ARGUMENT")
    parser.add_argument("--ignored", action="append", default=[], metavar="ARGUMENT", help="by the kernel")
    parser.add_argument("--bare-metal", action="store_true")
    given = parser.parse_args()
    token = given.token
    if given.label:  # labels come with the enrolment token
        with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
            invited = http.post(f"{given.url.rstrip('/')}/api/v1/enrolment-tokens", json={"labels": given.label})
        token = invited.raise_for_status().json()["token"]
    policy = OPEN_POLICY if given.policy is None else tomli.loads(given.policy)
    faults = Faults(given.unbootable, given.ignored)
    interrupt_on_stop_signals()
    machine = SimulatedMachine(given.name, policy, faults=faults, is_guest=not given.bare_metal)
    with contextlib.closing(machine), contextlib.suppress(KeyboardInterrupt):
        machine.enrol(given.url, token)
        machine.start_agent()
        print(f"{given.name} is simulated in {machine.system.root}, and its figures are synthetic.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
