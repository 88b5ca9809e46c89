"""Runs `standard` until ±2% as the release did. It must be started with the release's code on its path."""

import json
import sys

from mitigauge.analysis.compare import compare
from mitigauge.analysis.model import Observation
from mitigauge.analysis.precision import FIRST_ROUNDS, further_rounds, widest_reach
from mitigauge.suites.built_in import BUILT_IN

from tests.bench.reboots.machine import BASELINE, SETTING, WANTED, Machine, fields_of, measured_workloads


def run(machine, most):
    observations, done, more = [], 0, FIRST_ROUNDS
    while True:
        for number in range(done, done + more):
            for setting in (BASELINE, SETTING):
                machine.boot()
                for position, workload in enumerate(BUILT_IN["standard"].workloads):
                    assert workload.name == machine.workloads[position]["name"]
                    _, figures = machine.execute(position, setting, workload.params)
                    for metric, (value,) in figures.items():
                        observations.append(Observation(**fields_of(position, metric, setting, number, value)))
        machine.boot()
        done += more
        comparisons = compare(observations, BASELINE, stopping="until").comparisons
        reach = widest_reach(comparisons)
        if reach <= WANTED or done >= most:
            return machine.outcome(comparisons)
        more = min(further_rounds(reach, WANTED, done), most - done)


quiet, most, studies = json.loads(sys.argv[1])
print(json.dumps([run(Machine(measured_workloads(quiet), seed), most) for seed in range(studies)]))
