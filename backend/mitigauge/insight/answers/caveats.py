"""Lists the caveats that an answer can have, with what each says and how grave it is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.model import Caveat, RunCaveat

# With one of these, an answer is not complete.
GAPS = {
    "unmeasured_factor": "A factor could not be measured.",
    "unmeasured_machine": "A machine was not measured.",
    "unmeasured_setting": "A setting was not measured.",
    "missing_cases": "Some cases have no comparison.",
    "different_methods": "Some cases were measured by different methods, so they are not compared.",
    "cut_short": "The run did not finish.",
    "failed_files": "Some files could not be read.",
    "lost_files": "A file that is named like a setting is empty, packed, a link or in no known format.",
    "nothing_compared": "Nothing could be compared.",
    "no_estimate": "Some machines have no estimate.",
    "unknown_cost": "The cost on some machines is unknown.",
}
# With one of these, a figure may be of something other than the settings. Each has a cause, and what follows from it.
_CONFOUNDERS = {
    "stalled": ("the workload stalled", "some samples are zero, and they count"),
    "state_mismatch": ("an observed state contradicts its setting", "that setting may not have been in force"),
    "outside_setting": ("a daemon may have done the work", "the setting may not have reached it"),
    "unlike_commands": ("the runs were made by different commands", "the figure includes what those differ in"),
    "printed_errors": ("the benchmark printed errors", "the figure may include work that failed"),
    "capped_rate": ("the rate seems to have been capped", "equal rates do not show equal speed"),
    "several_dates": ("the figure pools dates that span over a week", "it may not hold for the newest"),
    "unlike_trials": ("trials with no partner differ widely from those that count", "something changed on the way"),
    "different_kernels": ("the trials ran under different kernels", "the figure includes all that those differ in"),
    "different_times": ("the sides were measured at different times", "the figure includes whatever else changed"),
    "different_versions": ("the microcode, the CPU, a tool or the workload changed", "the figure includes that change"),
    "differing_plan": ("a query's plan was not the same throughout", "the figure includes that change"),
    "kernel_comparison": ("this compares kernels", "it is not the cost of a mitigation"),
    "contrary_unit": ("the results and their unit disagree on which way is better", "the ratio may be upside down"),
    "assumed_direction": ("nothing says whether higher or lower is better", "the ratio may be upside down"),
}
CONFOUNDERS = {code: f"{cause[0].upper()}{cause[1:]}, so {effect}." for code, (cause, effect) in _CONFOUNDERS.items()}
_OTHERS = {
    "direction_unknown": "Which side is protected? Until that is known, the difference is not counted as a cost.",
    "changed_nothing": "A setting changed nothing, so its ratio is noise and does not show a mitigation to be free.",
    "noisy_control": "One setting, measured twice, differed from itself, so other differences may be noise too.",
    "many_machines": "A verdict holds for its machine alone, but among so many machines it may be chance. "
    "Measure that machine again by itself.",
    "unlike_cases": "Some figures are of other cases or settings than the rest, so they cannot be ranked.",
    "undated": "An import with no date may be of any age.",
    "no_replicates": "There are too few values for an interval, so noise cannot be told from effect.",
    "single_trial": "Samples of a single trial stand in for trials, so an interval may be too narrow.",
    "runs_as_rounds": "Each run counts as a round. If the runs shared one boot, an interval may be too narrow.",
    "doubtful_row": "A row of a table is not read as a plain sample.",
    "doubtful_column": "What a column of a table means was guessed.",
    "unread_column": "A column of a table was left out.",
    "unread_table": "A table was left out.",
    "labelled_settings": "The settings were read from labels in a log.",
    "labelled_runs": "Runs under different labels were kept apart.",
    "differing_commands": "Runs of different commands were kept apart.",
    "possible_labels": "Runs were pooled that may stand under different labels.",
    "unlike_sections": "Runs were pooled that may be of different tests.",
    "unplaced_commands": "Runs were pooled that may come from different commands.",
    "wrapped_lines": "A log was wrapped, so figures may be missing.",
    "unreadable_text": "A part of a log could not be read.",
    "cut_state": "A line of a state may have lost its end.",
    "other_output": "A file holds other output, which was not read.",
    "imported_before": "Another run holds some of these files too.",
    "identical_files": "Some files may be copies of others.",
    "rate_limited": "The load was sent at a set rate, so its throughput shows only that rate.",
    "fixed_rate": "The load was sent at a set rate, so its throughput shows only that rate.",
    "request_errors": "Some requests failed.",
    "doubtful_parameter": "A column may split the rows by mistake.",
    "read_as_wide": "Each column of a table was read as a case.",
    "unread_section": "A section of a report was not read.",
    "unread_metric": "A figure of a report was not read.",
    "pooled_trials": "ministat pools all trials, so it may read noise between them as effect.",
    "unverified": "No observed state shows that the settings were in force.",
    "host_unknown": "The machine is a guest, and its host's mitigations were not observed.",
    "invalid_samples": "Samples that can make no ratio were set aside.",
    "skipped_samples": "First samples were set aside, as asked.",
    "shared_cold_sample": "Cold first samples that both sides share were set aside, so the figure is of warm work.",
    "unpaired_trials": "Trials with no partner in their round were left out.",
    "outlying_trial": "A trial lies far from the others of its setting.",
    "cold_first_sample": "First samples were slower than later ones.",
    "coarse_timer": "A coarse timer limits the precision.",
    "differing_conditions": "A condition was not the same in all trials.",
    "busy_machine": "Other programs kept the machine busy.",
    "steal_time": "The hypervisor took CPU time.",
    "governor": "The CPU governor varied the clock speed.",
    "throttled": "The CPU slowed down because of heat.",
    "on_battery": "The machine ran on battery.",
    "generator_bound": "The load generator, and not the server, may have been the limit.",
    "cached_direct_io": "ZFS may have served direct I/O from its cache, so those cases need not show the disk.",
    "inseparable": "Some factors were never switched apart, so they share one figure.",
    "unplaced_interaction": "Two factors interact, and the data cannot tell which.",
    "excluded_trial": "A person excluded a trial.",
    "failed_runs": "Some runs of the benchmark failed, and gave no sample.",
    "extended": "Rounds were added to the finished run, so its tests are stricter and its intervals wider.",
    "staged": "The data decided when the run ended, so its intervals are wider and its tests stricter.",
}
_SENTENCES = GAPS | CONFOUNDERS | _OTHERS
_WORDED_WHERE_THEY_ARISE = ("gap_elsewhere", "time_budget", "precision_missed", "lost_trials")
_RANKS = {code: rank for rank, code in enumerate([*GAPS, *_WORDED_WHERE_THEY_ARISE, *CONFOUNDERS, *_OTHERS])}
_MOST_NAMED, _LONGEST_REASON = 6, 300


def caveats_of(marks: Sequence[Mark], run_caveats: Sequence[RunCaveat] = ()) -> list[Caveat]:
    """Makes one caveat for each code that a mark or the run has, the gravest first."""
    machines = {each.machine for each in marks} | {each.machine for each in run_caveats}
    several = len(machines - {None}) > 1
    messages = {own[0].code: _of_run(own, several) for own in groups_of(run_caveats, lambda each: each.code)}
    affected: dict[str, list[Mark]] = {}
    for mark in marks:
        for code in mark.caveats:
            # Where there is no interval, none can be too narrow.
            if code != "single_trial" or "no_replicates" not in mark.caveats:
                affected.setdefault(code, []).append(mark)
    for code, own in affected.items():
        if code not in messages:
            messages[code] = sentence_for(code) + (f" This holds for {some}." if (some := which(own, marks)) else "")
    ordered = sorted(messages, key=lambda code: _RANKS.get(code, len(_RANKS)))
    return [Caveat(code, messages[code], code in GAPS) for code in ordered]


def sentence_for(code: str) -> str:
    """Returns a caveat's sentence. It makes one up for an unknown code, as agents and formats may bring their own."""
    return _SENTENCES.get(code) or f"The run's warnings include “{code.replace('_', ' ')}”."


def objection(caveats: Sequence[Caveat]) -> str:
    """Returns the sentence that must follow a reassurance if a figure is confounded, and else nothing."""
    codes = (each.code for each in caveats if each.code in _CONFOUNDERS and each.code != "kernel_comparison")
    return next((f" But {_CONFOUNDERS[code][0]}." for code in codes), "")


def is_a_loss(caveat: RunCaveat) -> bool:
    """Says whether the caveat is a gap beyond its own run too. A run of one setting has lost nothing."""
    return caveat.code in GAPS and caveat.code != "nothing_compared"


def which(some: Sequence[Mark], among: Sequence[Mark], name: Callable[[Mark], str] | None = None) -> str:
    """Names some of the marks by what sets them apart: their settings, machines, workloads or else their cases.

    It returns nothing if they are all of the marks.
    """
    if len(some) == len(among):
        return ""
    for kind in ("contrast", "machine", "workload"):
        names = dict.fromkeys(getattr(each, kind) for each in some)
        if all(names) and sum(getattr(each, kind) in names for each in among) == len(some):
            return list_briefly(names)
    return list_briefly(map(name or namer(among), some))


def concerning(
    run_caveats: Iterable[RunCaveat],
    machine: str | None = None,
    settings: Sequence[str | None] = (),
    workloads: Sequence[str] = (),
) -> list[RunCaveat]:
    """Picks the caveats that bear on this part of a run. An argument that is left empty stands for all.

    A gap in another workload leaves this part complete. It is named all the same, since a setting is chosen for a whole
    machine.
    """
    found = []
    for each in run_caveats:
        if (machine and each.machine not in (None, machine)) or (settings and each.setting not in (None, *settings)):
            continue
        if not workloads or each.workload is None or each.workload in workloads:
            found.append(each)
        elif is_a_loss(each):
            text = f"Outside what is counted here, {each.text}"
            found.append(replace(each, code="gap_elsewhere", text=text, workload=None))
    return found


def _of_run(alike: Sequence[RunCaveat], name_machines: bool) -> str:
    """Joins the run's caveats of one code into one message, with their reasons."""
    groups = groups_of(alike, lambda each: each.text)
    sentences, quoted = [], set()
    for own in groups[:_MOST_NAMED]:
        machines = list_briefly(each.machine for each in own if each.machine) if name_machines else ""
        sentences.append(f"{own[0].text} (on {machines})." if machines else f"{own[0].text}.")
        if (reason := next((each.reason for each in own if each.reason), "")) and reason not in quoted:
            quoted.add(reason)
            sentences.append(_as_sentence(reason))
    if len(groups) > _MOST_NAMED:
        sentences.append(f"There are {len(groups) - _MOST_NAMED:,} more like these.")
    return " ".join(sentences)


def _as_sentence(reason: str) -> str:
    flat = " ".join(reason.split())
    return f"{flat[:_LONGEST_REASON]}…" if len(flat) > _LONGEST_REASON else f"{flat.rstrip('.')}."
