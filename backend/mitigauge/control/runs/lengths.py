"""Turns a workload's parameters into the lengths that its trials can have, and picks one. It needs no database."""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mitigauge.stats.stages.lengths import Length, Trace, best_length, scatter_of
from mitigauge_core.protocol import Params, WorkloadOffer
from mitigauge_core.workloads.needs import seconds_of
from mitigauge_core.workloads.slicing import can_be_sliced

# The shares of the full length that are tried, down to a thousandth.
_SHARES = [2 ** (-step / 2) for step in range(21)]


@dataclass(frozen=True)
class Adjustable:
    """A workload, with the parameters of length that a run may lower. The values in `params` are the full length."""

    offer: WorkloadOffer
    params: Params
    names: Sequence[str]

    def shortest(self) -> Params:
        return self._lengths_at(0)

    def share_of(self, lengths: Params) -> float:
        return math.prod(float(lengths[name]) / float(self.params[name]) for name in self.names if name in lengths)

    def best(
        self, metrics: Sequence[Sequence[Trace]], timings: Sequence[tuple[Params, float]], boot_seconds: float
    ) -> Params:
        """Returns the lengths for later trials. They stay full unless every primary metric has shown its noise.

        `timings` holds the lengths and the seconds of each execution so far.
        """
        scatters = [scatter for traces in metrics if (scatter := scatter_of(traces))]
        if not scatters or len(scatters) < len(metrics) or not self._by_rule({}):
            return {}
        pace = statistics.median(seconds / self._by_rule(lengths) for lengths, seconds in timings)
        tried = map(self._lengths_at, _SHARES)
        choices = {Length(self.share_of(each), pace * self._by_rule(each)): each for each in tried}
        return choices[best_length(list(choices), scatters, boot_seconds)]

    def _by_rule(self, lengths: Params) -> float:
        return seconds_of(self.offer.trial_duration, self.offer, self.params | lengths)

    def _lengths_at(self, share: float) -> Params:
        """Lowers the last parameter first, so that samples get shorter before they get fewer."""
        lengths: Params = {}
        for schema in reversed([each for each in self.offer.parameters if each.name in self.names]):
            full = float(self.params[schema.name])
            value = math.ceil(max(full * share / self.share_of(lengths), schema.shortest or 0))
            if value < full:
                lengths[schema.name] = value
        return lengths


def adjustable_names(offer: WorkloadOffer, params: Params, kept: Collection[str]) -> list[str]:
    """Names the parameters of length that a run may lower. `kept` are those that the user gave.

    A workload that takes turns in slices only with other parameters, as pgbench does only if it reads, would measure
    something else in a short trial. It keeps its length.
    """
    if offer.sliced_when and not can_be_sliced(offer, params):
        return []
    names = [each.name for each in offer.parameters if each.shortest is not None and each.name in params]
    return [name for name in names if name not in kept]
