"""Turns figures into an answer. Every page, report, command and alert shows what this one place gives."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import GAPS, caveats_of, objection, sentence_for
from mitigauge.insight.answers.claims import (
    Claim,
    as_largest,
    cost_claim,
    difference_claim,
    spell_sides,
    unsettled_claim,
)
from mitigauge.insight.answers.marks import Mark, costs_among, leading
from mitigauge.insight.answers.means import whole_costs
from mitigauge.insight.answers.model import Answer, Caveat, KeyFigure, RunCaveat
from mitigauge.insight.answers.noise import misses_too_often, noise_lines
from mitigauge.insight.answers.trust import INCOMPLETE, trust_in
from mitigauge.stats.model import Outcome

Namer = Callable[[Mark], str]
_NO_INTERVAL = ", but there is no interval to tell that from noise."
_CHANCE = ", but among so many machines that may be chance."


def answer_with(
    marks: Sequence[Mark],
    run_caveats: Sequence[RunCaveat],
    *,
    findings: Sequence[Claim | str] = (),
    doubts: Sequence[Claim | str] = (),
    reassurances: Sequence[Claim | str] = (),
    details: Sequence[str] = (),
    background: Sequence[str] = (),
    also: Sequence[Caveat] = (),
) -> Answer:
    """Joins sentences with the caveats of all that they rest on. The first is the headline, and gives the figure.

    If anything is missing, the headline says that first, and the reassurances are dropped. If a figure is
    confounded, a reassurance says so at once. `background` holds the details that a page may fold away.
    """
    caveats = [*caveats_of(marks, run_caveats), *also]
    found, doubted, calm = ([*map(_as_claim, each)] for each in (findings, doubts, reassurances))
    gap = next((each for each in caveats if each.is_gap), None)
    if gap is None:
        hedged = [each._replace(sentence=each.sentence + objection(caveats)) for each in calm]
        first, *others = [*found, *doubted, *hedged]
        # A figure is not weakened by the caveats of other figures, unless they show that the machine is noisy.
        of_all = {"noisy_control", *(each.code for each in run_caveats), *(each.code for each in also)}
        codes = [each.code for each in caveats if first.mark is None or each.code in of_all]
        trust = trust_in(first.mark, codes) if first.figure else None
    else:
        missing = f"Incomplete: {_missing(gap, marks, run_caveats)}"
        first = found[0]._replace(sentence=f"{missing} {found[0].sentence}") if found else Claim(missing)
        others, trust = [*found[1:], *doubted], INCOMPLETE
    lines = [*(each.sentence for each in others), *details]
    return Answer(first.sentence, gap is None, caveats, [*lines, *background], len(lines), first.figure, trust)


def _as_claim(said: Claim | str) -> Claim:
    return Claim(said) if isinstance(said, str) else said


def _missing(gap: Caveat, marks: Sequence[Mark], run_caveats: Sequence[RunCaveat]) -> str:
    alike = groups_of((each for code in GAPS for each in run_caveats if each.code == code), lambda each: each.text)
    machines = {each.machine for each in marks} | {each.machine for each in run_caveats}
    gaps = [own[0].text + _on_some(own, machines - {None}) for own in alike]
    if not gaps:
        return GAPS[gap.code]
    return f"{gaps[0]}." if len(gaps) == 1 else f"{gaps[0]}, and more is missing."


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
    also: Sequence[Caveat] = (),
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
        findings.append(_cost(whole, name, "The baseline splits one cost in two. "))
    findings += _unbounded_cost(costs, shown, name)
    findings += _largest_difference(neutral, name)

    unsettled = list(_loosest_cost(costs, shown, name))
    if not findings:
        unsettled += _widest_difference(neutral, name)
    if not unsettled and not shown:
        unsettled += _loosest_cost(wholes, None, name)
    worse = [] if shown else list(_worse_secondary(secondary, ratios))
    calm = [] if findings or unsettled else [_all_is_well(marks, costs, neutral, name, bool(worse))]
    steps, noise = [step for _, step in unsettled if step], noise_lines(marks)
    if misses_too_often(marks):
        run_caveats = [*run_caveats, RunCaveat("noisy_control", sentence_for("noisy_control").removesuffix("."))]

    def picked(claim: Claim) -> Claim:
        return as_largest(claim) if len(costs) + len(neutral) > 1 and not whole else claim

    return answer_with(
        [*marks, *filter(None, [worse_case])],
        run_caveats,
        findings=list(map(picked, findings)),
        doubts=[picked(claim) for claim, _ in unsettled],
        reassurances=calm,
        details=[*([] if findings else steps), *worse, *details],
        background=[*(steps if findings else []), *_tally(marks, noun), *noise],
        also=also,
    )


def no_comparison(levels: Sequence[Mark], run_caveats: Sequence[RunCaveat] = ()) -> Answer:
    """Makes the answer for absolute values that nothing can be compared with."""
    why = "A cost needs the same case under two settings, and to know which of them is the protected one."
    return answer_with(levels, run_caveats, findings=["These are absolute values."], details=[why])


def spell_tally(verdicts: Mapping[Outcome, int]) -> str:
    return list_briefly((f"{number:,} {outcome}" for outcome, number in Counter(verdicts).most_common()), most=5)


def tally_of(marks: Sequence[Mark]) -> dict[Outcome, int]:
    return dict(Counter(each.outcome for each in marks if each.outcome))


def _cost(mark: Mark, name: Namer, opening: str = "") -> Claim:
    amount = f"{phrases.cost(mark)} against {mark.against}"
    if mark.may_be_chance:
        claim = f"seems to cost {amount}{_CHANCE}"
    else:
        claim = f"costs {amount}." + (f" It {phrases.change(mark)}." if phrases.takes_time(mark) else "")
    return cost_claim(f"{opening}For {name(mark)}, {mark.setting} {claim}", mark, name(mark))


def _worse_case(cases: Sequence[Mark], shown: Mark | None) -> Mark | None:
    """Returns the costliest single case, unless the mean that is shown costs as much."""
    worst = _clearest(each for each in costs_among(cases) if each.outcome == "slower")
    if worst is None or shown is None:
        return worst
    return worst if worst.value < shown.value and phrases.signed_cost(worst) != phrases.signed_cost(shown) else None


def _single_case(worst: Mark, cases: Sequence[Mark], shown: Mark | None) -> Claim:
    opening = "The costliest single case is worse." if shown else "No mean shows a cost, but a single case does."
    return _cost(worst, namer(costs_among(cases)), f"{opening} ")


def _unbounded_cost(costs: Sequence[Mark], shown: Mark | None, name: Namer) -> Iterator[Claim]:
    """Yields a claim if a figure with no interval seems to cost more than the one that is shown."""
    worst = _lowest(each for each in costs if each.low is None and each.outcome == "inconclusive")
    if worst and worst.value < (shown.value if shown else 1):
        claim = f"{worst.setting} seems to cost {phrases.cost(worst)} against {worst.against}"
        yield cost_claim(f"For {name(worst)}, {claim}{_NO_INTERVAL}", worst, name(worst))


def _largest_difference(marks: Sequence[Mark], name: Namer) -> Iterator[Claim]:
    """Yields a claim about the gravest difference among figures that are no costs.

    A proven difference comes before one with no interval, and a slowdown before any gain. Where the protected side is
    unknown, a gain may be a cost, so it ranks as a slowdown does.
    """

    def gravity(mark: Mark) -> tuple[bool, bool, float]:
        return mark.value < 1 or mark.relation == "unknown", not mark.may_be_chance, max(mark.value, 1 / mark.value)

    settled = [each for each in marks if each.outcome in ("slower", "faster")]
    candidates = settled or [each for each in marks if each.low is None and each.value != 1]
    if candidates:
        most = max(candidates, key=gravity)
        if not settled:
            yield _difference(most, name, _NO_INTERVAL)
        else:
            yield _difference(most, name, _CHANCE if most.may_be_chance else ".")


def _difference(mark: Mark, name: Namer, ending: str) -> Claim:
    sentence = f"For {name(mark)}, {phrases.difference(mark, mark.setting, mark.against or '')}{ending}"
    return difference_claim(sentence, mark, name(mark))


def _loosest_cost(costs: Sequence[Mark], shown: Mark | None, name: Namer) -> Iterator[tuple[Claim, str]]:
    """Gives a claim and a next step, if an inconclusive figure may hide a larger cost than the one shown."""
    unsettled = [each for each in costs if each.outcome == "inconclusive" and (each.low or each.value >= 1)]
    # Beside a cost that is shown, a gain with no interval is not worth a sentence.
    loosest = min((each for each in unsettled if each.low or not shown), key=lambda each: each.low or 0, default=None)
    if loosest is None or (shown and (loosest.low or 0) >= (shown.low or 1)):
        return
    if loosest.low is None:
        yield _difference(loosest, name, _NO_INTERVAL), loosest.next_step
    elif loosest.low < 1:
        most = f"up to {bound}" if (bound := phrases.most_cost(loosest)) else "any amount"
        claim = f"for {name(loosest)}, {loosest.setting} may cost {most} against {loosest.against}"
        sentence = f"{'Others are too' if shown else 'Too'} noisy to tell: {claim}."
        yield unsettled_claim(sentence, loosest, name(loosest)), loosest.next_step


def _widest_difference(marks: Sequence[Mark], name: Namer) -> Iterator[tuple[Claim, str]]:
    """Yields a claim and a next step for the inconclusive figure that allows the largest slowdown."""
    unsettled = [each for each in marks if each.outcome == "inconclusive"]
    if loosest := min(unsettled, key=lambda each: each.low or 0, default=None):
        claim = f"for {name(loosest)}, {loosest.contrast} {'lies' if phrases.most_cost(loosest) else 'has'}"
        sentence = f"Too noisy to tell: {claim} {phrases.span(loosest)}."
        yield unsettled_claim(sentence, loosest, name(loosest)), loosest.next_step


def _worse_secondary(secondary: Sequence[Mark], among: Sequence[Mark]) -> Iterator[str]:
    if worst := _lowest(each for each in costs_among(secondary) if each.outcome == "slower"):
        yield f"Under {worst.setting}, {namer(among)(worst)} {phrases.change(worst, with_verb=True)}."


def _all_is_well(
    marks: Sequence[Mark], costs: Sequence[Mark], neutral: Sequence[Mark], name: Namer, worse_secondary: bool
) -> Claim | str:
    """Words the headline for when no figure shows a loss, and none leaves one open."""
    if not marks:
        return "There is nothing to compare."
    if not costs and not neutral:
        if idle := list_briefly(each.setting for each in marks if each.outcome == "changed nothing"):
            return f"{idle} changed nothing, so these results tell nothing of what a mitigation costs."
        return "These results compare a setting with itself, so they show only the machine's noise."
    margin = f"{100 * marks[0].margin:g}%"

    def below_margin(what: str, sentence: str) -> Claim:
        by_pair = groups_of([*costs, *neutral], lambda each: each.contrast)
        sides = list_briefly((spell_sides(own[0]) for own in by_pair), most=1)
        return Claim(sentence, KeyFigure(what, f"under {margin}", "in every case compared", sides))

    if neutral:
        pairs = list_briefly(each.contrast for each in neutral)
        return below_margin("Slowdown", f"No difference beyond {margin} was found for {pairs}.")
    if worse_secondary:
        sentence = f"No cost beyond {margin} was found in the primary metrics, but a secondary one is worse."
        return below_margin("Cost in the primary metrics", sentence)
    if gain := max((each for each in costs if each.outcome == "faster"), key=lambda each: each.value, default=None):
        return _difference(gain, name, ", though it is the more protected.")
    return below_margin("Cost", f"No cost beyond {margin} was found.")


def _tally(marks: Sequence[Mark], noun: str) -> Iterator[str]:
    """Counts the verdicts as the tables give them, which is against the baseline."""
    counted = [each for each in marks if each.relation != "control"]
    if len(counted) > 1:
        baselines = {each.against for each in counted}
        against = f" against {counted[0].against}" if len(baselines) == 1 else ""
        yield f"{count(len(counted), noun)}{against}: {spell_tally(tally_of(counted))}."
    if turned := [each for each in counted if each.against_protected and not each.is_noise]:
        baseline, weaker = (list_briefly(getattr(each, side) for each in turned) for side in ("against", "setting"))
        yield f"The baseline, {baseline}, is more protected than {weaker}, so any cost shows there as a gain."


def _clearest(marks: Iterable[Mark]) -> Mark | None:
    """Returns the largest of these costs. One that may be chance is chosen only if all may be."""
    return min(marks, key=lambda each: (each.may_be_chance, each.value), default=None)


def _lowest(marks: Iterable[Mark]) -> Mark | None:
    return min(marks, key=lambda each: each.value, default=None)
