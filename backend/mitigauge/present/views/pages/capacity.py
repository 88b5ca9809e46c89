"""Shows how many machines a change of setting takes."""

from mitigauge.base.spelling import spell_percent
from mitigauge.control.coverage.uses import use_of
from mitigauge.insight.across_runs.fleet import Fleet, Source
from mitigauge.insight.advice.measured import measured_settings, usual_setting
from mitigauge.insight.advice.performance import measurements_of
from mitigauge.insight.advice.schemas import MOST_MACHINES, Capacity
from mitigauge.insight.advice.service import advise
from mitigauge.insight.advice.sizing import capacity_of, mean_by_workload, spell_range, usual_mix
from mitigauge.insight.answers.noise import is_control
from mitigauge.present.views.model import Listing, View, row
from mitigauge.present.views.pages.advice import choose_use
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.of_run import WantedRun, about, next_questions, without_figures
from mitigauge.store.runs.lifecycle import get_run

TITLE = "How many machines"
FLEET, MIX, ASSUMED = "Before and after", "Workload mix", "Assumptions"
_SHARE = "share."


def capacity_view(fleet: Fleet, chooser: Chooser) -> View:
    db = fleet.db
    run = get_run(db, chooser.read(WantedRun).run)
    machine = chooser.pick("machine", "Machines like", run.machines, resets=["from", "to", _SHARE])
    use = choose_use(chooser, use_of(db, machine), resets=["to"])
    links = next_questions(run, "capacity", machine, use)

    def without_answer(why: str) -> View:
        return View(
            TITLE,
            without_figures(fleet, run, machine, why),
            fleet.retold(run.name),
            chooser.choices,
            chooser.notes,
            links=links,
        )

    measured = measured_settings(db, run, machine)
    if len(measured) < 2:
        return without_answer("This takes two settings that were measured on one machine.")
    names = [each.name for each in measured]
    before = chooser.pick("from", "From", names, usual_setting(run, measured).name, resets=["to"], folded=True)
    advice, others = (
        advise(db, run, use, machine, publish=fleet.published_caveats),
        [name for name in names if name != before],
    )
    likely = (advice.recommended, run.baseline, *(name for name in others if not is_control(name, before)))
    after = chooser.pick("to", "To", others, default=next((name for name in likely if name in others), None))
    if after != advice.recommended:
        instead = f", but {advice.recommended} is" if advice.recommended else ""
        chooser.notices.append(f"{after} is not advised for this use{instead}.")
    machines = chooser.number("machines", "Machines now", 100, 1, MOST_MACHINES, whole=True)
    utilisation = chooser.number("utilisation", "Peak utilisation, %", 60, 0.1, 100)
    measurements = measurements_of(db, run, machine, before)
    workloads = mean_by_workload(measurements, after)
    if not workloads:
        return without_answer("No workload was measured under both settings.")
    mix = usual_mix(workloads, measurements.microbenchmarks)
    if len(mix) > 1:
        equal = round(100 / sum(mix.values())) or 1
        mix = {
            name: chooser.number(_SHARE + name, f"{name}, % of CPU time", equal * mix[name], 0, 100, folded=True)
            for name in mix
        }
    if not any(mix.values()):
        return without_answer("Give at least one workload a share above 0.")
    # The form has no field for a workload that is missing, so the mix names it here.
    mix = dict.fromkeys(run.workloads, 0.0) | mix
    found = capacity_of(db, run, after, int(machines), utilisation / 100, mix, machine, before, fleet.published_caveats)
    return View(
        TITLE,
        found.answer,
        about(fleet, run, machine),
        chooser.choices,
        notes=chooser.notes,
        parts=[
            _fleet(found),
            _mix(found),
            Listing(ASSUMED, head=["Assumption"], rows=list(map(row, found.assumptions)), folded=True),
        ],
        links=links,
        machines=[machine],
        run_ids=[run.id],
        dearest=Source(run.id, machine),
    )


def _fleet(found: Capacity) -> Listing:
    percent = "{:.1%}".format
    rows = [
        row("CPU time for the same work", percent(1), spell_range(found.demand, percent)),
        row(
            "Peak utilisation, on the same machines",
            percent(found.utilisation_before),
            spell_range(found.utilisation, percent),
        ),
        row(
            "Machines for the same headroom",
            f"{found.machines_before:,}",
            spell_range(found.machines, "{:,.0f}".format),
        ),
    ]
    return Listing(FLEET, "Each range follows from the 95% intervals.", ["Figure", found.baseline, found.setting], rows)


def _mix(found: Capacity) -> Listing:
    rows = [
        row(each.workload, f"{each.share:.0%}", spell_percent(each.performance.ratio), each.performance.finding)
        for each in found.mix
    ]
    note = "The shares are scaled to add up to 100%. A workload's figure is the geometric mean of its primary metrics."
    return Listing(MIX, note, ["Workload", "Share", "Performance", "Finding"], rows)
