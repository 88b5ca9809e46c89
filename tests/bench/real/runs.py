"""Starts real services with their local agents, and makes runs through the public API."""

import math
import tempfile
import traceback
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from mitigauge.stats.model import MAX_ROUNDS
from tests.bench.real.arithmetic import Errors
from tests.bench.yardsticks import earlier_code
from tests.support.service import FINAL_STATES, Service
from tests.support.views import settled
from tests.support.waiting import wait_until

RELEASE = "791081c"
AGAINST_ITSELF = ("as-is", "as-is-again")
# Each question to the service is a load on the machine that it measures, so they are rare.
_PAUSE_SECONDS = 1
_LONGEST_RUN_SECONDS = 300


def workload(name, **params):
    return {"name": name, "params": params}


def own_workloads(shared):
    """Returns the folder in which the agents look for a user's own workloads."""
    folder = shared.public_folder / "workloads"
    folder.mkdir(mode=0o755, exist_ok=True)
    return folder


@contextmanager
def serving(shared, commit=None):
    """Yields a service of today's code or of an earlier commit. Its database is new, but its prepared data is kept."""
    variables = {
        "MITIGAUGE_AGENT_WORK_DIR": str(shared.public_folder / f"work-{commit or 'today'}"),
        "MITIGAUGE_AGENT_CONFIG_DIR": str(own_workloads(shared).parent),
        "MITIGAUGE_POLL_SECONDS": str(_PAUSE_SECONDS),
        **(earlier_code(commit, shared.folder) if commit else {}),
    }
    with tempfile.TemporaryDirectory() as data_dir, Service(Path(data_dir), env=variables) as service:
        wait_until(lambda: any(each["state"] for each in _get(service, "/machines")), what="the local agent")
        yield service


@dataclass(frozen=True)
class Run:
    rounds: int
    # From when the agent took the job until the service had its last report.
    seconds: float
    # Only the primary ones.
    comparisons: list[dict]
    results: list[dict]
    # How its trials were measured, in words.
    methods: set[str]

    def log_ratios(self):
        """Returns each primary metric's log ratio in each round."""
        return {case_of(each): self._log_ratios_of(each) for each in self.comparisons}

    def _log_ratios_of(self, comparison):
        if comparison["by_round"]:
            return [math.log(ratio) for ratio in comparison["by_round"].values()]
        if self.rounds == 1:
            return [math.log(comparison["ratio"])]
        # A comparison lists its rounds only if its interval comes from just these.
        means = defaultdict(dict)
        for each in self.results:
            if case_of(each) == case_of(comparison):
                means[each["round"]][each["setting"]] = each["mean"]
        sign = 1 if comparison["better"] == "higher" else -1
        return [sign * math.log(each[comparison["setting"]] / each[comparison["baseline"]]) for each in means.values()]


def case_of(figure):
    return figure["workload"], figure["metric"], str(sorted(figure["params"].items()))


def run(service, workloads, rounds, settings=AGAINST_ITSELF, **request):
    """Makes a run, and waits until the service is idle again. It raises if any trial went wrong."""
    request |= {"machines": ["local"], "workloads": workloads, "settings": settings, "rounds": rounds}
    reply = service.api.post("/runs", json=request)
    assert reply.is_success, reply.text
    path = f"/runs/{reply.json()['id']}"
    try:
        wait_until(
            lambda: _get(service, path)["state"] in FINAL_STATES, _LONGEST_RUN_SECONDS, what=path, pause=_PAUSE_SECONDS
        )
    except TimeoutError:
        service.api.post(f"{path}/cancel")  # or it would hold up the next run
        raise
    settled(service)
    ended = _get(service, path)
    assert ended["state"] == "finished", ended
    assert not ended["problems"], ended["problems"]
    comparisons = [each for each in _get(service, f"{path}/comparisons")["comparisons"] if each["primary"]]
    assert comparisons, "The run has no comparison."
    start, end = (datetime.fromisoformat(ended[moment]) for moment in ("started_at", "finished_at"))
    methods = {_method(each) for trial in _get(service, f"{path}/trials") for each in trial["executions"]}
    return Run(ended["rounds"], (end - start).total_seconds(), comparisons, _get(service, f"{path}/results"), methods)


def rounds_within(seconds, earlier_runs):
    """Returns how many rounds fit, at the pace of earlier runs of the same kind."""
    return min(round(seconds / seconds_per_round(earlier_runs)), MAX_ROUNDS)


def seconds_per_round(runs):
    return sum(each.seconds for each in runs) / sum(each.rounds for each in runs)


def errors_of(runs):
    """Gathers the rounds of runs that compared a setting with itself. The metrics are in the order of their names."""
    by_run = [each.log_ratios() for each in runs]
    logs = np.array([[log for each in by_run for log in each[case]] for case in sorted(by_run[0])]).T
    return Errors(logs, sum(each.seconds for each in runs) / len(logs))


def methods_of(runs):
    return " or ".join(sorted({method for each in runs for method in each.methods}))


def do_each(steps):
    """Calls every step even if one fails, and raises at the end if any did."""
    failures = 0
    for step in steps:
        try:
            step()
        except Exception:
            traceback.print_exc()
            failures += 1
    if failures:
        raise RuntimeError(f"{failures} of its steps failed, as shown above.")


def _method(execution):
    if "method" not in execution:
        return "method not given"
    method = execution["method"] or {}
    return f"{'sliced' if method.get('sliced') else 'blocks'}, {'pinned' if method.get('pinned') else 'unpinned'}"


def _get(service, path):
    return service.api.get(path).raise_for_status().json()
