"""Shows which of a run's settings to take, given who runs code on the machine."""

from collections.abc import Sequence
from typing import cast

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import count, list_briefly, spell_percent
from mitigauge.control.coverage.uses import use_of
from mitigauge.control.coverage.vectors import USES, Use
from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.advice.choice import Candidate
from mitigauge.insight.advice.measured import measured_settings
from mitigauge.insight.advice.rollout.names import FORMS, Form
from mitigauge.insight.advice.rollout.service import Rollout, rollout_of
from mitigauge.insight.advice.schemas import Advice
from mitigauge.insight.advice.service import advise
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.of_run import WantedRun, about, next_questions, without_figures
from mitigauge.store.runs.lifecycle import get_run

TITLE = "Which setting to take"
# Until the user or the inventory says otherwise, assume the worst.
_USUAL_USE = "tenants"


def advice_view(fleet: Fleet, chooser: Chooser) -> View:
    db = fleet.db
    run = get_run(db, chooser.read(WantedRun).run)
    machine = chooser.pick("machine", "Machine", run.machines, resets=["workload"])
    use = choose_use(chooser, use_of(db, machine))
    links = next_questions(run, "advice", machine, use)
    if not measured_settings(db, run, machine):
        answer = without_figures(fleet, run, machine, "No trial has finished on this machine.")
        return View(TITLE, answer, run.name, chooser.choices, links=links)
    workload = chooser.narrow("workload", "Workload", run.workloads, "all applications, equally")
    advice = advise(db, run, use, machine, [workload] if workload else [], fleet.published_caveats)
    form = chooser.narrow("emit", "Roll out with", cast(dict[str, str], FORMS), "no tool")
    scripts = _scripts(rollout_of(db, run, advice, cast(Form, form))) if form else []
    return View(
        TITLE,
        advice.answer,
        about(fleet, run, machine),
        chooser.choices,
        notes=[*chooser.notes, *advice.limits, "mitigauge never applies advice."],
        parts=[*scripts, *(each for each in (_settings(advice), _exposures(advice.settings)) if each.rows)],
        links=links,
        machines=[machine],
        run_ids=[run.id],
        dearest=Source(run.id, machine),
    )


def choose_use(chooser: Chooser, declared: Use | None, resets: Sequence[str] = ()) -> Use:
    usual = declared or _USUAL_USE
    return cast(Use, chooser.pick("use", "Who runs code on it", cast(dict[str, str], USES), usual, resets))


def _scripts(rollout: Rollout) -> list[Listing]:
    suffix = f"{rollout.form}.{'sh' if rollout.form in ('grubby', 'grub') else 'yml'}"
    about = "It gives each machine its own original arguments back, at its next boot."
    undoing = Listing("The undoing", about, text=rollout.undoing, folded=True, file_name=f"undo-{suffix}")
    if rollout.outcome != "change" or rollout.change is None:
        return [Listing("The change", rollout.summary.replace("`", "")), undoing]
    note = "mitigauge applies nothing. Read it and run it yourself, then reboot and confirm as its last line says."
    return [Listing("The change", note, text=rollout.change, file_name=f"change-{suffix}"), undoing]


def _settings(advice: Advice) -> Listing:
    def cells(each: Candidate) -> list[str | Entry]:
        marks = {"recommended": advice.recommended, "cheapest that covers": advice.cheapest}
        refusal = "no" if each.verified else "no: unverified"
        covers = ["yes" if each.covers else refusal, *(mark for mark, name in marks.items() if name == each.setting)]
        performance = "the reference" if each.setting == advice.reference else "not measured on every application"
        if each.performance:
            doubt = " (single trial)" if each.performance.single_trial else ""
            performance = f"{spell_percent(each.performance.ratio)}, {each.performance.finding}{doubt}"
        others = [exposure.title for exposure in each.exposures if exposure not in each.gaps]
        no_others = "nothing" if each.verified else "unknown"
        arguments = _spell_arguments(each.arguments)
        return [
            each.setting,
            ", ".join(covers),
            performance,
            list_briefly(exposure.title for exposure in each.gaps) or "nothing",
            Entry(f"{len(others)} more", folded="; ".join(others)) if others else no_others,
            " ".join([f"{arguments}.", *each.other_switches]) if each.other_switches else arguments,
        ]

    needs = (
        f"This use needs {list_briefly(advice.needs, most=5)} closed."
        if advice.needs
        else "This use needs nothing closed."
    )
    head = [
        "Setting",
        "Covers it",
        f"Performance against {advice.reference}",
        "Open to this use",
        "Open to others",
        "Arguments",
    ]
    return Listing("Cost and exposure", needs, head, [row(*cells(each)) for each in advice.settings])


def _spell_arguments(arguments: str | None) -> str:
    if arguments is None:
        return "not recorded"
    return f"`{arguments}`" if arguments else "none"


def _exposures(settings: Sequence[Candidate]) -> Listing:
    found = [(exposure, each) for each in settings for exposure in each.exposures]
    found.sort(key=lambda pair: pair[0] not in pair[1].gaps)
    rows = []
    for own in groups_of(found, lambda pair: (pair[0].name, pair[0].on_host, tuple(pair[0].vectors))):
        (exposure, first), names = own[0], [each.setting for _, each in own]
        under = Entry(count(len(names), "setting"), folded="; ".join(names)) if len(names) > 2 else "; ".join(names)
        rows.append(
            row(
                exposure.title_and_place,
                "yes" if exposure in first.gaps else "no",
                "every setting" if len(names) == len(settings) else under,
                ", ".join(exposure.vectors),
                ", ".join(exposure.cves),
                exposure.evidence,
            )
        )
    note = "By the kernel's own table of attack vectors. What the state does not show to be closed counts as open."
    head = ["Vulnerability", "Matters here", "Open under", "Attack vectors", "CVE ids", "Observed"]
    return Listing("What is left open", note, head, rows, folded=True)
