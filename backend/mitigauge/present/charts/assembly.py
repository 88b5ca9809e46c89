"""Arranges marks in a grid, and makes a chart of a grid: its drawing, title and table."""

from collections.abc import Callable, Iterable, Sequence

from mitigauge.insight.answers.marks import Mark, labels_of, spell_interval, spell_mark
from mitigauge.present.charts.columns import draw_columns
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart, ChartRow, Drawing, Grid, Kind
from mitigauge.present.charts.style import Slots, colours_for
from mitigauge.present.charts.text import wrap

_MOST_UNCROWDED, _MOST_UNCROWDED_SERIES = 90, 8
_CAPTION_CHARACTERS = 120
Draw = Callable[[Grid], Drawing]


def by_setting(placed: Iterable[tuple[tuple[str, ...], Mark]], slots: Slots, column_title: str = "") -> Grid:
    """Makes a grid with a series for each setting, or for each contrast if the baselines differ.

    A series has its setting's colour. If the marks differ only in their baselines, it has its baseline's colour.
    """
    pairs = list(placed)
    marks = [mark for _, mark in pairs]
    one_baseline = len({mark.against for mark in marks}) == 1
    by_baseline = not one_baseline and len({mark.setting for mark in marks}) == 1
    cells = [Cell(column, mark.setting if one_baseline else mark.contrast, mark) for column, mark in pairs]
    sides = {
        cell.series: cell.mark.against if by_baseline and cell.mark.against else cell.mark.setting for cell in cells
    }
    places = {name: place for place, name in enumerate(slots)}
    in_order = sorted(sides, key=lambda name: (places.get(sides[name], 0), name))
    return Grid(cells, colours_for({name: slots.get(sides[name]) for name in in_order}), column_title)


def by_series(cells: Sequence[Cell], column_title: str, series_title: str) -> Grid:
    """Makes a grid whose series are not settings. They are coloured in the order of their first cells."""
    return Grid(cells, colours_for(dict.fromkeys(cell.series for cell in cells)), column_title, series_title)


def against(marks: Sequence[Mark]) -> list[str]:
    """Names the marks' baseline for a subtitle if they all have the same, since the series' names then leave it out."""
    baselines = {mark.against for mark in marks}
    return [f"against {marks[0].against}"] if len(baselines) == 1 and None not in baselines else []


def draw_to_fit(grid: Grid) -> Drawing:
    """Draws columns, or a heat map if several series of ratios would crowd them."""
    crowded = len(grid.columns) * len(grid.colours) > _MOST_UNCROWDED or len(grid.colours) > _MOST_UNCROWDED_SERIES
    return draw_heat_map(grid) if crowded and len(grid.colours) > 1 and grid.marks[0].against else draw_columns(grid)


def chart_of(kind: Kind, title: str, subtitle: Iterable[str], grid: Grid, draw: Draw = draw_to_fit) -> Chart:
    drawing, marks = draw(grid), grid.marks
    machines, workloads = ({getattr(each, name) for each in marks} for name in ("machine", "workload"))
    under = " · ".join(filter(None, subtitle))
    # A downloaded picture has no page around it, so the figure carries its own caption.
    drawing.figure["layout"]["meta"] = wrap([f"{title} · {under}", drawing.key], _CAPTION_CHARACTERS)
    return Chart(
        kind=kind,
        machine=machines.pop() if len(machines) == 1 else "",
        workload=workloads.pop() if len(workloads) == 1 else "",
        primary=any(each.primary for each in marks),
        title=title,
        subtitle=under,
        min_width=drawing.min_width,
        figure=drawing.figure,
        key=drawing.key,
        headings=[grid.column_title or "case", grid.series_title],
        rows=[_row(cell) for cell in grid.cells],
    )


def _row(cell: Cell) -> ChartRow:
    mark = cell.mark
    return ChartRow(
        place=", ".join(cell.column),
        series=cell.series.replace("\n", ", "),
        value=mark.value,
        low=mark.low,
        high=mark.high,
        unit=mark.unit if mark.against is None else "ratio",
        shown=spell_mark(mark),
        interval=spell_interval(mark),
        outcome=mark.outcome,
        finding=mark.finding,
        caveats=labels_of(mark),
        measured_at=mark.measured_at,
        link=mark.address,
    )
