"""The statistics' error rates on synthetic data. Prints them when run as `python -m tests.analysis.bars`."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean

from mitigauge.stats.model import Comparison
from tests.analysis.synthetic import simulate

DRIFTS = (0.0, 0.02)
COST = 0.05
LONE_METRICS = 2000
FAMILIES = 500
LARGE_FAMILIES = 100


@cache
def lone_metrics(cost: float, drift: float) -> Sequence[Comparison]:
    return simulate(_seed(1, cost, drift), LONE_METRICS, [cost], drift)


def false_alarms(drift: float) -> float:
    return fmean(map(_is_alarm, lone_metrics(0.0, drift)))


def family_false_alarms(drift: float) -> float:
    comparisons = simulate(_seed(2, 0.0, drift), FAMILIES, [0.0] * 20, drift)
    return len({each.machine for each in comparisons if _is_alarm(each)}) / FAMILIES


def coverage(drift: float) -> float:
    return fmean(each.ci_low <= 1 - COST <= each.ci_high for each in lone_metrics(COST, drift))


def power(drift: float) -> float:
    return fmean(each.verdict == "slower" for each in lone_metrics(COST, drift))


def power_among_25(drift: float, rounds: int) -> float:
    comparisons = simulate(_seed(3, COST, drift), LARGE_FAMILIES, [COST] + [0.0] * 24, drift, rounds)
    return fmean(each.verdict == "slower" for each in comparisons if each.metric == "metric0")


def stray_warnings(drift: float) -> float:
    return fmean(bool(each.warnings) for each in lone_metrics(0.0, drift))


def _is_alarm(comparison: Comparison) -> bool:
    return comparison.verdict in ("slower", "faster")


def _seed(experiment: int, cost: float, drift: float) -> list[int]:
    return [experiment, round(100 * cost), round(100 * drift)]


if __name__ == "__main__":
    print(f"{'':46}no drift  2% drift")
    for name, rate in {
        "false alarms, one metric": false_alarms,
        "families of 20 with any false alarm": family_false_alarms,
        "intervals that hold the true ratio": coverage,
        "5% cost found, one metric": power,
        "5% cost found, one of 25 metrics": lambda drift: power_among_25(drift, 5),
        "5% cost found, one of 25 metrics, 10 rounds": lambda drift: power_among_25(drift, 10),
        "clean data with any warning": stray_warnings,
    }.items():
        print(f"{name:44}", *(f"{rate(drift):9.1%}" for drift in DRIFTS))
