"""`observe`: counts how often this machine and its services enter the kernel, and changes nothing."""

from __future__ import annotations

import argparse
import json
import signal
from dataclasses import asdict

from mitigauge_agent.observing import observe as observing
from mitigauge_agent.observing.words import LABELS, figure
from mitigauge_core.errors import AgentError
from mitigauge_core.rates import RateObservation
from mitigauge_core.typed_numbers import AmbiguousNumber, read_number

_FEWEST_SECONDS, _MOST_SECONDS = 0.5, 86_400
_WANTED_PRECISION = 0.1


def observe(arguments: argparse.Namespace) -> None:
    seconds = _checked(arguments.seconds)
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: stops.append(received))
    observation = observing.observe(seconds, keep_going=lambda: not stops)
    print(json.dumps(asdict(observation), indent=2) if arguments.json else describe(observation))


def describe(observation: RateObservation) -> str:
    lines = [f"In each second of {observation.seconds:.1f} s, on the whole machine:"]
    lines += [f"  {label:<20}{figure(observation.rates, name) or 'not counted':>12}" for name, label in LABELS.items()]
    if observation.sampled_share is not None and observation.sampling_error != 0:
        lines += _sampling(observation.sampled_share, observation.sampling_error)
    if observation.groups:
        lines += ["", *_table(observation)]
    elif "groups" not in observation.uncounted:
        lines.append("No service or container ran.")
    if observation.uncounted:
        lines += ["", "Not counted:", *(f"  {line}" for line in _lacks(observation.uncounted))]
    return "\n".join(lines)


def _checked(text: str) -> float:
    try:
        seconds = read_number(text)
    except AmbiguousNumber as error:
        raise AgentError(str(error)) from None
    if not _FEWEST_SECONDS <= seconds <= _MOST_SECONDS:
        raise AgentError(f"--seconds must be a number from {_FEWEST_SECONDS} to {_MOST_SECONDS:,}, not {text!r}.")
    return seconds


def _sampling(share: float, error: float | None) -> list[str]:
    percent = float(f"{100 * share:.2g}")
    lines = [f"System calls were counted for {percent:g}% of the time, so as not to slow the machine."]
    if error is None:
        lines.append("That is too little to tell how much they vary. Observe for longer to be sure.")
    elif 2 * error > _WANTED_PRECISION:
        lines.append(f"They vary so much that their rate may be {2 * error:.0%} off. Observe for longer to be sure.")
    return lines


def _table(observation: RateObservation) -> list[str]:
    groups = observation.groups
    names = [name for name in LABELS if any(figure(group.rates, name) for group in groups)]
    if not observation.rates.vm_exits:
        names = [name for name in names if name != "vm_exits"]
    rows = [["service or container", *(LABELS[name] for name in names)]]
    rows += [[group.name, *(figure(group.rates, name) or "-" for name in names)] for group in groups]
    first, *others = (max(map(len, column)) for column in zip(*rows))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows]


def _lacks(uncounted: dict[str, str]) -> list[str]:
    """Gives each reason once, after all that it concerns."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in uncounted.items():
        name = key.removeprefix("groups.")
        label = LABELS.get(name, "services and containers") + ("" if name == key else " by service")
        by_reason.setdefault(reason, []).append(label)
    return [f"{', '.join(labels)}: {reason}" for reason, labels in by_reason.items()]
