"""Prepares data once, for reuse across trials and runs."""

from __future__ import annotations

from collections.abc import Callable

from mitigauge_agent.workloads.bench import Bench

# A fixed name, so that interruptions do not pile up leftovers.
DRAFT = "draft"


def prepare_once(bench: Bench, name: str, needed_bytes: float, make: Callable[[str], object]) -> None:
    """Makes the folder `name` in the scratch folder, unless it is prepared already.

    `make` fills a draft folder, which is renamed only when it is whole. The name must hold all that the data depends
    on.
    """
    if bench.workspace.is_prepared(name):
        return
    bench.workspace.forget(name)
    bench.remove(name, DRAFT)
    bench.workspace.require_free(needed_bytes, f"The data {name}")
    bench.monitor.doing("preparing the data, which later runs reuse")
    bench.run(["mkdir", DRAFT], 60)
    make(DRAFT)
    bench.run(["mv", DRAFT, name], 60)
    bench.workspace.mark_prepared(name)
