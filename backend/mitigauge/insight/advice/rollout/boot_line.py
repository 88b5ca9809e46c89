"""Works out the boot arguments that give a measured setting, and the CPU that they hold for."""

import re

from mitigauge.control.coverage.cpus import Cpu, cpu_of
from mitigauge.control.settings.names import HOST
from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.advice.rollout.forms import is_safe_argument
from mitigauge_core.host.kernel import read_fields
from mitigauge_core.protocol import State
from mitigauge_core.settings.allowed import ALLOWED, ALLOWED_KNOBS
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.settings.switches import BOOT, KERNEL, RUNTIME

_MAY_STOP_SMT = re.compile(r"\bnosmt\b|\bl1tf=full\b")
_OF_FREEBSD = ALLOWED["FreeBSD"].keys() | ALLOWED_KNOBS["FreeBSD"].keys()
_KINDS = {"prctl": "a control of single processes", "compiler": "a compiler's flags", RUNTIME: "a runtime knob"}


class Inexpressible(Exception):
    """No boot line of Linux gives this setting. The message says why."""


def boot_arguments(setting: MeasuredSetting, state: State) -> tuple[dict[str, str], list[str]]:
    """Gives the mitigation arguments that lead to this state, and a sentence for each that stands in for a knob."""
    if setting.facts.get("system") not in (None, "Linux") or _OF_FREEBSD & state.knobs.keys():
        raise Inexpressible("These forms are for Linux, and this machine runs another system.")
    if state.cmdline is None:
        raise Inexpressible("Its command line was not recorded, so its arguments are not known.")
    arguments, notes, knobs = mitigation_arguments(state.cmdline), [], {}
    if odd := {name: value for name, value in arguments.items() if not is_safe_argument(name, value)}:
        raise Inexpressible(f"It boots with `{spell(odd)}`, which is not a plain kernel argument.")
    # SMT may have been switched off by hand, and a reboot would bring it back.
    if state.knobs.get("smt") in ("off", "forceoff") and not _MAY_STOP_SMT.search(spell(arguments)):
        knobs["smt"] = "off"
    for switch in setting.frozen.switches:
        kind = switch["mechanism"]
        if kind == RUNTIME:
            knobs |= switch["values"]
        elif kind not in (BOOT, KERNEL):
            what = "a setting of its host" if kind.startswith(HOST) else _KINDS.get(kind, kind)
            raise Inexpressible(f"It needs {what}, which its own boot line cannot express.")
    for name, value in knobs.items():
        added = _in_place_of(name, value, arguments, cpu_of(state, setting.facts))
        if added:
            notes.append(f"`{spell(added)}` stands in for the runtime knob `{name}={value}`, which was measured.")
        arguments |= added
    return arguments, notes


def _in_place_of(knob: str, value: str, arguments: dict[str, str], cpu: Cpu) -> dict[str, str]:
    """Gives the arguments to add, so that a boot leaves this knob with this value."""
    if knob == "smt" and value == "on" and not _MAY_STOP_SMT.search(spell(arguments)):
        return {}
    # Only the plain nosmt is sure to stop SMT, whatever the CPU.
    if knob == "smt" and value == "off" and cpu.is_x86:
        return {} if "nosmt" in arguments else {"nosmt": ""}
    # l1tf=full,force would override it.
    if knob == "vmentry_l1d_flush" and value in ("never", "cond", "always") and arguments.get("l1tf") != "full,force":
        return {"kvm_intel.vmentry_l1d_flush": value}
    raise Inexpressible(f"It needs the runtime knob `{knob}={value}`, for which no boot argument is known here.")


def cpu_words(setting: MeasuredSetting, state: State) -> str | None:
    """Identifies the CPU by the values in /proc/cpuinfo that the script compares, or gives None if they are unknown."""
    cpu, own = cpu_of(state, setting.facts), read_fields(state.raw)
    if cpu.is_x86:
        values = [cpu.vendor, cpu.family, cpu.model, cpu.stepping]
    else:
        values = [own.get("CPU implementer", cpu.vendor), own.get("CPU part", setting.facts.get("cpu_model"))]
    are_plain = all(each is not None and re.fullmatch("[A-Za-z0-9]+", str(each)) for each in values)
    return " ".join(map(str, values)) if are_plain else None
