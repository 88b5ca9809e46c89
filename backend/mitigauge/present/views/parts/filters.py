"""Offers the choices that narrow a workload's marks."""

from collections.abc import Sequence

from mitigauge.base.spelling import spell_scalar
from mitigauge.insight.answers.cases import telling, value_order
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.answers.noise import without_control
from mitigauge.insight.answers.titles import titles_of
from mitigauge.present.views.parts.choosing import Chooser


class Filters:
    """Offers filters for one list of marks, and applies them to ratios and absolute values alike."""

    def __init__(self, chooser: Chooser, marks: Sequence[Mark], but: Sequence[str] = ()) -> None:
        self._params: dict[str, str] = {}
        for name in telling(marks, but):
            values = sorted((each.params[name] for each in marks if name in each.params), key=value_order)
            if (value := chooser.narrow(f"param.{name}", name, map(spell_scalar, values))) is not None:
                self._params[name] = value
        self._one_baseline = len({each.against for each in marks}) == 1
        # One run is filtered by a setting, and all runs by a pair. A saved view may go from the first to the second.
        labels = {self._label(each) for each in marks if chooser.asked.get("setting") in (each.setting, each.against)}
        if len(labels) == 1:
            chooser.asked = {**chooser.asked, "setting": labels.pop()}
        self.setting = chooser.narrow("setting", "Setting", titles_of(sorted(set(map(self._label, marks)))))
        chosen = (each for each in marks if self.setting in (None, self._label(each)))
        self._sides = {side for each in chosen for side in (each.setting, each.against)}

    def apply(self, marks: Sequence[Mark]) -> list[Mark]:
        return [each for each in marks if self._has_params(each) and self._has_setting(each)]

    def drawn(self, ratios: Sequence[Mark]) -> list[Mark]:
        """Leaves out the noise control, which the answer sums up, unless it was chosen."""
        return list(ratios) if self.setting else without_control(ratios)

    def _label(self, mark: Mark) -> str:
        return mark.setting if self._one_baseline else mark.contrast

    def _has_params(self, mark: Mark) -> bool:
        return all(
            name in mark.params and spell_scalar(mark.params[name]) == value for name, value in self._params.items()
        )

    def _has_setting(self, mark: Mark) -> bool:
        if self.setting is None:
            return True
        return mark.setting in self._sides if mark.against is None else self._label(mark) == self.setting


def metrics_of(marks: Sequence[Mark]) -> list[str]:
    """Lists the marks' metrics, with the primary ones first."""
    return list(dict.fromkeys(each.metric for each in sorted(marks, key=lambda each: (not each.primary, each.metric))))


def choose_metric(chooser: Chooser, marks: Sequence[Mark]) -> str:
    return chooser.pick("metric", "Metric", metrics_of(marks), folded=True)


def choose_absolute(chooser: Chooser, has_ratios: bool) -> bool:
    scales = {"ratio": "cost", "absolute": "absolute"} if has_ratios else {"absolute": "absolute"}
    return chooser.pick("values", "Values", scales, folded=True) == "absolute"
