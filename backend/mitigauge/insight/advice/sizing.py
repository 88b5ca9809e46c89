"""Works out from one run how many machines a fleet needs under another setting."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly
from mitigauge.insight.advice.capacity import (
    ASSUMPTIONS,
    WITH_PINNING,
    WITH_SMT,
    MachinesNeeded,
    Range,
    need_after,
    utilisation_without_smt,
)
from mitigauge.insight.advice.measured import machine_of, measured_settings, usual_setting
from mitigauge.insight.advice.performance import Measurements, Performance, Publish, measurements_of
from mitigauge.insight.advice.schemas import Capacity, WorkloadShare
from mitigauge.insight.advice.worse import worse_metrics
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.caveats import GAPS, concerning
from mitigauge.insight.answers.claims import Claim
from mitigauge.insight.answers.marks import Mark, leading
from mitigauge.insight.answers.means import mean_mark
from mitigauge.insight.answers.model import Caveat, KeyFigure
from mitigauge.insight.answers.titles import titles_of
from mitigauge.store.models.runs import FrozenSetting, Run
from mitigauge.store.results.methods import methods_in
from mitigauge_core.errors import unknown_name


def mean_by_workload(found: Measurements, setting: str) -> dict[str, Mark]:
    own = leading([each for each in found.marks if each.setting == setting])
    return {marks[0].workload: mean_mark(marks) for marks in groups_of(own, lambda each: each.workload)}


def usual_mix(workloads: Collection[str], microbenchmarks: Sequence[str]) -> dict[str, float]:
    """Gives the applications equal shares. A microbenchmark gets a share only where there is nothing else."""
    has_application = any(name not in microbenchmarks for name in workloads)
    return {name: 0.0 if has_application and name in microbenchmarks else 1.0 for name in workloads}


def read_mix(words: Sequence[str]) -> dict[str, float]:
    """Reads each workload's share from words such as `pgbench=70` or `pgbench=70%`."""
    mix: dict[str, float] = {}
    for word in words:
        name, _, share = (part.strip() for part in word.rpartition("="))
        try:
            number = float(share.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not name or not 0 <= number <= 1e9:
            raise UserError(
                f"A share of the mix is a workload and a number from 0 up, such as pgbench=70, not {word!r}."
            )
        if name in mix:
            raise UserError(f"The mix names {name} twice.")
        mix[name] = number
    return mix


def capacity_of(
    db: Session,
    run: Run,
    setting: str,
    machines: int,
    utilisation: float,
    mix: Mapping[str, float],
    machine: str | None = None,
    baseline: str | None = None,
    publish: Publish = list,
) -> Capacity:
    """Works out what changing from `baseline` to `setting` does to a fleet of `machines` at this peak utilisation.

    The answer is incomplete if anything is missing from a workload that the mix names, or from any if it names none.
    """
    machine = machine_of(run, machine)
    measured = {each.name: each for each in measured_settings(db, run, machine)}
    for name in filter(None, (setting or " ", baseline)):
        if name not in measured:
            raise UserError(unknown_name("setting", name, measured, f" measured on {machine}"))
    baseline = baseline or usual_setting(run, list(measured.values())).name
    if setting == baseline:
        raise UserError(f"Capacity starts from {baseline}. Name another setting, or another baseline to start from.")
    found = measurements_of(db, run, machine, baseline)
    means = mean_by_workload(found, setting)
    if not means:
        raise UserError(f"Nothing on {machine} compares {setting} with {baseline}. Name another setting or baseline.")
    if unknown := [name for name, share in mix.items() if name not in (means if share else run.workloads)]:
        raise UserError(unknown_name("workload", unknown[0], means, f" measured under both settings on {machine}"))
    run_caveats = concerning(found.run_caveats, settings=(baseline, setting), workloads=list(mix))
    mix = mix or usual_mix(means, found.microbenchmarks)
    performance = {name: Performance.of(mark) for name, mark in means.items()}
    if not any(mix.values()):
        raise UserError("Give at least one workload a share above 0.")
    need = need_after(mix, performance, machines, utilisation)
    shares = [
        WorkloadShare(workload=name, share=share / sum(mix.values()), performance=performance[name])
        for name, share in mix.items()
        if share
    ]
    smt_before, smt_after = ({each.smt for each in measured[name].states if each} for name in (baseline, setting))
    smt = (smt_before | smt_after) - {None}
    needed = f"takes {spell_range(need.machines, _whole)} in place of {count(machines, 'machine')}"
    counted = [each.workload for each in shares]
    details = list(_details(need, utilisation, True in smt_before and False in smt_after))
    if any(each.code in GAPS for each in run_caveats):
        details.insert(0, f"For {list_briefly(counted)} alone, the same headroom {needed}.")
    worse = worse_metrics([each for each in found.marks if each.workload in counted and not each.primary], setting)
    assumptions = [*ASSUMPTIONS, WITH_SMT] if len(smt) > 1 else [*ASSUMPTIONS]
    methods = methods_in(db, run, FrozenSetting.machine.has(name=machine))
    if any(each.used.pinned and each.workload in counted for each in methods):
        assumptions.append(WITH_PINNING)
    most, _, interval = spell_range(need.machines, _whole).partition(" ")
    titles = titles_of([baseline, setting])
    sides = f"“{titles[setting]}”, in place of {machines:,} with “{titles[baseline]}”"
    figure = KeyFigure("Machines for the same headroom", most, interval.strip("()"), sides)
    noisy = next((means[name] for name in counted if means[name].outcome == "inconclusive"), None)
    answer = answer_with(
        [means[name] for name in counted],
        publish(run_caveats),
        reassurances=[Claim(f"From {baseline} to {setting}, the same headroom {needed}.", figure, noisy)],
        details=details,
        also=[*worse.caveats, *_of_microbenchmarks([name for name in counted if name in found.microbenchmarks])],
    )
    return Capacity(
        run_id=run.id,
        answer=answer,
        machine=machine,
        baseline=baseline,
        setting=setting,
        machines_before=machines,
        utilisation_before=utilisation,
        mix=shares,
        **vars(need),
        headline=answer.headline,
        details=answer.details,
        assumptions=assumptions,
    )


def spell_range(figure: Range, spell: Callable[[float], str]) -> str:
    if figure.low is None or figure.high is None:
        return f"{spell(figure.value)} (no interval)"
    low, high = spell(figure.low), spell(figure.high)
    return low if low == high else f"{spell(figure.value)} ({low} to {high})"


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _details(need: MachinesNeeded, before: float, loses_smt: bool) -> Iterator[str]:
    after, most = spell_range(need.utilisation, "{:.1%}".format), need.utilisation.high or need.utilisation.value
    if loses_smt and (hidden := utilisation_without_smt(before, need.demand.high or need.demand.value)) > most:
        after, most = f"at least {after}, and to as much as {hidden:.0%}, since idle sibling threads hide load", hidden
    yield f"On as many machines as now, peak utilisation goes from {before:.1%} to {after}."
    if most > 1:
        yield "Above 100%, they could not carry the peak."


def _of_microbenchmarks(names: Sequence[str]) -> Iterator[Caveat]:
    if names:
        message = f"The mix counts microbenchmarks ({list_briefly(names)}), which overstate what an application sees."
        yield Caveat("microbenchmarks", message)
