"""Says what each setting will do to a machine, before anything starts."""

from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.switching import Switching, Switchings
from mitigauge.control.settings.names import HOST
from mitigauge.insight.previews.schemas import SettingPreview
from mitigauge.stats.protection.standing import CONTROL
from mitigauge_core.protocol import Switch
from mitigauge_core.settings.arguments import mitigation_arguments
from mitigauge_core.settings.switches import BOOT, KERNEL, kernel_of, values_of


def preview(plan: MachinePlan, name: str, baseline: str) -> SettingPreview:
    switchings = plan.switchings
    settings = [part.setting(name) for part in switchings.parts]
    of_host = [Switch(HOST + each.kind, each.values) for setting in settings[1:] for each in setting.switches]
    return SettingPreview(
        name=name,
        switches=[*settings[0].switches, *of_host],
        weakens=any(setting.weakens for setting in settings),
        changes_nothing=None if name == baseline else _why_nothing_changes(switchings, name, baseline),
        chosen_because=plan.choice.chosen[name] if plan.choice else None,
    )


def _why_nothing_changes(switchings: Switchings, name: str, baseline: str) -> str | None:
    if CONTROL in (name, baseline):
        return None
    if all(_effect(part, name) == _effect(part, baseline) for part in switchings.parts):
        return f"On this machine it is the same as {baseline}."
    reasons = [part.setting(name).changes_nothing for part in switchings.parts if part.setting(name).switches]
    return " ".join(filter(None, reasons)) if reasons and all(reasons) else None


def _effect(part: Switching, name: str) -> object:
    """Gives the kernel, arguments and other switches that a setting comes to. Equal effects are the same setting."""
    switches, state = part.setting(name).switches, part.offer.state
    arguments = values_of(switches, BOOT)
    return (
        kernel_of(switches) or state.kernel,
        mitigation_arguments(state.cmdline or "") if arguments is None else arguments,
        {each.kind: each.values for each in switches if each.kind not in (BOOT, KERNEL)},
    )
