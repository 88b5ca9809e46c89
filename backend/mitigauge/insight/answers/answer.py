"""Turns figures into an answer. Every page, report, command and alert shows what this one place gives."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import GAPS, caveats_of, objection, sentence_for
from mitigauge.insight.answers.marks import Mark, costs_among, leading
from mitigauge.insight.answers.means import whole_costs
from mitigauge.insight.answers.model import Answer, Caveat, RunCaveat
from mitigauge.insight.answers.noise import misses_too_often, noise_lines
from mitigauge.stats.model import Outcome

Namer = Callable[[Mark], str]
_NO_INTERVAL = ", but there is no interval to tell that from noise."
_CHANCE = ", but among so many machines that may be chance."


def answer_with(
    marks: Sequence[Mark],
    run_caveats: Sequence[RunCaveat],
    *,
    findings: Sequence[str] = (),
    doubts: Sequence[str] = (),
    reassurances: Sequence[str] = (),
    details: Sequence[str] = (),
    also: Sequence[Caveat] = (),
) -> Answer:
    """Joins sentences with the caveats of all that they rest on. The first sentence is the headline.

    If anything is missing, the headline says that first, and the reassurances are dropped. If a figure is
    confounded, a reassurance says so at once.
    """
    caveats = [*caveats_of(marks, run_caveats), *also]
    gap = next((each for each in caveats if each.is_gap), None)
    if gap is None:
        hedged = [each + objection(caveats) for each in reassurances]
        headline, *others = [*findings, *doubts, *hedged]
        return Answer(headline, True, caveats, [*others, *details])
    alike = groups_of((each for code in GAPS for each in run_caveats if each.code == code), lambda each: each.text)
    machines = {each.machine for each in marks} | {each.machine for each in run_caveats}
    gaps = [own[0].text + _on_some(own, machines - {None}) for own in alike]
    if not gaps:
        missing = GAPS[gap.code]
    elif len(gaps) == 1:
        missing = f"{gaps[0]}."
    else:
        missing = f"{gaps[0]}, and more is missing."
    return Answer(
        " ".join([f"Incomplete: {missing}", *findings[:1]]), False, caveats, [*findings[1:], *doubts, *details]
    )


def _on_some(alike: Sequence[RunCaveat], machines: Collection[str | None]) -> str:
    """Names the machines that have this gap, unless all have."""
    own = dict.fromkeys(each.machine for each in alike if each.machine)
    return f" (on {list_briefly(own)})" if 0 < len(own) < len(machines) else ""


def answer_for(
    ratios: Sequence[Mark],
    run_caveats: Sequence[RunCaveat] = (),
    name: Namer | None = None,
    noun: str = "comparison",
    details: Sequence[str] = (),
    cases: Sequence[Mark] = (),
) -> Answer:
    """Makes the answer for these ratios, and speaks of cost wherever the protected side is known.

    If `ratios` are means, `cases` holds the figures of the single cases behind them.
    """
    marks = leading(ratios)
    name = name or namer(marks, [each.machine for each in run_caveats if each.machine])
    costs = costs_among(marks)
    neutral = [each for each in marks if each.relation != "cost" and not each.is_noise]
    shown = _clearest(each for each in costs if each.outcome == "slower")
    secondary = [each for each in ratios if not each.primary] if len(marks) < len(ratios) else []

    worse_case = _worse_case(cases, shown)
    wholes = whole_costs(marks)
    whole = _clearest(each for each in wholes if each.outcome == "slower")
    findings = []
    if shown:
        findings.append(_cost(shown, name))
    if worse_case:
        findings.append(_single_case(worse_case, cases, shown))
    if whole:
        findings.append(f"The baseline splits one cost in two. {_cost(whole, name)}")
    findings += _unbounded_cost(costs, shown, name)
    findings += _largest_difference(neutral, name)

    unsettled = list(_loosest_cost(costs, shown, name))
    if not findings:
        unsettled += _widest_difference(neutral, name)
    if not unsettled and not shown:
        unsettled += _loosest_cost(wholes, None, name)
    worse = [] if shown else list(_worse_secondary(secondary, ratios))
    calm = [] if findings or unsettled else [_all_is_well(marks, costs, neutral, name, bool(worse))]
    noise = noise_lines(marks)
    if misses_too_often(marks):
        run_caveats = [*run_caveats, RunCaveat("noisy_control", sentence_for("noisy_control").removesuffix("."))]
    return answer_with(
        [*marks, *filter(None, [worse_case])],
        run_caveats,
        findings=findings,
        doubts=[sentence for sentence, _ in unsettled],
        reassurances=calm,
        details=[*(step for _, step in unsettled if step), *worse, *_tally(marks, noun), *noise, *details],
    )


def no_comparison(levels: Sequence[Mark], run_caveats: Sequence[RunCaveat] = ()) -> Answer:
    """Makes the answer for absolute values that nothing can be compared with."""
    why = "A cost needs the same case under two settings, and to know which of them is the protected one."
    return answer_with(levels, run_caveats, findings=["These are absolute values."], details=[why])


def spell_tally(verdicts: Mapping[Outcome, int]) -> str:
    return list_briefly((f"{number:,} {outcome}" for outcome, number in Counter(verdicts).most_common()), most=5)


def tally_of(marks: Sequence[Mark]) -> dict[Outcome, int]:
    return dict(Counter(each.outcome for each in marks if each.outcome))


def _cost(mark: Mark, name: Namer) -> str:
    if _may_be_chance(mark):
        return f"For {name(mark)}, {mark.setting} seems to cost {phrases.cost(mark)} against {mark.against}{_CHANCE}"
    longer = f" It {phrases.change(mark)}." if phrases.takes_time(mark) else ""
    return f"For {name(mark)}, {mark.setting} costs {phrases.cost(mark)} against {mark.against}.{longer}"


def _worse_case(cases: Sequence[Mark], shown: Mark | None) -> Mark | None:
    """Returns the costliest single case, unless the mean that is shown costs as much."""
    worst = _clearest(each for each in costs_among(cases) if each.outcome == "slower")
    return worst if worst and (shown is None or worst.value < shown.value) else None


def _single_case(worst: Mark, cases: Sequence[Mark], shown: Mark | None) -> str:
    opening = "The costliest single case is worse." if shown else "No mean shows a cost, but a single case does."
    return f"{opening} {_cost(worst, namer(costs_among(cases)))}"


def _unbounded_cost(costs: Sequence[Mark], shown: Mark | None, name: Namer) -> Iterator[str]:
    """Yields a sentence if a figure with no interval seems to cost more than the one that is shown."""
    worst = _lowest(each for each in costs if each.low is None and each.outcome == "inconclusive")
    if worst and worst.value < (shown.value if shown else 1):
        claim = f"{worst.setting} seems to cost {phrases.cost(worst)} against {worst.against}"
        yield f"For {name(worst)}, {claim}{_NO_INTERVAL}"


def _largest_difference(marks: Sequence[Mark], name: Namer) -> Iterator[str]:
    """Yields a sentence about the gravest difference among figures that are no costs.

    A proven difference comes before one with no interval, and a slowdown before any gain. Where the protected side is
    unknown, a gain may be a cost, so it ranks as a slowdown does.
    """

    def gravity(mark: Mark) -> tuple[bool, bool, float]:
        return mark.value < 1 or mark.relation == "unknown", not _may_be_chance(mark), max(mark.value, 1 / mark.value)

    settled = [each for each in marks if each.outcome in ("slower", "faster")]
    candidates = settled or [each for each in marks if each.low is None and each.value != 1]
    if candidates:
        most = max(candidates, key=gravity)
        if not settled:
            yield _difference(most, name) + _NO_INTERVAL
        else:
            yield _difference(most, name) + (_CHANCE if _may_be_chance(most) else ".")


def _difference(mark: Mark, name: Namer) -> str:
    return f"For {name(mark)}, {phrases.difference(mark, mark.setting, mark.against or '')}"


def _loosest_cost(costs: Sequence[Mark], shown: Mark | None, name: Namer) -> Iterator[tuple[str, str]]:
    """Gives a sentence and a next step, if an inconclusive figure may hide a larger cost than the one shown."""
    unsettled = [each for each in costs if each.outcome == "inconclusive" and (each.low or each.value >= 1)]
    # Beside a cost that is shown, a gain with no interval is not worth a sentence.
    loosest = min((each for each in unsettled if each.low or not shown), key=lambda each: each.low or 0, default=None)
    if loosest is None or (shown and (loosest.low or 0) >= (shown.low or 1)):
        return
    if loosest.low is None:
        yield _difference(loosest, name) + _NO_INTERVAL, loosest.next_step
    elif loosest.low < 1:
        most = f"up to {bound}" if (bound := phrases.most_cost(loosest)) else "any amount"
        claim = f"for {name(loosest)}, {loosest.setting} may cost {most} against {loosest.against}"
        yield f"{'Others are too' if shown else 'Too'} noisy to tell: {claim}.", loosest.next_step


def _widest_difference(marks: Sequence[Mark], name: Namer) -> Iterator[tuple[str, str]]:
    """Yields a sentence and a next step for the inconclusive figure that allows the largest slowdown."""
    unsettled = [each for each in marks if each.outcome == "inconclusive"]
    if loosest := min(unsettled, key=lambda each: each.low or 0, default=None):
        claim = f"for {name(loosest)}, {loosest.contrast} {'lies' if phrases.most_cost(loosest) else 'has'}"
        yield f"Too noisy to tell: {claim} {phrases.span(loosest)}.", loosest.next_step


def _worse_secondary(secondary: Sequence[Mark], among: Sequence[Mark]) -> Iterator[str]:
    if worst := _lowest(each for each in costs_among(secondary) if each.outcome == "slower"):
        yield f"Under {worst.setting}, {namer(among)(worst)} {phrases.change(worst, with_verb=True)}."


def _all_is_well(
    marks: Sequence[Mark], costs: Sequence[Mark], neutral: Sequence[Mark], name: Namer, worse_secondary: bool
) -> str:
    """Words the headline for when no figure shows a loss, and none leaves one open."""
    if not marks:
        return "There is nothing to compare."
    if not costs and not neutral:
        if idle := list_briefly(each.setting for each in marks if each.outcome == "changed nothing"):
            return f"{idle} changed nothing, so these results tell nothing of what a mitigation costs."
        return "These results compare a setting with itself, so they show only the machine's noise."
    margin = f"{100 * marks[0].margin:g}%"
    if neutral:
        return f"No difference beyond {margin} was found for {list_briefly(each.contrast for each in neutral)}."
    if worse_secondary:
        return f"No cost beyond {margin} was found in the primary metrics, but a secondary one is worse."
    if gain := max((each for each in costs if each.outcome == "faster"), key=lambda each: each.value, default=None):
        return f"{_difference(gain, name)}, though it is the more protected."
    return f"No cost beyond {margin} was found."


def _tally(marks: Sequence[Mark], noun: str) -> Iterator[str]:
    """Counts the verdicts as the charts draw them, which is against the baseline."""
    counted = [each for each in marks if each.relation != "control"]
    if len(counted) > 1:
        baselines = {each.against for each in counted}
        against = f" against {counted[0].against}" if len(baselines) == 1 else ""
        yield f"{count(len(counted), noun)}{against}: {spell_tally(tally_of(counted))}."
    if turned := [each for each in counted if each.against_protected and not each.is_noise]:
        baseline, weaker = (list_briefly(getattr(each, side) for each in turned) for side in ("against", "setting"))
        yield f"The baseline, {baseline}, is more protected than {weaker}, so any cost shows there as a gain."


def _may_be_chance(mark: Mark) -> bool:
    """Says whether the verdict may be chance. A mean inherits that caveat from its parts, but has its own verdict."""
    return "many_machines" in mark.caveats and not mark.parts


def _clearest(marks: Iterable[Mark]) -> Mark | None:
    """Returns the largest of these costs. One that may be chance is chosen only if all may be."""
    return min(marks, key=lambda each: (_may_be_chance(each), each.value), default=None)


def _lowest(marks: Iterable[Mark]) -> Mark | None:
    return min(marks, key=lambda each: each.value, default=None)
