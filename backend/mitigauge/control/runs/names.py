"""Names the runs that nobody named, and recognises such a name."""

from collections.abc import Sequence

from mitigauge.store.models.runs import Run


def automatic_name(suite: str | None, workloads: Sequence[str], machines: Sequence[str], finds_costs: bool) -> str:
    where = machines[0] if len(machines) == 1 else f"{len(machines)} machines"
    prefix = "What costs the most: " if finds_costs else ""
    return f"{prefix}{suite or ', '.join(workloads)} on {where}"


def first_run_name(machine: str) -> str:
    return f"A first look at {machine}"


def chosen_name(run: Run) -> str | None:
    """Returns the run's name, unless the service made it up or took it from a schedule."""
    automatic = [
        automatic_name(suite, run.workloads, run.machines, run.stopping == "screening") for suite in (run.suite, None)
    ]
    # Only a scheduled run keeps to windows.
    return None if run.keeps_to_windows or run.name in (*automatic, *map(first_run_name, run.machines)) else run.name
