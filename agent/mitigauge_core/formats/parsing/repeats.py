"""Pools the repeated runs of a tool that one file holds."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.formats.values import canonical_params


def pooled(runs: Iterable[ParsedResult]) -> list[ParsedResult]:
    """Makes runs whose parameters agree the samples of one result. A summary counts as its mean, unless it is alone."""
    results: dict[Hashable, ParsedResult] = {}
    for run in runs:
        params = canonical_params(run.params)
        key = (run.machine, run.setting, run.round, run.workload, repr(params), run.metric, run.unit, run.day)
        if key in results:
            pool_into(results[key], run)
        else:
            results[key] = replace(run, params=params, samples=list(run.samples))
    return list(results.values())


def pool_into(result: ParsedResult, more: ParsedResult) -> None:
    if result.summary:
        result.samples, result.summary = [result.summary.mean], None
    result.samples += [more.summary.mean] if more.summary else more.samples
    result.last_digit = min(filter(None, (result.last_digit, more.last_digit)), default=None)
