"""Lists the built-in settings that change a whole machine, resolved for its kernel and CPU."""

from __future__ import annotations

from dataclasses import replace

from mitigauge_core.protocol import Facts, Setting, State, Switch
from mitigauge_core.settings.allowed import architecture_of, find_argument
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.settings.freebsd import OFF_KNOBS, OFF_TUNABLES
from mitigauge_core.settings.linux_knobs import knob_offers
from mitigauge_core.settings.platforms import tables_for
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.settings.rules import BuiltInSetting

_DEFAULT = BuiltInSetting("default", "The kernel's own choice of mitigations, with no argument about them.", "")
_OFF = BuiltInSetting("off", "Every mitigation that can be switched off is off.", "mitigations=off")


def machine_settings(facts: Facts, state: State) -> list[Setting]:
    settings = [resolve(each.name, each.description, _switches(each), facts, state) for each in _offers(facts, state)]
    if facts.system == "FreeBSD" and (own := spell(_switched_off(state))):
        reason = f"/boot/loader.conf sets {own}, which one boot cannot unset. Remove that and reboot, or use as-is."
        return [replace(each, unavailable=reason) if each.name == _DEFAULT.name else each for each in settings]
    return settings


def _switched_off(state: State) -> dict[str, str]:
    """Returns the machine's own arguments that switch a mitigation off."""
    own = mitigation_arguments(state.cmdline or "")
    return {name: value for name, value in own.items() if (known := find_argument(name)) and value in known.weakening}


def _offers(facts: Facts, state: State) -> list[BuiltInSetting]:
    if facts.system == "Linux":
        return [_DEFAULT, _OFF, *tables_for(facts).offers, *knob_offers(facts, state)]
    if facts.system != "FreeBSD":
        return []
    # These are set as knobs, since /etc/sysctl.conf would override the same tunables.
    knobs = {name: value for name, value in OFF_KNOBS.items() if name in state.knobs}
    off = _OFF._replace(boot=spell(OFF_TUNABLES), runtime=spell(knobs))
    return [_DEFAULT, off, *(tables_for(facts).offers if architecture_of(facts) == "x86" else ())]


def _switches(offer: BuiltInSetting) -> list[Switch]:
    boot = [] if offer.boot is None else [Switch("boot", mitigation_arguments(offer.boot))]
    knobs = dict(word.split("=") for word in offer.runtime.split())
    return [*boot, *([Switch("runtime", knobs)] if knobs else [])]
