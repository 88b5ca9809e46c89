"""Refuses options that make no sense, before the statistics get them."""

from mitigauge.base.errors import UserError
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.model import Options


def check_options(options: Options) -> None:
    if not 0 <= options.margin < 1:
        raise UserError(f"The margin is a fraction from 0 to below 1, such as 0.01 for ±1%, not {options.margin:g}.")
    if not ESTIMATORS[options.method].has_margin and options.margin != Options.margin:
        raise UserError(
            f"The method {options.method} has no margin. Leave out the margin, or use the method {Options.method}."
        )
    if (options.skip_first or 0) < 0:
        raise UserError(f"The number of samples to skip must be 0 or more, not {options.skip_first}.")
