"""Draws every sample of a comparison, a column for each trial, with the trial's mean."""

from collections.abc import Sequence
from dataclasses import replace

from mitigauge.base.spelling import spell_value
from mitigauge.present.charts.axis import absolute_axis, column_axis, label_pixels
from mitigauge.present.charts.looks import LARGE, cells_by_series, points_trace, series_entries
from mitigauge.present.charts.model import Drawing, Grid
from mitigauge.present.charts.style import AXIS_PIXELS, GRID, faded, layout, rule
from mitigauge.present.charts.text import escape

# More dots than this in one chart would stall the page, and add nothing that can be seen.
_MOST_DOTS = 6000
_SIDE_WIDTH = 0.36


def draw_samples(grid: Grid, samples: Sequence[Sequence[float]]) -> Drawing:
    """Draws each cell's samples from left to right, as they were taken. `samples` holds one list for each cell."""
    columns = {column: place for place, column in enumerate(grid.columns)}
    room = max(_MOST_DOTS // len(grid.cells), 2)
    dots, means = [], []
    for side, (name, cells) in enumerate(cells_by_series(grid).items()):
        centres = [columns[cell.column] + (side - 0.5) * 0.44 for _, cell in cells]
        placed = [
            (centre + _SIDE_WIDTH * ((number + 0.5) / len(samples[index]) - 0.5), number, samples[index][number])
            for centre, (index, _) in zip(centres, cells, strict=True)
            for number in _thinned(samples[index], room)
        ]
        unit = cells[0][1].mark.unit
        dots.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": escape(name),
                "showlegend": False,
                "x": [place for place, _, _ in placed],
                "y": [value for _, _, value in placed],
                "marker": {"color": faded(grid.colours[name], 0.7), "size": 7},
                "hoverinfo": "text",
                "hovertext": [
                    escape(f"sample {number + 1}: {spell_value(value, unit)}") for _, number, value in placed
                ],
            }
        )
        means.append(points_trace(cells, centres, grid.colours[name], LARGE) | {"marker": _dash(grid.colours[name])})
    extents = [
        replace(cell.mark, low=min(own), high=max(own)) for cell, own in zip(grid.cells, samples, strict=True) if own
    ]
    parts = {
        "xaxis": column_axis(grid),
        "yaxis": absolute_axis([*grid.marks, *extents], from_zero=False),
        "shapes": [rule("x", place - 0.5, GRID, 1) for place in range(1, len(columns))],
    }
    thinned = any(len(each) > room for each in samples)
    note = f" Of a trial with more, {room} samples are drawn, evenly by rank, with its extremes." if thinned else ""
    return Drawing(
        {"data": [*dots, *means, *series_entries(grid)], "layout": layout(**parts)},
        AXIS_PIXELS + len(columns) * max(48, label_pixels(grid)),
        f"A dot is a sample, and a line is its trial’s mean.{note}",
    )


def _dash(colour: str) -> dict[str, object]:
    return {"symbol": "line-ew", "size": 34, "line": {"color": colour, "width": 2}}


def _thinned(samples: Sequence[float], room: int) -> Sequence[int]:
    """Returns the indices of at most `room` samples, spread evenly by rank and including both extremes."""
    if len(samples) <= room:
        return range(len(samples))
    ranked = sorted(range(len(samples)), key=samples.__getitem__)
    return sorted(ranked[step * (len(samples) - 1) // (room - 1)] for step in range(room))
