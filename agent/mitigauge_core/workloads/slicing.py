"""Works out from a workload's offer whether its trials can take turns, and how long each then measures."""

from __future__ import annotations

from mitigauge_core.protocol import Parameter, Params, WorkloadOffer
from mitigauge_core.workloads.needs import bytes_of, disk_bytes, seconds_of


def sets_length(schema: Parameter) -> bool:
    return schema.shortest is not None or schema.when_sliced is not None


def can_be_sliced(offer: WorkloadOffer, params: Params) -> bool:
    """Says whether the workload can take turns. It cannot if a count of operations takes the place of its length."""
    has_lengths = all(schema.name in params for schema in offer.parameters if schema.when_sliced is not None)
    return has_lengths and any(values.items() <= params.items() for values in offer.sliced_when)


def fits_side_by_side(offer: WorkloadOffer, params: Params, trials: int, memory_bytes: float) -> bool:
    """Says whether the data and all living trials fit into half of the memory.

    Otherwise they would take each other's cache, and a read from the disk would go on in another trial's slice.
    """
    return disk_bytes(offer, params) + trials * bytes_of(offer.sliced_memory, offer, params) <= memory_bytes / 2


def lengths_when_sliced(offer: WorkloadOffer, params: Params) -> Params:
    """Returns the values that the parameters of length have in a trial that takes turns with others.

    With large data they grow, up to their usual values, so that a trial measures for as long as it takes to start.
    """
    briefest = {each.name: each.when_sliced for each in offer.parameters if each.when_sliced is not None}
    starting = seconds_of(offer.trial_duration, offer, {**params, **dict.fromkeys(briefest, 0)})
    measuring = seconds_of(offer.trial_duration, offer, {**params, **briefest}) - starting
    factor = max(round(starting / measuring), 1) if measuring > 0 else 1
    values = {name: min(round(factor * value, 6), float(params[name])) for name, value in briefest.items()}
    return {name: int(value) if value == int(value) else value for name, value in values.items()}
