"""Works out a setting's factor levels, from which views tell which side of a comparison is the more protected."""

from __future__ import annotations

from collections.abc import Mapping

from mitigauge_core.settings.allowed import Argument, find_argument, find_knob
from mitigauge_core.settings.arguments import without_synonyms
from mitigauge_core.settings.attack_vectors import vectors_in
from mitigauge_core.settings.extras import is_built_in
from mitigauge_core.settings.forecast import Forecast
from mitigauge_core.settings.freebsd import OFF_KNOBS, OFF_TUNABLES
from mitigauge_core.settings.spectre_v2 import defaults_to_ibrs
from mitigauge_core.state.differences import knob_key


def factors_of(boot: Mapping[str, str], runtime: Mapping[str, str], forecast: Forecast) -> dict[str, str]:
    factors: dict[str, str] = {}
    for name, value in without_synonyms(boot).items():
        if name == "spectre_v2" and value not in ("off", "on", "auto"):
            factors.update(_method(value, forecast))
        elif not is_built_in(name, value):
            factors[name] = "off"  # it counts as weakening
        elif name == "mitigations" and vectors_in(value):
            factors.update({each.removeprefix("no_").replace("_", "-"): "off" for each in vectors_in(value)})
        elif not value.startswith("auto"):
            factors.update(_level(find_argument(name), value))
    if forecast.arguments_stop_smt:
        factors["smt"] = "off"
    if _is_all_off(boot, runtime, forecast):
        factors = {"mitigations": "off", **{name: factors[name] for name in ("pcid", "smt") if name in factors}}
        runtime = {name: value for name, value in runtime.items() if OFF_KNOBS.get(name) != value}
    for name, value in runtime.items():
        factors.update(_level(find_knob(name), value))
    return factors


def _level(argument: Argument | None, value: str) -> dict[str, str]:
    if argument is None:
        return {}
    protects = value not in argument.weakening
    if argument.factor == "smt":  # the only factor that protects by being off
        return {"smt": "off" if protects else "on"}
    return {argument.factor: "on" if protects else "off"}


def _method(value: str, forecast: Forecast) -> dict[str, str]:
    if value.startswith("retpoline"):
        # Where they replace IBRS, retpolines are the less protected side.
        return {"ibrs": "off"} if defaults_to_ibrs(forecast.situation) else {"retpoline": "on"}
    return {"retpoline" if value == "eibrs,retpoline" else "ibrs": "on"}


def _is_all_off(boot: Mapping[str, str], runtime: Mapping[str, str], forecast: Forecast) -> bool:
    knobs = {name: value for name, value in OFF_KNOBS.items() if knob_key(name) in forecast.situation.now}
    on_freebsd = len(knobs) > 1 and knobs.items() <= runtime.items() and OFF_TUNABLES.items() <= boot.items()
    return on_freebsd or boot.get("mitigations") == "off"
