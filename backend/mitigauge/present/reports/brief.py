"""Makes what a report's first page says beside the finding: what is left exposed, and the recommendation."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import list_briefly
from mitigauge.control.coverage.uses import use_of
from mitigauge.control.coverage.vectors import USES
from mitigauge.insight.advice.choice import Candidate
from mitigauge.insight.advice.measured import measured_settings
from mitigauge.insight.advice.schemas import Advice
from mitigauge.insight.advice.service import advise
from mitigauge.insight.answers.titles import title_of, titles_of
from mitigauge.present.views.model import Listing, View, row
from mitigauge.store.runs.lifecycle import get_run

_MOST_ROWS, _MOST_NAMED = 4, 5


@dataclass(frozen=True)
class Brief:
    exposed: Listing
    recommendation: Listing


def brief_of(db: Session, view: View) -> Brief | None:
    """Gives the advice of the run and machine behind the view's dearest figure, for the machine's use.

    If it has none, the advice is for every use.
    """
    if view.dearest is None:
        return None
    run, machine = get_run(db, view.dearest.run_id), view.dearest.machine
    if not measured_settings(db, run, machine):
        return None
    declared = use_of(db, machine)
    advice = [advise(db, run, use, machine) for use in ([declared] if declared else USES)]
    others = " Other machines may differ." if len(view.machines) > 1 else ""
    scope = f"For {machine}, from the run “{run.name}”.{others}"
    return Brief(_exposed(advice), _recommendation(advice, scope))


def _exposed(advice: list[Advice]) -> Listing:
    """Lists what the recommended settings leave open, and then the others from the most open."""
    first, recommended = advice[0], {each.recommended for each in advice}
    settings = sorted(
        first.settings, key=lambda each: (each.setting not in (first.reference, *recommended), -each.openings)
    )
    titles, alike = titles_of(each.setting for each in settings), groups_of(settings, _left_open)
    rows = [
        row(list_briefly(f"“{titles[each.setting]}”" for each in own), _left_open(own[0])) for own in alike[:_MOST_ROWS]
    ]
    left_out = sum(map(len, alike[_MOST_ROWS:]))
    note = f"The observed states, at the end, have the other {left_out} settings too." if left_out else ""
    return Listing(f"What is left exposed on {first.machine}", note, ["Under", "Open to"], rows)


def _left_open(setting: Candidate) -> str:
    if not setting.verified:
        return "Unknown, since no state was observed. Count it as exposed."
    known = "Nothing that this kernel and mitigauge know of"
    return list_briefly((each.title_and_place for each in setting.exposures), _MOST_NAMED) or known


def _recommendation(advice: list[Advice], scope: str) -> Listing:
    def words(each: Advice) -> str:
        """Gives the headline with its first reason, and leaves out the use, which has its own column."""
        said = " ".join([each.headline, *each.reasons[:1]])
        if name := each.recommended:
            said = said.replace(f"For {USES[each.use]}, {name} is", f"“{title_of(name)}” is")
        else:
            said = f"Switch nothing off on the strength of this run. {said}"
        return said.replace(USES[each.use], "this use")

    def uses(alike: list[Advice]) -> str:
        return "Anything" if len(alike) == len(USES) else "; or ".join(USES[each.use] for each in alike).capitalize()

    rows = [row(uses(own), words(own[0])) for own in groups_of(advice, words)]
    basis = "It depends on who runs code there." if len(advice) > 1 else "It is for the machine's declared use."
    note = f"{scope} {basis} mitigauge never applies advice."
    return Listing(f"Recommendation for {advice[0].machine}", note, ["If it runs", "Then"], rows)
