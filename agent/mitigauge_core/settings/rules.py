"""Defines the types with which a platform says what its arguments and knobs do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from mitigauge_core.protocol import Facts, State
from mitigauge_core.state.evidence import known_switches
from mitigauge_core.state.texts import NOT_LISTED


class Unavailable(Exception):
    """This CPU or this system cannot apply the switch."""


class KernelLacks(Unavailable):
    """The running kernel lacks the switch, or could not show that it is in force."""


class NoEffect(Exception):
    """The switch would leave the state as it is. The message says why."""


class Unshown(dict[str, str]):
    """Marks a rule's answer when the switch changes something that the state does not show.

    The setting then counts as a change even if the state meets the answer already.
    """


class BootSituation(NamedTuple):
    """Holds all that a rule may know about the machine and the setting."""

    facts: Facts
    # What is observed now, perhaps under mitigation arguments of the machine's own.
    now: Mapping[str, str]
    # All of the setting's arguments, without synonyms, and with mitigations=off spelt out.
    arguments: Mapping[str, str]
    other_kernel: bool
    # The machine's own mitigation arguments, without synonyms. They hide what its default is.
    own: Mapping[str, str]
    state: State
    # Whether the arguments are those of mitigations=off.
    all_off: bool = False

    def text(self, key: str) -> str:
        return self.now.get(key, NOT_LISTED)

    def has(self, *flags: str) -> bool:
        return any(flag in self.facts.cpu_flags for flag in flags)

    @property
    def is_intel(self) -> bool:
        return self.facts.cpu_vendor == "GenuineIntel"

    def is_affected(self, key: str) -> bool:
        return not self.text(key).startswith((NOT_LISTED, "Not affected", "Unknown: No mitigations"))

    def require_of_kernel(self, present: bool, otherwise: str) -> None:
        """Raises KernelLacks unless `present` is true.

        Nothing is known of a kernel that is not running, so that one gets the benefit of the doubt.
        """
        if not (present or self.other_kernel):
            raise KernelLacks(otherwise)

    def knows(self, switch: str) -> bool | None:
        """Says whether the running kernel has this switch, or returns None if its symbols were not read."""
        known = known_switches(self.state)
        return None if known is None else switch in known

    def require_affected(self, key: str) -> None:
        if self.text(key) == NOT_LISTED:
            self.require_of_kernel(False, f"This kernel does not report {key}, so it has no switch for it.")
        elif not self.is_affected(key):
            known = "is not" if self.text(key) == "Not affected" else "is not known to be"
            raise NoEffect(f"This CPU {known} affected by {key}.")


# A rule takes an argument's value and returns what is then certain of the state. An empty answer means that something
# changes, but nothing can be promised. A rule may raise NoEffect or Unavailable.
Rule = Callable[[BootSituation, str], dict[str, str]]


class ArgumentEffect(NamedTuple):
    rule: Rule
    # The keys that it may move, promised or not. None means that it may move any mitigation.
    moves: tuple[str, ...] | None = ()


class BuiltInSetting(NamedTuple):
    name: str
    description: str
    boot: str | None = None
    runtime: str = ""


class Platform(NamedTuple):
    offers: tuple[BuiltInSetting, ...]
    effects: Mapping[str, ArgumentEffect]
    # The single arguments that mitigations=off stands for.
    off_means: str = ""
    # The arguments that must always be passed beside it.
    off_needs: str = ""
    # The arguments to pass beside it to a kernel that may not know it.
    older_flags: str = ""


def cannot_switch_on(value: str, reason: str) -> Exception:
    """Returns what to raise for a mitigation that is stuck off: "off" has no effect, and all else is unavailable."""
    return NoEffect(reason) if value == "off" else Unavailable(reason)


def switched_off(key: str, text: str = "Vulnerable") -> ArgumentEffect:
    """Builds the effect of an argument that can only switch `key` off, and moves nothing else."""

    def rule(situation: BootSituation, _value: str) -> dict[str, str]:
        situation.require_affected(key)
        return {key: text}

    return ArgumentEffect(rule, (key,))


def by_value(key: str, texts: Mapping[str, str], *also_moves: str) -> ArgumentEffect:
    """Builds the effect of an argument whose value decides what `key` reads. `texts` maps values to those texts."""

    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        situation.require_affected(key)
        return {key: texts[value]} if value in texts else {}

    return ArgumentEffect(rule, (key, *also_moves))
