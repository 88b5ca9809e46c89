"""Draws an attribution: each factor's cost, and how they add up to the measured total."""

from dataclasses import replace
from itertools import accumulate
from operator import mul

from mitigauge.base.spelling import spell_params
from mitigauge.insight.answers.attribution import case_mark, effect_mark, total_mark
from mitigauge.insight.answers.marks import Mark, as_cost
from mitigauge.insight.answers.model import AttributionFinding
from mitigauge.insight.answers.titles import titles_of
from mitigauge.present.charts.assembly import chart_of
from mitigauge.present.charts.axis import cost_axis
from mitigauge.present.charts.bars import bars_drawing, bars_trace, draw_ranking
from mitigauge.present.charts.looks import figure_of, position_of, uncertainty_key
from mitigauge.present.charts.model import COST_SCALE, Cell, Chart, Drawing, Grid
from mitigauge.present.charts.style import GREY, PALETTE
from mitigauge.stats.attribution.model import Waterfall

_SHOWN = {"slower": "costs", "faster": "wins back"}
_NOT_SHOWN, _UNEXPLAINED, _TOTAL = "no cost shown", "unexplained", "measured total"
_COLOURS = {
    "costs": PALETTE[4],
    "wins back": PALETTE[2],
    _NOT_SHOWN: PALETTE[1],
    _UNEXPLAINED: GREY,
    _TOTAL: PALETTE[0],
}
_KINDS = {"factor": "factor", "together": "inseparable factors", "interaction": "interaction"}
_INTERACTION_KEY = "An interaction is what two factors do together, beyond what they do apart."
_KEY = (
    "Each bar starts where the last one ended, and its figure is in points of the first setting’s performance. "
    "Unexplained is the rest of the measured total: noise and interactions."
)


def effects_chart(attribution: AttributionFinding) -> Chart:
    cells = [Cell((each.name,), _KINDS[each.kind], effect_mark(attribution, each)) for each in attribution.effects]
    colours = {
        name: colour
        for name, colour in zip(_KINDS.values(), PALETTE, strict=False)
        if any(each.series == name for each in cells)
    }
    subtitle = [*_case(attribution), "with against without, averaged over the other factors"]
    grid = Grid(cells, colours, "factor", "kind", dict.fromkeys(colours, ""))
    chart = chart_of("attribution", "Each factor", subtitle, grid, draw_ranking)
    return replace(chart, key=f"{chart.key} {_INTERACTION_KEY}") if "interaction" in colours else chart


def waterfall_chart(attribution: AttributionFinding, waterfall: Waterfall) -> Chart:
    effects = {each.name: each for each in attribution.effects}
    cells = []
    for step in waterfall.steps:
        if step.effect is None:
            rest = replace(case_mark(attribution), setting=_UNEXPLAINED, against="the factors", value=step.ratio)
            cells.append(Cell((_UNEXPLAINED,), _UNEXPLAINED, replace(rest, description="the total, less the factors")))
            continue
        mark = as_cost(replace(effect_mark(attribution, effects[step.effect]), against_protected=step.removed))
        series = _SHOWN.get(mark.outcome or "", _NOT_SHOWN)
        label = f"without {step.effect}" if step.removed else step.effect
        cells.append(Cell((label,), series, mark))
    cells.append(Cell((_TOTAL,), _TOTAL, total_mark(attribution, waterfall)))
    colours = {name: colour for name, colour in _COLOURS.items() if any(each.series == name for each in cells)}
    titles = titles_of([waterfall.start, waterfall.end])
    title = f"From “{titles[waterfall.start]}” to “{titles[waterfall.end]}”"
    return chart_of("attribution", title, _case(attribution), Grid(cells, colours, "step", "kind"), _draw)


def _case(attribution: AttributionFinding) -> list[str]:
    return [f"{attribution.workload} {attribution.metric}", *spell_params(attribution.params)]


def _draw(grid: Grid) -> Drawing:
    # Each step starts at the product of the steps before it. The last bar is the total, which starts at 1 again.
    starts = [*accumulate((each.value for each in grid.marks[:-2]), mul, initial=1.0), 1.0]
    placed = [_scaled(mark, start) for mark, start in zip(grid.marks, starts, strict=True)]
    ends, bases = list(map(position_of, placed)), [1 - each for each in starts]
    lengths = [end.value - base for end, base in zip(ends, bases, strict=True)]
    bars = bars_trace(grid, list(enumerate(grid.cells)), ends) | {"base": bases, "x": lengths}
    figures = [f"{100 * each:+.1f}".replace("-", "−") for each in lengths[:-1]] + [figure_of(grid.marks[-1])]
    return bars_drawing(
        bars,
        [each.column for each in grid.cells],
        [(each, "") for each in figures],
        [max(base, end.value, end.high or 0) for end, base in zip(ends, bases, strict=True)],
        cost_axis(placed),
        f"{_KEY} {uncertainty_key(grid.marks)}".strip(),
        COST_SCALE,
    )


def _scaled(mark: Mark, by: float) -> Mark:
    """Multiplies a mark's value and interval, which moves it to where its bar ends."""
    low = None if mark.low is None else mark.low * by
    high = None if mark.high is None else mark.high * by
    return replace(mark, value=mark.value * by, low=low, high=high)
