"""Finds the knobs that a boot would reset although its setting does not ask to change them."""

from __future__ import annotations

from collections.abc import Sequence

from mitigauge_core.protocol import Facts, State, Switch
from mitigauge_core.settings.allowed import find_knob
from mitigauge_core.settings.forecast import Forecast
from mitigauge_core.settings.switches import BOOT, kernel_of, values_of
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.differences import knob_key
from mitigauge_core.state.knobs import writable_knobs


def kept_knobs(switches: Sequence[Switch], facts: Facts, original: State) -> dict[str, str]:
    """Returns the knobs, with their original values, that must be set again after booting these switches."""
    forecast, arguments = Forecast(facts, original, None), values_of(switches, BOOT)
    if arguments is not None:
        forecast.boot(arguments)
    only_strengthens = arguments is None or not weakens([Switch(BOOT, arguments)], original)
    same_kernel = kernel_of(switches) in (None, original.kernel)

    def is_kept(name: str, value: str) -> bool:
        knob, expected = find_knob(name), forecast.expected.get(knob_key(name))
        protects = knob is not None and value in knob.strengthening
        if name == "smt" and forecast.arguments_stop_smt:
            return False
        if expected is None:  # the arguments may move it
            return protects and only_strengthens
        # Another kernel's defaults are part of what is measured.
        return expected == value and (same_kernel or protects)

    return {name: value for name, value in writable_knobs(original).items() if is_kept(name, value)}
