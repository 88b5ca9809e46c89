"""Words what to expect of a run on one machine: its time, its precision and its method."""

from decimal import ROUND_UP

from mitigauge.base.spelling import count, list_briefly, spell_duration
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.insight.answers.phrases import percent
from mitigauge.insight.previews.outlook import Outlook, Span
from mitigauge.insight.previews.schemas import ExpectedInterval, Summary
from mitigauge.stats.model import MAX_ROUNDS

_MOST_WORKLOADS_NAMED = 5


def summary_of(request: NewRun, plan: MachinePlan, outlook: Outlook) -> Summary:
    return Summary(
        time=" ".join(_time(request, outlook)),
        precision=" ".join(_precision(request, plan, outlook)),
        method=_method(plan),
    )


def _time(request: NewRun, outlook: Outlook) -> list[str]:
    first, expected, most = outlook.first, outlook.expected, outlook.most
    if request.find_costs:
        said = [f"About {spell_duration(first.seconds)} for the first stage. The results decide what follows."]
    elif most and expected and expected.rounds < most.rounds:
        said = [f"Probably {_spell(expected)}, and at most {_spell_most(most)}."]
    elif most and expected:
        said = [f"Probably {_spell(most)}, which is the most allowed."]
    elif most:
        least = f"{spell_duration(first.least_seconds)} for {count(first.least_rounds, 'round')}"
        said = [f"At least {least}, and at most {_spell_most(most)}, as the noise decides."]
    else:
        said = [f"About {_spell(first)}."]
    whole = most or first
    if whole.least_seconds < whole.seconds or whole.least_rounds < whole.rounds:
        said.append("Later trials are made as short as the first ones show to be enough.")
    if request.time_seconds and first.rounds == MAX_ROUNDS:
        said.append("A run may have no more rounds than that.")
    if outlook.guessed:
        said.append("That is a guess until this machine has run these workloads.")
    return said


def _spell(span: Span) -> str:
    if span.least_rounds < span.rounds:
        return f"{spell_duration(span.seconds)} for {span.least_rounds} to {span.rounds} rounds"
    times = dict.fromkeys(map(spell_duration, (span.least_seconds, span.seconds)))
    return f"{' to '.join(times)} for {count(span.rounds, 'round')}"


def _spell_most(span: Span) -> str:
    return f"{spell_duration(span.seconds)} for {count(span.rounds, 'round')}"


def _precision(request: NewRun, plan: MachinePlan, outlook: Outlook) -> list[str]:
    if request.find_costs:
        return ["It cannot be known beforehand, since the results decide which factors get more trials."]
    if len({trial.setting for trial in plan.trials}) == 1:
        return ["There will be no interval, since only one setting is measured."]
    if (outlook.most or outlook.first).rounds == 1:
        return ["One round cannot show the noise between trials."]
    known = [each for each in outlook.intervals if each.widest is not None]
    unknown = list_briefly(each.workload for each in outlook.intervals if each.widest is None)
    said = []
    if request.until:
        beyond = list_briefly(each.workload for each in known if (each.widest or 0) > request.until)
        doubt = f", which {beyond} may not reach in the rounds allowed" if beyond else ""
        said.append(f"It aims at ±{100 * request.until:g}%{doubt}.")
    if known:
        said.append(f"By this machine's earlier runs, four intervals in five will be within {_reaches(known)}.")
        if outlook.may_shorten:
            said.append("That holds for trials at full length. If later ones are shorter, the intervals may be wider.")
    if unknown:
        said.append(f"It is not known yet how noisy {unknown} will be on this machine, when measured in this way.")
    return said


def _reaches(intervals: list[ExpectedInterval]) -> str:
    """Lists the workloads with their reaches, the noisiest first. They are rounded up, so as to promise no more."""

    def spell(name: str) -> str:
        own = [each for each in intervals if each.workload == name]
        ends = min(each.narrowest or 0 for each in own), max(each.widest or 0 for each in own)
        return f"{' to '.join(dict.fromkeys(f'±{percent(end, ROUND_UP)}' for end in ends))} for {name}"

    noisiest_first = sorted(intervals, key=lambda each: -(each.widest or 0))
    return list_briefly((spell(each.workload) for each in noisiest_first), _MOST_WORKLOADS_NAMED)


def _method(plan: MachinePlan) -> str:
    in_blocks = [each.name for each, method in zip(plan.workloads, plan.methods, strict=True) if not method.sliced]
    if len(in_blocks) == len(plan.workloads):
        why = ", since the settings change the machine" if plan.switchings.disrupts else ""
        return f"Each trial is one long block{why}."
    if not in_blocks:
        return "The settings take turns in slices, so that they meet the same noise."
    in_slices = {each.name for each, method in zip(plan.workloads, plan.methods, strict=True) if method.sliced}
    names = list_briefly(f"part of {name}" if name in in_slices else name for name in in_blocks)
    return f"The settings take turns in slices, but in long blocks for {names}."
