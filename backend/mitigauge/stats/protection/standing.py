"""Says what the two sides of a comparison differ in, and which is the more protected. It never guesses."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from mitigauge.stats import facts
from mitigauge.stats.inputs.pairing import Pair
from mitigauge.stats.inputs.series import Result
from mitigauge.stats.model import Observation, Relation
from mitigauge.stats.protection.setting_names import (
    ALL,
    differ_only_in_pcid,
    kernel_in_name,
    levels_in_names,
    words_in_names,
)

_LEVELS = {"on": 1, "off": -1}
# Sibling threads are a way in, so smt protects when off. pcid only makes page-table isolation cheaper.
_FACTOR_SIGNS = {"smt": -1, "pcid": 0}
_STATUS_RANKS = {"vulnerable": 0, "partial": 1, "mitigated": 2}
_HOST = "host."
# Any observed state shows whether these are in force.
_ALWAYS_OBSERVED = (ALL, "pti", "smt")
# These may be set for a process or built into a program, and a machine's state then does not show them.
_MAY_BE_UNSEEN = ("retpoline", "ssbd", "stibp", "ibpb")
# The control setting is meant to change nothing, and so to show the noise.
CONTROL = "as-is-again"


class Standing(NamedTuple):
    """Says how the two sides of a comparison stand to each other."""

    relation: Relation
    baseline_is_protected: bool
    changed_nothing: bool
    found: tuple[facts.Fact, ...]
    # The sides should differ in mitigations, but have the same saved state, which so verifies nothing.
    states_are_mute: bool


class _Evidence(NamedTuple):
    """Holds all that tells how protected one side is."""

    setting: str
    # Those words of the workload's name that a setting's name repeats. No others bear on what that name says.
    workload: str
    said_protected: bool
    factors: Mapping[str, str]
    vulnerabilities: Mapping[str, str] | None
    observed_levels: Mapping[str, str]
    kernel: str | None
    # None where an agent observed all that is in force, or where nothing was observed.
    shown: str | None


def standings_of(pairs: Iterable[Pair]) -> Iterator[Standing]:
    # The cases of a run mostly share their evidence, so it is weighed once.
    last: dict[str, tuple[list[_Evidence], Standing]] = {}
    for pair in pairs:
        name = pair.setting.setting
        workload = words_in_names(pair.reference.workload, pair.baseline.setting, name)
        sides = [_evidence(pair.baseline_results[0], workload), _evidence(pair.setting_results[0], workload)]
        if name not in last or last[name][0] != sides:
            relation, baseline_is_protected = _relation(*sides)
            is_mute = relation == "cost" and _show_the_same(*sides)
            last[name] = (
                sides,
                Standing(relation, baseline_is_protected, False, tuple(_contradictions(*sides)), is_mute),
            )
        standing = last[name][1]
        if standing.relation != "control" and _changed_nothing(pair):
            standing = standing._replace(changed_nothing=True, found=(facts.ChangedNothing(name, sides[0].setting),))
        yield standing


def _relation(baseline: _Evidence, setting: _Evidence) -> tuple[Relation, bool]:
    """Returns what the sides differ in, and whether the baseline is the more protected.

    What the user said decides, else the observed states, else the factor levels, else the names.
    """
    if {baseline.setting, setting.setting} == {"as-is", CONTROL} or setting.setting == CONTROL:
        return "control", False
    if baseline.said_protected != setting.said_protected:
        return "cost", baseline.said_protected

    declared = _declared(baseline, setting)
    leads = [_factor_leads(*levels) for levels in declared]
    # A newer kernel often mitigates more, but it differs in much else too.
    if _kernels_differ(baseline, setting) and not any(map(any, leads)):
        return "kernels", False
    observed = _state_leads(baseline, setting)
    for evidence in (observed, *leads):
        if order := _agreed_sign(evidence):
            return "cost", order > 0
        if evidence is not observed and any(evidence):
            return "unknown", False
    ours, theirs = declared[0]
    differ_in_pcid = ours.get("pcid") != theirs.get("pcid") or differ_only_in_pcid(baseline.setting, setting.setting)
    return "alike" if differ_in_pcid and not any(observed) else "unknown", False


def _contradictions(baseline: _Evidence, setting: _Evidence) -> Iterator[facts.Fact]:
    """Finds where the settings are not what they seem: in their kernels, or in the states that were observed."""
    first, second = (kernel_in_name(each.setting) for each in (baseline, setting))
    if first and second and first != second and not (baseline.kernel and setting.kernel):
        yield facts.Differing("kernel", {first: ((baseline.setting, None),), second: ((setting.setting, None),)})
    if not baseline.vulnerabilities or not setting.vulnerabilities:
        return
    observed, declared = _state_leads(baseline, setting), _declared(baseline, setting)
    # It is 1 if the baseline is claimed to be the more protected, -1 if the setting is, and 0 if neither is.
    if baseline.said_protected != setting.said_protected:
        claimed = 1 if baseline.said_protected else -1
    else:
        claimed = next(filter(None, (_agreed_sign(_factor_leads(*levels)) for levels in declared)), 0)
    should_show = any(ours.get(name) != theirs.get(name) for ours, theirs in declared for name in _ALWAYS_OBSERVED)
    if _show_the_same(baseline, setting):
        differing = {name for ours, theirs in declared for name, _ in ours.items() ^ theirs.items()}
        should_show |= not differing or any(name not in _MAY_BE_UNSEEN and _HOST not in name for name in differing)
    if claimed and (_agreed_sign(observed) == -claimed or (should_show and not any(observed))):
        names = (baseline.setting, setting.setting)
        yield facts.NotAsClaimed(*(names if claimed > 0 else reversed(names)))


def _show_the_same(baseline: _Evidence, setting: _Evidence) -> bool:
    return baseline.shown is not None and baseline.shown == setting.shown


def _declared(baseline: _Evidence, setting: _Evidence) -> list[tuple[dict[str, str], dict[str, str]]]:
    """Lists the two sides' levels twice: as their factors give them, and then as their names do."""
    return [(_levels(baseline), _levels(setting)), levels_in_names(baseline.setting, setting.setting, setting.workload)]


def breadth(protected: Observation, exposed: Observation) -> tuple[int, int]:
    """Counts the mitigations that one side has over the other and then, to break ties, its factors that are on."""
    ours = _levels(protected)
    factors = sum(each > 0 for each in _factor_leads(ours, _levels(exposed)))
    states = sum(each > 0 for each in _status_leads(protected, exposed))
    return max(factors, states), list(ours.values()).count("on")


def _changed_nothing(pair: Pair) -> bool:
    """Says whether both sides were observed to have all the same switches in force."""
    if pair.baseline_results[0].observations[0].in_force is None:
        return False
    baseline, setting = (
        {each.in_force for result in side for each in result.observations}
        for side in (pair.baseline_results, pair.setting_results)
    )
    return baseline == setting and None not in baseline


def _evidence(result: Result, workload: str) -> _Evidence:
    """Takes the evidence from one observation. A setting's trials share one state, since a mismatch voids a trial."""
    each = result.observations[0]
    if len(result.observations) > 1:
        each = next((other for other in result.observations if other.vulnerabilities), each)
    shown = None if each.in_force else each.shown
    states = each.vulnerabilities, each.observed_levels, each.circumstances.get("kernel"), shown
    return _Evidence(each.setting, workload, each.said_protected, each.factors, *states)


def _kernels_differ(baseline: _Evidence, setting: _Evidence) -> bool:
    kernels = {baseline.kernel, setting.kernel}
    if None not in kernels and len(kernels) > 1:
        return True
    named = {kernel_in_name(each.setting) for each in (baseline, setting)}
    return len(named) > 1 and (None not in named or None in kernels)


def _state_leads(baseline: _Evidence, setting: _Evidence) -> list[int]:
    """Lists by how much the baseline is the more protected, in each respect that was observed on both sides."""
    shared = baseline.observed_levels.keys() & setting.observed_levels.keys()
    ours, theirs = ({name: each.observed_levels[name] for name in shared} for each in (baseline, setting))
    return [*_status_leads(baseline, setting), *_factor_leads(ours, theirs)]


def _status_leads(first: Observation | _Evidence, second: Observation | _Evidence) -> list[int]:
    """Lists by how much the first side is the more protected, for each vulnerability that both report."""
    ours, theirs = first.vulnerabilities or {}, second.vulnerabilities or {}
    return [
        _STATUS_RANKS[status] - _STATUS_RANKS[theirs[name]]
        for name, status in ours.items()
        if status in _STATUS_RANKS and theirs.get(name) in _STATUS_RANKS
    ]


def _factor_leads(first: Mapping[str, str], second: Mapping[str, str]) -> list[int]:
    """Lists by how much the first side is the more protected, for each factor."""
    return [
        _FACTOR_SIGNS.get(name.removeprefix(_HOST), 1) * (_rank(name, first) - _rank(name, second))
        for name in first.keys() | second.keys()
    ]


def _rank(factor: str, levels: Mapping[str, str]) -> int:
    """Ranks a factor's level as -1 for off and 1 for on.

    A factor that a side leaves alone follows that side's level for all mitigations, or else ranks 0.
    """
    if factor in levels or factor.removeprefix(_HOST) in _FACTOR_SIGNS:
        return _LEVELS.get(levels.get(factor, ""), 0)
    return _LEVELS.get(levels.get(_HOST + ALL if factor.startswith(_HOST) else ALL, ""), 0)


def _agreed_sign(differences: Iterable[int]) -> int:
    """Returns the sign that the differences share. It is 0 if there is none, or if they point both ways."""
    return sum({1 if difference > 0 else -1 for difference in differences if difference})


def _levels(observation: Observation | _Evidence) -> dict[str, str]:
    return {name.casefold(): level.casefold() for name, level in observation.factors.items()}
