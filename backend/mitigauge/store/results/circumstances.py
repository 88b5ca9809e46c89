"""Names the facts that ought to be the same in every trial, whether it is read from the database or from files."""

from collections.abc import Mapping
from typing import Any

OF_THE_MACHINE = ("CPU", "CPU count", "kernel", "microcode")


def machine_circumstances(state: Mapping[str, Any] | None, facts: Mapping[str, Any]) -> dict[str, object]:
    booted = {"kernel": state["kernel"], "microcode": state["microcode"]} if state else {}
    return {"CPU": facts.get("cpu_name") or None, "CPU count": facts.get("cpus") or None, **booted}


def known(circumstances: Mapping[str, object]) -> dict[str, str]:
    """Drops the unknown values, and turns the others into text."""
    return {name: str(value) for name, value in circumstances.items() if value is not None}
