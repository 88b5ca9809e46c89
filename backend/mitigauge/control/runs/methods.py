"""Chooses how each workload is measured: in slices or in long blocks, and for how long."""

from collections.abc import Collection

from mitigauge.control.runs.switching import Switchings
from mitigauge_core.protocol import TrialMethod, WorkloadOffer, WorkloadRequest
from mitigauge_core.workloads.parameters import can_be_sliced, lengths_when_sliced


def can_interleave(switchings: Switchings) -> bool:
    """Says whether the settings can be in force side by side, which needs several and none that changes a machine."""
    return len(switchings.own.settings) > 1 and not switchings.disrupts and switchings.host is None


def first_method(
    offer: WorkloadOffer, workload: WorkloadRequest, kept: Collection[str], interleave: bool
) -> TrialMethod:
    """Returns the method of a workload's first rounds. `kept` names the parameters that the user gave."""
    if not (interleave and can_be_sliced(offer, workload.params)):
        return TrialMethod()
    lengths = {name: value for name, value in lengths_when_sliced(offer, workload.params).items() if name not in kept}
    return TrialMethod(sliced=True, pinned=None, lengths=lengths)
