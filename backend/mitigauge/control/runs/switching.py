"""Plans what a run does to one machine, and to its host: each setting resolved, and the way to boot it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from mitigauge.base.errors import UserError
from mitigauge.control.settings.names import split_roles
from mitigauge.control.settings.resolution import MachineOffer, resolve_parts
from mitigauge.store.models.settings import SavedSetting
from mitigauge_core.consent.kexec_limits import why_mechanism_misleads
from mitigauge_core.consent.refusals import why_guest_refuses, why_guests_forbid
from mitigauge_core.protocol import MechanismOffer, Pairing, Setting
from mitigauge_core.settings.switches import changes_machine, needs_boot


@dataclass(frozen=True)
class Switching:
    """What a run does to one machine. A host's settings have the same names as its guest's."""

    offer: MachineOffer
    settings: list[Setting]
    mechanism: MechanismOffer | None

    @property
    def mechanism_name(self) -> str | None:
        return self.mechanism.name if self.mechanism else None

    @property
    def weakens(self) -> bool:
        return any(setting.weakens for setting in self.settings)

    @property
    def changes_machine(self) -> bool:
        return any(changes_machine(setting.switches) for setting in self.settings)

    def setting(self, name: str) -> Setting:
        return next(setting for setting in self.settings if setting.name == name)

    def reboots(self, trials: int) -> int:
        """Counts the reboots for so many trials, including the proof before them and the way back after."""
        return self.mechanism.proof_boots + trials + 1 if self.mechanism else 0


@dataclass(frozen=True)
class Switchings:
    """What a run does to a measured machine and, if some setting switches it, to its host."""

    own: Switching
    host: Switching | None
    # The reason for each setting that cannot apply, by its name.
    unavailable: dict[str, str]

    @property
    def pairing(self) -> Pairing | None:
        return Pairing("measured", self.host.mechanism is not None, self.host.weakens) if self.host else None

    @property
    def parts(self) -> list[Switching]:
        return [self.own, self.host] if self.host else [self.own]

    @property
    def disrupts(self) -> bool:
        return any(part.changes_machine for part in self.parts)


def plan_switching(
    offer: MachineOffer, names: list[str], saved: Mapping[str, SavedSetting], mechanism: str | None
) -> Switchings:
    host_offer = _host_offer(offer) if any(split_roles(name)[1] for name in names) else None
    own, of_host, unavailable = [], [], {}
    for name in names:
        parts, host_parts = split_roles(name)
        setting = resolve_parts(offer, name, parts, saved)
        host_setting = resolve_parts(host_offer, name, host_parts, saved) if host_offer else None
        refusal = setting.unavailable
        if host_setting and not refusal:
            refusal = _why_host_cannot(offer, host_setting)
        if refusal:
            unavailable[name] = refusal
            continue
        own.append(setting)
        if host_setting:
            of_host.append(host_setting)
    paired = any(split_roles(setting.name)[1] for setting in own)
    host = _switching(host_offer, of_host, None, Pairing("host", False, False)) if host_offer and paired else None
    return Switchings(_switching(offer, own, mechanism, None), host, unavailable)


def _host_offer(offer: MachineOffer) -> MachineOffer:
    if offer.machine.host is None:
        name = offer.machine.name
        raise UserError(
            f"{name} names no host. Name it on the machine's page, or: mitigauge machine {name} --host HOST"
        )
    return MachineOffer.of(offer.machine.host)


def _why_host_cannot(guest: MachineOffer, setting: Setting) -> str | None:
    if setting.unavailable:
        return f"On its host: {setting.unavailable}"
    if not all(changes_machine([switch]) for switch in setting.switches):
        return "A host runs no workload, so only its boot settings and runtime knobs can be switched."
    pairing = Pairing("measured", needs_boot(setting.switches), setting.weakens)
    if refusal := why_guest_refuses(guest.policy, pairing):
        return refusal
    offers = guest.catalogue
    refusal = why_guests_forbid(guest.policy, None, offers.running_guests, pairing) or offers.host_reboot_unavailable
    return (
        f"Rebooting its host reboots {guest.machine.name} too. {refusal}" if refusal and pairing.host_reboots else None
    )


def _switching(offer: MachineOffer, settings: list[Setting], wanted: str | None, pairing: Pairing | None) -> Switching:
    """Chooses the way to boot these settings, if any of them needs a boot."""
    if not any(needs_boot(setting.switches) for setting in settings):
        return Switching(offer, settings, None)
    mechanism = _for_settings(offer, settings).mechanism(wanted)
    if refusal := why_guests_forbid(offer.policy, mechanism.name, offer.catalogue.running_guests, pairing):
        raise UserError(f"{offer.machine.name} cannot be rebooted. {refusal}")
    return Switching(offer, settings, mechanism)


def _for_settings(offer: MachineOffer, settings: list[Setting]) -> MachineOffer:
    """Makes a mechanism unavailable if it cannot boot these settings faithfully."""
    mechanisms = []
    for each in offer.catalogue.mechanisms:
        refusal = each.unavailable or why_mechanism_misleads(each.name, settings, offer.facts, offer.state)
        mechanisms.append(replace(each, unavailable=refusal))
    return replace(offer, catalogue=replace(offer.catalogue, mechanisms=mechanisms))
