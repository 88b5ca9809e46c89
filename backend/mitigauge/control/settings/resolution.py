"""Works out what a setting's name means on one machine, from what its agent last reported."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from mitigauge.base.errors import UserError
from mitigauge.control.settings.names import AS_IS, KERNEL
from mitigauge.store.machines.service import catalogue_of
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.settings import SavedSetting
from mitigauge_core.consent.availability import why_unavailable
from mitigauge_core.errors import SettingError, unknown_name
from mitigauge_core.protocol import Catalogue, Facts, MechanismOffer, Policy, Setting, State, Switch
from mitigauge_core.settings import switches
from mitigauge_core.settings.resolve import check_switch, merge, resolve
from mitigauge_core.settings.switches import untouched

_FACTS, _STATE, _POLICY = TypeAdapter(Facts), TypeAdapter(State), TypeAdapter(Policy)


class _Unavailable(Exception):
    pass


@dataclass(frozen=True)
class MachineOffer:
    """All that a machine's agent last reported: what the machine is, what it offers and what it allows."""

    machine: Machine
    catalogue: Catalogue
    policy: Policy
    facts: Facts
    state: State

    @classmethod
    def of(cls, machine: Machine) -> "MachineOffer":
        catalogue, snapshot = catalogue_of(machine), machine.snapshot
        if catalogue is None or snapshot is None or snapshot.state is None:
            raise UserError(f"No agent has reported from {machine.name}, so nothing can be run there.")
        facts, state = _FACTS.validate_python(snapshot.facts), _STATE.validate_python(snapshot.state.observed)
        return cls(machine, catalogue, _POLICY.validate_python(machine.policy), facts, state)

    def built_in(self, name: str) -> Setting | None:
        return next((each for each in self.catalogue.settings if each.name == name), None)

    def mechanism(self, wanted: str | None) -> MechanismOffer:
        """Returns the way of booting that is `wanted`, or else the machine's own first choice that is usable."""
        offers, where = self.catalogue.mechanisms, self.machine.name
        if wanted and wanted not in (each.name for each in offers):
            raise UserError(unknown_name("mechanism", wanted, (each.name for each in offers), f" on {where}"))
        candidates = [each for each in offers if (each.name == wanted if wanted else each.automatic)]
        if usable := next((each for each in candidates if not each.unavailable), None):
            return usable
        if candidates:
            reason = f"{where} cannot be booted with {candidates[0].name}. {candidates[0].unavailable}"
        else:
            reason = f"No boot loader that the agent knows was found on {where}."
        others = " or ".join(each.name for each in offers if not each.unavailable)
        advice = f" Choose the mechanism {others}." if others else ""
        raise UserError(reason + advice)


def resolve_parts(offer: MachineOffer, name: str, parts: list[str], saved: Mapping[str, SavedSetting]) -> Setting:
    """Makes one setting of these parts. If it cannot apply on this machine, its `unavailable` says why."""
    try:
        found = [_part(offer, part, saved) for part in parts or [AS_IS]]
        if len(found) == 1 and offer.built_in(found[0].name):
            return replace(found[0], name=name)
        return _combined(offer, name, found)
    except (_Unavailable, SettingError) as reason:
        return Setting(name, unavailable=str(reason))


def _part(offer: MachineOffer, name: str, saved: Mapping[str, SavedSetting]) -> Setting:
    if name.startswith(KERNEL):
        return Setting(name, switches=[_kernel(offer, name.removeprefix(KERNEL))])
    built_in, own = offer.built_in(name), saved.get(name)
    if built_in and own:
        raise UserError(f"{name} is both a saved setting and a built-in one. Delete the saved one.")
    if built_in:
        return built_in
    if own is None:
        known = [*(each.name for each in offer.catalogue.settings), *saved]
        raise _Unavailable(unknown_name("setting", name, known, f" on {offer.machine.name}"))
    chosen = [Switch(switches.BOOT, own.arguments)] if own.arguments else []
    for switch in chosen:
        check_switch(switch, offer.facts, with_extras=True)
    if own.kernel:
        chosen.append(_kernel(offer, own.kernel))
    return Setting(name, own.description, switches=chosen)


def _kernel(offer: MachineOffer, wanted: str) -> Switch:
    installed = [each.version for each in offer.catalogue.kernels]
    words = {"running": offer.state.kernel, "newest": installed[-1] if installed else None}
    version = words.get(wanted.lower()) or wanted
    if version not in (*installed, offer.state.kernel):
        unknown = unknown_name("kernel", wanted, [*words, *installed], f" on {offer.machine.name}")
        raise _Unavailable(unknown + (" A version comes last, as in off+kernel=6.1." if "+" in wanted else ""))
    return Switch(switches.KERNEL, {"version": version})


def _combined(offer: MachineOffer, name: str, parts: list[Setting]) -> Setting:
    """Merges several settings into one, and works out the state that is expected under them all."""
    merged = merge(switch for part in parts for switch in part.switches)
    description = " ".join(filter(None, (part.description for part in parts)))
    setting = Setting(name, description, switches=merged)
    if switches.changes_machine(merged):
        setting = resolve(name, description, merged, offer.facts, offer.state, with_extras=True)
    as_found = (offer.built_in(AS_IS) or Setting(AS_IS)).expected
    factors, expected = dict(setting.factors), untouched(as_found, merged) | setting.expected
    of_workload = [part for part in parts if not switches.changes_machine(part.switches)]
    for part in of_workload:
        factors |= part.factors
        expected |= {key: level for key, level in part.expected.items() if as_found.get(key) != level}
    refusal = next((part.unavailable for part in of_workload if part.unavailable), None)
    return replace(
        setting,
        factors=factors,
        expected=expected,
        compiled_only=any(part.compiled_only for part in parts),
        changes_nothing=None if any(part.switches for part in of_workload) else setting.changes_nothing,
        unavailable=refusal or why_unavailable(setting, offer.catalogue, offer.policy, offer.state),
    )
