"""A simulated machine that reboots, with the workloads of noise.json. Its figures are synthetic.

It imports nothing of mitigauge, so that the release's code and today's can both drive it.
"""

import json
import math
from pathlib import Path

import numpy as np

NOISE_FILE = Path(__file__).with_name("noise.json")
BOOT_SECONDS, BOOT_NOISE, WANTED = 240, 0.02, 0.02
BASELINE, SETTING = "off", "default"
TRUE_RATIO = 0.95


def measured_workloads(quiet=False):
    """If `quiet`, trials differ by the noise of a boot alone, and the noise within them is a quarter."""
    workloads = json.loads(NOISE_FILE.read_text())["workloads"]
    calm = [
        each | {"between": 0, "within": {name: noise / 4 for name, noise in each["within"].items()}}
        for each in workloads
    ]
    return calm if quiet else workloads


class Machine:
    def __init__(self, workloads, seed):
        self.workloads, self.seconds, self.boots = workloads, 0.0, 0
        self._random = np.random.default_rng(seed)

    def boot(self):
        self.boots += 1
        self.seconds += BOOT_SECONDS

    def execute(self, position, setting, lengths, parts=1):
        """Returns the seconds taken, and each metric's figure in so many parts. A boot moves all of them alike."""
        workload = self.workloads[position]
        amount = math.prod(lengths.get(name, full) for name, full in workload["lengths"].items())
        seconds = workload["fixed_seconds"] + amount * workload["unit_seconds"]
        self.seconds += seconds
        within = np.array(list(workload["within"].values()))[:, None] * math.sqrt(parts / amount)
        logs = self._random.normal(0, BOOT_NOISE) + self._random.normal(0, workload["between"], within.shape)
        # The parts scatter about their trial's figure, whose logarithm is as noisy however many they are.
        scatter = self._random.normal(0, within, (len(within), parts))
        figures = np.exp(logs + scatter.mean(axis=1, keepdims=True)) * (TRUE_RATIO if setting == SETTING else 1)
        figures = figures * (1 + scatter - scatter.mean(axis=1, keepdims=True))
        return seconds, dict(zip(workload["within"], figures.tolist(), strict=True))

    def outcome(self, comparisons):
        reaches = [math.sqrt(each.ci_high / each.ci_low) - 1 for each in comparisons]
        return {
            "hours": self.seconds / 3600,
            "boots": self.boots,
            "narrow": float(np.mean([each <= WANTED for each in reaches])),
            "widest": max(reaches),
            "covered": float(np.mean([each.ci_low <= TRUE_RATIO <= each.ci_high for each in comparisons])),
        }


def fields_of(position, metric, setting, number, value):
    """The arguments of an observation, which are the same in the release and today."""
    case = {"machine": "m", "workload": str(position), "params": {}, "metric": metric, "unit": "1/s"}
    return case | {"better": "higher", "setting": setting, "round": number, "samples": [value]}
