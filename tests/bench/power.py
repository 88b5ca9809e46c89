"""Counts how often a lone cost is found, by the release and today, and how often today's verdicts mislead."""

import json
import subprocess
from statistics import fmean

import numpy as np

from tests.analysis import noise_bars
from tests.analysis.noise_bars import COST, NOISE, SCENES, Scene, coverage, false_alarms, found
from tests.bench.real.runs import RELEASE
from tests.bench.yardsticks import earlier_code
from tests.support.service import MITIGAUGE, clean_environment

RUNS, RUNS_WITH_A_COST = 2000, 500
RUNS_COMPARED = 1000


def measure(folder):
    print(f"A lone 5% cost among 25 metrics, five rounds, in {RUNS_COMPARED:,} synthetic runs with no earlier ones")
    table = _write_runs(folder / "lone-cost.csv")
    then, now = (_lone_cost(table, code) for code in (earlier_code(RELEASE, folder), {}))
    print(f"  found by {RELEASE} {then:.1%}, and today {now:.1%}: {now / then:.1f} × as often   target 55%")

    print(f"Synthetic noise: {RUNS:,} runs with no cost, and {RUNS_WITH_A_COST:,} with a lone 5% cost")
    print(f"  {'':44}{'any false':>10}{'coverage':>10}{'of the':>10}{'cost':>10}{'by the method':>15}")
    print(f"  {'':44}{'alarm':>10}{'of all':>10}{'last 3':>10}{'found':>10}{'trials':>15}")
    for name, scene in SCENES.items():
        null = noise_bars.simulate(scene, RUNS)
        rates = (false_alarms(null), coverage(null), coverage(null, last=3))
        print(f"  {name:44}{''.join(f'{each:10.1%}' for each in rates)}{_powers(scene, [COST])}", flush=True)
    print(f"  {'20 costs of 2% to 15%':74}{_powers(Scene(), np.linspace(0.02, 0.15, 20))}")


def _write_runs(path):
    """Each run is a machine, with the noise of `tests.analysis.bars`. A row holds the mean of ten samples."""
    random, shape = np.random.default_rng(17), (RUNS_COMPARED, 25, 5, 2)
    logs = random.normal(0, 0.02, (*shape[:3], 1)) + random.normal(0, NOISE, shape)
    logs[:, 0, :, 1] += np.log1p(-COST)
    values = np.exp(logs[..., None] + random.normal(0, 0.01, (*shape, 10))).mean(axis=-1)
    rows = (
        f"m{run},{('off', 'on')[side]},{number + 1},w,metric{metric},1/s,higher,{value}\n"
        for (run, metric, number, side), value in np.ndenumerate(values)
    )
    path.write_text("machine,setting,round,workload,metric,unit,better,value\n" + "".join(rows))
    return path


def _lone_cost(table, code):
    command = [*MITIGAUGE, "compare", table, "--baseline", "off", "--json"]
    comparisons = json.loads(subprocess.check_output(command, env=clean_environment(code)))["comparisons"]
    return fmean(each["verdict"] == "slower" for each in comparisons if each["metric"] == "metric0")


def _powers(scene, costs):
    moderated, plain = (
        found(noise_bars.simulate(scene, RUNS_WITH_A_COST, costs, method), len(costs))
        for method in ("moderated", "trials")
    )
    return f"{moderated:10.1%}{plain:15.1%}"
