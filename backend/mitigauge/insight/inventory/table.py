"""Makes the table of machines by vulnerabilities: it filters, orders and pages them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from sqlalchemy.orm import Session

from mitigauge.control.coverage.uses import label_uses
from mitigauge.insight.fleet.vulnerabilities import EXPLANATIONS
from mitigauge.insight.inventory.groups import twins_among
from mitigauge.insight.inventory.members import Member, members_of
from mitigauge.insight.inventory.schemas import Column, Filters, Inventory, LabelView, PagedFilters, Standing
from mitigauge.insight.inventory.views import views_of
from mitigauge.insight.inventory.words import headline_of, tally_of

_TITLES = {each.name: each.title for each in EXPLANATIONS}
_CLOSED = ("mitigated", "not-affected")
_STANDINGS: dict[Standing, Callable[[Member], bool]] = {
    "violates": lambda each: each.verdict == "violates",
    "covers": lambda each: each.verdict == "covers",
    "mitigations-off": lambda each: each.posture.has_mitigations_off,
    "exposed": lambda each: each.is_exposed,
    "undeclared": lambda each: each.use is None,
    "stale": lambda each: each.is_stale,
    "no-state": lambda each: each.state is None,
}


def inventory(db: Session, asked: PagedFilters) -> Inventory:
    everyone = members_of(db)
    chosen, tally = matching(everyone, asked), tally_of(everyone)
    return Inventory(
        headline=headline_of(tally),
        tally=tally,
        labels=labels_of(db, (each.labels for each in everyone)),
        vulnerabilities=columns_of(everyone),
        matching=len(chosen),
        machines=views_of(db, sorted(chosen, key=_urgency)[asked.offset : asked.offset + asked.limit]),
        twins=twins_among(db, chosen),
    )


def matching(members: Sequence[Member], asked: Filters) -> list[Member]:
    labels, part = set(asked.label), (asked.name or "").strip().casefold()
    return [
        each
        for each in members
        if labels.issubset(each.labels)
        and part in each.name.casefold()
        and asked.use in (None, each.use)
        and asked.twins in (None, each.posture.twin_id)
        and (asked.show is None or _STANDINGS[asked.show](each))
        and (asked.vulnerability is None or _may_be_open(each, asked.vulnerability))
    ]


def columns_of(members: Sequence[Member]) -> list[Column]:
    """Lists the vulnerabilities that affect any of the machines, in the order in which they are explained."""
    postures = {each.posture for each in members}
    names = {name for each in postures for name, status in each.statuses.items() if status != "not-affected"}
    columns = {exposure.name: exposure.reported_as for each in members for exposure in each.violations}
    names |= set(columns.values())
    ordered = [*(name for name in _TITLES if name in names), *sorted(names - _TITLES.keys())]
    return [
        Column(name=name, title=_TITLES.get(name, name), violations=[own for own in columns if columns[own] == name])
        for name in ordered
    ]


def labels_of(db: Session, of_machines: Iterable[Sequence[str]]) -> list[LabelView]:
    """Lists every label that a machine has, or that has a use."""
    counts, uses = Counter(label for labels in of_machines for label in labels), label_uses(db)
    return [LabelView(label=label, use=uses.get(label), machines=counts[label]) for label in sorted({*counts, *uses})]


def _may_be_open(member: Member, name: str) -> bool:
    """Says whether a state fails to show that this vulnerability is closed. One that does not report it may be open."""
    if any(name in (each.name, each.reported_as) for each in member.violations):
        return True
    status = member.posture.statuses.get(name)
    return name in member.posture.open_names if status is None else status not in _CLOSED


def _urgency(member: Member) -> tuple[bool, bool, bool, bool]:
    """Puts first the machines that have mitigations off with no use that allows it, and then the other violations."""
    is_off = member.posture.has_mitigations_off
    return not (is_off and member.use != "trusted"), not member.violations, not is_off, member.state is None
