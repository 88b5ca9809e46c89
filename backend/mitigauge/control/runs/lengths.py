"""Lists the lengths that a workload's trials can have, and picks among them. It needs no database."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mitigauge.stats.stages.lengths import Length, Trace, best_lengths, scatter_of, variance_at
from mitigauge_core.protocol import Params, WorkloadOffer
from mitigauge_core.workloads.needs import seconds_of

# The shares of the full length that are tried, down to a thousandth.
_SHARES = [2 ** (-step / 2) for step in range(21)]


@dataclass(frozen=True)
class Shown:
    """Holds what a workload's trials have shown so far."""

    # For each primary metric, how it went in each trial.
    metrics: Sequence[Sequence[Trace]]
    # The lengths and the seconds of each execution.
    timings: Sequence[tuple[Params, float]]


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

    def choices(self, shown: Shown) -> dict[Length, Params]:
        """Returns the lengths that outlast the warm-up. There are none unless every metric has shown its noise."""
        scatters = [scatter for traces in shown.metrics if (scatter := scatter_of(traces))]
        if not scatters or len(scatters) < len(shown.metrics) or not self._by_rule({}):
            return {}
        pace = statistics.median(seconds / self._by_rule(lengths) for lengths, seconds in shown.timings)
        least = max(each.least_share for each in scatters)
        return {
            Length(share, pace * self._by_rule(lengths), variance_at(share, scatters)): lengths
            for lengths in map(self._lengths_at, _SHARES)
            if (share := self.share_of(lengths)) >= least
        }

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


def choose_lengths(workloads: Sequence[Adjustable], shown: Mapping[int, Shown], boot_seconds: float) -> list[Params]:
    """Returns each workload's lengths for a stage. `shown` holds the workloads that take part, by their position."""
    choices = {position: own for position, each in shown.items() if (own := workloads[position].choices(each))}
    best = best_lengths([list(own) for own in choices.values()], boot_seconds) if choices else []
    chosen = {position: choices[position][length] for position, length in zip(choices, best, strict=True)}
    return [chosen.get(position, {}) for position in range(len(workloads))]


def adjustable_names(offer: WorkloadOffer, params: Params, kept: Collection[str]) -> list[str]:
    """Names the parameters of length that a run may lower. `kept` are those that the user gave."""
    lengths = [each for each in offer.parameters if each.shortest is not None and each.name in params]
    return [each.name for each in lengths if each.name not in kept and each.shortest_when.items() <= params.items()]
