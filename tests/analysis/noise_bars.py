"""The default method's error rates under awkward synthetic noise. `make bench ARGS=power` prints them."""

import math
import zlib
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mitigauge.base.collector import collector_paused
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.model import Observation, Options

NOISE, COST = 0.02, 0.05
# The earlier noise is estimated, as from three runs of five rounds.
_EARLIER_FREEDOM = 12


@dataclass(frozen=True)
class Scene:
    metrics: int = 25
    rounds: int = 5
    # How many settings share the baseline.
    settings: int = 1
    # How many times as noisy the last three metrics are.
    noisier: float = 1.0
    correlation: float = 0.0
    # The share of results that are 10% low.
    spikes: float = 0.0
    # Where there are earlier runs: their noise over this run's, for most metrics and for the last three.
    earlier: tuple[float, float] | None = None


SCENES = {
    "Even noise": Scene(),
    **{f"Three metrics {times}× as noisy": Scene(noisier=times) for times in (2, 3, 5)},
    **{f"Correlation {each}": Scene(correlation=each) for each in (0.3, 0.6, 0.95)},
    "5% of results 10% low": Scene(spikes=0.05),
    **{f"{count} metrics": Scene(metrics=count) for count in (2, 5)},
    **{f"{count} rounds": Scene(rounds=count) for count in (2, 3, 10, 30)},
    "5 settings of 5 metrics": Scene(metrics=5, settings=5),
    "Earlier runs, even noise": Scene(earlier=(1, 1)),
    "Earlier runs, three metrics 3× as noisy": Scene(noisier=3, earlier=(1, 1)),
    "The same, but all were 3× calmer then": Scene(noisier=3, earlier=(1 / 3, 1 / 3)),
    "The same, but those three were the calmest": Scene(noisier=3, earlier=(1, 1 / 9)),
}


def simulate(scene, runs, costs=(), method=Options.method):
    """Returns each run's comparisons. The costs fall on the first metrics of the first setting."""
    random = np.random.default_rng([zlib.crc32(repr(scene).encode()), len(costs)])
    shape = (runs, scene.metrics, scene.settings + 1, scene.rounds)
    shared = random.normal(size=(runs, 1, *shape[2:]))
    logs = math.sqrt(scene.correlation) * shared + math.sqrt(1 - scene.correlation) * random.normal(size=shape)
    is_last = np.arange(scene.metrics) >= scene.metrics - 3
    noise = NOISE * np.where(is_last, scene.noisier, 1)
    logs = logs * noise[:, None, None] + math.log(0.9) * (random.random(shape) < scene.spikes)
    logs[:, : len(costs), 1] += np.log1p(-np.array(costs))[:, None]
    known = {}
    if scene.earlier:
        then = math.sqrt(2) * noise * np.where(is_last, scene.earlier[1], scene.earlier[0])
        seen = then * np.sqrt(random.chisquare(_EARLIER_FREEDOM, shape[:2]) / _EARLIER_FREEDOM)
        known = {_trial(*place).case_key: each for place, each in np.ndenumerate(seen)}
    found = []
    with collector_paused():
        # Each run is a machine, and machines are judged apart.
        for first in range(0, runs, 200):
            observations = [
                _trial(first + run, *place, value)
                for (run, *place), value in np.ndenumerate(np.exp(logs[first:][:200]))
            ]
            found += compare(observations, "s0", Options(method=method), known=known).comparisons
    size = scene.metrics * scene.settings
    return [found[start : start + size] for start in range(0, len(found), size)]


def _trial(run, metric, setting=0, number=0, value=1.0):
    case = (f"m{run}", "w", {}, f"metric{metric}", "1/s", "higher")
    return Observation(*case, setting=f"s{setting}", round=number, samples=[float(value)])


def false_alarms(runs):
    """Returns the share of runs with any verdict of slower or faster."""
    return fmean(any(each.verdict in ("slower", "faster") for each in run) for run in runs)


def coverage(runs, last=0):
    """Returns the share of intervals that hold 1, among all or among each run's last few."""
    return fmean(each.ci_low <= 1 <= each.ci_high for run in runs for each in run[-last:])


def found(runs, first=1):
    """Returns the share of each run's first few comparisons that are called slower."""
    return fmean(each.verdict == "slower" for run in runs for each in run[:first])
