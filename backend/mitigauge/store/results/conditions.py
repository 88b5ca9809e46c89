"""Turns bad conditions into warnings with advice."""

from mitigauge_core.protocol import Caution, Conditions

_BUSY_CORES = 0.5
_BUSY_SHARE = 0.1
_STOLEN_SHARE = 0.02


def cautions_about(conditions: Conditions, cpus: int) -> list[Caution]:
    """Lists the warnings. They quote no measured figure, so that one stands for all trials with that condition."""
    checks = (
        (
            (conditions.other_load or 0) > max(_BUSY_CORES, _BUSY_SHARE * cpus),
            "busy_machine",
            "Other programs kept the machine busy.",
            "Stop them, and close the browser if it runs on this machine.",
        ),
        (
            (conditions.steal_fraction or 0) > _STOLEN_SHARE,
            "steal_time",
            f"The hypervisor took more than {_STOLEN_SHARE:.0%} of the CPU time.",
            "Use dedicated cores or bare metal, or add rounds.",
        ),
        (
            conditions.governor not in (None, "performance"),
            "governor",
            f"The CPU governor was {conditions.governor}, which varies the clock speed.",
            "Run `cpupower frequency-set -g performance`, unless production uses this governor too.",
        ),
        (
            bool(conditions.throttle_events),
            "throttled",
            "The CPU slowed down because of heat.",
            "Improve the cooling, or switch turbo off." if conditions.turbo else "Improve the cooling.",
        ),
        (conditions.on_battery, "on_battery", "The machine ran on battery.", "Plug it in and measure again."),
    )
    return [Caution(code, message, advice) for met, code, message, advice in checks if met]
