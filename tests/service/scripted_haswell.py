"""A scripted machine with a real capture's settings and states. Its figures are synthetic: PTI and MDS cost."""

from dataclasses import replace

import numpy as np

from mitigauge_agent.switches.registry import offered_settings
from mitigauge_core import protocol
from mitigauge_core.settings.arguments import spell
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.state.capture import read_state
from tests.service.scripted_agent import timing
from tests.settings.machines import captured, facts_of
from tests.support.simulated_machine import OPEN_POLICY

DEFAULT = captured("haswell--default")
CAPTURES = {"pti": "pti-off", "nospectre_v1": "nospectre_v1", "spectre_v2": "spectre_v2-off", "mds": "mds-off"}
SYSCALL = [{"name": "syscall"}]


def state_under(arguments):
    lines = DEFAULT.raw.splitlines()
    for name in arguments:
        own = captured(f"haswell--{CAPTURES[name]}").raw.splitlines() if name in CAPTURES else DEFAULT.raw.splitlines()
        lines = [new if new != old else now for now, new, old in zip(lines, own, DEFAULT.raw.splitlines(), strict=True)]
    return replace(read_state("\n".join(lines)), kernel=DEFAULT.kernel, cmdline=spell(arguments))


class Haswell:
    def __init__(self, agent, noise=0.005, policy=OPEN_POLICY, ignores=()):
        self.agent, self.noise, self.ignores, self.random = agent, noise, ignores, np.random.default_rng(1)
        agent.facts, agent.policy = facts_of(DEFAULT), protocol.Policy(**policy)
        refusal = None if policy else "Set allow_reboot = true."
        boot = [
            replace(each, unavailable=each.unavailable or refusal) for each in machine_settings(agent.facts, DEFAULT)
        ]
        self.settings = [*(replace(each, unavailable=None) for each in offered_settings()), *boot]
        self.mechanism = "grub"
        self.poll()

    def poll(self):
        self.agent.state = DEFAULT
        return self.agent.poll(settings=self.settings, mechanisms=[protocol.MechanismOffer(self.mechanism, "")])

    def start(self, **fields):
        return self.agent.start_run(**{"workloads": SYSCALL, "settings": [], "find_costs": True} | fields)

    def measure(self, job):
        switches = {each["name"]: each["switches"] for each in job["settings"]}
        for trial in job["trials"]:
            asked = (pair for each in switches[trial["setting"]] for pair in each["values"].items())
            off = {name: value for name, value in asked if name not in self.ignores}
            self.agent.state = state_under(off)
            time = (
                (1 if "pti" in off else 1.1) * (1 if "mds" in off else 1.05) * np.exp(self.random.normal(0, self.noise))
            )
            self.agent.report(job, trial, timing(time)).raise_for_status()
        self.agent.state = DEFAULT

    def do_all(self):
        jobs = []
        while job := self.poll():
            self.measure(job)
            self.agent.end(job).raise_for_status()
            self.agent.end(job).raise_for_status()  # as after a lost reply
            jobs.append(job)
        return jobs
