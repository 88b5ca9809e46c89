"""Checks that a planted 2% cost is found and sized rightly, and that slices agree with long, unpinned blocks."""

import re
import shutil
from functools import partial
from pathlib import Path
from statistics import fmean, median

from mitigauge_agent.switches.registry import offered_settings
from tests.bench.real import runs
from tests.bench.real.arithmetic import Estimate, pooled
from tests.bench.real.runs import workload

_SETTINGS = ("as-is", "retpoline-build")
_LEAST_ROUNDS = 3


def measure(shared, scale=1.0):
    print(f"A planted 2% cost, and slices against long blocks. This takes about {8 * scale:.0f} minutes.")
    for file in Path(__file__).with_name("planted_workload").iterdir():
        shutil.copyfile(file, runs.own_workloads(shared) / file.name)
    with runs.serving(shared) as service:
        runs.do_each(partial(each, service, scale) for each in (_planted, _indirect_call, _under_ssbd))


def _planted(service, scale):
    print("planted")
    in_slices = _runs_of(service, workload("planted"), 22 * scale, interleave=True)
    in_blocks = _runs_of(service, workload("planted", samples=10), 22 * scale, interleave=False)
    sliced, blocks = [], []
    for _ in range(2):
        sliced.append(next(in_slices))
        blocks.append(next(in_blocks))
        sliced.append(next(in_slices))

    truth = _true_ratio(service, sliced, blocks)
    comparisons = [each.comparisons[0] for each in sliced]
    found = sum(each["verdict"] == "slower" for each in comparisons)
    held = sum(each["ci_low"] <= truth <= each["ci_high"] for each in comparisons)
    print(f"  Of {len(sliced)} interleaved runs, {found} say slower, and {held} have an interval that holds the truth.")
    _print_agreement(sliced, blocks)


def _indirect_call(service, scale):
    print("indirect-call")
    _compare_methods(
        _runs_of(service, workload("indirect-call"), 5 * scale, interleave=True),
        _runs_of(service, workload("indirect-call", milliseconds=100), 8 * scale, interleave=False),
    )


def _under_ssbd(service, scale):
    if reason := next(each.unavailable for each in offered_settings() if each.name == "ssbd"):
        print(f"ssbd was not measured. {reason}")
        return
    for chosen, seconds in (
        (workload("tpch", scale=0.01, query="1+3", samples=10), 12),
        (workload("pgbench", scale=1, seconds=2), 30),
    ):
        print(f"{chosen['name']} under ssbd")
        _compare_methods(
            _runs_of(service, chosen, seconds * scale / 2, True, ("as-is", "ssbd")),
            _runs_of(service, chosen, seconds * scale, False, ("as-is", "ssbd")),
        )


def _compare_methods(in_slices, in_blocks):
    """Lets the methods take turns, since on a shared machine even the true ratio moves from minute to minute."""
    _print_agreement(*zip(*((next(in_slices), next(in_blocks)) for _ in range(3)), strict=True))


def _runs_of(service, chosen, seconds, interleave, settings=_SETTINGS):
    """Yields runs that take about so many seconds. A first short run only shows the pace."""
    run = partial(runs.run, service, [chosen], settings=settings, interleave=interleave)
    made = [run(1)]
    while True:
        made.append(latest := run(max(runs.rounds_within(seconds, made[-1:]), _LEAST_ROUNDS)))
        kind = f"{'interleaved' if interleave else 'long blocks'} ({runs.methods_of([latest])})"
        answers = "; ".join(f"{Estimate.of(each)} {each['verdict']}" for each in latest.comparisons)
        print(f"  {kind}, {latest.rounds} rounds in {latest.seconds:.0f} s: {answers}")
        yield latest


def _true_ratio(service, sliced, blocks):
    """Takes the work from the program's own count. Its own clock runs on in a pause, so only blocks use that."""
    plain, planted = (fmean(cells for cells, _, _ in _samples(service, sliced, setting)) for setting in _SETTINGS)
    working = median(inside / whole for _, inside, whole in _samples(service, blocks, "as-is"))
    more_work = planted / plain - 1
    truth = 1 / (1 + more_work * working)
    print(f"  It did {more_work:.2%} more work, and work is {working:.1%} of its time. The true ratio is {truth:.4f}.")
    return truth


def _samples(service, made, setting):
    """Yields, for each sample, the cells and seconds that the program printed, and the seconds that the agent took."""
    for result in (each for run in made for each in run.results if each["setting"] == setting):
        output = service.api.get(f"/executions/{result['execution_id']}/output").raise_for_status().text
        printed = re.findall(r"Filled (\d+) cells in ([\d.]+) s", output)[-result["n"] :]
        for (cells, inside), whole in zip(printed, result["samples"], strict=True):
            yield int(cells), float(inside), whole


def _print_agreement(sliced, blocks):
    for comparison in sliced[0].comparisons:
        in_slices, in_blocks = (_pooled(made, runs.case_of(comparison)) for made in (sliced, blocks))
        between = in_slices.over(in_blocks)
        name = comparison["params"].get("case") or comparison["params"].get("query", "In all")
        print(
            f"  {name}: interleaved {in_slices}, long blocks {in_blocks}, "
            f"one over the other {between}: they {'agree' if between.holds(1) else 'DISAGREE'}."
        )


def _pooled(made, case):
    return pooled([Estimate.of(each) for run in made for each in run.comparisons if runs.case_of(each) == case])
