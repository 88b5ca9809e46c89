"""Holds runtime knobs for one trial, and puts back the values that were there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mitigauge_agent.runner.site import Site
from mitigauge_core.errors import AgentError, StateMismatch
from mitigauge_core.protocol import Setting
from mitigauge_core.settings.switches import RUNTIME, values_of
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.knobs import in_writing_order, knob_script, writable_knobs, write_knob


@contextmanager
def knobs_held(site: Site, setting: Setting) -> Iterator[None]:
    """Sets the setting's knobs under a deadline, and puts them back after. Raises StateMismatch if one is refused."""
    values, entry = values_of(setting.switches, RUNTIME), site.entry
    if not values:
        yield
        return
    weakened_by_boot = entry.weakened and site.job.mechanism is not None
    # Every knob is remembered, since writing one may move another.
    entry.knobs, entry.knobs_boot_id = writable_knobs(site.state()), site.system.boot_id()
    entry.weakened |= weakens(setting.switches, entry.state_before)
    site.journal.save()
    try:
        site.heartbeats.send()
        undo = "\n".join(knob_script(site.system, name, value) for name, value in entry.knobs.items())
        site.deadlines.arm_for_knobs(undo, site.policy().deadline_minutes)
        for name, value in in_writing_order(values).items():
            try:
                write_knob(site.system, name, value)
            except (AgentError, OSError) as error:
                raise StateMismatch(f"The kernel refused to set {name} to {value}: {error}") from None
        yield
    finally:
        release_knobs(site)
        entry.weakened = weakened_by_boot


def release_knobs(site: Site) -> None:
    """Puts back the journalled knobs. If one stays changed, it raises AgentError and leaves the deadline armed."""
    entry = site.entry
    if not entry.knobs:
        return
    if entry.knobs_boot_id == site.system.boot_id() and (stuck := put_back(site, entry.knobs)):
        raise AgentError(f"These knobs could not be put back: {', '.join(stuck)}.")
    site.deadlines.disarm_for_knobs()
    entry.knobs = {}
    site.journal.save_if_possible()


def put_back(site: Site, values: Mapping[str, str]) -> list[str]:
    """Writes these values to the knobs, and returns the names of those that still differ."""
    for name, value in values.items():
        if site.state().knobs.get(name, value) != value:
            try:
                write_knob(site.system, name, value)
            except (AgentError, OSError) as error:
                site.heartbeats.log(f"{name} could not be set back to {value}: {error}")
    present = site.state().knobs
    return [name for name, value in values.items() if present.get(name, value) != value]
