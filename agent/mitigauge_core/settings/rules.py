"""The terms in which a platform says what its arguments and knobs do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from mitigauge_core.protocol import Facts, State
from mitigauge_core.state.evidence import known_switches
from mitigauge_core.state.texts import NOT_LISTED


class Unavailable(Exception):
    """This CPU or this system cannot do it."""


class KernelLacks(Unavailable):
    """The running kernel cannot do it, or could not show it."""


class NoEffect(Exception):
    """Says why the state stays as it is."""


class Unshown(dict[str, str]):
    """A rule's answer where something changes even if the state meets the answer already."""


class BootSituation(NamedTuple):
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
        """Nothing is known of a kernel that is not running, so that one gets the benefit of the doubt."""
        if not (present or self.other_kernel):
            raise KernelLacks(otherwise)

    def knows(self, switch: str) -> bool | None:
        """Whether the running kernel has this switch. None where its symbols were not read."""
        known = known_switches(self.state)
        return None if known is None else switch in known

    def require_affected(self, key: str) -> None:
        if self.text(key) == NOT_LISTED:
            self.require_of_kernel(False, f"This kernel does not report {key}, so it has no switch for it.")
        elif not self.is_affected(key):
            known = "is not" if self.text(key) == "Not affected" else "is not known to be"
            raise NoEffect(f"This CPU {known} affected by {key}.")


# Given a value, what is then certain. An empty answer means that something changes, but not what. May raise the above.
Rule = Callable[[BootSituation, str], dict[str, str]]


class ArgumentEffect(NamedTuple):
    rule: Rule
    # The keys that it may move, promised or not. None: any mitigation.
    moves: tuple[str, ...] | None = ()


class BuiltInSetting(NamedTuple):
    name: str
    description: str
    boot: str | None = None
    runtime: str = ""


class Platform(NamedTuple):
    offers: tuple[BuiltInSetting, ...]
    effects: Mapping[str, ArgumentEffect]
    # What mitigations=off stands for, and what to pass beside it: always, and to kernels that may not know it.
    off_means: str = ""
    off_needs: str = ""
    older_flags: str = ""


def switched_off(key: str, text: str = "Vulnerable") -> ArgumentEffect:
    """For an argument that can only switch off, and moves nothing else."""

    def rule(situation: BootSituation, _value: str) -> dict[str, str]:
        situation.require_affected(key)
        return {key: text}

    return ArgumentEffect(rule, (key,))


def by_value(key: str, texts: Mapping[str, str], *also_moves: str) -> ArgumentEffect:
    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        situation.require_affected(key)
        return {key: texts[value]} if value in texts else {}

    return ArgumentEffect(rule, (key, *also_moves))
