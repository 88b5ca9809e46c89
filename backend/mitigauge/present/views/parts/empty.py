"""Makes the views that have nothing to show, each with the next step."""

from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.model import Answer
from mitigauge.present.views.model import Entry, View
from mitigauge.present.views.parts.choosing import Chooser

_NEXT_STEPS = [Entry("Set up the quick suite", address("/runs/new", suite="quick")), Entry("Import results", "/import")]
_HOW_TO_START = (
    "The quick suite takes a few minutes, and needs no reboot. If you have figures already, import their files."
)


def nothing_yet(title: str, headline: str = "Nothing has been measured yet") -> View:
    return View(title, Answer(headline, details=[_HOW_TO_START]), links=_NEXT_STEPS)


def nothing_matches(title: str, chooser: Chooser) -> View:
    answer = Answer("Nothing was measured with all of these choices", details=["Set one of them back to all."])
    return View(title, answer, choices=chooser.choices, notes=chooser.notes)
