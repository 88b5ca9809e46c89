"""Runs `standard` until ±2% on the simulated machine, by the service's own rules for lengths and rounds."""

from collections import defaultdict
from statistics import fmean

from mitigauge.control.runs.lengths import Adjustable, Shown, adjustable_names, choose_lengths
from mitigauge.control.suites.built_in import BUILT_IN
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.model import Observation
from mitigauge.stats.stages.lengths import Trace
from mitigauge.stats.stages.precision import FIRST_ROUNDS, rounds_by_workload
from mitigauge_agent.workloads.registry import offer_of
from mitigauge_agent.workloads.servers.static_files import sample_lengths
from mitigauge_core.workloads.parameters import check_params
from tests.bench.reboots.machine import BASELINE, BOOT_SECONDS, SETTING, WANTED, fields_of


def standard():
    offers = [(offer_of(each.name), each.params) for each in BUILT_IN["standard"].workloads]
    filled = [(offer, check_params(offer.name, offer.parameters, given)) for offer, given in offers]
    return [Adjustable(offer, params, adjustable_names(offer, params, ())) for offer, params in filled]


def run(machine, workloads, most):
    observations, traces, timings = [], [defaultdict(list) for _ in workloads], [[] for _ in workloads]

    def execute(position, lengths, setting, number):
        workload = workloads[position]
        seconds, figures = machine.execute(position, setting, lengths, _parts(workload, lengths))
        timings[position].append((lengths, seconds))
        for metric, parts in figures.items():
            traces[position][metric].append(Trace(setting, number, workload.share_of(lengths), fmean(parts), parts))
            observations.append(Observation(**fields_of(position, metric, setting, number, fmean(parts))))

    done, rounds = 0, dict.fromkeys(range(len(workloads)), 1)
    while rounds:
        shown = {each: Shown(list(traces[each].values()), timings[each]) for each in rounds}
        lengths = choose_lengths(workloads, shown, BOOT_SECONDS)
        for step in range(max(rounds.values())):
            for setting in (BASELINE, SETTING):
                machine.boot()
                for position in (each for each, count in rounds.items() if step < count):
                    execute(position, lengths[position], setting, done + step)
        machine.boot()
        done += max(rounds.values())
        if done < FIRST_ROUNDS:
            rounds = dict.fromkeys(rounds, FIRST_ROUNDS - done)
            continue
        comparisons = compare(observations, BASELINE, stopping="until").comparisons
        own = {each: [one for one in comparisons if one.workload == str(each)] for each in range(len(workloads))}
        rounds = rounds_by_workload(own, WANTED, done, most)
    return machine.outcome(comparisons)


def _parts(workload, lengths):
    """How many parts of a trial the service gets to see."""
    params = workload.params | lengths
    if workload.offer.name == "nginx":
        return len(sample_lengths(params["seconds"]))
    return params.get("samples") or min(params["seconds"] - 1, 30)
