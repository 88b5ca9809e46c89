"""Names the metrics that a setting makes worse, secondary ones too, such as tail latency."""

from collections.abc import Sequence
from typing import NamedTuple

from mitigauge.base.spelling import list_briefly
from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.cases import namer
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.model import Caveat

# A loss that is too noisy to prove is still named if its ratio lies below this.
_ALARMING = 0.8


class Worse(NamedTuple):
    # A sentence to follow the headline. Empty if nothing gets worse.
    objection: str
    caveats: list[Caveat]


def worse_metrics(marks: Sequence[Mark], setting: str | None) -> Worse:
    name = namer(marks)
    own = sorted((each for each in marks if each.setting == setting), key=lambda each: each.value)
    shown = [each for each in own if each.outcome == "slower"]
    feared = [each for each in own if each.outcome == "inconclusive" and each.value < _ALARMING]
    caveats = []
    if shown:
        amounts = list_briefly((f"{name(each)} {phrases.change(each, with_verb=True)}" for each in shown), most=5)
        caveats.append(Caveat("gets_worse", f"Under {setting}, {amounts}."))
    if feared:
        message = f"Under {setting}, {list_briefly(map(name, feared))} measured much worse, but was too noisy to tell."
        caveats.append(Caveat("may_get_worse", message))
    names = list_briefly(map(name, shown or feared), most=2)
    objection = f" But {names} {'would' if shown else 'may'} get worse." if names else ""
    return Worse(objection, caveats)
