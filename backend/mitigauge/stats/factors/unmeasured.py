"""Finds the factors whose cost a run cannot tell, because the settings that switch them gave no result."""

from collections.abc import Collection, Mapping


def unmeasured_factors(levels: Mapping[str, Mapping[str, str]], measured: Collection[str]) -> dict[str, str]:
    """Maps each such factor to a setting that has its missing level.

    `levels` holds the factor levels of each setting on one machine, and `measured` names the settings with a result.
    """
    seen = {level for setting in levels if setting in measured for level in levels[setting].items()}
    return {name: setting for setting in levels for name, level in levels[setting].items() if (name, level) not in seen}
