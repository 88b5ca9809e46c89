"""Resolves switches into a setting for one machine."""

from __future__ import annotations

from collections.abc import Iterable

from mitigauge_core.errors import SettingError, unknown_name
from mitigauge_core.protocol import Facts, Setting, State, Switch
from mitigauge_core.settings.allowed import ALLOWED, ALLOWED_KNOBS, find_argument, find_knob, platform_of
from mitigauge_core.settings.arguments import (
    check_synonyms_agree,
    check_value,
    mitigation_arguments,
    spell,
    without_synonyms,
)
from mitigauge_core.settings.extras import could_be_extra
from mitigauge_core.settings.factors import factors_of
from mitigauge_core.settings.forecast import Forecast
from mitigauge_core.settings.platforms import tables_for
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.knobs import in_writing_order


def resolve(
    name: str, description: str, switches: list[Switch], facts: Facts, state: State, with_extras: bool = False
) -> Setting:
    """Builds the setting with its factors and expected state.

    If this machine cannot apply it, the reason is in its `unavailable`, and nothing is raised.
    """
    try:
        merged = merge(switches)
        for switch in merged:
            check_switch(switch, facts, with_extras)
    except SettingError as error:
        return Setting(name, description, {}, switches, unavailable=str(error), weakens=weakens(switches, state))
    kernel = next((each.values.get("version") for each in merged if each.kind == "kernel"), None)
    forecast = Forecast(facts, state, kernel)
    settled = [_settle(switch, forecast, state) for switch in merged]
    values = {switch.kind: switch.values for switch in settled}
    boot, runtime = values.get("boot"), values.get("runtime", {})
    if boot is not None:
        forecast.boot(boot)
    forecast.turn(runtime)
    return Setting(
        name=name,
        description=description,
        factors=factors_of(boot or {}, runtime, forecast),
        switches=settled,
        expected=forecast.expected,
        unavailable=forecast.unavailable,
        weakens=weakens(settled, state),
        changes_nothing=_why_nothing_changes(forecast, values),
    )


def merge(switches: Iterable[Switch]) -> list[Switch]:
    """Merges switches into one of each kind. It raises SettingError if they contradict each other."""
    merged: dict[str, dict[str, str]] = {}
    for switch in switches:
        values = merged.setdefault(switch.kind, {})
        for name, value in switch.values.items():
            if values.setdefault(name, value) != value:
                raise SettingError(f"{spell({name: values[name]})} and {spell({name: value})} contradict each other.")
    check_synonyms_agree(merged.get("boot", {}))
    return [Switch(kind, values) for kind, values in merged.items()]


def check_switch(switch: Switch, facts: Facts, with_extras: bool = False) -> None:
    """Raises SettingError unless a boot or runtime switch holds only what the allow-list has for this machine.

    `with_extras` also passes what a policy could add to the list. The caller must then check the host's policy.
    """
    if switch.kind == "boot":
        kind, allowed, find = "mitigation argument", ALLOWED.get(platform_of(facts)), find_argument
    elif switch.kind == "runtime":
        kind, allowed, find = "knob", ALLOWED_KNOBS.get(facts.system), find_knob
    else:
        return
    if allowed is None:
        raise SettingError(f"The mitigations of {facts.system} cannot be switched.")
    may_be_extended = with_extras and switch.kind == "boot" and facts.system == "Linux"
    for name, value in switch.values.items():
        if may_be_extended and could_be_extra(name, value):
            continue
        if name in allowed:
            check_value(name, value, allowed[name].values)
        elif find(name):
            raise SettingError(f"{name} is not a {kind} of {facts.system} on {facts.architecture}.")
        else:
            raise SettingError(unknown_name(kind, name, allowed))
    check_synonyms_agree(switch.values)


def _settle(switch: Switch, forecast: Forecast, state: State) -> Switch:
    """Puts a switch in its final form: knobs in writing order, and `mitigations=off` with the flags that it needs."""
    if switch.kind == "runtime":
        return Switch("runtime", in_writing_order(switch.values))
    if switch.kind != "boot" or switch.values.get("mitigations") != "off":
        return switch
    tables = tables_for(forecast.situation.facts)
    # mitigations= came with the mds file, and was backported with it.
    may_not_know = forecast.situation.other_kernel or "mds" not in state.vulnerabilities
    flags = mitigation_arguments(f"{tables.off_needs} {tables.older_flags if may_not_know else ''}")
    given = without_synonyms(switch.values).keys()
    added = {name: value for name, value in flags.items() if given.isdisjoint(without_synonyms({name: value}))}
    return Switch("boot", {**switch.values, **added})


def _why_nothing_changes(forecast: Forecast, values: dict[str, dict[str, str]]) -> str | None:
    if forecast.changes or forecast.unavailable or values.keys() - {"boot", "kernel", "runtime"}:
        return None
    if values.keys() == {"kernel"}:
        return "That kernel is the one running."
    reasons = list(dict.fromkeys(forecast.reasons))
    return "Nothing that it switches makes a difference here." if len(reasons) > 3 else " ".join(reasons) or None
