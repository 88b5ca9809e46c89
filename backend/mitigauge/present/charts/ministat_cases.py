"""Prints ministat's output for every case, from the same samples that the comparisons test."""

import math
from collections.abc import Sequence

from mitigauge.base.grouping import groups_of
from mitigauge.base.plain_text import printable
from mitigauge.present.charts.ministat import DataSet, render
from mitigauge.stats.comparison.compare import pairs_of
from mitigauge.stats.estimators.ministat import run_ministat
from mitigauge.stats.inputs.batch import Batch
from mitigauge.stats.inputs.series import Series
from mitigauge.stats.model import Ministat, Observation, Options


def ministat_text(observations: Sequence[Observation], baseline: str, skip_first: int | None = None) -> str:
    options = Options(skip_first=skip_first, method="ministat")
    pairs, _ = pairs_of(observations, baseline, options)
    pairs = [each for each in pairs if not each.stalled]  # their samples are not as they were measured
    if not pairs:
        return ""
    batch = Batch(pairs, options.aggregate)
    tests = run_ministat(batch).ministat
    sides = batch.samples.pooled(batch.by_result).pooled(batch.by_side)
    counts, means, variances = sides.n.tolist(), sides.mean.tolist(), sides.variance.tolist()

    def data_set(series: Series, side: int, test: Ministat | None = None) -> DataSet:
        has_summary = any(result.summaries for result in series.usable)
        samples = [] if has_summary else [sample for result in series.usable for sample in result.samples]
        deviation = math.sqrt(variances[side])
        return DataSet(printable(series.setting), int(counts[side]), means[side], deviation, samples, test)

    cases = []
    for indices in groups_of(range(len(pairs)), lambda index: pairs[index].baseline):
        first = pairs[indices[0]]
        settings = [data_set(pairs[index].setting, 2 * index + 1, tests.get(index)) for index in indices]
        cases.append(f"{_title(first.reference)}\n{render([data_set(first.baseline, 2 * indices[0]), *settings])}")
    return "\n".join(cases)


def _title(case: Observation) -> str:
    name = " ".join([case.workload, *(f"{name}={value}" for name, value in case.params.items())])
    scale = ", ".join(filter(None, (case.unit, f"{case.better} is better")))
    return printable(f"{name} on {case.machine}: {case.metric} ({scale})")
