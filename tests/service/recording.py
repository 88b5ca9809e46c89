"""`python -m tests.service.recording` records what this version of the agent says to the service, and hears.

Run it once for each release, and keep every earlier file: test_recorded_agents.py replays them all. The agent is the
real one, behind a proxy on loopback. Its machine is simulated, so that it can reboot and has nobody's names; its
figures are therefore synthetic.
"""

import json
import os
import re
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from mitigauge_core import __version__
from mitigauge_core.host.system import THIS_MACHINE
from tests.support.service import Service
from tests.support.simulated_machine import QUICK_WORKLOAD, SimulatedMachine
from tests.support.waiting import wait_until
from tests.switching.lab import LINGERING_POLICY, without_pti

RECORDINGS = Path(__file__).with_name("recordings")
MACHINE = "recorded"
_PATH = re.compile(r"(?<![\w/.:)*])/(?:tmp|var/tmp|home|root|work|opt|var/cache|usr/lib/postgresql)\b[\w./+-]*")


class Recorder:
    def __init__(self, service):
        self.exchanges, self._service, self._lock = [], service, threading.Lock()

    def send(self, method, route, body=None, token=None):
        """With no token, as the admin. One at a time, so that the order here is the one that the service saw."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with self._lock:
            reply = self._service.api.request(method, route, json=body, headers=headers)
            said = reply.json() if reply.content else None
            exchange = {"method": method, "route": route, "token": token, "body": body, "status": reply.status_code}
            # Of what an admin hears, only that which later requests use.
            exchange["reply"] = said if token else {key: said[key] for key in ("id", "token") if key in said}
            if self.exchanges[-1:] != [exchange]:  # an idle agent repeats itself
                self.exchanges.append(exchange)
        return reply

    def start_run(self, *settings, rounds):
        plan = {"machines": [MACHINE], "workloads": [QUICK_WORKLOAD], "settings": settings, "rounds": rounds, "seed": 1}
        return self.send("POST", "/runs", plan).raise_for_status().json()["id"]

    def has_heard(self, text):
        return any(text in json.dumps(each["body"]) for each in self.exchanges)


@contextmanager
def proxy(recorder):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            token = self.headers["Authorization"].removeprefix("Bearer ")
            reply = recorder.send("POST", self.path.removeprefix("/api/v1"), body, token)
            self.send_response(reply.status_code)
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def outcome_of(api: httpx.Client, run_id):
    """What a service must make of the exchanges."""
    run, trials, results = (api.get(f"/runs/{run_id}{rest}").json() for rest in ("", "/trials", "/results"))
    outputs = (f"/executions/{each['id']}/output" for trial in trials for each in trial["executions"])
    return {
        "state": run["state"],
        "restored": [job["restored"] for job in run["jobs"]],
        "trials": [
            [each["setting"], each["round"], each["status"], (each["state"] or {}).get("pti")] for each in trials
        ],
        "samples": sorted([each["setting"], each["round"], each["metric"], each["samples"]] for each in results),
        "outputs": [api.get(route).text for route in outputs],
    }


def live_a_life(service, recorder, machine, url):
    """Joins, measures without and with reboots, is cancelled while weakened, and leaves."""
    machine.enrol(url, recorder.send("POST", "/enrolment-tokens", {}).json()["token"])
    machine.start_agent()
    wait_until(lambda: recorder.has_heard("catalogue"), what="the first poll")
    runs = []
    for settings in (("as-is", "as-is-again"), ("default", "no-pti")):
        runs.append(recorder.start_run(*settings, rounds=2))
        service.wait_for_run(runs[-1], ["finished"])

    machine.hold_at(without_pti)
    runs.append(recorder.start_run("no-pti", rounds=1))
    machine.wait_until_held()
    machine.set_policy(LINGERING_POLICY)
    machine.start_agent()
    wait_until(lambda: recorder.has_heard("to settle"), what="the weakened boot")
    recorder.send("POST", f"/runs/{runs[-1]}/cancel").raise_for_status()
    service.wait_for_run(runs[-1], ["cancelled"])
    machine.stop_agent()
    machine.command("uninstall")
    assert recorder.exchanges[-1]["route"] == "/agent/leave"
    return {run_id: outcome_of(service.api, run_id) for run_id in runs}


def without_this_machine(text, machine):
    for number, token in enumerate(dict.fromkeys(re.findall(r"mg_\w+", text))):
        text = text.replace(token, f"token-{number}")
    text = text.replace(str(machine.system.root), "").replace(THIS_MACHINE.boot_id(), "the-boot-of-the-service")
    text = re.sub(rf"\b{re.escape(os.uname().nodename)}\b", MACHINE, text).replace(os.uname().release, "0.0.0")
    return _PATH.sub(lambda path: f"/somewhere/{path[0].rpartition('/')[2]}", text)


def main():
    with tempfile.TemporaryDirectory() as folder:
        service, machine = Service(Path(folder), "--no-local-agent"), SimulatedMachine(MACHINE)
        try:
            recorder = Recorder(service)
            with proxy(recorder) as url:
                outcomes = live_a_life(service, recorder, machine, url)
        finally:
            machine.close()
            service.stop()
    lines = [json.dumps(each, separators=(",", ":")) for each in [*recorder.exchanges, outcomes]]
    path = RECORDINGS / f"{__version__}.jsonl"
    path.write_text(without_this_machine("\n".join(lines) + "\n", machine))
    print(f"Recorded {len(recorder.exchanges)} exchanges in {path}. Read it before you commit it.")


if __name__ == "__main__":
    main()
