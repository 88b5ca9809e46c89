"""Chooses how each workload is measured: in slices or in long blocks, and for how long."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mitigauge.control.runs.switching import Switchings
from mitigauge.control.runs.workloads import applies
from mitigauge_core.protocol import Params, TrialMethod, WorkloadOffer, WorkloadRequest
from mitigauge_core.workloads.slicing import can_be_sliced, fits_side_by_side, lengths_when_sliced


def can_interleave(switchings: Switchings) -> bool:
    """Says whether the settings can be in force side by side, which needs several and none that changes a machine."""
    return len(switchings.own.settings) > 1 and not switchings.disrupts and switchings.host is None


def can_take_turns(switchings: Switchings, offer: WorkloadOffer, params: Params) -> bool:
    """Says whether a round's trials of this workload can be alive together on this machine."""
    own = switchings.own
    trials = sum(applies(setting, offer) for setting in own.settings)
    memory = own.offer.catalogue.usable_memory_bytes or own.offer.facts.memory_bytes
    return (
        can_interleave(switchings) and can_be_sliced(offer, params) and fits_side_by_side(offer, params, trials, memory)
    )


def first_method(offer: WorkloadOffer, workload: WorkloadRequest, kept: Collection[str], sliced: bool) -> TrialMethod:
    """Returns the method of a workload's first rounds. `kept` names the parameters that the user gave."""
    if not sliced:
        return TrialMethod()
    lengths = {name: value for name, value in lengths_when_sliced(offer, workload.params).items() if name not in kept}
    return TrialMethod(sliced=True, pinned=None, lengths=lengths)


def later_method(asked: TrialMethod, used: Sequence[TrialMethod], can_slice: bool) -> TrialMethod:
    """Returns the method that carries on a workload's earlier rounds, given what those were asked for and `used`.

    The agent's choice of pinning holds for the whole run.
    """
    if not asked.sliced or (can_slice and not used):
        return asked
    sliced = next((each for each in used if each.sliced), None)
    return replace(asked, pinned=sliced.pinned) if sliced and can_slice else TrialMethod()
