"""Decides which marks share a chart, and in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import spell_params
from mitigauge.insight.answers.cases import namer, only, params_order, shared_params, spell_along, varying
from mitigauge.insight.answers.marks import Mark, dearest, dearness, leading
from mitigauge.present.charts.assembly import alone, by_setting, chart_of, share_scales, shared_sides
from mitigauge.present.charts.bars import draw_ranking
from mitigauge.present.charts.model import Chart, Grid, Kind
from mitigauge.present.charts.style import PALETTE, Slots

_AXIS_TITLES = {"scale": "size", "case": ""}
# With more settings than this, a workload's queries are drawn as one heat map.
_MOST_SETTINGS_APART = 4
_MOST_LARGEST = 8


@dataclass(frozen=True)
class Style:
    """Says how a workload's marks are split into charts, and laid out in each."""

    kind: Kind
    title: str
    # The parameter that names its bars.
    along: str
    # Whether each value of this parameter gets a chart of its own. Others that differ are named on the axis.
    splits: Callable[[str], bool]


_OLTP = Style("oltp", "OLTP by size", along="scale", splits=lambda name: name == "mode")
OLAP = Style("olap", "OLAP by query", along="query", splits=lambda name: name != "query")
_CASES = Style("cases", "", along="case", splits=lambda _: False)
_STYLES = {"pgbench": _OLTP, "tpch": OLAP}
_KINDS = [style.kind for style in (_OLTP, OLAP, _CASES)]


def charts_of(marks: Sequence[Mark], slots: Slots | None = None) -> list[Chart]:
    """Puts each mark into exactly one chart.

    A machine's charts come in the order OLTP, OLAP and the rest, and then the same for its secondary metrics.
    """
    slots = slots or {name: slot % len(PALETTE) for slot, name in enumerate(sorted({each.setting for each in marks}))}
    charts = [
        _chart_along(own, _style(group[0]), slots)
        for on_machine in groups_of(marks, lambda each: each.machine)
        for group in groups_of(sorted(on_machine, key=_chart_order), _chart_order)
        for own in (by_setting_if_few(group) if _style(group[0]) is OLAP else [group])
    ]
    for shown_together in groups_of(charts, lambda each: (each.machine, each.primary)):
        share_scales(shown_together)
    return charts


def by_setting_if_few(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Splits a workload's queries by setting, the dearest first, unless that would make too many charts."""
    own = groups_of(marks, lambda each: each.contrast)
    return sorted(own, key=lambda each: dearness(dearest(each))) if len(own) <= _MOST_SETTINGS_APART else [list(marks)]


def largest_costs(ratios: Sequence[Mark], slots: Slots) -> Chart | None:
    """Draws a few of a run's comparisons: the dearest of each workload and machine, and then the next dearest."""
    marks = leading(ratios)
    marks = [each for each in marks if not each.is_noise] or marks
    if not marks:
        return None
    by_workload = groups_of(sorted(marks, key=dearness), lambda each: (each.machine, each.workload))
    in_turn = (each for rank in zip_longest(*by_workload) for each in rank if each)
    name, largest = namer(marks), list(islice(in_turn, _MOST_LARGEST))
    some = f"each workload’s dearest, {len(largest)} of {len(marks):,} in all" if len(largest) < len(marks) else ""
    title = "The largest costs" if all(each.relation == "cost" for each in largest) else "The largest slowdowns"
    grid = by_setting((((name(each),), each) for each in largest), slots)
    return alone(chart_of("summary", title, [some, *shared_sides(largest)], grid, draw_ranking))


def _chart_along(marks: Sequence[Mark], style: Style, slots: Slots) -> Chart:
    """Makes one chart of marks that share a machine and a workload."""
    first = marks[0]
    measured = [first.metric] if len({each.metric for each in marks}) == 1 else []
    subtitle = [*measured, *spell_params(shared_params(marks, but=style.along)), *shared_sides(marks)]
    title = f"{style.title}: {first.workload}" if style.title else first.workload
    return chart_of(style.kind, title, subtitle, grid_along(marks, style.along, slots))


def grid_along(marks: Sequence[Mark], along: str, slots: Slots) -> Grid:
    """Makes a grid with a column for each case, labelled first by the parameter `along`."""
    others = [name for name in varying(marks) if name != along]
    one_metric = len({each.metric for each in marks}) == 1

    def order(each: Mark) -> tuple[object, ...]:
        return each.metric, params_order(only(each.params, others)), params_order(only(each.params, [along]))

    def label(each: Mark) -> tuple[str, ...]:
        place = [spell_along(along, each.params[along])] if along in each.params else []
        lines = [*place, *spell_params(only(each.params, others))]
        if not one_metric or not lines:
            lines.append(each.metric)
        return tuple(lines)

    return by_setting(((label(each), each) for each in sorted(marks, key=order)), slots, _AXIS_TITLES.get(along, along))


def _style(mark: Mark) -> Style:
    style = _STYLES.get(mark.workload, _CASES)
    return style if style.along in mark.params else _CASES


def _chart_order(mark: Mark) -> tuple[object, ...]:
    style = _style(mark)
    return (
        not mark.primary,
        _KINDS.index(style.kind),
        mark.workload,
        mark.against,
        params_order(mark.params, style.splits),
        # Ratios have no unit, so a workload with many metrics needs only one chart.
        "" if style is _CASES else mark.metric,
    )
