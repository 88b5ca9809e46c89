"""Names the rates, and writes them for people."""

from __future__ import annotations

from dataclasses import replace

from mitigauge_core.rates import Rates

LABELS = {
    "syscalls": "system calls",
    "context_switches": "context switches",
    "page_faults": "page faults",
    "interrupts": "interrupts",
    "vm_exits": "VM exits",
    "kernel_cpus": "CPUs in the kernel",
    "busy_cpus": "CPUs busy",
}


def figure(rates: Rates, name: str) -> str | None:
    """Writes one rate, with no more than three significant digits, or returns None if it was not counted."""
    rate: float | None = getattr(rates, name)
    if rate is None:
        return None
    if name.endswith("_cpus"):
        return f"{rate:.2f}"
    return f"{float(f'{rate:.3g}'):,.0f}" if rate >= 1 else f"{rate:.1g}"


def in_a_second(rates: Rates) -> str:
    """Lists the events of a second that were counted, as in "12,300 system calls, 45 page faults"."""
    rates = replace(rates, vm_exits=rates.vm_exits or None)  # most machines have none
    figures = {label: figure(rates, name) for name, label in LABELS.items() if not name.endswith("_cpus")}
    return ", ".join(f"{text} {label}" for label, text in figures.items() if text)
