"""Draws marks over time, with what changed along the top, and the levels on both sides of each lasting shift."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from mitigauge.base.reader_time import local, local_date
from mitigauge.insight.states.changes import Change, ChangeKind
from mitigauge.present.charts.axis import absolute_axis, cost_axis
from mitigauge.present.charts.looks import (
    LARGE,
    cells_by_series,
    points_trace,
    series_entries,
    uncertainty_key,
)
from mitigauge.present.charts.model import Drawing, Grid
from mitigauge.present.charts.style import FIXED_AXIS, GREY, GRID, Trace, faded, layout, rule
from mitigauge.present.charts.text import wrap
from mitigauge.stats.trial_methods import by_method

_LETTERS: dict[ChangeKind, str] = {"kernel": "K", "microcode": "M", "state": "S", "method": "T", "other": "O"}
_MEANINGS = {
    "K": "kernel",
    "M": "microcode",
    "S": "mitigation state",
    "T": "method of the trials",
    "O": "other, such as a tool’s version",
}
_MOST_LARGE_MARKS, _SMALL, _MIN_WIDTH = 30, 7, 290


@dataclass(frozen=True)
class TimelineEvent:
    at: datetime
    changes: Sequence[Change]


@dataclass(frozen=True)
class Step:
    """Holds a lasting shift in a series: when it came, and the levels before and after it."""

    series: str
    at: datetime
    before: float
    after: float


def draw_timeline(grid: Grid, events: Sequence[TimelineEvent], steps: Sequence[Step]) -> Drawing:
    marks = grid.marks
    times = [each.measured_at for each in marks if each.measured_at]
    first, last = min(times), max(times)
    size = LARGE if len(marks) <= _MOST_LARGE_MARKS * len(grid.colours) else _SMALL
    traces = []
    # No line joins the marks of different methods.
    lines = (
        (name, cells)
        for name, of_series in cells_by_series(grid).items()
        for cells in by_method(of_series, lambda each: each[1].mark.method)
    )
    for name, cells in lines:
        colour, own = grid.colours[name], [cell.mark.measured_at or first for _, cell in cells]
        trace = points_trace(cells, [_spelled(each) for each in own], colour, size)
        trace["error_y"] |= {"color": faded(colour, 0.45), "width": 0}
        traces.append(trace | {"mode": "lines+markers", "line": {"color": faded(colour, 0.35), "width": 1}})
        shifts = [step for step in steps if step.series == name and step.at in own]
        traces += _levels(shifts, own[0], own[-1], colour, grid.is_ratio)
    axis = cost_axis(marks) if grid.is_ratio else absolute_axis(marks, from_zero=False)
    no_difference = [rule("y", 0)] if grid.is_ratio else []
    event_lines = [rule("x", _spelled(each.at), faded(GREY, 0.6), 1, "dot") | {"y1": 0.92} for each in events]
    padding = max((last - first) / 40, timedelta(days=1) if first == last else timedelta(minutes=5))
    parts = {
        "xaxis": {
            **FIXED_AXIS,
            "type": "date",
            "showgrid": False,
            "linecolor": GRID,
            "range": [_moved(first, -padding), _moved(last, padding)],
        },
        "yaxis": {**axis, "domain": [0, 0.92]},
        "yaxis2": {"domain": [0.92, 1], "range": [-1, 1], "visible": False, "fixedrange": True},
        "shapes": no_difference + event_lines,
    }
    letters = {letter for event in events for letter in _letters(event)}
    meanings = ", ".join(f"{letter} {meaning}" for letter, meaning in _MEANINGS.items() if letter in letters)
    figure = {"data": [*traces, _events(events), *series_entries(grid)], "layout": layout(**parts)}
    key = [
        "A thick line is a level that lasted." if steps else "",
        f"Along the top, what changed: {meanings}." if meanings else "",
        uncertainty_key(marks),
    ]
    return Drawing(figure, _MIN_WIDTH, " ".join(filter(None, key)))


def _spelled(time: datetime) -> str:
    """Spells a time in the reader's zone with no offset, since Plotly knows no time zones."""
    return local(time).replace(tzinfo=None).isoformat(timespec="seconds")


def _moved(time: datetime, by: timedelta) -> str:
    try:
        return _spelled(time + by)
    except OverflowError:
        return _spelled(time)


def _levels(steps: Sequence[Step], start: datetime, end: datetime, colour: str, as_costs: bool) -> list[Trace]:
    """Draws the thick line of a series' levels, which steps at each lasting shift."""
    if not steps:
        return []
    times = [start, *(each.at for each in steps), end]
    levels = [steps[0].before, *(each.after for each in steps), steps[-1].after]
    line = {"shape": "hv", "color": colour, "width": 2.5}
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": list(map(_spelled, times)),
            "y": [1 - each for each in levels] if as_costs else levels,
            "line": line,
            "showlegend": False,
            "hoverinfo": "skip",
        }
    ]


def _letters(event: TimelineEvent) -> str:
    return "".join(letter for kind, letter in _LETTERS.items() if any(each.kind == kind for each in event.changes))


def _events(events: Sequence[TimelineEvent]) -> Trace:
    return {
        "type": "scatter",
        "mode": "text",
        "yaxis": "y2",
        "showlegend": False,
        "x": [_spelled(each.at) for each in events],
        "y": [0] * len(events),
        "text": [f"<b>{_letters(each)}</b>" for each in events],
        "hoverinfo": "text",
        "hovertext": [wrap([local_date(each.at), *(change.text for change in each.changes)], 60) for each in events],
    }
