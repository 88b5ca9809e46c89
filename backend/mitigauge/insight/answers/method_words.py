"""Puts the methods of trials into words."""

from collections.abc import Iterator, Sequence

from mitigauge.stats.trial_methods import UsedMethod, by_method

_SLICES = {False: "long blocks", True: "slices", None: "slices and blocks"}
_CPUS = {False: "", True: " on fixed CPUs", None: ", partly on fixed CPUs"}


def name_way(method: UsedMethod) -> str:
    """Names a method without its length, such as "slices on fixed CPUs"."""
    return _SLICES[method.sliced] + _CPUS[method.pinned]


def name_method(method: UsedMethod) -> str:
    length = float(f"{100 * method.length:.2g}")
    return name_way(method) + ("" if length == 100 else f" at {length:g}% of full length")


def name_change(before: UsedMethod, after: UsedMethod) -> str:
    return f"method {name_method(before)} → {name_method(after)}"


def notes_on_levels(methods: Sequence[UsedMethod]) -> Iterator[str]:
    """Yields what a reader must know about absolute values that these methods gave."""
    if len(groups := by_method(methods, lambda each: each)) > 1:
        named = "; ".join(dict.fromkeys(name_method(own[0]) for own in groups))
        yield f"Absolute values of different methods cannot be compared. The methods here are: {named}."
    if any(each.pinned is not False for each in methods):
        yield "A workload on fixed CPUs uses only a part of the machine, so its values are not the machine’s capacity."
