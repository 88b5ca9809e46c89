"""Holds an answer against a limit on cost, as `--max-cost` asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.caveats import CONFOUNDERS, sentence_for
from mitigauge.insight.answers.marks import Mark, as_cost, leading, ratio_mark
from mitigauge.insight.answers.means import whole_costs
from mitigauge.insight.answers.model import Answer, Finding

# These are exit statuses. 1 is any fault of ours or of the run, and 2 a wrong use of the command.
EXCEEDED, CANNOT_JUDGE = 3, 4

_Standing = Literal["exceeded", "within", "undecided"]
_NO_INTERVAL = (
    "A side has no interval between trials. Measure each setting in two or more rounds, and record the round."
)
_MAYBE_UPSIDE_DOWN = ("contrary_unit", "assumed_direction")
# With one of these caveats, a figure within the limit does not show that the true cost is within it.
_UNSOUND = [code for code in CONFOUNDERS if code not in ("kernel_comparison", *_MAYBE_UPSIDE_DOWN)]
_ONLY_NOISE = "No comparison is between two settings that differ."


@dataclass(frozen=True)
class Judgement:
    limit: float
    exceeded: list[Finding]
    undecided: int
    within: int
    # Why it cannot judge, if it cannot.
    obstacles: list[str]
    status: int
    lines: list[str]


def judge(answer: Answer, comparisons: Sequence[Finding], limit: float, strict: bool = False) -> Judgement:
    """Judges each cost against the limit, and chooses the exit status.

    Where neither side is the more protected, as between kernels, it limits the slowdown against the baseline.
    """
    marks = [ratio_mark(each) for each in comparisons]
    findings = dict(zip(map(id, marks), comparisons, strict=True))
    counted = [each for each in leading(marks) if not each.is_noise]
    # Each figure goes with the comparisons that it is made of.
    judged = [(as_cost(each), each.parts or [each]) for each in (*counted, *whole_costs(counted))]

    obstacles = [each.message for each in answer.caveats if each.is_gap]
    obstacles += dict.fromkeys(filter(None, (_obstacle(mark, limit) for mark, _ in judged)))
    if not judged and not obstacles:
        obstacles.append(_ONLY_NOISE)
    standings = [_standing(mark, limit) for mark, _ in judged]
    exceeded = [pair for pair, standing in zip(judged, standings, strict=True) if standing == "exceeded"]
    undecided, within = standings.count("undecided"), standings.count("within")
    if strict and undecided and not obstacles:
        obstacles.append("With --strict, every cost must be shown to lie within the limit.")

    cannot = "Cannot judge the rest" if exceeded else "Cannot judge"
    name = namer([mark for mark, _ in judged])
    lines = [
        f"Against the limit of {100 * limit:g}%: {len(exceeded)} proven above, {within} within, {undecided} undecided.",
        *(f"  {name(mark)}: {_excess(mark)}." for mark, _ in exceeded),
        *(f"{cannot}: {each}" for each in obstacles),
    ]
    status = 0
    if exceeded:
        status = EXCEEDED
    elif obstacles:
        status = CANNOT_JUDGE
    culprits = {id(each): findings[id(each)] for _, parts in exceeded for each in parts}
    return Judgement(limit, list(culprits.values()), undecided, within, obstacles, status, lines)


def _standing(mark: Mark, limit: float) -> _Standing:
    if mark.low is None or mark.high is None or mark.single_trial or mark.relation == "unknown":
        return "undecided"
    # The verdict allows for the number of comparisons, as the interval does not.
    if mark.high < 1 - limit and mark.outcome != "inconclusive":
        return "exceeded"
    return "within" if mark.low >= 1 - limit and not _obstacle(mark, limit) else "undecided"


def _obstacle(mark: Mark, limit: float) -> str | None:
    """Returns the reason why the mark cannot be judged against the limit, if there is one."""
    if mark.relation == "unknown":
        return sentence_for("direction_unknown")
    if code := next((code for code in _UNSOUND if code in mark.caveats), None):
        return sentence_for(code)
    # One trial's samples do not show the noise between trials, so their interval proves nothing.
    if mark.high is None or mark.single_trial:
        return _NO_INTERVAL
    # Upside down, a gain of this size would be a cost above the limit.
    if mark.high * (1 - limit) > 1:
        return next((sentence_for(code) for code in _MAYBE_UPSIDE_DOWN if code in mark.caveats), None)
    return None


def _excess(mark: Mark) -> str:
    if mark.relation == "cost":
        return f"{mark.setting} costs {phrases.cost(mark)} against {mark.against}"
    return phrases.difference(mark, mark.setting, mark.against or "")
