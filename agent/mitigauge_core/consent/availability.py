"""Says why a machine cannot apply a setting, from what its agent offers and its policy allows."""

from __future__ import annotations

from mitigauge_core.consent.refusals import why_switches_forbidden
from mitigauge_core.protocol import Catalogue, Policy, Setting, State
from mitigauge_core.settings.switches import RUNTIME, needs_boot, values_of


def why_unavailable(setting: Setting, catalogue: Catalogue, policy: Policy, state: State) -> str | None:
    """Returns the first reason why the machine cannot apply a setting, or None if it can.

    A setting that needs a boot passes if any way of booting is available.
    """
    reasons = [setting.unavailable]
    if needs_boot(setting.switches) and all(each.unavailable for each in catalogue.mechanisms):
        reasons.append(catalogue.mechanisms[0].unavailable if catalogue.mechanisms else "This agent cannot reboot.")
    if values_of(setting.switches, RUNTIME):
        reasons.append(catalogue.knobs_unavailable)
    reasons.append(why_switches_forbidden(policy, setting.switches, state))
    return next(filter(None, reasons), None)
