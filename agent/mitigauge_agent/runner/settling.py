"""Waits until a machine that has just booted is fit to be observed and measured."""

from __future__ import annotations

import time
from collections.abc import Sequence

from mitigauge_agent.installation.registry import find_manager
from mitigauge_agent.runner.knobs import put_back
from mitigauge_agent.runner.site import Site
from mitigauge_agent.state.conditions import Meter
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.switches.kept_knobs import kept_knobs
from mitigauge_core.protocol import Setting, Switch

_LONGEST_START_SECONDS = 300
_QUIET_CORES = 0.3
_GLANCE_SECONDS = 2
# A machine that never gets quiet is measured all the same, and its results carry a warning.
_MOST_SETTLING_PERIODS = 4


def wait_for_start_up(site: Site) -> None:
    """Waits until the system has finished starting, since units may still load modules or write knobs until then."""
    manager, until = find_manager(site.system.root), time.monotonic() + _LONGEST_START_SECONDS
    site.heartbeats.doing("waiting for the system to finish starting")
    while manager and manager.is_booting() and time.monotonic() < until:
        site.heartbeats.wait(_GLANCE_SECONDS)


def regain_knobs(site: Site, switches: Sequence[Switch] = ()) -> None:
    """Sets again the knobs that the owner had set by hand, since a boot forgets them."""
    kept = kept_knobs(switches, observe_facts(site.system), site.entry.state_before)
    wait_for_start_up(site)
    put_back(site, kept)


def settle(site: Site, setting: Setting) -> None:
    """Waits for the policy's settling time, and then a while longer if other programs keep the CPUs busy."""
    regain_knobs(site, setting.switches)
    seconds = site.policy().settle_seconds
    until = time.monotonic() + _MOST_SETTLING_PERIODS * seconds
    site.heartbeats.doing("waiting for the machine to settle")
    site.heartbeats.wait(seconds)
    while time.monotonic() < until:
        meter = Meter()
        site.heartbeats.wait(_GLANCE_SECONDS)
        if (meter.conditions().other_load or 0) < _QUIET_CORES:
            return
