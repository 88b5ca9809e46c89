"""How many rounds a further stage gets. All figures are synthetic."""

import pytest

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.model import Observation
from mitigauge.stats.stages.precision import FIRST_ROUNDS, most_further_stages, rounds_by_workload, widest_reach


@pytest.mark.parametrize("most", [5, 30, 120, 200])
def test_a_workload_with_few_trials_of_its_own_adds_no_more_stages_than_were_previewed(most):
    case = {"machine": "m", "workload": "w", "params": {}, "metric": "m", "unit": "1/s", "better": "higher"}
    observations = [
        Observation(**case, setting=setting, round=number, samples=[value])
        for setting, values in {"off": [100, 100, 100, 100], "on": [90, 92, 89, 91]}.items()
        for number, value in enumerate(values, 1)
    ]
    comparisons = compare(observations, "off", stopping="until").comparisons
    nearly_reached = 0.99 * widest_reach(comparisons)
    done, stages = FIRST_ROUNDS, 0
    while rounds := rounds_by_workload({0: comparisons}, nearly_reached, done, most):
        done, stages = done + rounds[0], stages + 1
    assert (done, stages) == (most, most_further_stages(most))
