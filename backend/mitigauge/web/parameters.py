"""The query parameters that several routes share."""

from typing import Annotated

from fastapi import Depends, Query

from mitigauge.stats.model import Aggregate, Method, Options

Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries to return.")]
_SKIP_FIRST = (
    "How many of each trial's first samples to set aside. Without it, a cold first sample is set aside where both "
    "sides share it, except by the method ministat."
)
SkipFirst = Annotated[int | None, Query(ge=0, le=10**6, description=_SKIP_FIRST)]


def _requested_options(
    aggregate: Aggregate = Options.aggregate,
    skip_first: SkipFirst = Options.skip_first,
    method: Method = Options.method,
    margin: Annotated[float, Query(ge=0, lt=1)] = Options.margin,
) -> Options:
    return Options(aggregate, skip_first, method, margin)


RequestedOptions = Annotated[Options, Depends(_requested_options)]
