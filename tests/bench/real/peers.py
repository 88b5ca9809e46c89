"""Measures the machine time to the same error for a user's own command, against hyperfine and pyperf."""

import gzip
import json
import math
import shlex
import subprocess
from dataclasses import dataclass
from functools import partial
from itertools import count, pairwise
from statistics import fmean, median, variance

import numpy as np
from scipy import stats

from mitigauge.embedded import conda
from tests.bench.real import runs
from tests.bench.real.arithmetic import Errors, Estimate, share
from tests.bench.real.intervals import spell_gain
from tests.bench.timing import timed
from tests.bench.yardsticks import python_programs
from tests.support.tools import program

TARGET = 2
PYPERF_VERSION = "2.10.0"
# Each command unpacks so many lines, which takes about 20 ms and 200 ms.
_LINES = {"short": 450_000, "long": 4_500_000}
_ROUNDS = 5
# In each turn, mitigauge and hyperfine get this long before pyperf, and again after it.
_SECONDS_OF_A_GO = 9
_PYPERF_RUNS_IN_A_TURN = 3
_file_numbers = count()


@dataclass(frozen=True)
class Comparison:
    """Holds one comparison of the command with itself."""

    seconds: float
    # One for each way to read an interval from the tool's output. They have the same ratio.
    readings: dict[str, Estimate]

    @property
    def log(self):
        return next(iter(self.readings.values())).log


def measure(shared, turns=1):
    print(f"A command against itself, in mitigauge, hyperfine and pyperf. This takes about {4 * turns} minutes.")
    # It is not among the tools of tests/support/tools.py, since CI installs all of those.
    hyperfine = program("hyperfine") or conda.install(["hyperfine"]) / "hyperfine"
    pyperf = python_programs("pyperf", [f"pyperf=={PYPERF_VERSION}"]) / "pyperf"
    print(f"{_output_of(hyperfine, '--version').strip()}, pyperf {PYPERF_VERSION}")
    commands = {name: _define(runs.own_workloads(shared), name, lines) for name, lines in _LINES.items()}
    with runs.serving(shared) as service:
        tools = service, partial(_hyperfine, hyperfine, shared.folder), partial(_pyperf, pyperf, shared.folder)
        runs.do_each(partial(_contest, name, command, turns, *tools) for name, command in commands.items())


def _define(folder, name, lines):
    """Writes a workload that unpacks and checks a synthetic file, and returns its command."""
    packed = folder / f"{name}.gz"
    packed.write_bytes(gzip.compress("\n".join(map(str, range(lines))).encode(), compresslevel=1))
    command = ["gzip", "--test", str(packed)]
    (folder / f"{name}.toml").write_text(f'run = "{shlex.join(command)}"\n')
    return command


def _contest(name, command, turns, service, hyperfine, pyperf):
    print(f"The {name} command, which takes {1000 * median(timed(_output_of, *command)[0] for _ in range(5)):.0f} ms")
    own_runs, found = [], {"mitigauge": [], "hyperfine": [], "pyperf": []}

    def mitigauge():
        own_runs.append(run := runs.run(service, [runs.workload(name)], _ROUNDS))
        return [Comparison(run.seconds, {"its interval": Estimate.of(run.comparisons[0])})]

    compare = {"mitigauge": mitigauge, "hyperfine": partial(hyperfine, command), "pyperf": partial(pyperf, command)}
    for tool in ("mitigauge", "hyperfine", "pyperf", "hyperfine", "mitigauge") * turns:
        used = 0
        while used < _SECONDS_OF_A_GO:
            seconds, comparisons = timed(compare[tool])
            used += seconds
            found[tool] += comparisons
            for each in comparisons:
                print(f"  {tool:10}{each.seconds:5.1f} s   {'   '.join(map(str, each.readings.values()))}")
    _print_figures(found, own_runs)


def _print_figures(found, own_runs):
    errors = {
        tool: Errors(np.array([[each.log] for each in made]), fmean(each.seconds for each in made))
        for tool, made in found.items()
    }
    for tool, made in found.items():
        print(
            f"  {tool}: {len(made)} comparisons of {errors[tool].seconds_per_round:.1f} s, "
            f"actual error {errors[tool].per_round[0]:.2%}, {errors[tool].seconds_to(0.01)[0]:,.0f} s to ±1%"
        )
        for reading in made[0].readings:
            estimates = [each.readings[reading] for each in made]
            held = share([each.holds(1) for each in estimates])
            print(f"    {reading:34}±{median(each.reach for each in estimates):.2%}, holds 1 in {held}")
    own = runs.errors_of(own_runs)
    print(
        f"  mitigauge by its {len(own.logs)} rounds of {own.seconds_per_round:.2f} s ({runs.methods_of(own_runs)}): "
        f"error {own.per_round[0]:.2%}, {own.seconds_to(0.01)[0]:,.0f} s to ±1%"
    )
    for peer in ("hyperfine", "pyperf"):
        print(f"  Against {peer}: {spell_gain(errors[peer], own, TARGET)}")


def _hyperfine(hyperfine, folder, command):
    export = folder / "hyperfine.json"
    seconds, _ = timed(_output_of, hyperfine, "--export-json", export, shlex.join(command), shlex.join(command))
    first, second = json.loads(export.read_text())["results"]
    tested = _by_t_test(first["times"], second["times"])
    printed = Estimate(tested.log, math.hypot(*(each["stddev"] / each["mean"] for each in (first, second))))
    return [Comparison(seconds, {"the ± that it prints": printed, "a t-test of its samples": tested})]


def _pyperf(pyperf, folder, command):
    """Compares each run with the next, since one run takes 20 s. Each comparison is charged for both of its runs."""

    def run():
        export = folder / f"pyperf-{next(_file_numbers)}.json"
        seconds, _ = timed(_output_of, pyperf, "command", "--output", export, "--", *command)
        (benchmark,) = json.loads(export.read_text())["benchmarks"]
        return seconds, [value for process in benchmark["runs"] for value in process.get("values", [])]

    return [
        Comparison(seconds + more_seconds, {"the t-test of `pyperf compare_to`": _by_t_test(values, more_values)})
        for (seconds, values), (more_seconds, more_values) in pairwise([run() for _ in range(_PYPERF_RUNS_IN_A_TURN)])
    ]


def _by_t_test(first, second):
    """Returns the interval that Student's test implies, when it takes every sample to be independent."""
    error = math.sqrt(sum(variance(each) / len(each) / fmean(each) ** 2 for each in (first, second)))
    critical = float(stats.t.ppf(0.975, len(first) + len(second) - 2))
    return Estimate(math.log(fmean(first) / fmean(second)), critical * error)


def _output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
