"""Says how far a figure can be trusted: in one line for an answer, and in one look for a chart."""

from collections.abc import Collection

from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers.caveats import CONFOUNDERS, GAPS
from mitigauge.insight.answers.labels import label_of
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.means import is_of_microbenchmarks
from mitigauge.insight.answers.model import Trust

INCOMPLETE = Trust("weak", "Something that was asked for is missing. Measure it before you decide.")
# With one of these, a figure is of the settings, but its interval does not say how sure it is.
_UNSURE = {
    "noisy_control": "A setting that was measured twice differed from itself, so this may be noise too.",
    "many_machines": "Among so many machines this may be chance. Measure that one again.",
    "no_replicates": "Some of it rests on too few values for an interval. Measure more rounds.",
    "single_trial": "It rests on a single trial, so its range may be far too narrow. Measure more rounds.",
}
# With one of these, a figure is only a rough guide.
_ROUGH = {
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
_DOUBTS = {*_UNSURE, *_ROUGH, *GAPS, *CONFOUNDERS}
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
    reach = _OF_MICROBENCHMARKS if mark and is_of_microbenchmarks(mark) else ""
    if unsure := next((text for code, text in _UNSURE.items() if code in codes), None):
        return Trust("weak", unsure + reach)
    reasons = ["its range is wide"] if mark and _is_wide(mark) else []
    if reasons := [*reasons, *(text for code, text in _ROUGH.items() if code in codes)]:
        return Trust("fair", f"Take it as a rough guide: {list_briefly(reasons[:_MOST_REASONS])}.{reach}")
    sound = f"Trials were repeated, and the settings were verified.{reach}"
    return Trust("solid", sound) if _ALLOWED_FOR.issuperset(codes) else Trust("fair", f"{sound} Mind the caveats.")


def doubts_about(mark: Mark) -> list[str]:
    """Lists, in a few words each, why a chart draws this mark as uncertain. A sure mark has none."""
    doubts = [label_of(code) for code in _codes_of(mark) if code in _DOUBTS]
    if mark.outcome == "changed nothing":
        return [mark.outcome, *doubts]
    if mark.outcome == "inconclusive":
        return list(dict.fromkeys([label_of("no_replicates") if mark.low is None else "too noisy", *doubts]))
    return doubts


def _is_wide(mark: Mark) -> bool:
    """Says whether the far end of the interval is over twice as far from no difference as the near end."""
    near, far = sorted(abs(1 - (end or 1)) for end in (mark.low, mark.high))
    return far > 2 * near


def _codes_of(mark: Mark) -> list[str]:
    return [code for code in mark.caveats if code != "many_machines" or mark.may_be_chance]
