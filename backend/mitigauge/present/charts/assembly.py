"""Arranges marks in a grid, and makes a chart of a grid: its drawing, title and table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.marks import Mark, as_cost, labels_of, spell_interval, spell_mark
from mitigauge.insight.answers.titles import titles_of
from mitigauge.present.charts.bars import draw_in_order, draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.looks import figure_of
from mitigauge.present.charts.model import Cell, Chart, ChartRow, Drawing, Grid, Kind
from mitigauge.present.charts.style import Slots, colours_for
from mitigauge.present.charts.text import wrap

MOST_BARS = 30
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
    examples = {cell.series: cell.mark for cell in cells}
    sides = {name: mark.against if by_baseline and mark.against else mark.setting for name, mark in examples.items()}
    places = {name: place for place, name in enumerate(slots)}
    in_order = sorted(sides, key=lambda name: (places.get(sides[name], 0), name))
    _, titles = _sides(list(examples.values()))
    colours = colours_for({name: slots.get(sides[name]) for name in in_order})
    return Grid(cells, colours, column_title, titles=dict(zip(examples, titles, strict=True)))


def by_series(cells: Sequence[Cell], column_title: str, series_title: str) -> Grid:
    """Makes a grid whose series are not settings. They are coloured in the order of their first cells."""
    return Grid(cells, colours_for(dict.fromkeys(cell.series for cell in cells)), column_title, series_title)


def shared_sides(marks: Sequence[Mark]) -> list[str]:
    """Names, for a subtitle, the settings that all of these marks share. The series' titles leave those out."""
    shared, _ = _sides([own[0] for own in groups_of(marks, lambda each: (each.contrast, each.against_protected))])
    return [shared] if shared else []


def _sides(marks: Sequence[Mark]) -> tuple[str, list[str]]:
    """Words the settings of these marks as they are drawn: what all share, and then what is each one's own."""
    costs = list(map(as_cost, marks))
    titles = titles_of(side for each in costs for side in (each.setting, each.against) if side)
    settings, baselines = [titles[each.setting] for each in costs], [titles.get(each.against or "") for each in costs]
    one_setting, one_baseline = len(set(settings)) == 1, len(set(baselines)) == 1
    if one_baseline:
        shared = [f"“{settings[0]}”" if one_setting else "", f"against “{baselines[0]}”" if baselines[0] else ""]
        return " ".join(filter(None, shared)), settings
    if one_setting:
        return f"the cost of “{settings[0]}”", [f"against {each}" for each in baselines]
    return "", [f"“{setting}” against “{baseline}”" for setting, baseline in zip(settings, baselines, strict=True)]


def chart_of(kind: Kind, title: str, subtitle: Iterable[str], grid: Grid, draw: Draw | None = None) -> Chart:
    """Makes a chart. By default it has bars, or is a heat map if several series of ratios would make too many."""
    marks = grid.marks
    machines, workloads = ({getattr(each, name) for each in marks} for name in ("machine", "workload"))
    under = list(subtitle)
    if draw is None and len(marks) > MOST_BARS and len(grid.colours) > 1 and len(grid.columns) > 1 and grid.is_ratio:
        draw = draw_heat_map
    draw = draw or (draw_in_order if kind == "oltp" else draw_ranking)
    if draw in (draw_in_order, draw_ranking) and len(grid.columns) == 1 < len(grid.colours):
        under = [*grid.columns[0], *under]  # the bars' names leave it out
    if "tpch" in workloads:
        under.append("derived from TPC-H")
    drawing, spelled = draw(grid), " · ".join(dict.fromkeys(filter(None, under)))
    # A downloaded picture has no page around it, so the figure carries its own caption.
    drawing.figure["layout"]["meta"] = wrap([f"{title} · {spelled}", drawing.key], _CAPTION_CHARACTERS)
    return Chart(
        kind=kind,
        machine=machines.pop() if len(machines) == 1 else "",
        workload=workloads.pop() if len(workloads) == 1 else "",
        primary=any(each.primary for each in marks),
        title=title,
        subtitle=spelled,
        **vars(drawing),
        headings=[grid.column_title or "case", grid.series_title],
        value_heading=_value_heading(marks),
        rows=[_row(cell) for cell in grid.cells],
    )


def share_scales(charts: Iterable[Chart]) -> None:
    """Gives all bar charts of one scale the same axis, so that bars of equal length mean the same."""
    for alike in groups_of((each for each in charts if each.scale), lambda each: each.scale):
        axes = [each.figure["layout"]["xaxis"] for each in alike]
        widest = [min(each["range"][0] for each in axes), max(each["range"][1] for each in axes)]
        for axis in axes:
            axis["range"] = widest
        # Those with short names stand side by side, where their plots must also be equally wide.
        margins = [each.figure["layout"]["margin"] for each in alike if not each.narrow]
        room = {side: max((each[side] for each in margins), default=0) for side in "lr"}
        for margin in margins:
            margin |= room


def alone(chart: Chart) -> Chart:
    """Takes a chart off the shared scale. The page then sets no other beside it."""
    return replace(chart, scale="")


def _value_heading(marks: Sequence[Mark]) -> str:
    baselines = {each.against for each in marks}
    if None in baselines:
        return "value"
    return f"performance against {marks[0].against}" if len(baselines) == 1 else "performance"


def _row(cell: Cell) -> ChartRow:
    mark = cell.mark
    return ChartRow(
        place=", ".join(cell.column),
        series=cell.series,
        value=mark.value,
        low=mark.low,
        high=mark.high,
        unit=mark.unit if mark.against is None else "ratio",
        drawn=figure_of(mark),
        shown=spell_mark(mark),
        interval=spell_interval(mark),
        outcome=mark.outcome,
        finding=mark.finding,
        caveats=labels_of(mark),
        measured_at=mark.measured_at,
        link=mark.address,
    )
