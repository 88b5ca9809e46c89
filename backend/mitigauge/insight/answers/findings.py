"""Turns observations into findings with their answer. The service and `mitigauge compare` both come through here."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from mitigauge.base.collector import collector_paused
from mitigauge.base.grouping import groups_of
from mitigauge.base.records import columns_of, records_of
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers.answer import answer_for, tally_of
from mitigauge.insight.answers.caveats import CONFOUNDERS, GAPS, concerning
from mitigauge.insight.answers.gaps import Asked, Gaps
from mitigauge.insight.answers.marks import Mark, as_cost, basic_caveats, leading, mark_of
from mitigauge.insight.answers.model import Finding, Findings, RunCaveat, SettingFinding
from mitigauge.insight.answers.noise import is_control, is_folded
from mitigauge.insight.answers.options import check_options
from mitigauge.insight.answers.warnings import explained, grouped
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.facts import Fact
from mitigauge.stats.model import Comparison, ComparisonFigures, Observation, Options, Relation, Verdict
from mitigauge_core.protocol import Caution

_NOTHING_ASKED, _DEFAULTS = Asked(), Options()
_OF_RELATION = {"unknown": "direction_unknown", "kernels": "kernel_comparison"}


@collector_paused()
def findings_of(
    observations: Sequence[Observation],
    baseline: str | None,
    options: Options = _DEFAULTS,
    asked: Asked = _NOTHING_ASKED,
) -> Findings:
    if baseline:
        check_options(options)
    analysis = compare(observations, baseline, options, asked.stopping, asked.known_noise) if baseline else None
    comparisons = analysis.comparisons if analysis else ()
    gaps = Gaps(asked, observations, analysis.leftovers if analysis else ())
    run_caveats, warnings, settings = gaps.caveats(), gaps.warnings(), gaps.settings()
    if baseline is None:
        warnings.append(Caution("no_baseline", "This run names no baseline.", f"Choose one of {', '.join(settings)}."))
    if not comparisons and not any(each.code in GAPS for each in run_caveats):
        run_caveats.append(RunCaveat("nothing_compared", _why_nothing(baseline, settings)))

    # A comparison inherits only codes, so one caveat can stand for thousands that differ in their words.
    distinct = {(each.code, each.machine, each.setting, each.workload): each for each in run_caveats}
    marks, worded = _worded(comparisons, _CaveatIndex(distinct.values()))
    if asked.stopping == "screening":  # it is about its factors, and its settings are only a means to that
        from mitigauge.insight.answers.attribution import attribution_findings  # no other run waits for it to load

        by_factor = attribution_findings(observations, baseline, options, asked)
        answer, run_caveats = by_factor.answer, by_factor.run_caveats
    else:
        answer = answer_for(marks, run_caveats)
    return Findings(
        answer=answer,
        baseline=baseline,
        comparisons=worded,
        by_setting=list(by_setting(marks, run_caveats)),
        run_caveats=run_caveats,
        warnings=warnings,
        warning_groups=grouped(warnings, [(mark, each.warnings) for mark, each in zip(marks, worded, strict=True)]),
    )


def by_setting(marks: Sequence[Mark], run_caveats: Sequence[RunCaveat]) -> Iterator[SettingFinding]:
    """Yields a headline and a tally of verdicts for each setting on each machine."""
    index = _CaveatIndex(run_caveats)
    for own in groups_of(marks, lambda each: (each.machine, each.setting)):
        first = own[0]
        answer = answer_for(own, concerning(index.of(first.machine), settings=(first.setting, first.against)))
        yield SettingFinding(first.machine, first.setting, tally_of(leading(own)), answer.headline)


class _CaveatIndex:
    """Finds a run's caveats by machine and workload, so that no figure has to look through all of them."""

    def __init__(self, run_caveats: Iterable[RunCaveat]) -> None:
        self._own: dict[str | None, dict[str | None, list[RunCaveat]]] = {}
        for each in run_caveats:
            self._own.setdefault(each.machine, {}).setdefault(each.workload, []).append(each)

    def of(self, machine: str, workload: str | None = None) -> list[RunCaveat]:
        found = []
        for own in filter(None, map(self._own.get, (None, machine))):
            found += [each for name in ((None, workload) if workload else own) for each in own.get(name, ())]
        return found


def _why_nothing(baseline: str | None, settings: Sequence[str]) -> str:
    if not settings:
        return "Nothing was measured"
    if len(settings) == 1:
        return f"Only {settings[0]} was measured, so there is nothing to compare"
    if baseline is None:
        return "This run names no baseline, so nothing is compared"
    return (
        f"Nothing was measured under both {baseline} and {list_briefly(each for each in settings if each != baseline)}"
    )


class _Grounds(NamedTuple):
    """Holds the fields of a comparison that, with its facts, decide its warnings and caveats."""

    machine: str
    workload: str
    setting: str
    baseline: str
    relation: Relation
    verdict: Verdict
    changed_nothing: bool
    may_be_chance: bool
    verified: bool
    single_trial: bool


class _Remarks(NamedTuple):
    facts: tuple[Fact, ...]
    warnings: tuple[Caution, ...]
    caveats: tuple[str, ...]


def _worded(comparisons: Sequence[Comparison], index: _CaveatIndex) -> tuple[list[Mark], list[Finding]]:
    """Adds their words, warnings and caveats to the comparisons, and returns them both as marks and as findings."""
    remarks = list(_remarks_on(comparisons, index))
    caveats = [each.caveats for each in remarks]
    marks = list(map(mark_of, comparisons, caveats))
    costs = [as_cost(each) if each.relation == "cost" else None for each in marks]
    return marks, records_of(
        Finding,
        **columns_of(ComparisonFigures, comparisons),
        finding=[each.finding for each in marks],
        next_step=[each.next_step for each in marks],
        cost=[each and each.value for each in costs],
        cost_low=[each and each.low for each in costs],
        cost_high=[each and each.high for each in costs],
        folded=map(is_folded, marks),
        caveats=caveats,
        warnings=[each.warnings for each in remarks],
    )


def _remarks_on(comparisons: Iterable[Comparison], index: _CaveatIndex) -> Iterator[_Remarks]:
    """Yields each comparison's remarks. The cases of a workload mostly have the same, so those are worded once."""
    grounds_of = attrgetter(*_Grounds._fields)
    last: dict[tuple[object, ...], _Remarks] = {}
    for each in comparisons:
        remarks = last.get(grounds := grounds_of(each))
        if remarks is None or remarks.facts != each.facts:
            remarks = last[grounds] = _remarks(_Grounds(*grounds), each.facts, index)
        yield remarks


def _remarks(each: _Grounds, facts: tuple[Fact, ...], index: _CaveatIndex) -> _Remarks:
    warnings, codes = explained(facts)
    if each.relation == "kernels":
        codes = [code for code in codes if code != "different_kernels"]
    if each.relation in _OF_RELATION and not each.changed_nothing:
        codes.append(_OF_RELATION[each.relation])
    if is_control(each.setting, each.baseline) and each.verdict in ("slower", "faster"):
        codes.append("noisy_control")
    if each.may_be_chance:
        codes.append("many_machines")
    inherited = concerning(index.of(each.machine, each.workload), settings=(each.setting, each.baseline))
    codes += (caveat.code for caveat in inherited if caveat.code in GAPS or caveat.code in CONFOUNDERS)
    return _Remarks(facts, warnings, tuple(dict.fromkeys([*basic_caveats(each.verified, each.single_trial), *codes])))
