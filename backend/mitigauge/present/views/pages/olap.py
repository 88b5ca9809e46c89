"""Shows what each query of an analytical workload costs."""

from collections.abc import Sequence
from dataclasses import replace

from mitigauge.base.grouping import groups_of
from mitigauge.base.spelling import spell_params, spell_scalar
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.answer import answer_for
from mitigauge.insight.answers.cases import by_params, name_params, shared_params, telling, value_order
from mitigauge.insight.answers.classes import OLAP
from mitigauge.insight.answers.marks import Mark, as_cost, dearest, dearness
from mitigauge.insight.answers.means import mean_mark
from mitigauge.insight.answers.method_words import notes_on_levels
from mitigauge.present.charts.arrangement import by_setting_if_few, grid_along
from mitigauge.present.charts.assembly import Draw, by_series, by_setting, chart_of, shared_sides
from mitigauge.present.charts.bars import draw_in_order, draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.model import Cell, Chart, Grid
from mitigauge.present.charts.style import Slots
from mitigauge.present.views.model import Listing, View
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.present.views.parts.empty import nothing_matches, nothing_yet
from mitigauge.present.views.parts.filters import Filters, choose_absolute, choose_metric
from mitigauge.present.views.parts.scope import choose_scope

_TITLE, _QUERY = "OLAP", "query"
_DRAWINGS = {"auto": "whichever fits", "marks": "bars", "heat map": "a heat map"}


def olap_view(fleet: Fleet, chooser: Chooser) -> View:
    scope = choose_scope(fleet, chooser, OLAP)
    if scope is None:
        return nothing_yet(_TITLE, "No analytical workload, such as tpch, has been measured yet")
    known = scope.ratios or scope.levels()
    if not known:
        return nothing_matches(_TITLE, chooser)
    metric = choose_metric(chooser, known)
    filters = Filters(chooser, [each for each in known if each.metric == metric], but=[_QUERY])
    absolute = choose_absolute(chooser, bool(scope.ratios))
    by_cost = chooser.pick("sort", "Sort by", ["cost", _QUERY], folded=True) == "cost"
    drawing = "marks" if absolute else chooser.pick("draw", "Draw", _DRAWINGS, folded=True)
    ratios = filters.apply([each for each in scope.ratios if each.metric == metric])
    shown = filters.drawn(ratios)
    drawn = filters.apply([each for each in scope.levels() if each.metric == metric]) if absolute else shown
    chooser.notices += notes_on_levels([each.method for each in drawn if absolute])
    if not drawn:
        return nothing_matches(_TITLE, chooser)

    slots, sizes = scope.slots(drawn), telling(drawn, but=[_QUERY])
    means = [mean_mark(own) for size in by_params(shown, sizes) for own in groups_of(size, lambda each: each.contrast)]
    order, bars = (_queries_by_cost(shown), draw_ranking) if by_cost else (None, draw_in_order)
    parts: list[Chart | Listing] = [
        _by_query(own, slots, order, draw or bars) for own, draw in _arranged(by_params(drawn, sizes), drawing)
    ]
    if shown:
        parts += [_means(means, sizes, slots), *_across_sizes(shown, means, sizes, order)]
    answer = scope.answer(ratios, drawn, _typical(means, sizes) if len(means) < len(shown) else [])
    return View(_TITLE, answer, choices=chooser.choices, notes=chooser.notes, parts=parts, **scope.described(drawn))


def _typical(means: Sequence[Mark], sizes: Sequence[str]) -> list[str]:
    """Words what the geometric means say, unless a query is missing from them."""

    def name(mean: Mark) -> str:
        size = name_params(mean, [*sizes, _QUERY])
        subject = mean.workload if _QUERY in mean.params else f"the typical query of {mean.workload}"
        return f"{subject} ({size})" if size else subject

    answer = answer_for(means, name=name)
    return [f"By the geometric mean: {answer.headline}"] if answer.complete else []


def _arranged(by_size: Sequence[list[Mark]], drawing: str) -> list[tuple[list[Mark], Draw | None]]:
    """Splits the marks into charts, each of bars or else a heat map. The dearest query's bars come first."""
    if by_size[0][0].against is None:
        return [(own, None) for size in by_size for own in groups_of(size, lambda each: each.unit)]
    if drawing == "heat map":
        return [(size, draw_heat_map) for size in by_size]
    apart = [own for size in by_size for own in groups_of(size, lambda each: each.contrast)]
    apart.sort(key=lambda own: dearness(dearest(own)))
    if drawing == "marks" or len(apart) == sum(len(by_setting_if_few(size)) for size in by_size):
        return [(own, None) for own in apart]
    return [(apart[0], None), *((size, draw_heat_map) for size in by_size)]


def _query(mark: Mark) -> str:
    return spell_scalar(mark.params.get(_QUERY, mark.metric))


def _queries_by_cost(ratios: Sequence[Mark]) -> dict[str, float]:
    """Gives each query's mean cost, so that every chart of the page can have the same order."""
    return {_query(own[0]): mean_mark([as_cost(each) for each in own]).value for own in groups_of(ratios, _query)}


def _ordered(grid: Grid, order: dict[str, float] | None) -> Grid:
    return replace(grid, cells=sorted(grid.cells, key=lambda cell: order.get(_query(cell.mark), 1))) if order else grid


def _by_query(marks: Sequence[Mark], slots: Slots, order: dict[str, float] | None, draw: Draw) -> Chart:
    subtitle = [marks[0].metric, *spell_params(shared_params(marks, but=_QUERY)), *shared_sides(marks)]
    grid = _ordered(grid_along(marks, _QUERY, slots), order)
    title = "By query and setting" if draw is draw_heat_map else "By query"
    return chart_of("olap", f"{title}: {marks[0].workload}", subtitle, grid, draw)


def _across_sizes(
    ratios: Sequence[Mark], means: Sequence[Mark], sizes: Sequence[str], order: dict[str, float] | None
) -> list[Chart]:
    """Draws the costliest setting that was measured at several sizes, if there is one."""
    several = [own for own in groups_of(means, lambda each: each.contrast) if len(own) > 1]
    if not several:
        return []
    contrast = min(several, key=lambda own: as_cost(mean_mark(own)).value)[0].contrast
    own = [each for size in by_params(ratios, sizes) for each in size if each.contrast == contrast]
    grid = by_series(
        [Cell((_query(each),), name_params(each, sizes) or "no size", each) for each in own], _QUERY, "size"
    )
    grid = replace(grid, cells=sorted(grid.cells, key=lambda cell: value_order(cell.mark.params.get(_QUERY, ""))))
    return [chart_of("olap", "One setting across sizes", [*shared_sides(own), own[0].metric], _ordered(grid, order))]


def _means(means: Sequence[Mark], sizes: Sequence[str], slots: Slots) -> Chart:
    grid = by_setting((((name_params(each, sizes) or each.workload,), each) for each in means), slots, "size")
    return chart_of("summary", "Geometric mean of the queries", shared_sides(means), grid, draw_ranking)
