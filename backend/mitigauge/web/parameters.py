"""The query parameters that several routes share."""

from typing import Annotated

from fastapi import Depends, Query

from mitigauge.stats.model import Aggregate, Method, Options

Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries to return.")]
SkipFirst = Annotated[int, Query(ge=0, le=10**6, description="How many of each trial's first samples to set aside.")]


def _requested_options(
    aggregate: Aggregate = Options.aggregate,
    skip_first: SkipFirst = Options.skip_first,
    method: Method = Options.method,
    margin: Annotated[float, Query(ge=0, lt=1)] = Options.margin,
) -> Options:
    return Options(aggregate, skip_first, method, margin)


RequestedOptions = Annotated[Options, Depends(_requested_options)]
