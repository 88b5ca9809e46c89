"""Observes the machine for the service. A copy of the agent counts, while the agent itself goes on polling."""

from __future__ import annotations

import time
from collections.abc import Callable

from mitigauge_agent.host.forking import text_from_child
from mitigauge_agent.policy import policy_in_force
from mitigauge_agent.state.live import observe_state
from mitigauge_core.consent.refusals import OBSERVING_FORBIDDEN
from mitigauge_core.errors import AgentError
from mitigauge_core.host.stop_signals import raise_if_told_to_stop
from mitigauge_core.host.system import System
from mitigauge_core.protocol import LONGEST_OBSERVATION_SECONDS, ObservationOrder, ObservationReport, State
from mitigauge_core.wire import NotUnderstood, decode, decode_json, encode

# The policy is read this often, so that consent can be withdrawn.
_CHECKING_SECONDS = 1
# The counting may overrun by this much before it is taken to hang.
_GRACE_SECONDS = 60


def observe_for_service(order: object, system: System, keep_in_touch: Callable[[], None]) -> ObservationReport:
    """Returns the rates, or why there are none. It calls `keep_in_touch` each second, which may raise to stop it."""
    state = observe_state(system)
    try:
        seconds = decode(ObservationOrder, order).seconds
        if not 0 < seconds <= LONGEST_OBSERVATION_SECONDS:
            raise NotUnderstood(f"it may last at most {LONGEST_OBSERVATION_SECONDS} s")
    except NotUnderstood as error:
        return ObservationReport(state, problem=f"The agent refuses this observation: {error}.")
    if not policy_in_force(system).allow_observing:
        return ObservationReport(state, problem=OBSERVING_FORBIDDEN)
    deadline = time.monotonic() + seconds + _GRACE_SECONDS

    def patience() -> float:
        raise_if_told_to_stop()
        if not policy_in_force(system).allow_observing:
            raise _Abandoned("The host's policy stopped allowing it meanwhile.")
        if time.monotonic() > deadline:
            raise _Abandoned("The counting did not end in time.")
        keep_in_touch()
        return _CHECKING_SECONDS

    try:
        text = text_from_child(lambda: encode(_count(seconds, state)), patience)
    except _Abandoned as error:
        return ObservationReport(state, problem=str(error))
    if text is None:
        return ObservationReport(state, problem="The counting failed. The agent's log says why.")
    if observe_state(system) != state:
        return ObservationReport(state, problem="The machine's state changed meanwhile.")
    return decode_json(ObservationReport, text)


class _Abandoned(Exception):
    pass


def _count(seconds: float, state: State) -> ObservationReport:
    from mitigauge_agent.observing.observe import observe  # only in the copy, to keep the idle agent small

    try:
        return ObservationReport(state, observe(seconds))
    except AgentError as error:
        return ObservationReport(state, problem=str(error))
