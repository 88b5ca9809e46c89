"""Records what a workload used, and what else was going on while it ran."""

from __future__ import annotations

import operator
import os
import resource
import time
from collections.abc import Iterable
from pathlib import Path

from mitigauge_core.host.kernel import read_value
from mitigauge_core.protocol import Conditions, Usage

_CPU = Path("/sys/devices/system/cpu")
_POWER_SUPPLIES = Path("/sys/class/power_supply")


def used_by_children() -> tuple[float, ...]:
    """Returns the figures of a Usage, for all children that have ended and been waited for."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime, used.ru_stime, used.ru_nvcsw, used.ru_nivcsw, used.ru_minflt, used.ru_majflt


def usage_of(figures: Iterable[float]) -> Usage:
    user, system, voluntary, involuntary, minor, major = figures
    return Usage(max(user, 0), max(system, 0), int(voluntary), int(involuntary), int(minor), int(major))


class Meter:
    """Measures the conditions since its creation."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._used = used_by_children()
        self._own_seconds = time.process_time()
        self._machine_seconds = _machine_seconds()
        self._throttle_events = _throttle_events()

    def conditions(self) -> Conditions:
        other_load = steal_fraction = None
        spent = [after - before for before, after in zip(self._machine_seconds, _machine_seconds())]
        if sum(spent) > 0:
            user, nice, system, _idle, _waiting, interrupts, soft_interrupts, stolen = spent
            usage = usage_of(map(operator.sub, used_by_children(), self._used))
            ours = usage.user_seconds + usage.system_seconds + time.process_time() - self._own_seconds
            busy = user + nice + system + interrupts + soft_interrupts
            other_load = max(busy - ours, 0.0) / (time.monotonic() - self._started)
            steal_fraction = stolen / sum(spent)
        events, earlier = _throttle_events(), self._throttle_events
        governors = {read_value(path) or "" for path in _CPU.glob("cpufreq/policy*/scaling_governor")} - {""}
        return Conditions(
            other_load=other_load,
            load_average=os.getloadavg()[0],
            steal_fraction=steal_fraction,
            governor=", ".join(sorted(governors)) or None,
            turbo=_turbo(),
            throttle_events=None if events is None or earlier is None else max(events - earlier, 0),
            on_battery=on_battery(),
        )


def on_battery(supplies: Path = _POWER_SUPPLIES) -> bool:
    # A battery with the scope "Device" powers something else, such as a wireless mouse.
    return any(
        [read_value(supply / name) for name in ("type", "status")] == ["Battery", "Discharging"]
        and read_value(supply / "scope") != "Device"
        for supply in supplies.glob("*")
    )


def _machine_seconds() -> list[float]:
    ticks = (read_value("/proc/stat") or "").partition("\n")[0].split()[1:9]
    return [int(count) / os.sysconf("SC_CLK_TCK") for count in ticks] if len(ticks) == 8 else []


def _throttle_events() -> int | None:
    counts = [read_value(path) or "" for path in _CPU.glob("cpu*/thermal_throttle/*_throttle_count")]
    return sum(int(count) for count in counts if count.isdigit()) if counts else None


def _turbo() -> bool | None:
    no_turbo, boost = read_value(_CPU / "intel_pstate/no_turbo"), read_value(_CPU / "cpufreq/boost")
    if no_turbo is not None:
        return no_turbo == "0"
    return None if boost is None else boost == "1"
