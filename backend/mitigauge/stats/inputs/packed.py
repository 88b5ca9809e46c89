"""Holds a million observations in some 64 bytes each, and lets the statistics unpack a few cases at a time."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence, Sequence
from datetime import date, datetime
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar, overload

from mitigauge.stats.model import Observation, Summary

Item = TypeVar("Item")
# How many samples the statistics work on at once. Each takes up to a kilobyte meanwhile.
_SAMPLES_AT_ONCE = 5000


class Packed(Sequence[Observation]):
    """Keeps observations as columns, and makes an object of one each time that it is asked for.

    Observations that differ only in their figures, round and time share an outline, which holds all the rest.
    """

    def __init__(self) -> None:
        self.outlines: list[Observation] = []
        self.times: list[datetime | None] = []
        self._rounds: list[int | None] = []
        self._occasions: list[date | None] = []
        self._digits: list[float | None] = []
        self._summaries: list[Summary | None] = []
        self._samples, self._bounds = array("d"), array("q", [0])

    def add(
        self,
        outline: Observation,
        round_number: int | None,
        time: datetime | None,
        samples: Iterable[float],
        summary: Summary | None,
        last_digit: float | None,
    ) -> None:
        self.outlines.append(outline)
        self.times.append(time)
        self._rounds.append(round_number)
        self._occasions.append(None)
        self._digits.append(last_digit)
        self._summaries.append(summary)
        self._samples.fromlist(list(samples))  # several times quicker than `extend`
        self._bounds.append(len(self._samples))

    def __len__(self) -> int:
        return len(self.outlines)

    def __iter__(self) -> Iterator[Observation]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, position: int) -> Observation: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Observation]: ...
    def __getitem__(self, position: int | slice) -> Observation | Sequence[Observation]:
        if isinstance(position, slice):
            return self.at(range(len(self))[position])
        position = range(len(self))[position] if position < 0 else position
        each = copy_of(self.outlines[position])
        fields = each.__dict__
        fields["samples"] = self._samples[self._bounds[position] : self._bounds[position + 1]].tolist()
        fields["summary"], fields["last_digit"] = self._summaries[position], self._digits[position]
        fields["round"], fields["occasion"] = self._rounds[position], self._occasions[position]
        fields["measured_at"] = self.times[position]
        return each

    def keep_occasion(self, position: int, each: Observation) -> None:
        """Stores the occasion and the round that an unpacked observation was given."""
        self._occasions[position], self._rounds[position] = each.occasion, each.round

    def at(self, positions: Sequence[int]) -> "Packed":
        """Returns the observations at these positions, still packed."""
        part, bounds = Packed(), self._bounds
        for name in ("outlines", "times", "_rounds", "_occasions", "_digits", "_summaries"):
            setattr(part, name, list(map(getattr(self, name).__getitem__, positions)))
        for position in positions:
            part._samples += self._samples[bounds[position] : bounds[position + 1]]
            part._bounds.append(len(part._samples))
        return part


def copy_of(observation: Observation) -> Observation:
    """Copies an observation's fields, which is several times quicker than calling the class."""
    each = object.__new__(Observation)
    each.__dict__ = observation.__dict__.copy()
    return each


def outlines_of(observations: Sequence[Observation]) -> Sequence[Observation]:
    """Gives the observations without unpacking them, for a caller that reads none of their figures, rounds or times."""
    return observations.outlines if isinstance(observations, Packed) else observations


def times_of(observations: Sequence[Observation]) -> Sequence[datetime | None]:
    return observations.times if isinstance(observations, Packed) else [each.measured_at for each in observations]


def positions_by(observations: Sequence[Observation], *names: str) -> dict[Any, MutableSequence[int]]:
    """Groups the observations' positions by these attributes of their outlines, in order of first appearance."""
    groups: defaultdict[Hashable, MutableSequence[int]] = defaultdict(partial(array, "I"))
    outlines, key_of = outlines_of(observations), attrgetter(*names)
    distinct = dict(zip(map(id, outlines), outlines, strict=True))
    group_of = {identity: groups[key_of(outline)] for identity, outline in distinct.items()}
    for position, outline in enumerate(outlines):
        group_of[id(outline)].append(position)
    return groups


def picked(observations: Sequence[Observation], positions: Sequence[int]) -> Sequence[Observation]:
    """Returns the observations at these positions. They stay packed if they were."""
    return observations.at(positions) if isinstance(observations, Packed) else [observations[at] for at in positions]


def in_portions(items: Iterable[Item], samples_in: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Gathers items into lists that are large enough for quick arithmetic, and no larger."""
    portion, samples = [], 0
    for item in items:
        portion.append(item)
        samples += samples_in(item)
        if samples >= _SAMPLES_AT_ONCE:
            yield portion
            portion, samples = [], 0
    if portion:
        yield portion
