"""A real service, and a Debian guest that has joined it."""

import json
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.service import Service
from tests.support.waiting import wait_until
from tests.system.guest.debian import Guest, debian_image

# Beside other tests on two cores, a boot and a short trial can take five minutes.
BOOT_SECONDS = 600
OPEN_POLICY = {"allow_reboot": True, "allow_weakening": True, "settle_seconds": 1}
QUICK_WORKLOAD = {"name": "syscall", "params": {"case": "getppid", "samples": 8}}
# Long enough for a test to do something in the middle of it.
SLOW_WORKLOAD = {"name": "syscall", "params": {"case": "getppid", "samples": 450, "milliseconds": 100}}
# Python too, so that nothing written in it can help.
KILL_AGENT = "chmod -x $(realpath /usr/bin/python3); sync; systemctl kill --signal=KILL mitigauge-agent"
REVIVE_AGENT = "chmod +x $(realpath /usr/bin/python3)"

_USUAL_POLLING = {"MITIGAUGE_POLL_SECONDS": "2"}
# All that a run may touch. Of /etc/mitigauge only the names, since tests rewrite the policy.
_CONFIGURATION = """
files() { find "$@" -type f -size -1024k ! -name random-seed ! -name NvVars -exec sha256sum {} + -o -print | sort; }
files /boot /efi /etc/default/grub /etc/grub.d /etc/systemd/system
for uuid in $(cat /etc/kernel/proxmox-boot-uuids 2>/dev/null); do
  mount /dev/disk/by-uuid/$uuid /efi; files /efi; umount /efi
done
ls -A /etc/mitigauge /sys/firmware/efi/efivars/{LoaderEntryOneShot,LoaderEntryDefault,BootNext}-* 2>/dev/null
"""
_STATE = "cat /proc/cmdline /sys/devices/system/cpu/smt/active; grep . /sys/devices/system/cpu/vulnerabilities/*"

# The agent reads a kernel's version from its header.
_RENAMED_KERNEL = 'sed "s/$(uname -r)/$(printf %-$(uname -r | wc -L)s 1-broken)/" vmlinuz-$(uname -r)'


class Lab:
    def __init__(self, folder: Path, layout: str = "bios"):
        debian_image(layout)  # first, so that a test which is skipped for want of a tool leaves no service running
        self._data_dir = folder / "service"
        self.service = Service(self._data_dir, "--no-local-agent", env=_USUAL_POLLING)
        self._port = urlsplit(self.service.url).port
        self.guest = Guest(folder, self._port, layout)

    def join(self):
        self.guest.run(self.service.cli("add-machine", "--url", self.guest.service_url, "--allow-http").stdout.strip())
        wait_until(lambda: any(each["state"] for each in self.get("/machines")), BOOT_SECONDS, pause=2)

    def close(self):
        try:
            self.guest.power_off()
        finally:
            self.service.stop()
            print(self.service.output)

    def restart_guest(self, threads):
        self.guest.run("sync")
        self.guest.power_off()
        self.guest.start(threads)
        wait_until(lambda: self.machine()["facts"]["cpus"] == threads, BOOT_SECONDS, pause=2)

    def restart_service(self):
        self.service = Service(self._data_dir, "--no-local-agent", "--port", str(self._port), env=_USUAL_POLLING)

    def get(self, route):
        return self.service.api.get(route).raise_for_status().json()

    def machine(self):
        return self.get(f"/machines/{self.get('/machines')[0]['id']}")

    def set_policy(self, **policy):
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in policy.items())
        self.guest.run(f"printf %s {shlex.quote(text)} >/etc/mitigauge/policy.toml; sync")
        wait_until(lambda: policy.items() <= self.machine()["policy"].items(), BOOT_SECONDS, pause=2)

    def request(self, settings, workload=QUICK_WORKLOAD, rounds=1, **fields):
        return {"machines": ["guest"], "workloads": [workload], "settings": settings, "rounds": rounds, **fields}

    def start(self, *arguments, **fields):
        reply = self.service.api.post("/runs", json=self.request(*arguments, **fields))
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def wait_until_measuring(self, run_id, setting):
        def is_measuring():
            run = self.get(f"/runs/{run_id}")
            assert run["finished_at"] is None, run
            return f"{setting}, syscall" in (run["jobs"][0]["activity"] or "")

        wait_until(is_measuring, 4 * BOOT_SECONDS, pause=2)

    def finish(self, run_id, boots):
        """Returns the run, once it has ended with its machine restored."""
        try:
            wait_until(lambda: self.get(f"/runs/{run_id}")["finished_at"], (boots + 1) * BOOT_SECONDS, pause=3)
        finally:
            print(*(f"{line['at']} {line['text']}" for line in self.get(f"/runs/{run_id}/log")), sep="\n")
        run = self.get(f"/runs/{run_id}")
        assert run["jobs"][0]["restored"], run["jobs"][0]
        assert self.get("/alarms") == []
        return run

    def wait_for_guest(self, condition, boots):
        """Until the shell command succeeds in the guest, which may be down meanwhile."""
        wait_until(
            lambda: self.guest.attempt(condition).returncode == 0, boots * BOOT_SECONDS, pause=10, what=condition
        )

    def add_unbootable_kernels(self):
        """1-broken starts and finds no root. 2-broken is no kernel at all."""
        self.guest.run(
            f"cd /boot && {_RENAMED_KERNEL} >vmlinuz-1-broken && "
            "echo none | tee vmlinuz-2-broken initrd.img-1-broken initrd.img-2-broken && update-loader && sync"
        )

    def boot_id(self):
        return self.guest.run("cat /proc/sys/kernel/random/boot_id").strip()

    def looks(self):
        """The boot configuration and the state, seen without the agent."""
        return self.guest.run(_CONFIGURATION + _STATE).splitlines()
