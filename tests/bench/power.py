"""Counts how often a lone cost is found, by the release and today, and how often today's verdicts mislead."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.analysis import noise_bars
from tests.analysis.noise_bars import COST, SCENES, Scene, coverage, false_alarms, found
from tests.bench.real.runs import RELEASE
from tests.bench.yardsticks import earlier_code
from tests.support.service import clean_environment

RUNS, RUNS_WITH_A_COST = 2000, 500
RUNS_COMPARED = 1000
# The seed gives both programs the same data. Neither has earlier runs.
_LONE_COST = f"""
from statistics import fmean
from tests.analysis.synthetic import simulate
for drift in (0, 0.02):
    runs = simulate(17, {RUNS_COMPARED}, [{COST}] + [0] * 24, drift)
    print(fmean(each.verdict == "slower" for each in runs if each.metric == "metric0"))
"""


def measure(folder):
    print(f"A lone 5% cost among 25 metrics, five rounds, in {RUNS_COMPARED:,} synthetic runs with no earlier ones")
    then, now = (_lone_cost(code) for code in (earlier_code(RELEASE, folder), {}))
    for name, released, own in zip(("no drift", "2% drift"), then, now, strict=True):
        print(f"  {name:10}{RELEASE} {released:6.1%}   today {own:6.1%}   {own / released:4.1f} ×   target 55%")

    print(f"Synthetic noise: {RUNS:,} runs with no cost, and {RUNS_WITH_A_COST:,} with a lone 5% cost")
    print(f"  {'':44}{'any false':>10}{'coverage':>10}{'of the':>10}{'cost':>10}{'by the method':>15}")
    print(f"  {'':44}{'alarm':>10}{'of all':>10}{'last 3':>10}{'found':>10}{'trials':>15}")
    for name, scene in SCENES.items():
        null = noise_bars.simulate(scene, RUNS)
        rates = (false_alarms(null), coverage(null), coverage(null, last=3))
        print(f"  {name:44}{''.join(f'{each:10.1%}' for each in rates)}{_powers(scene, [COST])}", flush=True)
    print(f"  {'20 costs of 2% to 15%':74}{_powers(Scene(), np.linspace(0.02, 0.15, 20))}")


def _lone_cost(code):
    command = [sys.executable, "-c", _LONE_COST]
    printed = subprocess.check_output(command, env=clean_environment(code), cwd=Path(__file__).parents[2])
    return list(map(float, printed.split()))


def _powers(scene, costs):
    moderated, plain = (
        found(noise_bars.simulate(scene, RUNS_WITH_A_COST, costs, method), len(costs))
        for method in ("moderated", "trials")
    )
    return f"{moderated:10.1%}{plain:15.1%}"
