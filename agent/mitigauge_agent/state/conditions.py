"""Records what a workload used, and what else was going on while it ran."""

from __future__ import annotations

import os
import resource
import time
from pathlib import Path

from mitigauge_core.host.kernel import read_value
from mitigauge_core.protocol import Conditions, Usage

_CPU = Path("/sys/devices/system/cpu")
_POWER_SUPPLIES = Path("/sys/class/power_supply")


class Meter:
    """Measures usage and conditions since its creation. Children count once they have ended and been waited for."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._children = resource.getrusage(resource.RUSAGE_CHILDREN)
        self._own_seconds = time.process_time()
        self._machine_seconds = _machine_seconds()
        self._throttle_events = _throttle_events()

    def usage(self) -> Usage:
        before, after = self._children, resource.getrusage(resource.RUSAGE_CHILDREN)
        return Usage(
            user_seconds=after.ru_utime - before.ru_utime,
            system_seconds=after.ru_stime - before.ru_stime,
            voluntary_switches=after.ru_nvcsw - before.ru_nvcsw,
            involuntary_switches=after.ru_nivcsw - before.ru_nivcsw,
            minor_faults=after.ru_minflt - before.ru_minflt,
            major_faults=after.ru_majflt - before.ru_majflt,
        )

    def conditions(self) -> Conditions:
        other_load = steal_fraction = None
        spent = [after - before for before, after in zip(self._machine_seconds, _machine_seconds())]
        if sum(spent) > 0:
            user, nice, system, _idle, _waiting, interrupts, soft_interrupts, stolen = spent
            usage = self.usage()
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
