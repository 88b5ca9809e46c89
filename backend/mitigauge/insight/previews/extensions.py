"""Works out what adding rounds to a run would do, and how many to propose."""

from collections.abc import Iterator

from pydantic import Field
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.base.spelling import count
from mitigauge.control.runs.extensions.planning import (
    ExtensionPlan,
    measuring_jobs,
    plan_extension,
    room_for_rounds,
    rounds_reported,
    why_no_more_rounds,
)
from mitigauge.control.runs.extensions.schemas import MoreRounds
from mitigauge.insight.analyses.service import analysis_of
from mitigauge.insight.previews.schemas import RunPreview
from mitigauge.insight.previews.service import preview_run
from mitigauge.stats.intervals import MOST_EXTENSIONS, alpha_of
from mitigauge.stats.stages.added_rounds import most_stages, rounds_for_width, rounds_worth_having, width_after
from mitigauge.store.models.runs import Run
from mitigauge.store.runs.extensions import extensions_of
from mitigauge_core.protocol import Caution


class ExtensionPreview(RunPreview):
    rounds: int = Field(description="The rounds that would be added. With `until`, the most.")
    suggested_rounds: int = Field(description="The rounds to add for the answer's suggestion, under stricter tests.")


def preview_extension(db: Session, run: Run, asked: MoreRounds) -> ExtensionPreview:
    """Previews the rounds that were asked for, or else the suggested ones."""
    if reason := why_no_more_rounds(run):
        raise Conflict(reason)
    done, alpha = run.rounds or 0, alpha_of(run.stopping)
    wanted = rounds_worth_having(analysis_of(db, run).comparisons, done, alpha)
    suggested = min(wanted - done, room_for_rounds(run))
    planned = plan_extension(db, run, asked if asked.rounds or asked.until else MoreRounds(rounds=suggested))
    preview = preview_run(db, planned.plan)
    for machine in preview.machines:
        # These were foretold for a new run of so many rounds.
        machine.detectable, machine.intervals = [], []
        machine.summary.precision = _about_precision(run, planned.rounds, asked.until)
        if planned.rounds > machine.rounds:
            machine.expected_seconds = preview.expected_seconds = None
            machine.summary.time += f" Up to {count(planned.rounds - machine.rounds, 'more round')} may follow."
    kept = (each for each in preview.warnings if each.code != "single_trial")  # the run has other rounds
    preview.warnings = [*kept, *_about_stages(run, planned, asked.until), *_about_tests(run, planned.rounds)]
    return ExtensionPreview(**dict(preview), rounds=planned.rounds, suggested_rounds=suggested)


def _about_precision(run: Run, added: int, until: float | None) -> str:
    done = run.rounds or 0
    if until:
        return f"It goes on until every primary interval is within ±{100 * until:g}%."
    if done < 2:
        return "One round gave no interval, so their width is not known yet."
    share = width_after(done, alpha_of(run.stopping), done + added)
    return f"The intervals should end at about {share:.0%} of their present width."


def _about_stages(run: Run, planned: ExtensionPlan, until: float | None) -> Iterator[Caution]:
    """Says how many trials may follow the first stage, which is the only one that the preview counts."""
    for plan in planned.plan.machines:
        if until and (further := planned.rounds - plan.rounds):
            trials = len(plan.trials) // plan.rounds * further
            done = rounds_reported(measuring_jobs(run, plan.machine.id)) + plan.rounds
            boots = any(part.mechanism for part in plan.switchings.parts)
            reboots = f", in up to {trials + most_stages(done, done + further)} more reboots" if boots else ""
            when = f"Until the intervals on {plan.machine.name} are within ±{100 * until:g}%"
            advice = "Each stage ends with the machine restored." if plan.switchings.disrupts else ""
            yield Caution("stages", f"{when}, up to {trials} more trials follow{reboots}.", advice)


def _about_tests(run: Run, added: int) -> Iterator[Caution]:
    done, left = run.rounds or 0, MOST_EXTENSIONS - len(extensions_of(run)) - 1
    yield Caution(
        "extended",
        "The answer has been seen, so adding rounds makes the tests stricter. A verdict may become inconclusive.",
        "If you cancel them once they have begun, the run stays incomplete. "
        + (f"After this, rounds can be added {count(left, 'more time')}." if left else "This is the last time."),
    )
    least = rounds_for_width(done, alpha_of(run.stopping), 1) - done
    if done > 1 and added < least:
        message = f"With only {count(added, 'more round')}, the intervals will probably be wider than now."
        yield Caution("too_few_rounds", message, f"It takes more than {least} to narrow them.")
