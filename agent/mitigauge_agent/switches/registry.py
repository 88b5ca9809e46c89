"""Lists every kind of switch that applies to a workload alone, and the settings that they offer on this machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mitigauge_agent.switches.base import Launch, SwitchKind
from mitigauge_agent.switches.compiler import CompilerFlags
from mitigauge_agent.switches.prctl import Prctl
from mitigauge_core.protocol import Setting, Switch
from mitigauge_core.settings.switches import changes_machine, untouched
from mitigauge_core.settings.verification import is_observable
from mitigauge_core.wire import NotUnderstood

_ALL: tuple[SwitchKind, ...] = (Prctl(), CompilerFlags())
SWITCH_KINDS = {kind.name: kind for kind in _ALL}


def offered_settings() -> list[Setting]:
    """Lists the settings that change only a workload's processes.

    Each expects all that it does not change to be as found, so a baseline is verified like any other setting.
    """
    settings = [
        Setting("as-is", "The machine as it is."),
        Setting("as-is-again", "The same as as-is. What differs between the two is this machine's noise."),
        *(setting for kind in _ALL for setting in kind.settings()),
    ]
    return [with_processes_as_found(setting) for setting in settings]


def with_processes_as_found(setting: Setting) -> Setting:
    return replace(setting, expected={**untouched(_as_found(), setting.switches), **setting.expected})


def check_setting(setting: Setting) -> None:
    """Raises NotUnderstood if the setting has an unknown switch or value, or expects what cannot be observed."""
    for switch in _of_workload(setting):
        if switch.kind not in SWITCH_KINDS:
            raise NotUnderstood(f"{setting.name} uses the unknown kind of switch {switch.kind!r}")
        for name, value in switch.values.items():
            if value not in SWITCH_KINDS[switch.kind].allowed.get(name, ()):
                raise NotUnderstood(f"{setting.name} sets {name} to {value!r}, which is not allowed")
    unobservable = sorted(key for key in setting.expected.keys() - _as_found().keys() if not is_observable(key))
    if unobservable:
        raise NotUnderstood(f"{setting.name} expects {unobservable[0]}, which cannot be observed")


@contextmanager
def applied(setting: Setting) -> Iterator[Launch]:
    launch = Launch()
    with ExitStack() as undo:
        for switch in _of_workload(setting):
            undo.enter_context(SWITCH_KINDS[switch.kind].applied(switch.values, launch))
        yield launch


def _of_workload(setting: Setting) -> list[Switch]:
    """Lists the setting's switches that apply to the workload and not to the whole machine."""
    return [switch for switch in setting.switches if not changes_machine([switch])]


def _as_found() -> dict[str, str]:
    return {key: level for kind in _ALL for key, level in kind.as_found().items()}
