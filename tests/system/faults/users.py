"""What goes on during the faults: runs are started on every machine, and a script uploads synthetic results."""

import contextlib
import itertools
import random
import threading
import uuid

import httpx

from tests.support.simulated_machine import QUICK_WORKLOAD

# By reboot, by knob, and with no change.
_SETTINGS = (["default", "no-pti"], ["as-is", "smt-off", "l1d-flush-never"], ["as-is", "as-is-again"])


class Users:
    def __init__(self, network, token, machines, seed, prefix="upload"):
        self._prefix = prefix
        self._network, self._machines, self._random = network, machines, random.Random(seed)
        headers = {"Authorization": f"Bearer {token}"}
        self._api = httpx.Client(base_url=f"{network.url}/api/v1", headers=headers, trust_env=False, timeout=60)
        self._leaving = threading.Event()
        self._threads = [threading.Thread(target=work) for work in (self._start_runs, self._upload)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()

    def __exit__(self, *_):
        self._leaving.set()
        for thread in self._threads:
            thread.join()
        self._api.close()

    def _start_runs(self):
        """Each machine has another waiting, so that a second job is always at hand."""
        while not self._leaving.wait(0.3):
            ended = len({each.path for each in self._network.acknowledged("end")})
            if ended > (len(self._network.acknowledged("runs")) - 2) * len(self._machines) and self._machines:
                request = {"machines": [each.name for each in self._machines], "max_parallel": len(self._machines)}
                request |= {"workloads": [QUICK_WORKLOAD], "settings": self._random.choice(_SETTINGS), "rounds": 2}
                self._post("/runs", request, {"Idempotency-Key": uuid.uuid4().hex})

    def _upload(self):
        for number in itertools.count():
            case = {"machine": "uploaded", "workload": "synthetic", "metric": "time", "unit": "s"}
            results = [{**case, "setting": name, "samples": [number + 1, random.random()]} for name in ("off", "on")]
            upload = {"name": f"{self._prefix} {number}", "baseline": "off", "results": results}
            while not self._post("/results", upload, {"Idempotency-Key": str(number)}):
                if self._leaving.wait(0.3):
                    return
            if self._leaving.wait(1):
                return

    def _post(self, route, body, headers=None):
        with contextlib.suppress(httpx.TransportError):
            return self._api.post(route, json=body, headers=headers).is_success
