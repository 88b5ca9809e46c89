"""Chooses among measured settings, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mitigauge.base.spelling import list_briefly
from mitigauge.control.coverage.vectors import CLOSED_BY_STIBP, USES, Use
from mitigauge.insight.advice.exposure import Exposure, count_openings
from mitigauge.insight.advice.performance import Performance

# A smaller gain is not worth any risk.
LEAST_GAIN = 0.02
_NO_ADVICE = "No setting can be recommended from this run."


@dataclass(frozen=True)
class Candidate:
    setting: str
    # How the applications perform against the reference. None for the reference itself, or if a case is missing.
    performance: Performance | None
    verified: bool
    exposures: list[Exposure]
    # The exposures that matter for this use.
    gaps: list[Exposure]
    covers: bool
    # The mitigation arguments and the kernel that were observed.
    arguments: str | None
    kernel: str | None
    # Instructions for whatever else it switches, such as runtime knobs.
    other_switches: list[str]
    # Why it cannot be recommended, however fast it is.
    obstacle: str | None = None

    @property
    def ratio(self) -> float:
        return self.performance.ratio if self.performance else 1.0

    @property
    def recipe(self) -> tuple[object, ...]:
        """Gives all that the advice can say about this setting. Two settings with one recipe cannot be told apart."""
        return self.arguments, self.other_switches, self.exposures

    @property
    def openings(self) -> int:
        return count_openings(self.exposures)


@dataclass(frozen=True)
class Recommendation:
    headline: str
    reasons: list[str] = field(default_factory=list)
    cheapest: str | None = None
    recommended: str | None = None


def choose(reference: Candidate, others: Sequence[Candidate], use: Use, is_complete: bool = True) -> Recommendation:
    covering = [each for each in (reference, *others) if each.covers]
    shortfall = list(_shortfall(reference, use, bool(covering)))
    if not covering:
        return Recommendation(f"No measured setting is shown to cover {USES[use]}.", shortfall)
    if not is_complete:
        return Recommendation(
            _NO_ADVICE, [*shortfall, "Measure what is missing, or ask about the workloads that are whole."]
        )

    eligible = [each for each in covering if not each.obstacle]
    eligible = [each for each in eligible if each.performance or each is reference] or eligible
    # The setting to fall back on. Any other must be shown to be faster than this one.
    safe = reference if reference.covers else min(eligible, key=lambda each: (each.openings, -each.ratio), default=None)
    worthwhile = [each for each in eligible if safe and _is_worth_it(each, safe)]
    obstacles = list(dict.fromkeys(each.obstacle for each in (reference, *others) if each.obstacle))
    if safe is None or safe.obstacle or (obstacles and safe is reference and not worthwhile):
        return Recommendation(_NO_ADVICE, [*shortfall, *obstacles[:3]])

    cheapest = max(eligible, key=lambda each: each.ratio)
    if safe is reference and not worthwhile:
        return Recommendation(
            f"Keep {reference.setting}.", [_why_keep(reference, eligible)], cheapest.setting, reference.setting
        )
    best = max((each.ratio for each in worthwhile), default=0)
    near = (each for each in worthwhile if each.ratio * (1 + LEAST_GAIN) >= best)
    chosen = min(near, key=lambda each: (each.openings, -each.ratio), default=safe)
    reasons = list(shortfall)
    if chosen.ratio < cheapest.ratio:
        why = f"gains under {LEAST_GAIN:.0%} more" if cheapest in worthwhile else "is not shown to gain"
        reasons.append(f"{cheapest.setting} measured faster still, but {why}.")
    if chosen.exposures:
        reasons.append(f"It leaves open what this use does not need closed: {_titles(chosen.exposures)}.")
    return Recommendation(
        f"For {USES[use]}, {chosen.setting} is the setting to take.", reasons, cheapest.setting, chosen.setting
    )


def _is_worth_it(candidate: Candidate, safe: Candidate) -> bool:
    """Says whether the candidate is shown to be so much faster than `safe` that its risk is worth taking.

    The best of many looks better than it is, so the gain must hold at the far end of a widened interval. A single
    trial's interval does not show how two boots differ, so it never justifies a risk.
    """
    found = candidate.performance
    if found is None or found.least is None or found.single_trial or found.outcome == "changed nothing":
        return False
    # Its gain would come from something that the advice cannot name.
    if candidate.recipe == safe.recipe:
        return False
    to_beat = safe.performance.most if safe.performance else 1.0
    return to_beat is not None and found.least > to_beat and found.ratio >= safe.ratio * (1 + LEAST_GAIN)


def _why_keep(reference: Candidate, covering: Sequence[Candidate]) -> str:
    weaker = [each for each in covering if each.openings > reference.openings]
    found = [(each.setting, each.performance) for each in weaker if each.performance]
    found = [(name, each) for name, each in found if each.outcome != "changed nothing"]
    if not found:
        return "It covers this use, and no weaker setting that does is shown to make an application faster."
    if all(each.most and each.most <= 1 + LEAST_GAIN and not each.single_trial for _, each in found):
        return f"No setting that covers this use gains over {LEAST_GAIN:.0%}: too little to be worth any risk."
    name, best = max(found, key=lambda each: each[1].ratio)
    if best.least and best.least > 1 and not best.single_trial:
        return f"The cheapest, {name}, gains under {LEAST_GAIN:.0%}: too little to be worth any risk."
    return f"No gain is clear enough to take a risk for. More rounds of {name} and {reference.setting} may show one."


def _shortfall(reference: Candidate, use: Use, another_covers: bool) -> Iterator[str]:
    """Says why the reference setting does not cover this use, and what might."""
    if not reference.verified:
        yield f"No state was observed under {reference.setting}, so it counts as exposed."
    elif reference.gaps:
        yield f"{reference.setting} is not enough for {USES[use]}: it leaves open {_titles(reference.gaps)}."
        across = [each for each in reference.gaps if "cross-thread" in each.vectors]
        if not another_covers and across:
            yield _against_siblings(across)
        if not another_covers and any(each.vectors != ["cross-thread"] for each in reference.gaps):
            yield "What no setting closes may need newer microcode, a newer kernel, or a change on the host."


def _against_siblings(gaps: Sequence[Exposure]) -> str:
    """Says what would close these attacks between sibling threads."""
    if any(each.depends_on_host_smt for each in gaps):
        return "Only its host can keep others off this guest's sibling threads. Measure with the host's SMT off."
    if all(each.name in CLOSED_BY_STIBP for each in gaps):
        return "These attacks between sibling threads end with STIBP or with SMT off. Measure stibp-always, or nosmt."
    return "Attacks between sibling threads end only with SMT off. Measure nosmt, or smt-off."


def _titles(exposures: Sequence[Exposure]) -> str:
    return list_briefly((each.title_and_place for each in exposures), most=5)
