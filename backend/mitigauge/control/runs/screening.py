"""Chooses what a search for the costliest factors switches on one machine."""

from collections.abc import Mapping, Sequence

from mitigauge.base.errors import UserError
from mitigauge.control.settings.names import AS_IS, DEFAULT, HOST, KERNEL, canonical, parts_of
from mitigauge.control.settings.resolution import MachineOffer, resolve_parts
from mitigauge.stats.stages.screening import MOST_FACTORS, Stage
from mitigauge.store.models.settings import SavedSetting
from mitigauge_core.protocol import Setting
from mitigauge_core.settings.switches import BOOT, changes_machine, values_of

_SPECTRE_V2, _RETBLEED, _SRSO = "no-spectre-v2", "no-retbleed", "no-srso"
# spectre_v2=off also does what these do. On Intel it switches off Retbleed's mitigation too.
_WITH_SPECTRE_V2 = ("no-stibp", "no-bhi", "no-its", "no-bhb")
# PCID only makes PTI cheaper, and protects nothing itself.
_NO_MITIGATION = "no-pcid"


def boot_switches(offer: MachineOffer) -> list[Setting]:
    """Lists the boot settings that each switch one mitigation off, whether or not the policy allows them."""
    return [
        each
        for each in offer.catalogue.settings
        if each.name.startswith("no-") and each.name != _NO_MITIGATION and not each.changes_nothing and _boots(each)
    ]


def own_switches(offer: MachineOffer) -> list[str]:
    """Names one boot setting for each factor that the machine has. Factors that the kernel couples count as one."""
    names = [each.name for each in boot_switches(offer) if not each.unavailable]
    if _SPECTRE_V2 in names:
        coupled = list(_WITH_SPECTRE_V2)
        if offer.facts.cpu_vendor == "GenuineIntel":
            coupled.append(_RETBLEED)
        names = [name for name in names if name not in coupled]
    if _RETBLEED in names and _SRSO in names:  # on AMD they share the return thunk
        names = [f"{name}+{_SRSO}" if name == _RETBLEED else name for name in names if name != _SRSO]
    return names


def workload_switches(offer: MachineOffer, all_compiled: bool) -> list[str]:
    """Names the settings that switch a factor of the workload alone, and so need no reboot."""
    usable = (each for each in offer.catalogue.settings if each.factors and not each.unavailable)
    applicable = (each for each in usable if all_compiled or not each.compiled_only)
    return [each.name for each in applicable if not changes_machine(each.switches)]


def why_no_reboots(offer: MachineOffer) -> str:
    refusals = (each.unavailable for each in boot_switches(offer) if each.unavailable)
    return next(refusals, "Its kernel has no mitigation on that a boot setting could switch off.")


def resolve_switches(
    offer: MachineOffer, names: Sequence[str], saved: Mapping[str, SavedSetting], all_compiled: bool
) -> list[Setting]:
    """Resolves the settings to screen, and refuses any that cannot be screened on this machine."""
    where = offer.machine.name
    if not names:
        raise UserError(f"No factor can be switched on {where}. {why_no_reboots(offer)}")
    if len(names) > MOST_FACTORS:
        raise UserError(f"At most {MOST_FACTORS} factors are screened at once, not {len(names)}.")
    if any(part.startswith((HOST, KERNEL)) for name in names for part in parts_of(name)):
        raise UserError("Kernels and a host's settings cannot be screened. Cross them as factors of an ordinary run.")
    settings = [resolve_parts(offer, canonical(name), parts_of(name), saved) for name in dict.fromkeys(names)]
    for each in settings:
        if each.unavailable:
            raise UserError(f"The setting {each.name} is unavailable on {where}. {each.unavailable}")
        if each.changes_nothing or not each.factors:
            raise UserError(f"{each.name} switches no factor on {where}. {each.changes_nothing or 'Leave it out.'}")
        if each.compiled_only and not all_compiled:
            raise UserError(f"{each.name} can be screened only with workloads that the agent compiles.")
    return settings


def base_of(switches: Sequence[Setting]) -> str:
    """Names the baseline. With boot settings it is the kernel's default, and not the machine's own arguments."""
    return DEFAULT if any(map(_boots, switches)) else AS_IS


def switches_of(factors: Sequence[str], switches: Sequence[Setting]) -> list[str]:
    """Names the settings that switch these factors, in the factors' order."""
    return list(dict.fromkeys(each.name for factor in factors for each in switches if factor in each.factors))


def setting_names(stage: Stage, switches: Sequence[Setting], base: str) -> list[str]:
    """Names the setting for each combination of switches in the stage."""
    booted = {each.name for each in switches if _boots(each)}

    def name(chosen: list[str]) -> str:
        parts = [each.name for each in switches if each.name in chosen]
        if not chosen or (base == DEFAULT and booted.isdisjoint(chosen)):
            parts.insert(0, base)
        return canonical("+".join(parts))

    return list(dict.fromkeys(map(name, stage.settings)))


def _boots(setting: Setting) -> bool:
    return values_of(setting.switches, BOOT) is not None
