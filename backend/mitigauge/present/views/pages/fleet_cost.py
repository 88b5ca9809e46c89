"""Shows what mitigations cost the whole fleet: the measured, the estimated and the unknown part, side by side."""

from collections.abc import Callable, Sequence

from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.estimates.words import spell_amounts
from mitigauge.insight.totals.schemas import MOST_CORE_PRICE, CostGroup, FleetCost, Part, Size
from mitigauge.insight.totals.service import fleet_cost_from, spell_amount
from mitigauge.insight.totals.shares import FleetRuns
from mitigauge.present.views.model import Entry, Listing, ListingRow, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.stats.estimates.neighbours import Span
from mitigauge.store.machines.labels import known_labels

_MOST_GROUPS = 50


def fleet_cost_view(fleet: Fleet, chooser: Chooser) -> View:
    label = chooser.narrow("label", "Label", known_labels(fleet.db), "all machines")
    runs = FleetRuns.of(fleet.db, [label] if label else [])
    like = chooser.narrow("like", "Assume that other twins run", runs.applications, "nothing in particular")
    found = fleet_cost_from(runs, chooser.number("price", "Price of a core", 0, 0, MOST_CORE_PRICE), like)
    measured, estimated = ([each for each in found.groups if each.kind == kind] for kind in ("measured", "estimate"))
    parts = [_side_by_side(found), _groups("Measured", measured), _groups("Estimated", estimated), _unknown(found)]
    assumptions = Listing("Assumptions", head=["Assumption"], rows=list(map(row, found.assumptions)), folded=True)
    return View(
        "Fleet cost",
        found.answer,
        "What mitigations cost all machines, and what can safely be won back.",
        chooser.choices,
        chooser.notes,
        [*(each for each in parts if each.rows), assumptions] if runs.members else [],
        [Entry("Each machine's estimate", address("/estimate", label=label)), Entry("The inventory", "/machines")],
    )


def _side_by_side(found: FleetCost) -> Listing:
    parts = (found.measured, found.estimated)

    def figures(name: str, span_of: Callable[[Part], Span | None]) -> ListingRow:
        texts = (spell_amounts(span) if each.machines and (span := span_of(each)) else "–" for each in parts)
        return row(name, *texts, "unknown" if found.unknown.machines else "–")

    rows = [
        row("Machines", *(f"{each.machines:,}" for each in (*parts, found.unknown))),
        row("Their cores", *map(_cores, (*parts, found.unknown))),
        figures("Cores that mitigations take at full load", lambda each: each.cost.cores),
        figures("Cores to win back", lambda each: each.can_win_back.cores),
    ]
    if found.measured.cost.money:
        rows.append(figures("Money that mitigations take", lambda each: each.cost.money))
        rows.append(figures("Money to win back", lambda each: each.can_win_back.money))
    note = "The parts are not equally sure, so do not add them. Money is in the currency and period of the price."
    return Listing("Side by side", note, ["Figure", "Measured", "Estimated", "Unknown"], rows)


def _cores(size: Size) -> str:
    if size.all_cores_known:
        return f"{size.cores:,}"
    return f"over {size.cores:,}" if size.cores else "unknown"


def _groups(title: str, groups: Sequence[CostGroup]) -> Listing:
    rows = [
        row(
            Entry(each.names, address("/machines", twins=each.twins, use=each.use)),
            each.cpu,
            each.use or "not declared",
            f"{spell_amount(each.cost)}, against {each.against}",
            f"{spell_amount(each.can_win_back)}, under {each.setting_to_take}" if each.setting_to_take else "nothing",
            Entry(each.basis, address(f"/runs/{each.run_id}/advice", machine=each.twin, use=each.use)),
        )
        for each in groups[:_MOST_GROUPS]
    ]
    note = f"These are the {_MOST_GROUPS} dearest of {len(groups):,} groups." if len(groups) > _MOST_GROUPS else ""
    return Listing(title, note, ["Machines", "CPU", "Use", "Mitigations take", "To win back", "Based on"], rows)


def _unknown(found: FleetCost) -> Listing:
    rows = [row(each.names, _cores(each), each.reason) for each in found.unknown_groups]
    return Listing("Unknown", head=["Machines", "Cores", "Why"], rows=rows)
