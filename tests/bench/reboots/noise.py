"""Measures the time and the noise of each workload of `standard` on this machine, and writes them to noise.json.

The data has its full size, but the trials are short. Each is one `mitigauge-agent try`, with fresh processes.
"""

import json
import math
import os
import subprocess
import sys
import time
from datetime import date
from pathlib import Path
from statistics import fmean, median, variance

from mitigauge.control.suites.built_in import BUILT_IN
from mitigauge_agent.workloads.registry import offer_of
from mitigauge_core.workloads.parameters import check_params
from tests.bench.reboots.machine import NOISE_FILE

# The lengths of a trial here. Their product is the amount that it measures.
_MICRO = {"samples": 5, "milliseconds": 50}
_LENGTHS = {
    **{"pgbench": {"seconds": 6}, "nginx": {"seconds": 6}, "fio": {"seconds": 4}},
    **{"tpch": {"samples": 2}, "build": {"samples": 1}, "file-tree": {"samples": 2}},
    **{"redis": {"samples": 3, "requests": 100_000}},
    **{"syscall": _MICRO, "os-primitives": _MICRO, "indirect-call": _MICRO},
}
# Every workload gets the fewest trials. Then the quickest get more, while there is time.
_FEWEST_TRIALS, _MOST_TRIALS, _SECONDS = 2, 8, 510
# A web server's samples are cut shorter than in a run, so that a short trial has several.
_AGENT = """
from mitigauge_agent.cli import main
from mitigauge_agent.workloads.servers import static_files
static_files._SAMPLE_SECONDS = 2
main()
"""


def measure(folder):
    work = os.environ.get("MITIGAUGE_AGENT_WORK_DIR")
    if not work:
        folder.chmod(0o755)  # the workloads' account must reach it
        work = folder / "noise"
    workloads = BUILT_IN["standard"].workloads
    trials, spent = [[] for _ in workloads], 0.0
    for turn in range(_MOST_TRIALS):
        for workload, own in sorted(zip(workloads, trials, strict=True), key=lambda pair: _last_seconds(pair[1])):
            if turn < _FEWEST_TRIALS or spent + _last_seconds(own) < _SECONDS:
                started = time.monotonic()
                own.append(_try(workload, work))
                # The first turn may also prepare data, which does not count.
                spent += time.monotonic() - started if turn else own[-1]["seconds"]

    found = [_summary(workload, own) for workload, own in zip(workloads, trials, strict=True)]
    about = {"measured": str(date.today()), "cpus": os.cpu_count(), "load_at_the_end": round(os.getloadavg()[0], 1)}
    lines = ",\n".join(f"  {json.dumps(each)}" for each in found)
    NOISE_FILE.write_text(f'{json.dumps(about)[:-1]}, "workloads": [\n{lines}\n]}}\n')
    print(f"{'':16}trials  fixed s  full s  between trials  within a full trial, at most")
    for each in found:
        amount = math.prod(each["lengths"].values())
        full, within = each["fixed_seconds"] + amount * each["unit_seconds"], max(each["within"].values())
        figures = f"{each['fixed_seconds']:9.1f}{full:8.0f}{each['between']:16.1%}{within / math.sqrt(amount):21.1%}"
        print(f"{each['name']:16}{each['trials']:6}{figures}")
    print(f"Measured for {spent:.0f} s, and wrote {NOISE_FILE.relative_to(Path.cwd())}.")


def _last_seconds(trials):
    return trials[-1]["seconds"] if trials else 0


def _try(workload, work):
    params = ",".join(f"{name}={value}" for name, value in (workload.params | _LENGTHS[workload.name]).items())
    command = [sys.executable, "-c", _AGENT, "try", f"{workload.name}:{params}", "--json", "--work-dir", work]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for tpchgen-cli
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path}, check=False)
    if done.returncode:
        raise RuntimeError(f"{workload.name} failed: {done.stderr[-1000:]}")
    return json.loads(done.stdout)


def _summary(workload, trials):
    """The noises are standard deviations of a logarithm. `within` is that of one unit of length, for each metric.

    So few trials cannot tell one metric's noise between trials from another's, so a workload has one such figure.
    """
    short = _LENGTHS[workload.name]
    amount, full = math.prod(short.values()), check_params("", offer_of(workload.name).parameters, workload.params)
    primary = [[each for each in trial["measurements"] if each["primary"]] for trial in trials]
    timed = [sum(_timed_seconds(each, short) for each in own) for own in primary]
    within, between = {}, []
    for own in zip(*primary, strict=True):
        total = variance([math.log(fmean(each["samples"])) for each in own])
        parts = [each["course"] or each["samples"] for each in own]
        # With one part a trial, all noise counts as the kind that hurts a short trial more than a long one.
        averaging = fmean(variance(each) / fmean(each) ** 2 / len(each) for each in parts) if parts[0][1:] else total
        name = " ".join([*map(str, own[0]["params"].values()), own[0]["metric"]])
        within[name] = _rounded(math.sqrt(averaging * amount))
        between.append(total - averaging)
    return {
        "name": workload.name,
        "trials": len(trials),
        "lengths": {name: full[name] for name in short},
        "fixed_seconds": _rounded(median(trial["seconds"] - own for trial, own in zip(trials, timed, strict=True))),
        "unit_seconds": _rounded(median(timed) / amount),
        "between": _rounded(math.sqrt(max(fmean(between), 0))),
        "within": within,
    }


def _timed_seconds(measurement, lengths):
    if "seconds" in lengths:
        return lengths["seconds"]
    if "milliseconds" in lengths:
        return math.prod(lengths.values()) / 1000
    if "requests" in lengths:
        return sum(lengths["requests"] / each for each in measurement["samples"])
    return sum(measurement["samples"]) * {"s": 1, "ms": 0.001}[measurement["unit"]]


def _rounded(value):
    return float(f"{value:.3g}")
