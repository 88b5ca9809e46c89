"""How often a synthetic study of 12 settings misleads. Prints it when run as `python -m tests.analysis.study_bars`."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mitigauge.insight.advice.choice import Candidate, choose
from mitigauge.insight.advice.exposure import exposures_of
from mitigauge.insight.advice.performance import Performance, mean_by_setting
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.marks import ratio_mark
from tests.analysis.synthetic import rounds

SETTINGS = ["default", *(f"no-{number}" for number in range(11))]


@dataclass(frozen=True)
class Rates:
    any_verdict: float
    advice_to_weaken: float


def simulate(studies: int, round_count: int, workloads: int, gain: float = 0.0) -> Rates:
    """With 2% noise between trials. Only the last setting has the gain."""
    random = np.random.default_rng([round_count, workloads, round(100 * gain)])
    verdicts, weakened = [], []
    for _ in range(studies):
        logs = random.normal(0, 0.02, (len(SETTINGS), workloads, round_count))
        logs[-1] += np.log1p(gain)
        observations = [
            each
            for setting, by_workload in zip(SETTINGS, np.exp(logs).tolist(), strict=True)
            for number, values in enumerate(by_workload)
            for each in rounds(setting, values, workload=f"w{number}")
        ]
        marks = list(map(ratio_mark, findings_of(observations, "default").comparisons))
        others = [_candidate(name, Performance.of(mean)) for name, mean in mean_by_setting(marks).items()]
        verdicts.append(any(each.outcome in ("slower", "faster") for each in marks))
        weakened.append(choose(_candidate("default", None), others, "trusted").recommended != "default")
    return Rates(fmean(verdicts), fmean(weakened))


def _candidate(name: str, performance: Performance | None) -> Candidate:
    return Candidate(name, performance, True, exposures_of(None) if performance else [], [], True, "", "6.1", [])


if __name__ == "__main__":
    print("rounds  workloads  gain  any verdict  advice to weaken")
    for plan in ((2, 1, 0), (5, 1, 0), (5, 3, 0), (10, 3, 0), (5, 3, 0.05), (10, 3, 0.05)):
        found = simulate(2000, *plan)
        print(f"{plan[0]:6} {plan[1]:10} {plan[2]:5.0%} {found.any_verdict:12.1%} {found.advice_to_weaken:17.1%}")
