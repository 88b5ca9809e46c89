"""Compares a setting with itself in many real runs, and counts how often the answer is wrong."""

import time
import traceback

from tests.bench.real import runs
from tests.bench.real.arithmetic import share
from tests.bench.real.runs import workload

_ROUNDS = 4
_ALWAYS = [workload("syscall")]
_WHEN_THERE_IS_TIME = [workload("pgbench", scale=1), workload("tpch", scale=0.01, query="1+3+6+13")]
_MOST_FAILURES = 3


def measure(shared, least_runs=40, seconds=440):
    print(f"At least {least_runs} runs of a setting against itself. This takes about {seconds / 60 + 0.5:.0f} minutes.")
    made, failures = [], 0
    with runs.serving(shared) as service:
        started = time.monotonic()
        while failures < _MOST_FAILURES:
            used = (time.monotonic() - started) / seconds if made else 0
            if used >= 1 and len(made) >= least_runs:
                break
            # The databases join while the runs are ahead of time, but not in a last run that would end far too late.
            workloads = _ALWAYS + (_WHEN_THERE_IS_TIME if used <= min(len(made) / least_runs, 0.93) else [])
            try:
                made.append(runs.run(service, workloads, _ROUNDS))
            except Exception:
                traceback.print_exc()
                failures += 1
            else:
                _print_run(len(made), made[-1])
    _print_rates(made)
    assert not failures, f"{failures} runs failed, as shown above."


def _print_run(number, run):
    held, false = sum(map(_holds_1, run.comparisons)), sum(map(_is_false, run.comparisons))
    counts = f"{held} of {len(run.comparisons)} intervals hold 1, {false} false verdicts"
    print(f"  run {number:2}, {run.seconds:4.1f} s: {counts}   {runs.methods_of([run])}")


def _print_rates(made):
    by_run = [each.comparisons for each in made]
    names = sorted({each["workload"] for comparisons in by_run for each in comparisons})
    groups = {name: [[each for each in run if each["workload"] == name] for run in by_run] for name in names}
    print(f"  {'':10}{'intervals that hold 1 (93%–97%)':36}runs with a false verdict (at most 5%)")
    for name, group in (groups | {"all": by_run}).items():
        held = [_holds_1(each) for run in group for each in run]
        print(f"  {name:10}{share(held):36}{share([any(map(_is_false, run)) for run in group if run])}")


def _holds_1(comparison):
    """A comparison that has no interval counts as a miss."""
    return comparison["ci_low"] is not None and comparison["ci_low"] <= 1 <= comparison["ci_high"]


def _is_false(comparison):
    return comparison["verdict"] in ("slower", "faster")
