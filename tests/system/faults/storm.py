"""Real agents on simulated machines, a whole service, and a seeded schedule of faults."""

import random
import signal
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial

import httpx

from mitigauge_agent.runner.proofs import record_proof
from mitigauge_agent.state.live import observe_state
from tests.support.simulated_agent import ANSWERS, MISHAPS
from tests.support.simulated_machine import SimulatedMachine
from tests.support.waiting import wait_until
from tests.switching.lab import with_hooks
from tests.system.faults.cluster import Cluster
from tests.system.faults.network import CUT, DROP, REPEAT, ROUTES, Network
from tests.system.faults.users import Users

_SKEWS = (-400 * 86400, -3600, 3600, 400 * 86400)


def condition_of(machine):
    """All that a setting can change, read from the machine and not from its agent."""
    state = observe_state(machine.system)
    return machine.boot.cmdline, state.knobs, state.vulnerabilities, machine.boot_files(), machine.deadline_files()


class Storm(ExitStack):
    def __init__(self, folder, machines, seed):
        super().__init__()
        self._folder, self._count, self._seed, self._random = folder, machines, seed, random.Random(seed)
        self.struck, self.machines, self.as_found = Counter(), [], {}

    def start(self):
        self.cluster = self.enter_context(Cluster(self._folder))
        self.cluster.start()
        self.network = self.enter_context(Network(self.cluster.urls))
        headers = {"Authorization": f"Bearer {self.cluster.token}"}
        self.api = self.enter_context(
            httpx.Client(base_url=f"{self.cluster.urls[0]}/api/v1", headers=headers, trust_env=False, timeout=60)
        )
        (self._folder / "answers").mkdir()
        for number in range(self._count):
            self._add_machine(f"machine-{number}")
        wait_until(lambda: len({each.caller for each in self.network.acknowledged("poll")}) == self._count, 120)

    def blow(self, count):
        """Every kind comes once before any comes again. Faults come in twos, between which work must get done."""
        faults, due = self._faults(), []
        with Users(self.network, self.cluster.token, self.machines, self._seed):
            for number in range(count):
                if number % 2 == 0:
                    self._wait_for_a_trial()
                time.sleep(self._random.uniform(0, 0.7))
                due = due or self._random.sample(list(faults), len(faults))
                name = due.pop()
                faults[name]()
                self.struck[name] += 1
            wait_until(lambda: not self.network.armed, 300, what="the last requests to be mistreated")
        self.cluster.wait_until_healthy()

    def wait_for_calm(self, seconds=300):
        """Returns even if it never comes, and leaves it to the promises to say what is wrong."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self._is_busy():
            time.sleep(0.5)

    def _is_busy(self):
        spooled = any(any(each.data_dir.glob("spool/*.json")) for each in self.machines)
        live = self.api.get("/runs", params={"live": True}).raise_for_status().json()
        return spooled or live or self.api.get("/views/overview").raise_for_status().json()["pending"]

    def _faults(self):
        return {
            **{f"kill {name}": partial(self._kill, name) for name in self.cluster.processes},
            "flush Redis": self.cluster.flush_redis,
            "kill an agent": self._kill_agent,
            "cut a machine's power": lambda: self._machine().cut_power(),
            "skew a clock": lambda: self._mishap("clock").write_text(str(self._random.choice(_SKEWS))),
            "fill a disk": self._fill_disk,
            **{fault: partial(self._arm, fault) for fault in (DROP, REPEAT, CUT)},
        }

    def _kill(self, name):
        self.cluster.kill(self._random.choice(self.cluster.processes[name]))

    def _kill_agent(self):
        self._machine().restart_agent(signal.SIGKILL)

    def _fill_disk(self):
        full = self._mishap("full")
        full.touch()
        time.sleep(self._random.uniform(1, 3))
        full.unlink()

    def _arm(self, fault):
        """On every route, since each has its own way to go wrong."""
        self.network.armed += [(fault, route) for route in ROUTES]

    def _machine(self):
        return self._random.choice(self.machines)

    def _mishap(self, name):
        return self._machine().system.path(f"{MISHAPS}/{name}")

    def _wait_for_a_trial(self):
        def measured():
            reports = (each.request for each in self.network.acknowledged("trials"))
            return {
                each["trial_id"]
                for each in reports
                if each["status"] == "finished" and each["executions"][0]["measurements"]
            }

        before = measured()
        wait_until(lambda: measured() > before, 180, what="another trial with samples")

    def _add_machine(self, name):
        machine = SimulatedMachine(name)
        self.callback(machine.close)
        self.callback(lambda: (self._folder / f"{name}.log").write_text(machine.log))
        machine.system.path(ANSWERS).symlink_to(self._folder / "answers")
        machine.system.path(MISHAPS).mkdir()
        machine.set_policy(with_hooks(machine))
        machine.enrol(self.network.url, self.api.post("/enrolment-tokens").raise_for_status().json()["token"])
        record_proof(machine.data_dir, "grub", holds=True)
        self.machines.append(machine)
        self.as_found[name] = condition_of(machine)
        machine.start_agent()
