"""Switches on per-process mitigations. They are set in each child, never in the agent, and end with the child."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from mitigauge_agent.host.programs import ask
from mitigauge_agent.switches.base import Launch
from mitigauge_core.host.kernel import IS_LINUX, prctl, read_value
from mitigauge_core.protocol import Setting, Switch
from mitigauge_core.state.controls import FIELDS, levels, raw_controls

_PR_SET_SPECULATION_CTRL = 53
_PR_SPEC_DISABLE = 4  # disables the speculation, which turns the mitigation on
_SPECULATION = {"ssbd": 0, "stibp": 1}
_DESCRIPTIONS = {
    "ssbd": "Speculative store bypass disabled (Spectre v4), for the workload's processes only.",
    "stibp": "Indirect branch speculation restricted (Spectre v2: STIBP and IBPB), for the workload's processes only.",
}


class Prctl:
    name = "prctl"
    allowed: Mapping[str, tuple[str, ...]] = dict.fromkeys(_SPECULATION, ("on",))

    def as_found(self) -> dict[str, str]:
        return {f"process.{control}": level for control, level in levels(_own_controls()).items()}

    def settings(self) -> list[Setting]:
        return [
            Setting(
                name=control,
                description=description,
                factors={control: "on"},
                switches=[Switch(self.name, {control: "on"})],
                expected={f"process.{control}": "on"},
                unavailable=why_unavailable(control, _own_controls(), _controls_after_asking(control)),
            )
            for control, description in _DESCRIPTIONS.items()
        ]

    @contextmanager
    def applied(self, values: Mapping[str, str], launch: Launch) -> Iterator[None]:
        launch.before_exec += [partial(_switch_on, control) for control in values]
        launch.flushes_predictors |= "stibp" in values
        yield


def why_unavailable(control: str, before: dict[str, str], after: dict[str, str]) -> str | None:
    """Says why switching `control` on would fail or change nothing, or returns None if it works.

    `after` is read back from a child that asked for it, because the call can succeed and do nothing.
    """
    if not IS_LINUX:
        return "Per-process speculation controls exist only on Linux."
    if control not in before:
        return f"This kernel does not report {FIELDS[control]} for a process, so the setting could not be verified."
    said = f'The kernel says "{FIELDS[control]}: {before[control]}".'
    if levels(before)[control] == "on":
        return f"It is already on, for every process or through a seccomp filter, so it would change nothing. {said}"
    if levels(before)[control] == "not-affected":
        return f"This CPU is not affected, so it would change nothing. {said}"
    if levels(after)[control] != "on":
        return f"The kernel refuses it: it was switched off at boot, or the CPU or hypervisor lacks it. {said}"
    return None


def _switch_on(control: str) -> None:
    prctl(_PR_SET_SPECULATION_CTRL, _SPECULATION[control], _PR_SPEC_DISABLE)


def _own_controls() -> dict[str, str]:
    return raw_controls(read_value("/proc/self/status") or "")


def _controls_after_asking(control: str) -> dict[str, str]:
    return raw_controls(ask(["cat", "/proc/self/status"], before_exec=partial(_switch_on, control)) or "")
