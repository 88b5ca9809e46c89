"""Checks estimates against a cost that is planted on this machine's real CPU: a slow seccomp filter.

No setting applies such a filter, so this calls the agent's counters and the estimator itself. It needs root, and an
idle machine.
"""

import math
import os
import signal
import subprocess
import time
from pathlib import Path
from statistics import median

from scipy import stats

from mitigauge.control.suites.built_in import CALIBRATION
from mitigauge.stats.estimates.load import load_of
from mitigauge.stats.estimates.neighbours import Calibrated, Span, estimate_extras
from mitigauge_agent.observing.observe import observe
from mitigauge_agent.workloads.microbenchmark import program_source, samples_in
from tests.bench.estimates.programs import APPLICATIONS, UNSEEN, print_errors

_PAIRS, _SIZE, _OBSERVED_SECONDS = 8, 4, 3


def measure(folder):
    print("Estimates of a cost that is planted on this CPU. This takes about 4 minutes.")
    for name, source in (
        ("taxed", Path(__file__).with_name("taxed.c").read_text()),
        ("working-set", program_source("partner", "working-set")),
    ):
        subprocess.run(["cc", "-O2", "-o", folder / name, "-x", "c", "-"], input=source, text=True, check=True)
    calibrated = [_working_set(folder, each.params) for each in CALIBRATION.workloads]
    calibrated += [_program(folder, script) for script in APPLICATIONS.values()]
    unseen = {name: _program(folder, script) for name, script in UNSEEN.items()}
    estimates = estimate_extras(calibrated, [each.load for each in unseen.values()])
    print(f"The filter takes {1e6 * calibrated[0].extra / calibrated[0].load.entries:.2f} µs for each system call.")
    print_errors(
        {
            name: (
                span if isinstance(span, str) else (span.low, span.high),
                (each.extra, *vars(each.interval).values()),
            )
            for (name, each), span in zip(unseen.items(), estimates, strict=True)
        }
    )


def _working_set(folder, params):
    script = f"STEPS={params['steps']} PAGES={params['pages']} ./working-set {params['entry']}"

    def nanoseconds(is_taxed):
        return median(samples_in(_run(folder, f"{script} 3 10", is_taxed), params["entry"], 3))

    return _calibrated(folder, f"{script} 1000 1000", nanoseconds)


def _program(folder, script):
    def seconds(is_taxed):
        started = time.perf_counter()
        _run(folder, script, is_taxed)
        return time.perf_counter() - started

    return _calibrated(folder, f"while true; do\n{script}\ndone", seconds)


def _calibrated(folder, endless_script, time_of):
    logs = [math.log(time_of(False) / time_of(True)) for _ in range(_PAIRS + 1)][1:]
    low, high = stats.ttest_1samp(logs, 0).confidence_interval()
    with _start(folder, endless_script, True, stdout=subprocess.DEVNULL, start_new_session=True) as endless:
        try:
            time.sleep(0.1)
            load = load_of(observe(_OBSERVED_SECONDS).rates)
        finally:
            os.killpg(endless.pid, signal.SIGKILL)
    assert load, "System calls could not be counted."
    cost, least, most = (1 - math.exp(log) for log in (sum(logs) / _PAIRS, high, low))
    return Calibrated(load, cost, Span(least, most))


def _start(folder, script, is_taxed, **options):
    command = [*(["./taxed"] if is_taxed else []), "bash", "-ec", script]
    return subprocess.Popen(command, cwd=folder, env={"PATH": os.defpath, "n": str(_SIZE)}, text=True, **options)


def _run(folder, script, is_taxed):
    with _start(folder, script, is_taxed, stdout=subprocess.PIPE) as program:
        output = program.stdout.read()
    assert program.returncode == 0, script
    return output
