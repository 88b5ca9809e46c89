"""Says which factor costs what."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.claims import Claim
from mitigauge.insight.answers.gaps import Asked, Gaps
from mitigauge.insight.answers.marks import Mark, basic_caveats, leading
from mitigauge.insight.answers.model import (
    Answer,
    AttributionFinding,
    AttributionFindings,
    EffectFinding,
    KeyFigure,
    RunCaveat,
    WaterfallFinding,
)
from mitigauge.insight.answers.options import check_options
from mitigauge.insight.answers.titles import title_of
from mitigauge.insight.answers.warnings import explained, grouped
from mitigauge.stats import facts
from mitigauge.stats.attribution.attribute import attribute
from mitigauge.stats.attribution.model import Attribution, AttributionFigures, Effect, Waterfall, name_levels
from mitigauge.stats.comparison.compare import pairs_of
from mitigauge.stats.model import Observation, Options
from mitigauge_core.protocol import Caution

NO_FACTORS = Caution(
    "no_factors",
    "No metric was measured under settings that differ in a factor.",
    "Give the settings factor levels: columns such as factor.pti in a CSV, or [settings.NAME.factors] in a manifest.",
)
_NOTHING_ASKED, _DEFAULTS = Asked(), Options()


def attribution_findings(
    observations: Sequence[Observation],
    baseline: str | None = None,
    options: Options = _DEFAULTS,
    asked: Asked = _NOTHING_ASKED,
) -> AttributionFindings:
    check_options(options)
    found = attribute(observations, baseline, options, asked.stopping, asked.known_noise)
    leftovers: list[facts.Leftover] = []
    if observations:
        _, leftovers = pairs_of(observations, baseline or observations[0].setting, options)
    gaps = Gaps(asked, observations, leftovers)
    run_caveats = [*gaps.unmeasured_factors(), *_about_levels(found.facts), *gaps.caveats()]
    attributions = [_worded(each, options.margin) for each in found.attributions]
    warnings = [*explained(found.facts)[0], *gaps.warnings()]
    if not attributions:
        warnings.append(NO_FACTORS)
    return AttributionFindings(
        answer=attribution_answer(attributions, run_caveats),
        attributions=attributions,
        run_caveats=run_caveats,
        warnings=warnings,
        warning_groups=grouped(warnings, [(case_mark(each), each.warnings) for each in attributions]),
    )


def attribution_answer(
    attributions: Sequence[AttributionFinding],
    run_caveats: Sequence[RunCaveat],
    chosen: AttributionFinding | None = None,
) -> Answer:
    """Makes the answer about the chosen case, or else about the one with the largest cost."""
    if not attributions:
        return answer_with(
            (), run_caveats, reassurances=["Nothing can be attributed to a factor."], details=[NO_FACTORS.message]
        )
    chosen = chosen or costliest(attributions)
    marks = list(map(case_mark, attributions))
    among = leading(marks) if chosen.primary else marks
    case, largest = namer(among)(case_mark(chosen)), next(iter(costs_of(chosen)), None)
    details = list(_others(chosen, largest))
    if largest is None:
        return answer_with(among, run_caveats, reassurances=[_nothing_shown(chosen, case)], details=details)
    single = (each for each in chosen.effects if each.kind != "interaction" and each is not largest)
    rivals = [each.name for each in single if (each.ci_low or 0) < (largest.ci_high or 1)]
    is_partial = any(each.code == "unmeasured_factor" for each in run_caveats)
    claim = "has the largest cost shown" if rivals or is_partial else "costs the most"
    subject = largest.name + (", which the data cannot separate," if largest.kind == "together" else "")
    mark = effect_mark(chosen, largest)
    figure = KeyFigure(
        f"Cost: {case}", *phrases.cost_apart(mark), f"“{title_of(largest.name)}” against the same without it"
    )
    headline = Claim(f"{subject} {claim}: {phrases.cost(mark)} for {case}.", figure, mark)
    doubt = [f"{list_briefly(rivals)} may cost as much."] if rivals else []
    return answer_with(among, run_caveats, findings=[headline], details=doubt, background=details)


def costliest(attributions: Sequence[AttributionFinding]) -> AttributionFinding:
    """Returns the primary case with the largest proven cost, or else with the largest that is not ruled out."""

    def rank(own: AttributionFinding) -> tuple[bool, float, float]:
        shown = min((each.ratio for each in costs_of(own)), default=1.0)
        return not own.primary, shown, min(each.ci_low or 0 for each in own.effects)

    return min(attributions, key=rank)


def costs_of(attribution: AttributionFinding) -> list[EffectFinding]:
    """Lists the effects that are proven costs, the largest first. Interactions do not count."""
    return [each for each in attribution.effects if each.verdict == "slower" and each.kind != "interaction"]


def case_mark(attribution: AttributionFinding) -> Mark:
    """Makes a mark that stands for the case and carries its caveats. It has no figure of its own."""
    return _bare_mark(attribution, attribution.caveats)


def effect_mark(attribution: AttributionFinding, effect: Effect) -> Mark:
    against = "no interaction" if effect.kind == "interaction" else "without"
    return replace(_with_figure(case_mark(attribution), effect), setting=effect.name, against=against)


def total_mark(attribution: AttributionFinding, waterfall: Waterfall) -> Mark:
    mark = replace(_with_figure(case_mark(attribution), waterfall), setting=waterfall.end, against=waterfall.start)
    return mark.with_caveat("single_trial") if waterfall.single_trial else mark


def _bare_mark(attribution: AttributionFigures, caveats: tuple[str, ...]) -> Mark:
    return Mark(
        **attribution.case_fields(),
        primary=attribution.primary,
        setting="",
        against="",
        value=1,
        low=None,
        high=None,
        caveats=caveats,
    )


def _with_figure(mark: Mark, figure: Effect | Waterfall) -> Mark:
    return replace(mark, value=figure.ratio, low=figure.ci_low, high=figure.ci_high, outcome=figure.verdict)


def _worded(attribution: Attribution, margin: float) -> AttributionFinding:
    warnings, codes = explained(attribution.facts)
    caveats = tuple(dict.fromkeys([*basic_caveats(attribution.verified, attribution.single_trial), *codes]))
    mark, total = replace(_bare_mark(attribution, caveats), margin=margin), attribution.waterfall
    return AttributionFinding(
        **{field.name: getattr(attribution, field.name) for field in fields(AttributionFigures)},
        effects=[EffectFinding(**vars(each), finding=_with_figure(mark, each).finding) for each in attribution.effects],
        waterfall=WaterfallFinding(**vars(total), finding=_with_figure(mark, total).finding) if total else None,
        caveats=caveats,
        warnings=list(warnings),
    )


def _about_levels(found: Sequence[facts.Fact]) -> Iterator[RunCaveat]:
    for fact in found:
        match fact:
            case facts.IdleFactor(machine, factor):
                why = "It was observed to be the same under every setting."
                yield RunCaveat("unmeasured_factor", f"{factor} could not be measured", machine, reason=why)
            case facts.NoLevels(setting, factors):
                text = f"{setting} is left out, since it gives no level for {list_briefly(factors)}"
                yield RunCaveat("no_levels", text, setting=setting)
            case facts.ObservedOtherwise(machine, setting, factor, level):
                text = f"{factor} was observed {level} under {setting}, which says otherwise"
                yield RunCaveat("observed_otherwise", text, machine, setting)


def _nothing_shown(attribution: AttributionFinding, case: str) -> str:
    if any(each.verdict == "inconclusive" and each.kind != "interaction" for each in attribution.effects):
        return f"Too noisy to tell which factor costs {case} anything."
    return f"No factor costs {case} anything that could be measured."


def _others(attribution: AttributionFinding, largest: Effect | None) -> Iterator[str]:
    """Yields the sentences about everything but the largest cost."""
    costs = costs_of(attribution)
    for each in attribution.effects:
        if each in costs and each is not largest:
            yield f"{each.name} costs {phrases.cost(effect_mark(attribution, each))}."
        elif each.verdict in ("slower", "faster") and each is not largest:
            beyond = ", beyond what the two do apart" if each.kind == "interaction" else ""
            yield f"With {each.name}, it {phrases.change(effect_mark(attribution, each), with_verb=True)}{beyond}."
    unsettled = [each for each in attribution.effects if each.verdict == "inconclusive" and each.kind != "interaction"]
    if unsettled:
        bounds = (f"{each.name} ({phrases.cost_bound(effect_mark(attribution, each))})" for each in unsettled)
        yield f"Inconclusive: {list_briefly(bounds, most=8)}."
    for each in attribution.effects:
        if each.along_with:
            yield f"The figure for {each.name} includes what switched with it: {', '.join(each.along_with)}."
    conditional = [each for each in attribution.effects if each.given]
    if len(conditional) > 2:
        yield "Each factor was switched under only one level of some others, and may cost more or less under the other."
    else:
        yield from (f"{each.name} was switched only with {name_levels(each.given)}." for each in conditional)
