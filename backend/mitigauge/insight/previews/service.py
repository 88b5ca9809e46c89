"""Works out what a run would do: how long it takes, what it can detect, and what will not run."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from mitigauge.control.runs.durations import estimate_durations, in_all, require_fit
from mitigauge.control.runs.leases import holding_runs
from mitigauge.control.runs.plans import MachinePlan, Plan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.screening import own_switches, why_no_reboots
from mitigauge.control.runs.workloads import not_applicable
from mitigauge.insight.answers.classes import is_microbenchmark
from mitigauge.insight.previews.noise import earlier_noise
from mitigauge.insight.previews.outlook import detectable, outlook_of
from mitigauge.insight.previews.schemas import MachinePreview, RunPreview
from mitigauge.insight.previews.settings import preview
from mitigauge.insight.previews.summary import summary_of
from mitigauge.stats.stages.precision import most_further_stages
from mitigauge.stats.stages.screening import most_further
from mitigauge.store.machines.service import is_online
from mitigauge_core.consent.refusals import MANUAL
from mitigauge_core.protocol import Caution
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.settings.switches import BOOT, values_of
from mitigauge_core.workloads.needs import disk_bytes


def preview_run(db: Session, plan: Plan) -> RunPreview:
    machines, warnings, budget = [], _warnings(db, plan), plan.request.limit_seconds
    is_fixed = plan.request.stopping == "fixed"
    for each in plan.machines:
        durations, own, host = estimate_durations(db, each), each.switchings.own, each.switchings.host
        require_fit(each, durations, budget)
        noises = earlier_noise(db, each)
        outlook = outlook_of(db, plan.request, each, durations, noises)
        rounds = outlook.first.rounds
        if rounds < each.rounds:
            message = f"On {each.machine.name} the time budget has room for about {rounds} of the rounds."
            advice = "The run ends after the last whole one."
            if any(part.mechanism for part in each.switchings.parts):
                advice += " The reboots are counted for all the rounds, since more may fit."
            warnings.append(Caution("time_budget", message, advice))
        trials, visits = len(each.trials) // each.rounds * rounds, _most_visits(plan.request, each)
        disk, free = _disk_need(each), own.offer.catalogue.free_disk_bytes
        if free is not None and disk > free:
            needed, left = (f"{size / 1e9:,.1f} GB" for size in (disk, free))
            message = f"The workloads need up to {needed} on {each.machine.name}, which has {left} free."
            warnings.append(Caution("disk", message, "Unless their data is there from earlier runs, some will fail."))
        replaced = mitigation_arguments(own.offer.state.cmdline or "") if own.mechanism else {}
        machines.append(
            MachinePreview(
                machine=each.machine.name,
                rounds=rounds,
                trials=trials,
                seconds=outlook.first.seconds,
                expected_seconds=outlook.expected.seconds if outlook.expected else None,
                least_seconds=(outlook.expected or outlook.first).least_seconds,
                intervals=outlook.intervals,
                summary=summary_of(plan.request, each, outlook),
                mechanism=own.mechanism_name,
                reboots=own.reboots(visits),
                proof_reboots=own.mechanism.proof_boots if own.mechanism else 0,
                replaced_arguments=spell(replaced),
                host=host.offer.machine.name if host else None,
                host_reboots=host.reboots(visits) if host else 0,
                settings=[preview(each, setting.name, plan.baseline) for setting in each.settings],
                detectable=detectable(each, outlook.first.least_rounds, noises) if is_fixed else [],
                disk_bytes=disk,
                free_disk_bytes=free,
            )
        )
    expected = [each.expected_seconds for each in machines if each.expected_seconds is not None]
    return RunPreview(
        seconds=in_all([each.seconds for each in machines], plan.max_parallel),
        expected_seconds=in_all(expected, plan.max_parallel) if len(expected) == len(machines) else None,
        least_seconds=in_all([each.least_seconds for each in machines], plan.max_parallel),
        max_parallel=plan.max_parallel,
        left_out=plan.left_out,
        machines=machines,
        not_applicable=[
            pair for each in plan.machines for pair in not_applicable(each.machine.name, each.settings, each.offers)
        ],
        warnings=warnings,
    )


def _most_visits(request: NewRun, plan: MachinePlan) -> int:
    """Counts the boots between the proof and the last way back, apart from those of stages that the data adds.

    A time budget does not lower the count, since the rounds may be quicker than estimated.
    """
    rounds = plan.rounds if request.until else plan.most_rounds or plan.rounds
    # A first round that is a stage of its own ends with a boot back.
    return len(plan.trials) // plan.rounds * rounds + plan.first_round_alone


def _disk_need(plan: MachinePlan) -> float:
    """Adds up the workloads' disk needs. Entries of one workload with the same need are taken to share their data."""
    needs = {
        (offer.name, disk_bytes(offer, each.params)) for each, offer in zip(plan.workloads, plan.offers, strict=True)
    }
    return sum(size for _, size in needs)


def _about_stages(request: NewRun, plan: MachinePlan) -> Iterator[Caution]:
    """Says how many trials may follow the first stage, which is the only one that the preview counts."""
    name, offer = plan.machine.name, plan.switchings.own.offer
    if request.find_costs:
        switches = [each.name for each in plan.screened]
        trials, most_boots = most_further(switches)
        when = f"On {name} this screens {', '.join(switches)}. Where the answer is open"
    elif request.until and plan.most_rounds:
        trials = len(plan.trials) // plan.rounds * (plan.most_rounds - plan.rounds)
        most_boots = trials + most_further_stages(plan.most_rounds)
        when = f"Until the intervals on {name} are within ±{100 * request.until:g}%"
    else:
        return
    boots = any(part.mechanism for part in plan.switchings.parts)
    reboots = f", in up to {most_boots} more reboots" if boots else ""
    advice = []
    if plan.switchings.disrupts:
        advice.append("Each stage ends with the machine restored.")
    if not request.budget_seconds:
        advice.append("A time budget ends it sooner.")
    yield Caution("stages", f"{when}, up to {trials} more trials follow{reboots}.", " ".join(advice))
    if request.find_costs and not request.settings and not own_switches(offer):
        message = f"The kernel's own mitigations on {name} are not among these."
        yield Caution("no_boot_factors", message, why_no_reboots(offer))


def _about_the_use(plan: Plan) -> Iterator[Caution]:
    """Says what a run for a use cannot find out."""
    for each in plan.machines:
        for name, reason in (each.choice.forbidden if each.choice else {}).items():
            message = f"{name} would also cover this use on {each.machine.name}, but cannot be measured."
            yield Caution("forbidden_for_use", message, reason)
    if plan.request.for_use and all(is_microbenchmark(each.name, each.category) for each in plan.machines[0].offers):
        message = "These workloads are microbenchmarks, for which advice never recommends a weaker setting."
        yield Caution("no_application", message, "Add an application, such as pgbench or your own.")


def _warnings(db: Session, plan: Plan) -> list[Caution]:
    warnings = [caution for each in plan.machines for caution in _about_stages(plan.request, each)]
    warnings += _about_the_use(plan)
    if any(each.rounds == 1 for each in plan.machines) and not plan.request.find_costs:
        message = "One round cannot show the noise between trials."
        warnings.append(Caution("single_trial", message, "Use five rounds or more."))
    if any(len({trial.setting for trial in each.trials}) == 1 for each in plan.machines):
        message = "Only one setting will be measured, so there will be nothing to compare."
        warnings.append(Caution("single_setting", message, "Add a setting, such as as-is-again."))
    held = holding_runs(db)
    for part in (part for each in plan.machines for part in each.switchings.parts):
        machine, windows = part.offer.machine, part.offer.policy.windows
        if windows and part.changes_machine:
            message = f"{machine.name} may be changed only at these local times: {', '.join(windows)}."
            warnings.append(Caution("windows", message, "The run restores it and pauses in between."))
        own = spell(mitigation_arguments(part.offer.state.cmdline or ""))
        keeping = [each.name for each in part.settings if values_of(each.switches, BOOT) is None]
        if own and keeping and len(keeping) < len(part.settings):
            message = (
                f"{machine.name} keeps its own {own} under {', '.join(keeping)}, and not under the other settings."
            )
            warnings.append(
                Caution("own_arguments", message, "To leave that out of the ratios, add +default to those.")
            )
        if part.mechanism_name == MANUAL:
            message = f"A person must boot {machine.name} for every trial, and back at the end."
            warnings.append(Caution("manual", message, "The run page says what to boot. No deadline protects it."))
        if machine.id in held:
            warnings.append(Caution("busy", f"{machine.name} is in another run; this one will wait its turn."))
        elif not is_online(machine):
            message = f"The agent on {machine.name} is silent; the run will wait for it."
            warnings.append(Caution("offline", message, "Start `mitigauge-agent run` there."))
        if machine.on_battery:
            message = f"{machine.name} is on battery, where its clock speed varies."
            warnings.append(Caution("on_battery", message, "Plug it in."))
    return warnings
