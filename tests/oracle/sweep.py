"""Holds what the agent says of a setting against what the kernel's own code does with it."""

from functools import cache

from mitigauge_core.protocol import Switch
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.settings.exposure import exposures
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.settings.verification import mismatches
from mitigauge_core.state.differences import mitigation_levels

# A protection is not lost where one of these comes in its place.
_STAND_INS = {
    "STIBP on request": {"no SMT", "IBRS"},
    "STIBP always": {"no SMT"},
    "SRSO": {"no SMT"},
    "FENCE_SWAPGS_USER": {"PTI"},
    "CLEAR_CPU_BUF": {"no TSX"},
    "CLEAR_CPU_BUF_VM": {"no TSX"},
    "IBPB_ON_VMEXIT": {"SRSO", "SRSO_ALIAS", "no SMT"},
    "RSB_VMEXIT": {"IBPB_ON_VMEXIT"},
    "SMT RSB": {"no SMT"},
    "RETPOLINE": {"IBRS"},
    "USE_IBRS_FW": {"IBRS"},
}
# The first is a matter of speed, and the second only a note that the kernel makes for itself.
_NO_PROTECTION = {"no PCID", "SRSO_NO"}


def resolved(own, line):
    """The setting with these arguments, on a machine that is now in the boot `own`."""
    return resolve("test", "", [Switch("boot", mitigation_arguments(line))], own.facts, own.state)


def booted(machine, setting):
    """The boot that the setting leads to. Its arguments replace the machine's own."""
    values = {switch.kind: switch.values for switch in setting.switches}
    return machine.boot(spell(values["boot"]))


def lost(before, after):
    """The protections that are gone, by what the kernel has switched on and not by what it reports."""
    gone = before.uses - after.uses - _NO_PROTECTION
    return sorted(each for each in gone if not (after.uses - before.uses) & _STAND_INS.get(each, set()))


def faults(own, setting):
    """What the agent has got wrong about a boot setting."""
    if setting.unavailable:
        return []
    default, after = own.machine.boot(), booted(own.machine, setting)
    found = [f"is void: {each}" for each in mismatches(setting.expected, after.state)]
    changed = (after.uses ^ default.uses) - {"SRSO_NO"}
    shows = _levels(after) != _levels(default)
    if setting.changes_nothing and changed:
        found.append(f"changes something: {sorted(changed)}")
    if not setting.weakens:
        found += [f"weakens: loses {each}" for each in lost(own, after)]
        found += [f"would be stopped as weakening: {each}" for each in exposures(own.state, after.state)]
    # Under arguments of its own, a machine does not show what its default is.
    if own is default and after is not default:
        if not (changed or shows or setting.changes_nothing):
            found.append("changes nothing, and does not say so")
        if changed and shows and not mismatches(setting.expected, default.state):
            found.append("would verify on a kernel that ignored it")
    return found


@cache
def _levels(boot):
    return mitigation_levels(boot.state)
