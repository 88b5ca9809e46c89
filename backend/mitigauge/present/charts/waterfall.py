"""Draws an attribution: each factor's cost, and how they add up to the measured total."""

from dataclasses import replace
from itertools import accumulate
from operator import mul

from mitigauge.base.spelling import spell_params, spell_percent
from mitigauge.insight.answers.attribution import case_mark, effect_mark, total_mark
from mitigauge.insight.answers.marks import Mark, as_cost
from mitigauge.insight.answers.model import AttributionFinding
from mitigauge.present.charts.assembly import chart_of
from mitigauge.present.charts.axis import ratio_axis
from mitigauge.present.charts.model import Cell, Chart, Drawing, Grid
from mitigauge.present.charts.rows import draw_rows
from mitigauge.present.charts.style import FIXED_AXIS, GREY, PALETTE, faded, layout, rule
from mitigauge.present.charts.symbols import cells_by_series, data_of, series_entries
from mitigauge.present.charts.text import escape, wrap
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
_BAR_PIXELS, _FRAME_PIXELS, _MIN_WIDTH, _NAME_CHARACTERS = 42, 120, 340, 20
_INTERACTION_KEY = "An interaction is what two factors do together, beyond what they do apart."
_KEY = (
    "Each bar starts where the last one ended, and the figures at the right are points of the first setting's "
    "performance. Unexplained is the rest of the measured total: noise and interactions."
)


def effects_chart(attribution: AttributionFinding) -> Chart:
    cells = [Cell((each.name,), _KINDS[each.kind], effect_mark(attribution, each)) for each in attribution.effects]
    colours = {
        name: colour
        for name, colour in zip(_KINDS.values(), PALETTE, strict=False)
        if any(each.series == name for each in cells)
    }
    subtitle = [*_case(attribution), "with against without, averaged over the other factors"]
    key = _INTERACTION_KEY if "interaction" in colours else ""
    grid = Grid(cells, colours, "factor", "kind")
    return chart_of("attribution", "Each factor", subtitle, grid, lambda each: replace(draw_rows(each), key=key))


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
    title = f"From {waterfall.start} to {waterfall.end}"
    return chart_of("attribution", title, _case(attribution), Grid(cells, colours, "step", "kind"), _draw)


def _case(attribution: AttributionFinding) -> list[str]:
    return [f"{attribution.workload} {attribution.metric}", *spell_params(attribution.params)]


def _draw(grid: Grid) -> Drawing:
    # Each step starts at the product of the steps before it. The last bar is the total, which starts at 1 again.
    starts = [*accumulate((each.value for each in grid.marks[:-2]), mul, initial=1.0), 1.0]
    placed = [_scaled(mark, start) for mark, start in zip(grid.marks, starts, strict=True)]
    traces = []
    for name, cells in cells_by_series(grid).items():
        places, colour = [index for index, _ in cells], grid.colours[name]
        at_their_ends = [(index, replace(cell, mark=placed[index])) for index, cell in cells]
        traces.append(
            {
                **data_of(cells, places, GREY, 12, value_axis="x"),
                "error_x": data_of(at_their_ends, places, GREY, 12, value_axis="x")["error_x"],
                "type": "bar",
                "orientation": "h",
                "showlegend": False,
                "width": 0.6,
                "base": [starts[index] for index in places],
                "x": [placed[index].value - starts[index] for index in places],
                "marker": {"color": faded(colour, 0.55), "line": {"color": colour, "width": 1.5}},
            }
        )
    count = len(grid.cells)
    changes = [
        f"{100 * (mark.value - start):+.1f}".replace("-", "−") for mark, start in zip(placed, starts, strict=True)
    ]
    changes[-1] += f" = {spell_percent(placed[-1].value)}"
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False}
    names = [wrap(each.column, _NAME_CHARACTERS, most_lines=2) for each in grid.cells]
    parts = {
        "xaxis": ratio_axis(placed),
        "yaxis": {
            **FIXED_AXIS,
            "range": [count - 0.5, -0.5],
            "tickvals": list(range(count)),
            "ticktext": names,
            "showgrid": False,
        },
        "barmode": "overlay",
        "shapes": [rule("x", 1)],
        "annotations": [{**beside, "y": index, "text": f"<b>{escape(text)}</b>"} for index, text in enumerate(changes)],
        "margin": {"l": 60, "r": 104, "t": 12, "b": 44},
    }
    figure = {"data": [*traces, *series_entries(grid)], "layout": layout(_FRAME_PIXELS + _BAR_PIXELS * count, **parts)}
    return Drawing(figure, _MIN_WIDTH, _KEY)


def _scaled(mark: Mark, by: float) -> Mark:
    """Multiplies a mark's value and interval, which moves it to where its bar ends."""
    low = None if mark.low is None else mark.low * by
    high = None if mark.high is None else mark.high * by
    return replace(mark, value=mark.value * by, low=low, high=high)
