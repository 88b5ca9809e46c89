"""Shows the estimates for one machine, or the highest among many."""

from mitigauge.base.spelling import spell_value
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.addresses import address
from mitigauge.insight.estimates.schemas import MachineEstimate
from mitigauge.insight.estimates.service import estimates_of
from mitigauge.present.views.model import Entry, Listing, View, row
from mitigauge.present.views.parts.choosing import Chooser
from mitigauge.store.machines.labels import known_labels

_MOST_LISTED = 50


def estimate_view(fleet: Fleet, chooser: Chooser) -> View:
    machine = chooser.asked.get("machine")
    label = None if machine else chooser.narrow("label", "Label", known_labels(fleet.db), "all machines")
    machines, labels = [machine] if machine else [], [label] if label else []
    found = estimates_of(
        fleet.db, machines, labels, most_listed=_MOST_LISTED, with_services=not fleet.is_for_a_share_link
    )
    parts = _of_one(found.machines[0]) if machine else [_of_many([each for each in found.machines if each.rates])]
    return View(
        f"Estimate for {machine}" if machine else "Estimates",
        found.answer,
        "Inferred from how often a machine enters the kernel, and from its twins' runs.",
        chooser.choices,
        chooser.notes,
        [each for each in parts if each.rows],
        [Entry("The fleet's cost", address("/fleet-cost", label=label))],
    )


def _of_one(found: MachineEstimate) -> list[Listing]:
    settings = [
        row(each.setting, each.finding, Entry(each.twin, address(f"/runs/{each.run_id}", machine=each.twin)))
        for each in found.settings
    ]
    services = [row(each.name, each.kind, spell_value(each.entries_per_second)) for each in found.services]
    return [
        Listing("By setting", head=["Setting", "Finding", "Measured twin"], rows=settings),
        Listing("What enters the kernel most", found.activity or "", ["Name", "Kind", "Entries a second"], services),
    ]


def _of_many(machines: list[MachineEstimate]) -> Listing:
    rows = [
        row(
            Entry(each.machine, address("/estimate", machine=each.machine)),
            each.finding,
            spell_value(each.entries_per_cpu_second) if each.entries_per_cpu_second else "–",
            each.services[0].name if each.services else "–",
        )
        for each in machines
    ]
    note = f"These are the highest {_MOST_LISTED}. Choose a label to see others." if len(rows) == _MOST_LISTED else ""
    return Listing(
        "The observed machines", note, ["Machine", "Finding", "Entries per busy second", "Mostly from"], rows
    )
