"""Forecasts which of a machine's settings would cover a use. It only chooses what to measure, and proves nothing."""

import re
from dataclasses import asdict, dataclass

from mitigauge.base.errors import UserError
from mitigauge.base.spelling import list_briefly
from mitigauge.control.coverage.holes import Hole, depends_on_host_smt, holes_in
from mitigauge.control.coverage.vectors import CLOSED_BY_STIBP, CROSS_THREAD, TABLE, USES, Use, needs
from mitigauge.control.settings.names import DEFAULT
from mitigauge_core.protocol import Facts, Setting, State
from mitigauge_core.settings.arguments import mitigation_arguments, without_synonyms
from mitigauge_core.settings.attack_vectors import implied_arguments
from mitigauge_core.settings.catalogue import machine_settings
from mitigauge_core.settings.switches import BOOT, values_of
from mitigauge_core.settings.verification import observations

# For each use, the attack vector control and the single settings that give up only what it does not need.
_NEEDLESS: dict[Use, tuple[str, ...]] = {
    "trusted": ("off",),
    "users": ("trust-guests", "no-l1tf", "no-itlb-multihit", "no-vmscape"),
    "guests": ("trust-users", "no-pti", "no-spectre-v1", "no-ssbd"),
    "tenants": (),
}
_WHY_NEEDLESS: dict[Use, str] = {
    "trusted": "Trusted software needs no mitigation.",
    "users": "It switches off what guards only against guests.",
    "guests": "It switches off what guards only against local users.",
}
# Under no_guest_host the kernel may drop these mitigations whole, although they guard against users too.
_LOST_WITH_GUESTS = ("BHI", "spec_rstack_overflow")
# The key of an expected state that speaks of each vulnerability without a file of its own.
_KEYS = {"spectre_v2_user": "IBPB", "bhi": "BHI"}
# No argument changes what these reports say.
_BEYOND_ARGUMENTS = re.compile(r"^Unknown|no microcode|does not report|later ones list|KVM was not loaded", re.I)
# Their mitigations do not hold between sibling threads.
_OPEN_WITH_SMT = ("l1tf", "mds", "tsx_async_abort", "mmio_stale_data")


@dataclass(frozen=True)
class Covering:
    """A setting that is forecast to cover the use, by the names of its parts."""

    parts: list[str]
    why: str

    @property
    def name(self) -> str:
        return "+".join(self.parts)


def covering_settings(machine: str, facts: Facts, state: State, use: Use) -> list[Covering]:
    """Lists the few settings that are forecast to cover the use, from the most protected to the weakest.

    It leaves aside whether the machine's policy allows them. It raises UserError if there is none.
    """
    offered = {each.name: each for each in machine_settings(facts, state) if not each.unavailable}
    if DEFAULT not in offered:
        raise UserError(f"{machine} cannot boot with its kernel's defaults, which advice compares with.")
    useful = {name: each for name, each in offered.items() if not each.changes_nothing}
    gaps = [
        (name, vectors & needs(use, name), evidence)
        for name, vectors, evidence in _holes_under_default(facts, state, offered[DEFAULT])
        if vectors & needs(use, name)
    ]
    strong = _closing(gaps, useful) if gaps else [Covering([DEFAULT], "It is forecast to cover this use.")]
    if not strong:
        raise UserError(f"No setting is forecast to cover {USES[use]} on {machine}. {_why_none(gaps)}")
    needless = _needless(use, useful, offered[DEFAULT])
    if not needless:
        return strong
    kept = [part for part in strong[-1].parts if part != DEFAULT]
    why = f"It is the weakest that is forecast to cover this use. {_WHY_NEEDLESS[use]}"
    return [*strong, Covering([*kept, *needless], why)]


def _holes_under_default(facts: Facts, state: State, default: Setting) -> list[Hole]:
    """Forecasts what the kernel's defaults leave open.

    A machine's own arguments may hide that. The defaults are then taken to close whatever a mitigation can.
    """
    found = holes_in(state, asdict(facts))
    if not mitigation_arguments(state.cmdline or ""):
        return found
    lasting, unmoved = [], {key for key, _ in default.expected.items() & observations(state).items()}
    for name, vectors, evidence in found:
        if _KEYS.get(name, name) in unmoved or _BEYOND_ARGUMENTS.search(evidence):
            lasting.append((name, vectors, evidence))
        elif depends_on_host_smt(evidence):
            lasting.append((name, CROSS_THREAD, evidence))
    # If its own arguments switch SMT off, the default brings it back.
    if default.expected.get("SMT") != "off":
        lasting += [(name, CROSS_THREAD, "") for name in TABLE if _crosses_threads(name, facts, state)]
    return lasting


def _crosses_threads(name: str, facts: Facts, state: State) -> bool:
    """Says whether the kernel's default mitigation of this vulnerability leaves sibling threads open to each other."""
    report = state.vulnerabilities.get(name)
    if report is None or report.status == "not-affected" or "TSX disabled" in report.raw:
        return False
    if name == "vmscape":
        return facts.cpu_vendor == "GenuineIntel" and "ibrs_enhanced" not in facts.cpu_flags
    return name in _OPEN_WITH_SMT


def _closing(gaps: list[Hole], useful: dict[str, Setting]) -> list[Covering]:
    """Lists the settings that close all of these gaps. Only those between sibling threads can be closed."""
    if any(vectors != CROSS_THREAD or depends_on_host_smt(evidence) for _, vectors, evidence in gaps):
        return []
    why = f"It is forecast to close what default leaves open between sibling threads: {_names(gaps)}."
    found = []
    if "nosmt" in useful:
        found.append(Covering(["nosmt"], why))
    elif "smt-off" in useful:
        found.append(Covering([DEFAULT, "smt-off"], why))
    if "stibp-always" in useful and all(name in CLOSED_BY_STIBP for name, _, _ in gaps):
        found.append(Covering(["stibp-always"], why))
    return found


def _needless(use: Use, useful: dict[str, Setting], default: Setting) -> list[str]:
    """Names the settings that switch off something which this machine has and this use does not need."""
    names: list[str] = []
    implied: dict[str, str] = {}
    for setting in (useful[name] for name in _NEEDLESS[use] if name in useful):
        arguments = without_synonyms(values_of(setting.switches, BOOT) or {})
        if arguments and arguments.items() <= implied.items():
            continue
        promised = {key for key, text in setting.expected.items() if text != default.expected.get(key)}
        if setting.name == "trust-guests" and promised.intersection(_LOST_WITH_GUESTS):
            continue
        names.append(setting.name)
        implied |= implied_arguments(arguments.get("mitigations", ""))
    return names


def _why_none(gaps: list[Hole]) -> str:
    of_host = [each for each in gaps if each[1] == CROSS_THREAD and depends_on_host_smt(each[2])]
    others = [each for each in gaps if each[1] != CROSS_THREAD]
    if of_host and not others:
        return f"Only its host can close {_names(of_host)}. Measure default against host:nosmt."
    name, _, evidence = (others or gaps)[0]
    return (
        f"Its kernel's defaults leave open {_names(others or gaps)}. "
        + (f"For {name}: {evidence.rstrip('.')}. " if evidence else "")
        + "That may need newer microcode, a newer kernel, or a change on the host."
    )


def _names(holes: list[Hole]) -> str:
    return list_briefly(dict.fromkeys(name for name, _, _ in holes), most=5)
