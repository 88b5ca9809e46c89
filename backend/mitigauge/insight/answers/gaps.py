"""Holds what was measured against what was asked for, and names all that is missing."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly, spell_params
from mitigauge.insight.answers.cases import name_params, telling
from mitigauge.insight.answers.caveats import sentence_for
from mitigauge.insight.answers.model import RunCaveat
from mitigauge.stats.case import Case
from mitigauge.stats.factors.unmeasured import unmeasured_factors
from mitigauge.stats.facts import Leftover
from mitigauge.stats.inputs.known_noise import KnownNoise
from mitigauge.stats.inputs.packed import outlines_of, positions_by
from mitigauge.stats.model import Observation, Stopping
from mitigauge_core.protocol import Caution, Params

# A machine and a setting.
Place = tuple[str, str]

_MOST_CASES_NAMED = 8
# For each cause: what the caveat says of the cases, and the code and advice of the warning.
_LEFTOVERS = {
    "no_result": (
        "has no result under {setting}",
        "no_counterpart",
        "Measure both settings with the same workload and parameters, or choose another baseline.",
    ),
    "no_newest_result": (
        "has no usable result under {setting} on {day}, the newest date",
        "no_counterpart",
        "Measure both settings on that date, or leave its rows out.",
    ),
    "only_zeros": (
        "stalled under {setting}, where every sample is zero",
        "stalled",
        "Look at the workload's output. If the setting causes the stall, its cost is total.",
    ),
    "no_usable_sample": (
        "has no usable sample under {setting}",
        "invalid_samples",
        "Only positive, finite values make a ratio. The workload may have failed, or been too short for its timer.",
    ),
    "differing_unit": (
        "has results under {setting} in {0}, not {1}, which are left out",
        "differing_unit",
        "Give both settings the same unit and direction, or give the metrics different names.",
    ),
}


@dataclass(frozen=True)
class Failure:
    """Describes something that was tried and gave no result: a trial, a workload in it, or a single case."""

    machine: str
    setting: str
    reason: str
    workload: str = ""
    params: Params = field(default_factory=dict)
    # Given only if it was a single case that failed.
    case: Case | None = None
    # Whether the workload is known never to have finished with these parameters, under any setting.
    never_finished: bool = False


@dataclass(frozen=True)
class Asked:
    """Holds what a run set out to measure, and what is known of how that went."""

    # The settings of each machine, with their factor levels.
    settings: Mapping[Place, Mapping[str, str]] = field(default_factory=dict)
    stopping: Stopping = "fixed"
    known_noise: KnownNoise = field(default_factory=dict)
    failures: Sequence[Failure] = ()
    # The workloads that an agent ran under a setting. Where that is known, no others apply to it.
    workloads: Mapping[Place, Collection[str]] = field(default_factory=dict)
    caveats: Sequence[RunCaveat] = ()
    warnings: Sequence[Caution] = ()


class Gaps:
    """Finds what a run lacks, and words it as caveats and warnings."""

    def __init__(self, asked: Asked, observations: Sequence[Observation], leftovers: Iterable[Leftover]) -> None:
        self._asked = asked
        outlines = outlines_of(observations)
        seen = dict.fromkeys(map(attrgetter("machine", "setting", "primary"), outlines))
        self._measured = dict.fromkeys((machine, setting) for machine, setting, _ in seen)
        self._has_primary = {machine for machine, _, primary in seen if primary}
        # A baseline's leftover may come once for each setting that it is compared with.
        distinct_leftovers = {(each.case_key, each.setting, each.cause, each.scales): each for each in leftovers}
        self._leftovers = [each for each in distinct_leftovers.values() if self._was_asked_for(each)]
        needed = positions_by(observations, "case_key") if self._leftovers or asked.failures else {}
        distinct = {key: outlines[positions[-1]] for key, positions in needed.items()}
        self._observed_cases = distinct.keys()
        may_work = observations if any(each.cause == "only_zeros" for each in self._leftovers) else ()
        self._working_cases = {each.case_key for each in may_work if any(each.samples) or each.summary}
        by_workload = groups_of(distinct.values(), lambda each: (each.machine, each.workload))
        self._cases = {(own[0].machine, own[0].workload): own for own in by_workload}
        self._workloads = {own[0][0]: [name for _, name in own] for own in groups_of(self._cases, lambda key: key[0])}
        self._telling: dict[tuple[str, str], tuple[list[str], Counter[str]]] = {}
        self._reasons: dict[tuple[str, ...], Counter[str]] = {}
        for each in asked.failures:
            for key in ((each.machine, each.setting), (each.machine, each.setting, each.workload)):
                self._reasons.setdefault(key, Counter())[each.reason] += 1

    def settings(self) -> list[str]:
        """Lists the settings that were asked for, and then any others that were measured."""
        return list(dict.fromkeys(setting for _, setting in (*self._asked.settings, *self._measured)))

    def caveats(self) -> list[RunCaveat]:
        """Lists the caveats of the whole run, and its own warnings too, so that no surface can leave those out."""
        warned = []
        for each in self._asked.warnings:
            # These messages would only repeat the caveat's sentence, and a lone failure is quoted already.
            is_lone_failure = each.code == "failed_runs" and len(self._asked.failures) == 1
            is_said = each.code in ("staged", "extended") or is_lone_failure
            reason = "" if is_said else each.message
            warned.append(RunCaveat(each.code, sentence_for(each.code).removesuffix("."), reason=reason))
        return [*self._asked.caveats, *self._unmeasured(), *self._missing_cases(), *self._failed(), *warned]

    def warnings(self) -> list[Caution]:
        """Lists the run's warnings, and one for each workload and fault, so that 22 queries with one fault make one."""
        warnings = list(self._asked.warnings)
        for alike in self._alike(self._leftovers):
            _, code, advice = _LEFTOVERS[alike[0].cause]
            warnings.append(Caution(code, f"On {alike[0].machine}, {self._clause(alike)}.", advice))
        return warnings

    def unmeasured_factors(self) -> Iterator[RunCaveat]:
        """Yields a caveat for each factor that has one of its levels only in settings that gave no result."""
        for own in groups_of(self._asked.settings, lambda place: place[0]):
            machine = own[0][0]
            levels = {setting: self._asked.settings[machine, setting] for _, setting in own}
            measured = [setting for setting in levels if (machine, setting) in self._measured]
            for name, setting in unmeasured_factors(levels, measured).items():
                why = self._why(machine, setting)
                yield RunCaveat("unmeasured_factor", f"{name} could not be measured", machine, reason=why)

    def _was_asked_for(self, leftover: Leftover) -> bool:
        """Says whether the case was expected under that setting.

        Agents may each have their own plan. A setting with no result at all is named once elsewhere, not for each case.
        """
        place = (leftover.machine, leftover.setting)
        if place not in self._measured and (place in self._asked.settings or self._asked.workloads):
            return False
        return leftover.workload in self._asked.workloads.get(place, [leftover.workload])

    def _unmeasured(self) -> Iterator[RunCaveat]:
        for machine, setting in self._asked.settings:
            if (machine, setting) not in self._measured:
                why = self._why(machine, setting)
                yield RunCaveat("unmeasured_setting", f"{setting} was not measured", machine, setting, reason=why)

    def _missing_cases(self) -> Iterator[RunCaveat]:
        def leaves_a_gap(each: Leftover) -> bool:
            """Excuses a secondary metric that is too small to measure, as a short command's system time often is."""
            if each.primary or each.machine not in self._has_primary:
                return True
            if each.cause == "only_zeros":
                return each.case_key in self._working_cases
            return each.cause != "no_usable_sample"

        for own in self._alike(filter(leaves_a_gap, self._leftovers)):
            where = (own[0].machine, own[0].setting, own[0].workload)
            code = "lost_trials" if own[0].is_compared else "missing_cases"
            yield RunCaveat(code, self._clause(own), *where, self._why(*where))

    def _failed(self) -> Iterator[RunCaveat]:
        """Names what failed under every setting, and the failures that other trials made up for."""
        explained = {(each.machine, each.setting, each.workload) for each in self._leftovers}
        failures = (each for each in self._asked.failures if (each.machine, each.setting) in self._measured)
        for own in groups_of(failures, lambda each: (each.machine, each.workload, self._has_no_result(each))):
            machine, workload = own[0].machine, own[0].workload
            if self._has_no_result(own[0]):
                text = f"{self._name_failed(own)} has no result under any setting"
                yield RunCaveat("missing_cases", text, machine, None, workload, own[0].reason)
                continue
            for setting, reason in {each.setting: each.reason for each in reversed(own)}.items():
                if (machine, setting, workload) not in explained:
                    text = f"Some trials of {setting} gave no result"
                    if workload:
                        text += f" for {workload}"
                    yield RunCaveat("lost_trials", text, machine, setting, workload or None, reason)

    def _has_no_result(self, failure: Failure) -> bool:
        """Says whether the thing that failed has no result under any setting."""
        if failure.case:
            return failure.case.case_key not in self._observed_cases
        # A log that holds only a failed run names its tool, and not which of the tool's tests it was.
        ran = any(name.startswith(failure.workload) for name in self._workloads.get(failure.machine, ()))
        return failure.never_finished or not ran

    def _alike(self, leftovers: Iterable[Leftover]) -> list[list[Leftover]]:
        """Groups the leftovers that one sentence can describe."""
        return groups_of(
            leftovers,
            lambda each: (
                each.machine,
                each.workload,
                each.setting,
                each.cause,
                each.scales,
                each.day,
                each.is_compared,
            ),
        )

    def _clause(self, alike: Sequence[Leftover]) -> str:
        first = alike[0]
        scales = (f"{unit or 'no unit'} ({better} is better)" for unit, better in first.scales)
        return f"{self._name(alike)} {_LEFTOVERS[first.cause][0].format(*scales, setting=first.setting, day=first.day)}"

    def _name(self, leftovers: Sequence[Leftover]) -> str:
        """Names the workload and, unless these are all of its cases, what tells them from the others."""
        key = (leftovers[0].machine, leftovers[0].workload)
        known = self._cases[key]
        if len(leftovers) == len(known):
            return key[1]
        if key not in self._telling:
            self._telling[key] = telling(known), Counter(each.params_key for each in known)
        params, metrics = self._telling[key]
        names = []
        for own in groups_of(leftovers, lambda each: each.params_key):
            # If every metric with these parameters is missing, the metrics need no list.
            is_whole = len(own) == metrics[own[0].params_key]
            for each in own:
                spelled = name_params(each, params)
                names.append(spelled if is_whole else " ".join(filter(None, [spelled, each.metric])))
        return _with_cases(key[1], (name or f"no {' or '.join(params)}" for name in names))

    def _name_failed(self, failures: Sequence[Failure]) -> str:
        """Names the workload, and what tells the failures from those of its cases that gave a result."""
        known = self._cases.get((failures[0].machine, failures[0].workload))
        if known is None:
            return failures[0].workload
        names = []
        for each in failures:
            unusual = dict(sorted(each.params.items() - known[0].params.items()))
            if unusual:
                names.append(", ".join(spell_params(unusual)))
            elif each.case:
                names.append(each.case.metric)
        return _with_cases(failures[0].workload, names)

    def _why(self, *key: str) -> str:
        """Returns the commonest reason for the failures at a machine and setting, or at a workload there."""
        return self._reasons[key].most_common(1)[0][0] if key in self._reasons else ""


def _with_cases(workload: str, cases: Iterable[str]) -> str:
    listed = list_briefly(filter(None, cases), _MOST_CASES_NAMED)
    return f"{workload} ({listed})" if listed else workload
