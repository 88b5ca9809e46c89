"""Gives advice from one run. It only reads: nothing here changes a machine."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import list_briefly
from mitigauge.control.coverage.cpus import Cpu, cpu_of
from mitigauge.control.coverage.uses import use_of
from mitigauge.control.coverage.vectors import IN_ORDER, NEEDS, Use
from mitigauge.control.settings.names import HOST
from mitigauge.insight.advice.choice import Candidate, Recommendation, choose
from mitigauge.insight.advice.measured import MeasuredSetting, machine_of, measured_settings, usual_setting
from mitigauge.insight.advice.performance import Measurements, Performance, Publish, mean_by_setting, measurements_of
from mitigauge.insight.advice.present_state import changes_from, present_state
from mitigauge.insight.advice.schemas import Advice
from mitigauge.insight.advice.worse import Worse, worse_metrics
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.answer import answer_with
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import CONFOUNDERS, GAPS
from mitigauge.insight.answers.marks import Mark, leading
from mitigauge.insight.answers.model import Caveat
from mitigauge.stats.protection.setting_names import kernel_in_name
from mitigauge.store.models.runs import Run
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import State
from mitigauge_core.settings.allowed import find_argument
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.settings.extras import extras_among
from mitigauge_core.settings.switches import BOOT, KERNEL
from mitigauge_core.state.evidence import extra_arguments
from mitigauge_core.state.kernel_versions import oldest_first

_VERBS = {
    "runtime": "At run time, set",
    "prctl": "Start the workload with",
    "compiler": "Compile with",
    BOOT: "Boot with",
}
OTHER_USE = "other_use_declared"
_SWITCHES_SMT = re.compile(r"\bnosmt\b|\bsmt=")
KEEP_FIRMWARE = "No sibling threads were seen. If the firmware has a switch for them, leave it as it is."
_LIMITS = [
    "“Covered” follows the kernel's definition: by default, SSBD, IBPB and STIBP protect only processes that ask.",
    "This holds for the vulnerabilities known to this kernel and this version of mitigauge, and for these workloads.",
]


def advise(
    db: Session, run: Run, use: Use, machine: str | None = None, workloads: Sequence[str] = (), publish: Publish = list
) -> Advice:
    """Recommends the setting to take on one machine for this use, judged by the given workloads or else by all."""
    machine = machine_of(run, machine)
    settings = measured_settings(db, run, machine)
    if not settings:
        raise UserError(f"This run has no finished trial on {machine}.")
    if unknown := [name for name in workloads if name not in run.workloads]:
        raise UserError(unknown_name("workload", unknown[0], run.workloads, " in this run"))
    usual, present = usual_setting(run, settings), present_state(db, run, machine, settings)
    found = measurements_of(db, run, machine, usual.name, workloads)
    means = mean_by_setting(found.applications)

    def candidate(setting: MeasuredSetting) -> Candidate:
        performance = Performance.of(means[setting.name]) if setting.name in means else None
        own = [each for each in leading(found.marks) if each.setting == setting.name]
        return replace(candidate_for(setting, performance, use), obstacle=_obstacle(setting, own, settings, present))

    reference, others = candidate(usual), [candidate(each) for each in settings if each is not usual]
    others.sort(key=lambda each: (not each.covers, each.performance is None, -each.ratio))
    choice = choose(reference, others, use, not any(each.code in GAPS for each in found.run_caveats))
    chosen = next((each for each in (reference, *others) if each.setting == choice.recommended), None)
    taken = next((each.states[-1] for each in settings if each.name == choice.recommended), None)
    changes = changes_from(present, taken) if present and taken else []
    worse = worse_metrics(found.marks, choice.recommended)

    gain = [_of_applications(means[chosen.setting])] if chosen and chosen.setting in means else []
    reasons = [*choice.reasons, *gain, *_of_microbenchmarks(found, choice), *changes]
    steps = list(_steps(chosen, verify_command(machine, use))) if chosen else []
    answer = answer_with(
        leading(found.marks),
        publish(found.run_caveats),
        findings=[_headline(choice, reference, bool(changes), worse)],
        details=[*reasons, *steps],
        also=[*worse.caveats, *_about_the_present(present, taken), *_about_the_declared(db, machine, chosen, use)],
    )
    return Advice(
        run_id=run.id,
        answer=answer,
        machine=machine,
        workloads=[name for name in run.workloads if not workloads or name in workloads],
        microbenchmarks=found.microbenchmarks,
        use=use,
        needs=[each for each in IN_ORDER if each in NEEDS[use]],
        reference=usual.name,
        cheapest=choice.cheapest,
        recommended=choice.recommended,
        headline=answer.headline,
        reasons=reasons,
        steps=steps,
        caveats=[each.message for each in answer.caveats],
        limits=_LIMITS,
        settings=[reference, *others],
    )


def verify_command(machine: str, use: Use) -> str:
    """Gives the command that confirms that a machine covers its use, on one line."""
    return shlex.join(["mitigauge", "verify", "--machine", printable(machine), "--use", use])


def candidate_for(setting: MeasuredSetting, performance: Performance | None, use: Use) -> Candidate:
    gaps = [each for each in setting.exposures if each.matters_to(use)]
    state, verified = setting.states[-1], None not in setting.states
    switches = [each for each in setting.frozen.switches if each["mechanism"] not in (BOOT, KERNEL)]
    arguments = spell(mitigation_arguments(state.cmdline)) if state and state.cmdline is not None else None
    instructions = [_instruction(each["mechanism"], each["values"]) for each in switches]
    # Firmware, or a knob that was set by hand, shows in no argument.
    if state and state.smt is False and not _SWITCHES_SMT.search(" ".join([arguments or "", *instructions])):
        instructions += _keeping_smt_off(state, cpu_of(state, setting.facts))
    return Candidate(
        setting=setting.name,
        performance=performance,
        verified=verified,
        exposures=setting.exposures,
        gaps=gaps,
        covers=verified and not gaps,
        arguments=arguments,
        kernel=state.kernel if state else None,
        other_switches=instructions,
    )


def _keeping_smt_off(state: State, cpu: Cpu) -> list[str]:
    if state.knobs.get("smt", "notsupported") not in ("notsupported", "notimplemented"):
        return ["Keep SMT off."]
    # To Linux on x86, a CPU whose firmware has switched SMT off looks like one that has none.
    if cpu.is_x86 and not cpu.guest:
        return [KEEP_FIRMWARE]
    return []


def _instruction(kind: str, values: dict[str, str]) -> str:
    verb = _VERBS.get(kind.removeprefix(HOST), "Set")
    words = f"`{spell(values)}`" if values else "no mitigation argument"
    return f"On its host: {verb.lower()} {words}." if kind.startswith(HOST) else f"{verb} {words}."


def _obstacle(
    setting: MeasuredSetting, marks: Sequence[Mark], settings: Sequence[MeasuredSetting], present: State | None
) -> str | None:
    """Says why a setting cannot be recommended however fast it is, or gives None."""
    if confounder := next((code for each in marks for code in each.caveats if code in CONFOUNDERS), None):
        return f"{setting.name} cannot be weighed against {marks[0].against}. {CONFOUNDERS[confounder]}"
    if unknown := next(filter(None, (_unknown_arguments(each) for each in setting.states if each)), None):
        return f"{setting.name} boots with `{spell(unknown)}`, and mitigauge does not know what that exposes."
    # A setting that picks no kernel goes on holding when the machine is updated.
    kernels = [
        *(each.kernel for each in settings),
        present.kernel if present and kernel_in_name(setting.name) else None,
    ]
    if setting.kernel and setting.kernel != oldest_first(filter(None, kernels))[-1]:
        return f"{setting.name} ran on an older kernel, which lacks later fixes."
    return None


def _unknown_arguments(state: State) -> dict[str, str]:
    """Finds the kernel arguments whose effect is unknown.

    They come from a host's policy, or have a value that the allow-list lacks, which may be a typing error.
    """
    line = state.cmdline or ""
    listed = {name: value for name, value in mitigation_arguments(line).items() if find_argument(name)}
    return extras_among(listed) | extra_arguments(line)


def _headline(choice: Recommendation, reference: Candidate, is_change: bool, worse: Worse) -> str:
    if is_change and choice.recommended == reference.setting:
        return f"Change to {reference.setting}, which is not what this machine runs now."
    return choice.headline + worse.objection


def _of_applications(mean: Mark) -> str:
    if mean.outcome in ("slower", "faster"):
        return f"For the applications, {phrases.difference(mean, mean.setting, mean.against or '')}."
    return f"For the applications, {mean.contrast} is {Performance.of(mean).finding}."


def _of_microbenchmarks(found: Measurements, choice: Recommendation) -> Iterator[str]:
    if not found.microbenchmarks:
        return
    own = leading([each for each in found.marks if each.workload in found.microbenchmarks])
    gains = [each for each in own if each.outcome == "faster"]
    best = max(gains, key=lambda each: (each.setting == choice.recommended, each.value), default=None)
    example = f" For {namer(own)(best)}, {phrases.difference(best, best.setting, best.against or '')}." if best else ""
    yield f"Microbenchmarks ({list_briefly(found.microbenchmarks)}) show where time goes, and decide nothing.{example}"
    if not found.applications:
        yield "No application was measured. Measure yours to learn whether a weaker setting is worth anything."


def _about_the_present(present: State | None, taken: State | None) -> Iterator[Caveat]:
    if taken and present is None:
        yield Caveat("present_state_unknown", "What the machine runs now was not observed, so this may be a change.")
    elif taken and present and present.kernel != taken.kernel:
        yield Caveat(
            "other_kernel", "The machine now runs another kernel than was measured. Keep it, and measure again."
        )


def _about_the_declared(db: Session, machine: str, chosen: Candidate | None, use: Use) -> Iterator[Caveat]:
    declared = use_of(db, machine)
    if chosen and declared and declared != use and any(each.matters_to(declared) for each in chosen.exposures):
        yield Caveat(
            OTHER_USE, f"{machine} is declared to have the use {declared}, which {chosen.setting} does not cover."
        )


def _steps(chosen: Candidate, verify: str) -> Iterator[str]:
    """Says how to apply the setting. The steps name no kernel, since the measured one may be out of date by now."""
    if chosen.arguments is None:
        yield "The measured command line was not recorded, so its arguments are not known."
    elif chosen.arguments:
        yield f"Boot with `{chosen.arguments}`, and no other mitigation argument."
    else:
        yield "Boot with no mitigation argument."
    yield from chosen.other_switches
    yield f"Then confirm with `{verify}`, since knobs and modules count too."
