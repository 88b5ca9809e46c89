"""A real service with simulated machines, and what the tests ask of both."""

import re
import tempfile
import uuid
from datetime import datetime, timedelta
from functools import cache

from mitigauge_agent.runner.journal import Journal
from mitigauge_agent.runner.proofs import record_proof
from tests.support.grub_root import stand_in
from tests.support.simulated_agent import ANSWERS
from tests.support.simulated_machine import OPEN_POLICY, QUICK_WORKLOAD, SimulatedMachine
from tests.support.waiting import wait_until

# The agent then stays in a trial's boot, giving heartbeats and using no CPU.
LINGERING_POLICY = {**OPEN_POLICY, "settle_seconds": 3600}
_CRASH = re.compile(r"^[\w.]*(Error|Exception)\b", re.MULTILINE)


@cache
def _answers():
    """The folder in which all simulated agents of this process keep what the real tools told them."""
    return tempfile.TemporaryDirectory(prefix="mitigauge-answers-")


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def without_pti(boot):
    return boot.has("pti=off")


def failed_checks(job):
    return [check["subject"] for check in job["checks"] if not check["passed"]]


def window(from_hours, to_hours):
    """A daily one, counted from now."""
    return "-".join(f"{datetime.now() + timedelta(hours=hours):%H:%M}" for hours in (from_hours, to_hours))


def let_hours_pass(machine, hours):
    """In the journal of a stopped agent, as if its boot had taken that long."""
    journal = Journal.unfinished(machine.data_dir)
    journal.entry.started_at -= hours * 3600
    journal.entry.round_started_at -= hours * 3600
    if journal.entry.boot:
        journal.entry.boot.asked_at -= hours * 3600
    journal.save()


def with_hooks(machine, policy=OPEN_POLICY):
    """Adds drain and undrain commands that note the boot in which they ran."""
    for name in ("drain", "undrain"):
        stand_in(machine.system, name, f'echo {name} $(cat "$ROOT/proc/sys/kernel/random/boot_id") >>"$ROOT/hooks"')
    return {**policy, **{name: [machine.system.which(name), "a secret"] for name in ("drain", "undrain")}}


def hook_calls(machine):
    return [tuple(line.split()) for line in (machine.system.read("/hooks") or "").splitlines()]


class Lab:
    def __init__(self, service, start_service=None):
        self.service = service
        self._start_service = start_service
        self._as_found = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        logs = {machine.name: machine.log for machine in self._as_found}
        for machine in self._as_found:
            machine.close()
            print(f"--- {machine.name}", *machine.boots, logs[machine.name], sep="\n")
        assert not any(_CRASH.search(log) for log in logs.values()), "an agent crashed"

    def get(self, route):
        return self.service.api.get(route).raise_for_status().json()

    def add(self, policy=OPEN_POLICY, *, name="sim", labels=(), proven=True, **options):
        """Returns once it is ready. A proven machine saves the two boots of the proof."""
        machine = SimulatedMachine(unique(name), policy, **options)
        self._as_found[machine] = machine.boot_files(), machine.boot.cmdline
        machine.system.path(ANSWERS).symlink_to(_answers().name)
        self.enrol(machine, labels)
        if proven:
            record_proof(machine.data_dir, "grub", holds=True)
        machine.start_agent()
        wait_until(lambda: self.view(machine)["state"], what="the agent's first poll")
        if host := options.get("host"):
            self.service.api.patch(self.route_of(machine), json={"host": host.name}).raise_for_status()
        return machine

    def enrol(self, machine, labels=()):
        invitation = self.service.api.post("/enrolment-tokens", json={"labels": list(labels)})
        machine.enrol(self.service.url, invitation.raise_for_status().json()["token"])

    def view(self, machine):
        return next(each for each in self.get("/machines") if each["name"] == machine.name)

    def route_of(self, machine):
        return f"/machines/{self.view(machine)['id']}"

    def wait_for_polls(self, machine):
        """Two, so that one began after this call, and after the agent had learnt where the service runs."""
        seen = {self.view(machine)["last_seen_at"]}
        wait_until(lambda: seen.add(self.view(machine)["last_seen_at"]) or len(seen) > 2, what="the agent's polls")

    def request(self, machines, settings=("default", "no-pti"), **fields):
        names = [each.name for each in (machines if isinstance(machines, list) else [machines])]
        return {"machines": names, "workloads": [QUICK_WORKLOAD], "settings": list(settings), "rounds": 1, **fields}

    def estimate(self, *arguments, **fields):
        return self._post("/runs/estimate", self.request(*arguments, **fields))

    def refusal(self, *arguments, **fields):
        refused = self.service.api.post("/runs", json=self.request(*arguments, **fields))
        assert refused.is_client_error, refused.text
        return refused.json()["detail"]

    def start(self, *arguments, **fields):
        return self._post("/runs", self.request(*arguments, **fields))["id"]

    def start_held(self, machine, settings=("no-pti",), **fields):
        """Returns in the first boot without PTI, before the agent has started in it."""
        machine.hold_at(without_pti)
        run_id = self.start(machine, settings, **fields)
        machine.wait_until_held()
        return run_id

    def start_lingering(self, machine, **fields):
        """Returns once the agent is at work in a boot without PTI, where it stays."""
        run_id = self.start_held(machine, **fields)
        machine.set_policy(LINGERING_POLICY)
        machine.start_agent()
        self.wait_for_activity(run_id, "to settle")
        return run_id

    def cancel(self, run_id):
        return self._post(f"/runs/{run_id}/cancel", None)

    def release(self, machine):
        self.service.api.post(f"{self.route_of(machine)}/release", json={"reason": "Checked."}).raise_for_status()

    def wait(self, run_id, state="finished"):
        return self.service.wait_for_run(run_id, [state], timeout=120)

    def run(self, *arguments, ending="finished", **fields):
        return self.wait(self.start(*arguments, **fields), ending)

    def jobs(self, run_id):
        return self.get(f"/runs/{run_id}")["jobs"]

    def wait_for_activity(self, run_id, text):
        return wait_until(lambda: [job for job in self.jobs(run_id) if text in (job["activity"] or "")], what=text)[0]

    def wait_for_log(self, run_id, text):
        wait_until(lambda: any(text in line["text"] for line in self.get(f"/runs/{run_id}/log")), what=text)

    def trials(self, run_id):
        return self.get(f"/runs/{run_id}/trials")

    def statuses(self, run_id):
        return [trial["status"] for trial in self.trials(run_id)]

    def warnings(self, run_id):
        """The codes, by setting."""
        comparisons = self.get(f"/runs/{run_id}/comparisons")["comparisons"]
        return {each["setting"]: {warning["code"] for warning in each["warnings"]} for each in comparisons}

    def alarms(self, machine):
        return [each["kind"] for each in self.get("/alarms") if each["machine"] == machine.name]

    def restart_service(self):
        port = self.service.url.rpartition(":")[2]
        self.service = self._start_service("--no-local-agent", "--port", port, data_dir=self.service.data_dir)

    def assert_as_found(self, machine):
        assert (machine.boot_files(), machine.boot.cmdline) == self._as_found[machine]
        assert machine.deadline_files() == []
        # The agent closes its journal just after it has handed in the job's end, which a test may see first.
        wait_until(lambda: not (machine.data_dir / "journal.json").exists(), 10, what="the journal to be closed")

    def assert_restored(self, run, *machines):
        """By the service's proof, and by the machine's own files."""
        for machine in machines:
            job = next(job for job in run["jobs"] if job["machine"] == machine.name)
            assert (job["restored"], job["weakened"], failed_checks(job)) == (True, False, [])
            assert self.alarms(machine) == []
            self.assert_as_found(machine)

    def _post(self, route, body):
        reply = self.service.api.post(route, json=body)
        assert reply.is_success, reply.text
        return reply.json()
