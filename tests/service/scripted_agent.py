"""Speaks the agent's protocol one request at a time, with synthetic results, to reach states that are hard to stage."""

import json
import time
import uuid
from dataclasses import asdict, replace
from functools import cache

from mitigauge_agent.catalogue import build_catalogue
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.switches.registry import offered_settings
from mitigauge_core import protocol
from mitigauge_core.rates import GroupRates, RateObservation, Rates
from tests.support.service import api_client

REFUSED_SSBD = "The kernel refuses it."
SYNTHETIC_RATES = RateObservation(
    5.0,
    Rates(120_000.0, 9000.0, 800.0, 7000.0, None, 0.4, 1.5),
    [GroupRates("postgresql.service", "service", Rates(100_000.0, 8000.0, 500.0, kernel_cpus=0.3, busy_cpus=1.2))],
    {"vm_exits": "No KVM."},
    0.1,
)


@cache
def usual_poll():
    catalogue = build_catalogue()
    catalogue = protocol.Catalogue(
        [replace(each, unavailable=None) for each in catalogue.workloads],
        [replace(each, unavailable=REFUSED_SSBD if each.name == "ssbd" else None) for each in offered_settings()],
    )
    facts = replace(observe_facts(), guest=False)
    return protocol.Poll(
        protocol.PROTOCOL_VERSION, "test", facts, observe_state(), protocol.Policy(), catalogue, False, None
    )


def offers():
    return usual_poll().catalogue.workloads


def timing(*samples, **fields):
    return protocol.Measurement("time", "ms", "lower", list(samples), **fields)


class ScriptedAgent:
    def __init__(self, service, name=None):
        self.service = service
        self.state, self.window_seconds = usual_poll().state, None
        self.facts, self.policy = usual_poll().facts, usual_poll().policy
        self.name = name or f"scripted-{uuid.uuid4().hex[:8]}"
        self.enrolment_token = service.api.post("/enrolment-tokens").json()["token"]
        self.http = api_client(service.url)
        enrolled = self.enrol().raise_for_status().json()
        self.http.headers["Authorization"] = f"Bearer {enrolled['token']}"
        self.poll()
        self.machine_id = next(each["id"] for each in service.api.get("/machines").json() if each["name"] == self.name)

    def enrol(self):
        headers = {"Authorization": f"Bearer {self.enrolment_token}"}
        return self.http.post("/agent/enrol", json={"name": self.name}, headers=headers)

    def request(self, **fields):
        defaults = {"workloads": [{"name": "tpch"}], "settings": ["as-is", "as-is-again"], "rounds": 2}
        return {"machines": [self.name], **defaults, **fields}

    def start_run(self, **fields):
        """Always a new one."""
        key = {"Idempotency-Key": uuid.uuid4().hex}
        return self.service.api.post("/runs", json=self.request(**fields), headers=key).raise_for_status().json()["id"]

    def poll(self, **catalogue):
        """Sends a whole poll, and returns the job. `reply` keeps the rest."""
        poll = replace(usual_poll(), catalogue=replace(usual_poll().catalogue, **catalogue))
        poll = replace(poll, facts=self.facts, policy=self.policy, state=self.state, window_seconds=self.window_seconds)
        self.reply = self.http.post("/agent/poll", json=asdict(poll)).raise_for_status().json()
        return self.reply["job"]

    def light_poll(self, **fields):
        """Returns the light poll that stands for the last whole one, as JSON."""
        light = protocol.LightPoll(protocol.PROTOCOL_VERSION, "test", self.reply["digest"], self.window_seconds)
        return asdict(light) | fields

    def poll_lightly(self, **fields):
        """Returns the whole reply."""
        return self.http.post("/agent/poll", json=self.light_poll(**fields)).raise_for_status().json()

    def poll_as(self, version, **fields):
        """Polls as an agent of that protocol version, and returns the whole reply."""
        poll = replace(usual_poll(), protocol=version, facts=self.facts, policy=self.policy, state=self.state)
        return self.http.post("/agent/poll", json=asdict(poll) | fields)

    def allow_observing(self):
        self.policy = replace(self.policy, allow_observing=True)
        self.poll()
        return self

    def report_observation(self, order, observation=SYNTHETIC_RATES):
        """Unlike the real agent, it can send NaN."""
        body = json.dumps(asdict(protocol.ObservationReport(self.state, observation)))
        headers = {"Content-Type": "application/json"}
        return self.http.post(f"/agent/observations/{order['id']}", content=body, headers=headers)

    def heartbeat(self, job, **fields):
        return self._send(job, "heartbeat", protocol.Heartbeat("Measuring", **fields))

    def report(self, job, trial, *measurements, status="finished", attempt=1, output="raw", skew=0, **fields):
        """`fields` are those of the execution."""
        execution = protocol.Execution(0, "finished", 1.0, list(measurements), output=output, **fields)
        now = time.time() + skew
        report = protocol.TrialReport(
            trial["id"], attempt, status, now - 1, now, "boot", self.facts, self.state, [execution]
        )
        return self._send(job, "trials", report)

    def fail(self, job, trial, problem, status="failed"):
        report = protocol.TrialReport(trial["id"], 1, status, 0, 1, "boot", self.facts, self.state, problem=problem)
        self._send(job, "trials", report).raise_for_status()

    def end(self, job, outcome="finished", restored=True, problem=None):
        report = protocol.JobReport(outcome, restored, usual_poll().state, self.state, problem=problem)
        return self._send(job, "end", report)

    def do(self, job, milliseconds=lambda trial: 10.0 + trial["round"] / 100):
        """The whole job."""
        for trial in job["trials"]:
            self.report(job, trial, timing(milliseconds(trial))).raise_for_status()
        self.end(job).raise_for_status()

    def _send(self, job, route, message):
        return self.http.post(f"/agent/jobs/{job['id']}/{route}", json=asdict(message))
