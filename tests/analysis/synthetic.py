"""Synthetic observations for the statistics' tests."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.model import Finding
from mitigauge.stats.model import Observation, Options

_TEMPLATE = Observation(machine="m", setting="", workload="w", params={}, metric="rate", unit="1/s", better="higher")


def trial(setting: str, samples: Sequence[float] = (), **fields) -> Observation:
    return replace(_TEMPLATE, setting=setting, samples=samples, **fields)


def rounds(setting: str, values: Sequence[float], first: int = 1, **fields) -> list[Observation]:
    """One trial of one sample for each value."""
    return [trial(setting, [value], round=number, **fields) for number, value in enumerate(values, first)]


def only(observations: Sequence[Observation], **options) -> Finding:
    (comparison,) = findings_of(observations, "off", Options(**options)).comparisons
    return comparison


def codes(holder) -> list[str]:
    return [caution.code for caution in holder.warnings]


def simulate(
    seed: int | Sequence[int],
    machines: int,
    costs: Sequence[float],
    drift: float = 0.0,
    round_count: int = 5,
    sample_count: int = 10,
) -> list[Finding]:
    """One metric per cost on each machine, with 2% noise between trials and 1% between samples.

    A round's drift is shared by the two trials of a metric.
    """
    random = np.random.default_rng(seed)
    shape = (machines, len(costs), round_count)
    logs = (
        random.normal(0, drift, (*shape, 1, 1))
        + random.normal(0, 0.02, (*shape, 2, 1))
        + random.normal(0, 0.01, (*shape, 2, sample_count))
    )
    logs[:, :, :, 1] += np.log1p(-np.array(costs))[:, None, None]
    samples = (1000 * np.exp(logs)).tolist()
    observations = [
        Observation(
            f"m{machine}",
            "w",
            {},
            f"metric{metric}",
            "1/s",
            "higher",
            setting=setting,
            round=number,
            samples=samples[machine][metric][number][side],
        )
        for machine, metric, number in np.ndindex(shape)
        for side, setting in enumerate(("off", "on"))
    ]
    return findings_of(observations, "off").comparisons
