"""Writes the change that a run's advice comes to, with what a reader must know before applying it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from mitigauge.insight.advice.choice import Candidate
from mitigauge.insight.advice.measured import MeasuredSetting, measured_settings
from mitigauge.insight.advice.present_state import changes_from, present_state
from mitigauge.insight.advice.rollout import forms
from mitigauge.insight.advice.rollout.boot_line import Inexpressible, boot_arguments, cpu_words
from mitigauge.insight.advice.rollout.names import Form
from mitigauge.insight.advice.schemas import Advice
from mitigauge.insight.advice.service import KEEP_FIRMWARE, OTHER_USE, verify_command
from mitigauge.store.models.runs import Run
from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments, spell, without_synonyms
from mitigauge_core.settings.switches import KERNEL

Outcome = Literal["change", "nothing-to-change", "no-recommendation", "inexpressible"]
_HOW_TO_RUN: dict[Form, str] = {
    "grubby": "Run it as root on the machine, with sh.",
    "grub": "Run it as root on the machine, with sh.",
    "ansible": "Run it with: ansible-playbook FILE -e target=HOSTS. Without a target it matches no host.",
    "cloud-init": "Give it to a new instance as user data. Until it reboots, that instance runs as its image says.",
}


class Rollout(BaseModel):
    form: Form
    outcome: Outcome
    summary: str = Field(description="What the change does, or why there is none.")
    change: str | None = Field(
        description="The document that makes the change, with the undoing as a comment. "
        "With nothing to change, it does nothing. It is null if no change can be given."
    )
    undoing: str = Field(description="The document that undoes any change of this form, whatever the advice is now.")
    verify: str = Field(description="The command that confirms the change after a reboot.")


def rollout_of(db: Session, run: Run, advice: Advice, form: Form, even_if_set: bool = False) -> Rollout:
    """Writes the advised change. With `even_if_set` it does so although the measured machine has it already."""
    verify = verify_command(advice.machine, advice.use)
    ending = forms.commented(f"Then reboot, and confirm with:\n  {verify}")
    about = "This undoes the change that mitigauge advised, and gives the machine its original arguments back."
    undo_head = forms.comments([about, _HOW_TO_RUN[form] if form != "cloud-init" else "It acts on a new instance."])
    undoing = forms.document(form, undo_head, forms.undoing_in(form), ending)

    def result(outcome: Outcome, summary: str, change: str | None = None) -> Rollout:
        return Rollout(form=form, outcome=outcome, summary=summary, change=change, undoing=undoing, verify=verify)

    settings = measured_settings(db, run, advice.machine)
    setting = next((each for each in settings if each.name == advice.recommended), None)
    if setting is None or (state := setting.states[-1]) is None:
        return result("no-recommendation", " ".join([advice.headline, *advice.reasons]))
    present = present_state(db, run, advice.machine, settings)
    try:
        arguments, notes = boot_arguments(setting, state)
        is_set = not even_if_set and _is_set(arguments, setting, state, present)
    except Inexpressible as reason:
        steps = " ".join(advice.steps)
        return result("inexpressible", f"No change can be written for {setting.name}. {reason} By hand: {steps}")
    if is_set:
        summary = f"There is nothing to change: {advice.machine} boots as {setting.name} does. {advice.headline}"
        idle = forms.document(form, forms.comments([summary, *advice.caveats]), forms.nothing_in(form))
        return result("nothing-to-change", summary, idle)

    wanted = f"`{spell(arguments)}`, and no other mitigation argument" if arguments else "no mitigation argument"
    warnings = (f" Beware: {each.message}" for each in advice.answer.caveats if each.code == OTHER_USE)
    summary = f"This makes a machine boot with {wanted}." + "".join(warnings)
    chosen = next(each for each in advice.settings if each.setting == setting.name)
    head = [
        f"{summary} Its other arguments stay. {_HOW_TO_RUN[form]}",
        f"It is the setting {setting.name}, and is meant only for the use {advice.use}. {advice.headline}",
        *notes,
        *_about_the_measured(advice, setting, state, present),
        *_about_what_is_open(chosen),
        *advice.caveats,
    ]
    tail = forms.comments(
        ["The undoing follows as a comment, so it never runs with the change. --undo prints it alone."]
    )
    change = forms.change_in(form, arguments, cpu_words(setting, state))
    parts = [forms.comments(head), change, tail + forms.commented(forms.undoing_in(form)), ending]
    return result("change", summary, forms.document(form, *parts))


def _is_set(arguments: dict[str, str], setting: MeasuredSetting, state: State, present: State | None) -> bool:
    """Says whether the machine boots with these arguments already. It refuses if something else still differs."""
    if present is None or present.cmdline is None:
        return False
    if without_synonyms(mitigation_arguments(present.cmdline)) != without_synonyms(arguments):
        return False
    if present.kernel != state.kernel and any(each["mechanism"] == KERNEL for each in setting.frozen.switches):
        raise Inexpressible(f"It differs only in its kernel, {state.kernel}, and these forms choose no kernel.")
    if arguments == mitigation_arguments(state.cmdline or "") and (
        changes := changes_from(replace(present, cmdline=state.cmdline), state)
    ):
        raise Inexpressible(f"The machine has its arguments, but a knob or a module differs. {' '.join(changes)}")
    return True


def _about_the_measured(advice: Advice, setting: MeasuredSetting, state: State, present: State | None) -> Iterator[str]:
    cpu, name = cpu_words(setting, state), setting.facts.get("cpu_name")
    described = f"{name} ({cpu})" if name and cpu else name or cpu or "not recorded"
    yield f"It was measured on {advice.machine}, in the run {advice.run_id}."
    yield f"CPU: {described}. Microcode: {state.microcode or 'not recorded'}. Kernel: {state.kernel or 'not recorded'}."
    if present and present.kernel != state.kernel:
        yield f"That machine now runs {present.kernel}, and this change chooses no kernel."
    if cpu:
        yield "It refuses a machine with another CPU, where the same arguments may leave more open."
    else:
        yield "That CPU is not known well enough, so it refuses every machine. Check it, and set check_cpu=no."


def _about_what_is_open(chosen: Candidate) -> Iterator[str]:
    yield "It leaves open:" if chosen.exposures else "It leaves nothing open that mitigauge knows of."
    for each in chosen.exposures:
        cves = f" ({', '.join(each.cves)})" if each.cves else ""
        yield f"- {each.title_and_place}{cves}: {', '.join(each.vectors)}"
    # Whatever else is among them has become an argument.
    yield from (each for each in chosen.other_switches if each == KEEP_FIRMWARE)
