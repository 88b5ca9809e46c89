"""Decides which settings kexec can boot faithfully.

kexec does not reset the CPU, and a kernel switches a mitigation on in the CPU's registers but seldom off. So after a
kexec, Automatic IBRS or the bits of SPEC_CTRL may still be at work while every file says `Vulnerable`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from mitigauge_core.protocol import Facts, Setting, State
from mitigauge_core.settings.arguments import mitigation_arguments, spell, without_synonyms
from mitigauge_core.settings.switches import BOOT, kernel_of, values_of

KEXEC = "kexec"
# An x86 CPU with none of these flags has no register that holds a mitigation.
_REGISTER_FLAGS = re.compile(r"(\w+_)?(ibrs|stibp|ssbd|spec_ctrl|arch_capabilities)(_\w+)?|autoibrs|srbds_ctrl")
# These only change the kernel's own code and page tables.
_IN_SOFTWARE = frozenset(
    {"pti", "nopcid", "nospectre_v1", "l1tf", "l1d_flush", "kvm.nx_huge_pages", "indirect_target_selection", "vmscape"}
    | {"mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling", "tsa", "kpti", "nospectre_bhb"}
)
# But not with these values, which also bear on STIBP or IBRS.
_NOT_IN_SOFTWARE = re.compile(r"nosmt|stuff|l1tf=full")


def why_mechanism_misleads(mechanism: str, settings: Iterable[Setting], facts: Facts, state: State) -> str | None:
    """Says why booting these settings by kexec could give wrong results, or returns None.

    Each setting is compared with the machine's own. If none of them changes a register, none can leave anything behind
    for another.
    """
    if mechanism != KEXEC:
        return None
    is_x86 = facts.architecture in ("x86_64", "i686")
    if is_x86 and facts.cpu_flags and not any(map(_REGISTER_FLAGS.fullmatch, facts.cpu_flags)):
        return None
    for setting in settings:
        if changed := _changes_to_registers(setting, state):
            return (
                f"kexec does not reset this CPU's registers, and {setting.name} changes {changed}. "
                "A mitigation of the earlier kernel could go on running unseen."
            )
    return None


def _changes_to_registers(setting: Setting, state: State) -> str:
    """Names what the setting changes that may involve the CPU's registers, or returns "" if nothing does."""
    if kernel_of(setting.switches) not in (None, state.kernel):
        return "the kernel"
    wanted = values_of(setting.switches, BOOT)
    if wanted is None:
        return ""
    own = mitigation_arguments(state.cmdline or "")
    differing = sorted(without_synonyms(own).items() ^ without_synonyms(wanted).items())
    words = [(name, spell({name: value})) for name, value in differing]
    return ", ".join(f"`{word}`" for name, word in words if name not in _IN_SOFTWARE or _NOT_IN_SOFTWARE.search(word))
