"""Puts the statistics' facts into words, as warnings with advice, and groups warnings for every surface."""

import math
from collections.abc import Iterable, Iterator, Sequence

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import which
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.model import WarningGroup, Wording
from mitigauge.insight.answers.phrases import percent
from mitigauge.stats import facts
from mitigauge_core.protocol import Caution

_IN_ROUNDS = "Measure each setting in 5 or more rounds, applying it afresh each time, and record the round."
_QUERY_PLAN, _WORDINGS_QUOTED, _MOST_NAMED_APART = "query plan", 3, 50
# The caveat that follows from a circumstance that differs, where it is graver than differing_conditions.
_CONFOUNDING = {
    **dict.fromkeys(("kernel", "host's kernel"), "different_kernels"),
    **dict.fromkeys(("microcode", "host's microcode", "CPU", "tool version"), "different_versions"),
}


def explained(found: Iterable[facts.Fact]) -> tuple[tuple[Caution, ...], list[str]]:
    """Returns the warnings for these facts, and the codes of their caveats."""
    warnings: list[Caution] = []
    codes = []
    for fact in found:
        own = list(_reported(fact)) if isinstance(fact, facts.Reported) else [_warning(fact)]
        graver = _CONFOUNDING.get(fact.name) if isinstance(fact, facts.Differing) else None
        warnings += own
        codes += [graver or each.code for each in own]
    return tuple(dict.fromkeys(warnings)), codes


def grouped(general: Sequence[Caution], by_mark: Sequence[tuple[Mark, Sequence[Caution]]]) -> list[WarningGroup]:
    """Makes one group for each kind of warning and its advice, however many figures have it."""
    marks = [mark for mark, _ in by_mark]
    holders: dict[Caution, list[Mark]] = {each: [] for each in general}
    for mark, own in by_mark:
        for each in own:
            holders.setdefault(each, []).append(mark)
    name = namer(marks)

    def about(some: Sequence[Mark]) -> str:
        if len(some) == len(marks) > 1:
            return "every comparison"
        # Telling them from all the others takes a pass over those, which many warnings cannot each afford.
        if len(some) > 1:
            return which(some, marks, name) if len(holders) <= _MOST_NAMED_APART else count(len(some), "comparison")
        return name(some[0]) if some else ""

    return [
        WarningGroup(own[0].code, own[0].advice, [Wording(each.message, about(holders[each])) for each in own])
        for own in groups_of(holders, lambda each: (each.code, each.advice))
    ]


def name_trials(trials: facts.Trials) -> str:
    """Names trials by setting and round, such as "ssbd, round 3; off, rounds 1, 2"."""

    def rounds(own: list[tuple[str, int | None]]) -> str:
        numbers = ", ".join("unnumbered" if number is None else str(number) for _, number in own)
        if len(own) > 1:
            return f", rounds {numbers}"
        return "" if own[0][1] is None else f", round {numbers}"

    return "; ".join(own[0][0] + rounds(own) for own in groups_of(trials, lambda each: each[0]))


def _warning(fact: facts.Fact) -> Caution:
    warning = _about_samples(fact) or _about_circumstances(fact) or _about_factors(fact)
    assert warning is not None, fact
    return warning


def _about_samples(fact: facts.Fact) -> Caution | None:
    match fact:
        case facts.NoReplicates(needed, method):
            shortage = "only one value" if needed == 2 else f"fewer than the {needed} values that {method} needs"
            return Caution(
                "no_replicates", f"A setting has {shortage}, so noise cannot be told from effect.", _IN_ROUNDS
            )
        case facts.SingleTrial(aggregate):
            message = "A setting has a single trial, so samples stand in for trials and the interval may be too narrow."
            if aggregate != "mean":
                message += f" The ratio is of the {aggregate} samples; interval and verdict are of all samples."
            return Caution("single_trial", message, _IN_ROUNDS)
        case facts.PooledTrials(method):
            return Caution(
                "pooled_trials",
                f"{method} takes all samples as independent, so it may read noise between trials as effect.",
                "Use the default method for a verdict to rely on.",
            )
        case facts.Stalls(number, trials):
            return Caution(
                "stalled",
                f"No work was done in {count(number, 'sample')} ({name_trials(trials)}). They count as zero.",
                "Look at the workload's output. If the stall had another cause than the setting, exclude the trial.",
            )
        case facts.InvalidSamples(number, trials):
            return Caution(
                "invalid_samples",
                f"Set aside {count(number, 'sample')} that no ratio can be made of: zero, negative, missing or "
                f"infinite ({name_trials(trials)}).",
                "If a time is zero, give the workload more work. Otherwise look at its output for a failure.",
            )
        case facts.SkippedSamples(number, some_kept):
            message = f"Set aside the first {count(number, 'sample')} of each trial, as asked."
            if some_kept:
                message += " Trials with too few keep their last."
            return Caution("skipped_samples", message, "Count every sample to see whether that changes the answer.")
        case facts.SharedColdSample(lags):
            return Caution(
                "shared_cold_sample",
                f"Set aside the first sample of each trial, which was cold on both sides: it took {_longer(lags)}.",
                "The ratio is of warm work. If cold starts matter to you, count every sample.",
            )
        case facts.UnpairedTrials(trials, are_unlike):
            message = f"Left out the trials that have no partner in their round ({name_trials(trials)})."
            if are_unlike:
                message += " They lie far from the trials that count."
                return Caution("unlike_trials", message, "Find out what changed, and measure both settings again.")
            advice = "The other rounds still make a fair comparison. Add rounds if it is inconclusive."
            return Caution("unpaired_trials", message, advice)
        case facts.NotAsClaimed(protected, exposed):
            return Caution(
                "state_mismatch",
                f"{protected} should be more protected than {exposed}, but their observed states do not show that.",
                "Check that each setting was in force, and that each has its own state.",
            )
        case facts.CoarseTimer(step, unit):
            return Caution(
                "coarse_timer",
                f"Values come in steps of {f'{step:g} {unit}'.strip()}, which hides their scatter. "
                "The standard error was raised to one step.",
                "Give each sample more work, or report more digits.",
            )
        case facts.OutlyingTrial(trials, departure):
            size = f"{percent(abs(math.expm1(departure)))} {'above' if departure > 0 else 'below'}"
            return Caution(
                "outlying_trial",
                f"One trial ({name_trials(trials)}) lies {size} the others of its setting. It still counts.",
                "Find out what else the machine did then. If it was disturbed, exclude the trial; if not, add rounds.",
            )
        case facts.ColdFirstSample(lags, skipped):
            which_one = "first sample that counts" if skipped else "first sample"
            return Caution(
                "cold_first_sample",
                f"A trial's {which_one} took {_longer(lags)} than the later ones, for the same work.",
                f"Warm the workload up first, or set aside the first {count(skipped + 1, 'sample')} of each trial.",
            )
    return None


def _longer(lags: dict[str, float]) -> str:
    return " and ".join(f"{percent(math.expm1(lag))} longer under {name}" for name, lag in lags.items())


def _about_circumstances(fact: facts.Fact) -> Caution | None:
    match fact:
        case facts.ChangedNothing(setting, baseline):
            return Caution(
                "changed_nothing",
                f"{setting} changed nothing on this machine: its observed state equals that of {baseline}.",
                "The ratio is noise, and does not show that the mitigation is free.",
            )
        case facts.Differing(name, values):
            listed = ", ".join(f"{value} ({name_trials(trials)})" for value, trials in values.items())
            message = f"The {name} was not the same throughout: {listed}."
            if name == _QUERY_PLAN:
                advice = "The ratio includes the change of plan. Refresh the tables' statistics, and measure again."
                return Caution("differing_plan", message, advice)
            advice = "The ratio includes that difference. Unless it is what you are testing, remove it and run again."
            return Caution("differing_conditions", message, advice)
        case facts.DifferentTimes(earlier, later):
            return Caution(
                "different_times",
                f"{later} was measured later than {earlier}, so any drift in between is part of the ratio.",
                "Let the settings take turns, so that every round has a finished trial of each.",
            )
        case facts.SeveralDates(days):
            return Caution(
                "several_dates",
                f"The ratio pools {len(days)} dates, from {days[0]} to {days[-1]}.",
                "History shows each date by itself. For a limit or for advice, give only the newest rows.",
            )
        case facts.ContraryUnit(unit, better):
            return Caution(
                "contrary_unit",
                f"The results say that {better} is better, which is not usual for {unit}.",
                "If that is wrong, the ratio is upside down. Correct the results, and store them again.",
            )
        case facts.HostUnknown():
            return Caution(
                "host_unknown",
                "Guest mitigations only, host unknown: the host's own mitigations and neighbours were not observed.",
                "If the host is yours, run an agent there too, and name it on this machine's page.",
            )
    return None


def _about_factors(fact: facts.Fact) -> Caution | None:
    match fact:
        case facts.Inseparable(factors):
            message = f"These settings cannot separate {', '.join(factors)}, so they are reported together."
            return Caution("inseparable", message, "Measure settings that switch them one without the other.")
        case facts.UnplacedInteraction(pairs):
            named = "; ".join(" × ".join(pair) for pair in pairs)
            message = f"Two factors interact, and these settings cannot tell which: {named}."
            return Caution("unplaced_interaction", message, "Cross the two in a run of their own.")
        case facts.IdleFactor(machine, factor):
            message = f"On {machine}, {factor} was observed to be the same under every setting, so it has no estimate."
            return Caution("changed_nothing", message, "That does not show that it is free.")
        case facts.ObservedOtherwise(machine, setting, factor, level):
            message = f"On {machine}, {factor} was observed {level} under {setting}, which says otherwise."
            return Caution("observed_otherwise", message, "The estimates follow what was observed.")
        case facts.NoLevels(setting, names):
            message = f"{setting} gives no level for {', '.join(names)}, which others set both ways, so it is left out."
            return Caution("no_levels", message, "Give it on or off for each, even where that makes no difference.")
    return None


def _reported(fact: facts.Reported) -> Iterator[Caution]:
    """Merges the reported warnings of each kind into one, since their wording may vary by trial."""
    for own in groups_of(fact.cautions.items(), lambda each: (each[0].code, each[0].advice)):
        parts = [f"{each.message.rstrip('.')} ({name_trials(trials)})." for each, trials in own[:_WORDINGS_QUOTED]]
        if rest := tuple(dict.fromkeys(trial for _, trials in own[_WORDINGS_QUOTED:] for trial in trials)):
            parts.append(f"Likewise in {name_trials(rest)}.")
        yield Caution(own[0][0].code, " ".join(parts), own[0][0].advice)
