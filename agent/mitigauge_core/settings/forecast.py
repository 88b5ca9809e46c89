"""Forecasts a machine's state under some switches. It expects only what is certain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from mitigauge_core.protocol import Facts, State
from mitigauge_core.settings import linux_knobs
from mitigauge_core.settings.allowed import platform_of
from mitigauge_core.settings.arguments import mitigation_arguments, spell, without_synonyms
from mitigauge_core.settings.attack_vectors import implied_arguments, vectors_in
from mitigauge_core.settings.extras import extras_among
from mitigauge_core.settings.platforms import tables_for
from mitigauge_core.settings.rules import ArgumentEffect, BootSituation, KernelLacks, NoEffect, Unavailable, Unshown
from mitigauge_core.settings.spectre_v2 import defaults_to_ibrs
from mitigauge_core.settings.verification import BUT, KNOWN, as_found, meets, observations
from mitigauge_core.state.differences import argument_key, knob_key
from mitigauge_core.state.evidence import ATTACK_VECTORS, GIVEN, L1D_FLUSH
from mitigauge_core.state.knobs import MODULE_KNOBS, writable_knobs
from mitigauge_core.state.texts import ANYTHING, NOT_LISTED

_UNKNOWN_EFFECT = ArgumentEffect(lambda _situation, _value: {}, None)
_NO_MITIGATIONS = ("kernel", "PCID", "SMT", "knob smt")
_MOVED_BY_SMT = ("SMT", "knob smt", "STIBP", "spec_rstack_overflow")
_ALREADY = {
    ("PCID", "off"): "This CPU has no PCID, or the kernel does not use it.",
    ("SMT", "off"): "No sibling threads are running here.",
    ("PTI", "on"): "PTI is on without it.",
    ("PTI", "off"): "PTI is off without it.",
    ("BHI", "Retpoline"): "Retpolines go on mitigating BHI.",
}


class Forecast:
    """Builds up the `expected` state, starting from the machine as it is. Call `boot` first, and then `turn`."""

    def __init__(self, facts: Facts, state: State, kernel: str | None) -> None:
        self._state, self._tables = state, tables_for(facts)
        self._own = without_synonyms(mitigation_arguments(state.cmdline or ""))
        other_kernel = kernel not in (None, state.kernel)
        self.situation = BootSituation(facts, observations(state), {}, other_kernel, self._own, state)
        self.expected = as_found(state)
        self.unavailable: str | None = None
        # Whether anything changes: from the kernel's defaults if it is booted with arguments, else from the state now.
        self.changes = self.situation.other_kernel
        # Why single switches change nothing.
        self.reasons: list[str] = []
        self.arguments_stop_smt = False
        self._promised: dict[str, str] = {}
        if kernel and self.situation.other_kernel:
            self.expected = {"kernel": kernel}  # not even SMT is certain: kernels read a CPU's topology differently

    def boot(self, values: Mapping[str, str]) -> None:
        """Applies a boot with these mitigation arguments in place of the machine's own."""
        given, extras = without_synonyms(values), extras_among(values)
        arguments = self._spelt_out({name: value for name, value in given.items() if name not in extras})
        self.situation = self.situation._replace(arguments=arguments, all_off=given.get("mitigations") == "off")
        present = dict(self.expected)
        self._drop_own_arguments()
        default = dict(self.expected)
        for name, value in arguments.items():
            if value == "auto" and name != "tsx":
                self.reasons.append(f"{name}=auto is the default.")
            else:
                effect = self._tables.effects.get(name, _UNKNOWN_EFFECT)
                if name not in given and value not in ("off", ""):
                    effect = _at_most(effect)
                excused = self.situation.other_kernel or self.situation.all_off or name not in given
                self._apply(effect, name, value, default, excuse_kernel=excused)
        self.arguments_stop_smt = self._promised.get("SMT", "").startswith("off")
        if given == self._own and not self.situation.other_kernel:
            self.expected = {**present, **self._promised}
        if extras:
            self._add_extras(extras)
        self._require_switches(given)

    def turn(self, knobs: Mapping[str, str]) -> None:
        """Applies these values of runtime knobs."""
        effects = self._tables.effects if self.situation.facts.system == "FreeBSD" else linux_knobs.EFFECTS
        before, writable = dict(self.expected), writable_knobs(self._state)
        self._promised = {}  # a knob may undo what the arguments did
        for name, value in knobs.items():
            if name not in writable:
                self._refuse(_why_unwritable(name, self._state))
            elif name == "smt" and _forces_smt_off(self.situation.arguments):
                self._refuse("These arguments switch SMT off until the next boot.")
            else:
                self._apply(effects[name], name, value, before, excuse_kernel=False)
        self.expected.update({knob_key(name): value for name, value in knobs.items()})

    def _add_extras(self, extras: Mapping[str, str]) -> None:
        """Applies arguments from the host's policy. Their effect is unknown, so all that they might move is dropped."""
        self.changes = True
        kept = {key: level for key, level in self.expected.items() if key == "kernel" or key in self._promised}
        self.expected = {**kept, **{argument_key(name): value or GIVEN for name, value in extras.items()}}

    def _require_switches(self, given: Mapping[str, str]) -> None:
        """Requires the kernel to know the switches that the arguments depend on.

        A kernel ignores a switch that it does not know. Its reports may not show that, but its symbols do.
        """
        needed = {}
        if vectors_in(given.get("mitigations", "")):
            needed[ATTACK_VECTORS] = "attack vectors"
        if "l1d_flush" in given:
            needed[L1D_FLUSH] = "l1d_flush"
        for switch, words in needed.items():
            self.expected[switch] = KNOWN
            if not (self.situation.knows(switch) or self.situation.other_kernel):
                self.unavailable = f"Nothing shows that this kernel knows {words}, so it may ignore the setting."

    def _spelt_out(self, given: dict[str, str]) -> dict[str, str]:
        """Expands `mitigations=off`, or a list of attack vectors, into the single arguments that it stands for."""
        if implied := implied_arguments(given.get("mitigations", "")):
            # A single switch wins over the vectors, unless it leaves the choice to the kernel.
            return {**given, **implied, **{name: value for name, value in given.items() if value != "auto"}}
        if given.get("mitigations") != "off" or not self._tables.off_means:
            return given
        off = without_synonyms(mitigation_arguments(self._tables.off_means))
        added_back = {name: value for name, value in given.items() if off.get(name, value) != value}
        if added_back:
            self._refuse(
                f"Kernels differ on whether {spell(added_back)} wins over mitigations=off. "
                "Start from the default and switch the others off instead."
            )
        return {name: value for name, value in {**given, **off}.items() if name != "mitigations"}

    def _drop_own_arguments(self) -> None:
        known = set(self.expected)
        for name, value in self._own.items():
            if (name, value) != ("mitigations", "auto"):
                effect = _UNKNOWN_EFFECT if name == "mitigations" else self._tables.effects.get(name, _UNKNOWN_EFFECT)
                self._forget(effect, name, value)
        for key, level in self._certain_defaults():
            if key in known:
                self.expected.setdefault(key, level)

    def _certain_defaults(self) -> Iterable[tuple[str, str]]:
        """Yields the values that are sure to come back once the machine's own arguments are dropped."""
        if platform_of(self.situation.facts) not in ("x86", "FreeBSD"):
            return
        text = self.situation.text
        if text("meltdown") in ("Vulnerable", "Mitigation: PTI"):
            yield from (("PTI", "on"), ("meltdown", "Mitigation: PTI"))
        elif text("meltdown") == "Not affected":
            yield "PTI", "off"
        if self.situation.facts.system == "Linux":
            if text("spectre_v2") == "Mitigation: Retpolines" and not defaults_to_ibrs(self.situation):
                yield "spectre_v2", text("spectre_v2")
            yield from ((key, f"{BUT}Vulnerable") for key in ("spectre_v2", "mds") if text(key) == "Vulnerable")

    def _apply(
        self, effect: ArgumentEffect, name: str, value: str, baseline: Mapping[str, str], excuse_kernel: bool
    ) -> None:
        """Runs one argument's or knob's rule, and records what it promises or why it cannot.

        With `excuse_kernel`, a kernel that lacks the switch does not make the setting unavailable.
        """
        try:
            promised = effect.rule(self.situation, value)
        except NoEffect as reason:
            self.reasons.append(str(reason))
            return
        except Unavailable as reason:
            if not (excuse_kernel and isinstance(reason, KernelLacks)):
                self._refuse(str(reason))
            return
        shown = promised and not isinstance(promised, Unshown)
        if shown and all(_is_settled(baseline.get(key), wanted) for key, wanted in promised.items()):
            self.reasons.append(_why_settled(*next((key, baseline[key]) for key in promised)))
        else:
            self.changes = True
        self._forget(effect, name, value)
        self._promised.update({key: self._tolerant(key, wanted) for key, wanted in promised.items()})
        self.expected.update(self._promised)

    def _forget(self, effect: ArgumentEffect, name: str, value: str) -> None:
        """Stops expecting the keys that this argument may move, except those where the CPU is not affected."""
        moved = [key for key in self.expected if key not in _NO_MITIGATIONS] if effect.moves is None else effect.moves
        for key in (*moved, *(_MOVED_BY_SMT if _moves_smt(name, value) else ())):
            if self.expected.get(key) != "Not affected":
                self.expected.pop(key, None)

    def _tolerant(self, key: str, wanted: str) -> str:
        """Widens an expectation where another boot may lack the file, or judge the CPU differently."""
        if "force" in self._own.get(key, "") and not wanted.startswith(BUT):
            wanted += " or Not affected"  # the CPU may be listed as affected only because of that
        if not self.situation.other_kernel or wanted.startswith(BUT):
            return wanted
        if key in ("PTI", "PCID", "SMT", "tsx"):
            return f"{wanted} or unknown"
        return f"{wanted} or {NOT_LISTED}" + ("" if key.startswith("knob ") else " or Not affected or Unknown…")

    def _refuse(self, reason: str) -> None:
        self.unavailable = self.unavailable or reason


def _at_most(effect: ArgumentEffect) -> ArgumentEffect:
    """Makes an effect accept "Vulnerable" too.

    Attack vectors keep a part of a mitigation only if the kernel was built with it on.
    """

    def rule(situation: BootSituation, value: str) -> dict[str, str]:
        return {key: f"{wanted} or Vulnerable" for key, wanted in effect.rule(situation, value).items()}

    return effect._replace(rule=rule)


def _moves_smt(name: str, value: str) -> bool:
    return "nosmt" in name + value or (name == "l1tf" and value.startswith("full"))


def _forces_smt_off(arguments: Mapping[str, str]) -> bool:
    return arguments.get("nosmt") == "force" or arguments.get("l1tf") == "full,force"


def _is_settled(level: str | None, wanted: str) -> bool:
    """Says whether a key is already sure to be as wanted, so that the switch would change nothing."""
    return level is not None and (
        level == wanted or (ANYTHING not in level and not level.startswith(BUT) and meets(wanted, level))
    )


def _why_settled(key: str, level: str) -> str:
    if "hypervisor" in level:
        return f"In a guest the switch for {key} does nothing: its host decides."
    return _ALREADY.get((key, level), f'With or without it, {key.removeprefix("knob ")} is "{level}" here.')


def _why_unwritable(name: str, state: State) -> str:
    if name in state.knobs:
        return f"The knob {name} cannot be switched here: it reads {state.knobs[name]!r}."
    return f"This kernel has no knob {name}{', or kvm_intel is not loaded' if name in MODULE_KNOBS else ''}."
