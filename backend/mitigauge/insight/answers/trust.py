"""Says how far a figure can be trusted: in one line for an answer, and in one look for a chart."""

from collections.abc import Collection

from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers.caveats import CONFOUNDERS, GAPS
from mitigauge.insight.answers.classes import is_microbenchmark
from mitigauge.insight.answers.labels import label_of
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.means import cases_in
from mitigauge.insight.answers.model import Trust

INCOMPLETE = Trust("weak", "Something that was asked for is missing, so do not decide on this yet.")
# With one of these, a figure is of the settings but less sure than its interval says.
_ROUGH = {
    "noisy_control": "a setting that was measured twice differed from itself",
    "many_machines": "among so many machines it may be chance",
    "no_replicates": "there are too few values for an interval",
    "single_trial": "it rests on a single trial",
    "runs_as_rounds": "its runs may all be of one boot",
    "unverified": "nothing shows that the settings were in force",
    "unlike_cases": "the machines did not all run the same cases",
}
# The interval allows for these, or they only say what the figure is of.
_ALLOWED_FOR = {
    *("staged", "extended", "time_budget", "precision_missed", "lost_trials", "unpaired_trials"),
    *("shared_cold_sample", "skipped_samples", "inseparable"),
}
_OF_MICROBENCHMARKS = " This is a microbenchmark, which overstates what an application sees."
_MOST_REASONS = 2


def trust_in(mark: Mark | None, other_codes: Collection[str]) -> Trust:
    """Judges a complete answer's figure, by its own mark if it has one, and by the other caveats that bear on it."""
    codes = [*(_codes_of(mark) if mark else ()), *other_codes]
    confounders = (text for code, text in CONFOUNDERS.items() if code in codes and code != "kernel_comparison")
    if confounder := next(confounders, None):
        return Trust("weak", confounder)
    if mark and mark.outcome == "inconclusive":
        why = "There are too few values to tell it from noise" if mark.low is None else "The results are too noisy"
        return Trust("weak", f"{why}, so do not decide on this yet.")
    is_micro = mark is not None and all(is_microbenchmark(each.workload) for each in cases_in(mark))
    reach = _OF_MICROBENCHMARKS if is_micro else ""
    if reasons := [text for code, text in _ROUGH.items() if code in codes]:
        return Trust("fair", f"Take it as a rough guide: {list_briefly(reasons[:_MOST_REASONS])}.{reach}")
    sound = f"Trials were repeated, and the settings were verified.{reach}"
    return Trust("solid", sound) if _ALLOWED_FOR.issuperset(codes) else Trust("fair", f"{sound} Mind the caveats.")


def doubts_about(mark: Mark) -> list[str]:
    """Lists, in a few words each, why a chart draws this mark as uncertain. A sure mark has none."""
    doubts = [label_of(code) for code in _codes_of(mark) if code in _ROUGH or code in GAPS or code in CONFOUNDERS]
    if mark.outcome == "changed nothing":
        return [mark.outcome, *doubts]
    if mark.outcome == "inconclusive":
        return list(dict.fromkeys([label_of("no_replicates") if mark.low is None else "too noisy", *doubts]))
    return doubts


def _codes_of(mark: Mark) -> list[str]:
    return [code for code in mark.caveats if code != "many_machines" or mark.may_be_chance]
