"""Scripted machines in the states of real captures. Their rates and figures are synthetic: an entry costs 1 to 2 µs."""

import time
from dataclasses import asdict, replace

import numpy as np

from mitigauge.control.suites.built_in import CALIBRATION
from mitigauge_core import protocol
from mitigauge_core.rates import GroupRates, RateObservation, Rates
from mitigauge_core.state.saved import read_saved
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.service.scripted_haswell import DEFAULT, Haswell
from tests.settings.machines import captured, facts_of

APPLICATIONS = [{"name": "pgbench"}, {"name": "redis"}]
# Entries into the kernel in a second of CPU time, and the seconds that the mitigations add to each.
_OF_APPLICATIONS = {"pgbench": (60_000, 2e-6), "redis": (200_000, 1.5e-6)}
STATES = {"default": "default", "off": "mitigations-off", "no-pti": "pti-off", "nosmt": "nosmt"}
# How much of an entry's price is paid under each setting.
_PAID = {"default": 1, "off": 0, "no-pti": 0.25, "nosmt": 1}
CORES = 16


def rates(entries, busy=1.0, **others):
    usual = Rates(0.9 * entries * busy, 0.02 * entries * busy, 0.08 * entries * busy, 0.02 * entries * busy, None)
    return replace(usual, **{"kernel_cpus": 0.3 * busy, "busy_cpus": busy} | others)


def state_of(setting, kernel):
    return replace(captured(f"haswell--{STATES[setting]}"), kernel=kernel)


def state_file(state):
    """Gives a capture's text with its kernel, and with as many processors as a twin has. A capture lists only one."""
    head, _, processor = state.raw.replace(DEFAULT.kernel, state.kernel).partition(
        "## /proc/cpuinfo (first processor)\n"
    )
    return head + "\n".join(processor.replace("processor\t: 0", f"processor\t: {number}") for number in range(CORES))


class Twin:
    """Machines with one `kernel` are twins."""

    def __init__(self, service, kernel, name=None, setting="default", use=None, labels=()):
        self.service, self.kernel, self.agent = service, kernel, ScriptedAgent(service, name)
        self.name, self._settings = self.agent.name, Haswell(self.agent).settings
        self.agent.facts = replace(facts_of(DEFAULT), **read_saved(DEFAULT.raw).facts | {"cpus": CORES})
        self.agent.policy = replace(self.agent.policy, allow_observing=True)
        self.rest_in(setting)
        change = {"labels": [kernel, *labels], "use": use}
        service.api.patch(f"/machines/{self.agent.machine_id}", json=change).raise_for_status()

    def rest_in(self, setting):
        self._resting = state_of(setting, self.kernel)
        self._poll()

    def observe(self, counted, groups=(), sampling_error=0.0):
        self.service.api.post("/observations", json={"machines": [self.name], "seconds": 5}).raise_for_status()
        self._poll()
        named = [GroupRates(name, kind, rates(entries)) for name, kind, entries in groups]
        observation = RateObservation(5.0, counted, named, sampling_error=sampling_error)
        self.agent.report_observation(self.agent.reply["observation"], observation).raise_for_status()
        return self

    def calibrate(self, settings=("default", "off"), **fields):
        return self.measure(list(map(asdict, CALIBRATION.workloads)), settings, **fields)

    def measure(self, workloads=APPLICATIONS, settings=("default", "off"), rounds=3, counts=True):
        run_id = self.agent.start_run(workloads=workloads, settings=settings, rounds=rounds, interleave=False)
        random = np.random.default_rng(1)
        while job := self._poll():
            for trial in sorted(job["trials"], key=lambda each: (each["round"], each["setting"])):
                executions = [
                    _execution(position, job["workloads"][position], trial["setting"], random, counts)
                    for position in trial["workloads"]
                ]
                now, state = time.time(), state_of(trial["setting"], self.kernel)
                report = protocol.TrialReport(
                    trial["id"], 1, "finished", now - 1, now, trial["id"], self.agent.facts, state, executions
                )
                self.agent._send(job, "trials", report).raise_for_status()
            self.agent._send(job, "end", protocol.JobReport("finished", True, self._resting, self._resting))
        return run_id

    def _poll(self):
        self.agent.state = self._resting
        return self.agent.poll(settings=self._settings, mechanisms=[protocol.MechanismOffer("grub", "")])


def _execution(position, workload, setting, random, counts):
    if workload["name"] in _OF_APPLICATIONS:
        entries, price = _OF_APPLICATIONS[workload["name"]]
    else:
        price = 2e-6 if workload["params"]["pages"] > 100 else 1e-6
        entries = 1 / (price + 1e-7 * position + 2e-8 * (workload["params"]["steps"] + 10))
    # The share of the time under `default` that this setting takes.
    share = 1 - entries * price * (1 - _PAID[setting])
    usage = protocol.Usage(1, 1, 0, 0, 0, 0, rates=rates(entries / share) if counts else None)
    milliseconds = 10 * share * (1.2 if setting == "nosmt" else 1) * np.exp(random.normal(0, 0.001))
    return protocol.Execution(position, "finished", 1.0, [timing(milliseconds)], usage=usage)
