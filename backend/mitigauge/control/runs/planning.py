"""Checks a request against each machine's catalogue, and lays out its trials. Stores nothing."""

import random
import secrets
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs import screening
from mitigauge.control.runs.for_use import UseChoice, choose_for_use
from mitigauge.control.runs.lengths import adjustable_names
from mitigauge.control.runs.methods import can_take_turns, first_method
from mitigauge.control.runs.plans import MachinePlan, Plan
from mitigauge.control.runs.rounds import choose_rounds
from mitigauge.control.runs.schemas import LeftOut, NewRun
from mitigauge.control.runs.sizing import with_first_round_alone
from mitigauge.control.runs.switching import Switchings, plan_switching
from mitigauge.control.runs.workloads import all_compiled, applies, check_workloads, not_applicable
from mitigauge.control.settings.names import MAX_SETTINGS, canonical, matrix, parts_of
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.control.settings.service import saved_settings
from mitigauge.control.suites.built_in import LENGTHS_ARE_CEILINGS
from mitigauge.control.suites.service import suite_named
from mitigauge.stats.stages.precision import FIRST_ROUNDS
from mitigauge.stats.stages.screening import first_stage
from mitigauge.store.machines.service import machine_named, machines_labelled
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.settings import SavedSetting
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import PlannedTrial, WorkloadRequest
from mitigauge_core.settings.switches import BOOT, changes_machine, values_of

MAX_TRIALS = 50_000
Item = TypeVar("Item")
Made = TypeVar("Made")


def plan_run(db: Session, request: NewRun, only: Collection[str] | None = None) -> Plan:
    """Plans the request on each of its machines. `only` narrows it to some of those that it names or labels."""
    wanted = [*(suite_named(db, request.suite).workloads if request.suite else []), *request.workloads]
    if not wanted:
        raise UserError("Name at least one workload, or a suite.")
    left_out: list[LeftOut] = []
    machines = [each for each in _machines(db, request) if only is None or each.name in only]
    offers = _each_possible(machines, lambda machine: machine, _offer_of, request, left_out)
    seed = secrets.randbits(32) if request.seed is None else request.seed
    if request.find_costs:
        return _plan_screening(db, request, offers, wanted, seed, left_out)
    if request.until and request.rounds and request.rounds < FIRST_ROUNDS:
        raise UserError(
            f"A run that goes on until its intervals are narrow needs room for {FIRST_ROUNDS} rounds or more."
        )
    saved = saved_settings(db)
    choices = _choices_for_use(request, offers, left_out)
    offers = [each for each in offers if not choices or each.machine.name in choices]
    chosen = list(dict.fromkeys(name for each in choices.values() for name in each.chosen))
    settings = chosen or _setting_names(request, offers, saved)
    room = MAX_TRIALS // (len(offers) * len(settings))
    if room < (request.rounds or FIRST_ROUNDS):
        raise UserError(f"A run holds at most {MAX_TRIALS:,} trials. Split it, or use fewer rounds.")
    baseline = canonical(request.baseline) if request.baseline else settings[0]
    if baseline not in settings:
        raise UserError(unknown_name("baseline", baseline, settings, " among this run's settings"))

    def plan_machine(offer: MachineOffer) -> MachinePlan:
        choice = choices.get(offer.machine.name)
        switchings = plan_switching(offer, list(choice.chosen) if choice else settings, saved, request.mechanism)
        if switchings.host:
            _require_same_version(switchings.host.offer.machine)
        _require_available(baseline, switchings)
        one_round = _lay_out(switchings, request, wanted, range(1, 2), str(seed))
        _require_applicable(baseline, one_round)
        rounds = min(choose_rounds(db, request, one_round), room)
        first, most = (FIRST_ROUNDS, rounds) if request.until else (rounds, None)
        plan = replace(_lay_out(switchings, request, wanted, range(1, first + 1), str(seed)), most_rounds=most)
        return replace(with_first_round_alone(db, request, plan, room), choice=choice)

    plans = _each_possible(offers, lambda offer: offer.machine, plan_machine, request, left_out)
    if choices:
        settings = list(dict.fromkeys(each.name for plan in plans for each in plan.settings))
    for name in settings:
        if all(name in plan.switchings.unavailable for plan in plans):
            _require_available(name, plans[0].switchings)
    left_out += [
        LeftOut(machine=plan.machine.name, setting=name, reason=reason)
        for plan in plans
        for name, reason in plan.switchings.unavailable.items()
    ]
    return Plan(request, settings, baseline, seed, plans, left_out)


def plan_stage(
    offer: MachineOffer,
    request: NewRun,
    saved: Mapping[str, SavedSetting],
    wanted: list[WorkloadRequest],
    settings: list[str],
    rounds: range,
    seed: str,
) -> MachinePlan:
    """Plans these rounds on one machine. It refuses the stage if any of the settings is unavailable there."""
    switchings = plan_switching(offer, settings, saved, request.mechanism)
    for name in settings:
        _require_available(name, switchings)
    return _lay_out(switchings, request, wanted, rounds, seed)


def _plan_screening(
    db: Session,
    request: NewRun,
    offers: list[MachineOffer],
    wanted: list[WorkloadRequest],
    seed: int,
    left_out: list[LeftOut],
) -> Plan:
    """Plans the first stage of a search for the factors that cost the most."""
    if request.factors or request.baseline:
        raise UserError(
            "Finding what costs the most makes its own matrix and baseline. Name only settings, or nothing."
        )
    saved, reboots = saved_settings(db), any(map(screening.own_switches, offers))

    def plan_machine(offer: MachineOffer) -> MachinePlan:
        compiled = all_compiled(offer, wanted)
        own = screening.own_switches(offer) if reboots else screening.workload_switches(offer, compiled)
        switches = screening.resolve_switches(offer, request.settings or own, saved, compiled)
        stage = first_stage([each.name for each in switches])
        names = screening.setting_names(stage, switches, screening.base_of(switches))
        plan = plan_stage(offer, request, saved, wanted, names, range(1, stage.rounds + 1), str(seed))
        return replace(plan, screened=switches)

    plans = _each_possible(offers, lambda offer: offer.machine, plan_machine, request, left_out)
    settings = list(dict.fromkeys(each.name for plan in plans for each in plan.settings))
    return Plan(request, settings, settings[0], seed, plans, left_out)


def _choices_for_use(request: NewRun, offers: list[MachineOffer], left_out: list[LeftOut]) -> dict[str, UseChoice]:
    """Chooses each machine's own settings, by its name. It gives nothing unless the request names a use."""
    if (use := request.for_use) is None:
        return {}

    def choose(offer: MachineOffer) -> tuple[str, UseChoice]:
        return offer.machine.name, choose_for_use(offer, use)

    return dict(_each_possible(offers, lambda offer: offer.machine, choose, request, left_out))


def _offer_of(machine: Machine) -> MachineOffer:
    _require_same_version(machine)
    return MachineOffer.of(machine)


def _require_same_version(machine: Machine) -> None:
    """Refuses a new run on an agent of another protocol version. A run's next stage is planned anyway, and waits."""
    if upgrade := upgrade_needed(machine):
        raise UserError(upgrade.message)


def _require_applicable(baseline: str, plan: MachinePlan) -> None:
    gaps = not_applicable(plan.machine.name, [each for each in plan.settings if each.name == baseline], plan.offers)
    if gaps:
        raise UserError(f"{gaps[0].reason} So it cannot be the baseline: choose another.")


def _machines(db: Session, request: NewRun) -> list[Machine]:
    if not request.machines and not request.labels:
        raise UserError("Name at least one machine, or a label.")
    named = [machine_named(db, name) for name in request.machines]
    return list(dict.fromkeys([*named, *(machines_labelled(db, request.labels) if request.labels else [])]))


def _each_possible(
    items: list[Item],
    machine_of: Callable[[Item], Machine],
    step: Callable[[Item], Made],
    request: NewRun,
    left_out: list[LeftOut],
) -> list[Made]:
    """Applies `step` to each machine's item, and adds the machines on which it fails to `left_out`.

    Only a machine that a label chose can be left out. The failure is raised if the request named the machine, or if no
    machine would be left.
    """
    made = []
    for item in items:
        try:
            made.append(step(item))
        except UserError as error:
            name = machine_of(item).name
            if name in request.machines or (item is items[-1] and not made):
                raise
            left_out.append(LeftOut(machine=name, setting=None, reason=str(error)))
    return made


def _setting_names(request: NewRun, offers: list[MachineOffer], saved: Mapping[str, SavedSetting]) -> list[str]:
    def sets_arguments(part: str) -> bool:
        built_in = filter(None, (offer.built_in(part) for offer in offers))
        is_saved = part in saved and saved[part].arguments is not None
        return is_saved or any(values_of(setting.switches, BOOT) is not None for setting in built_in)

    named = [canonical(name) for name in request.settings]
    if len({frozenset(parts_of(name)) for name in named}) < len(named):
        raise UserError("A setting is named twice. To measure the same thing twice, use as-is and as-is-again.")
    names = list(dict.fromkeys([*named, *matrix(request.factors, sets_arguments)]))
    if len(names) > MAX_SETTINGS:
        raise UserError(f"A run holds at most {MAX_SETTINGS} settings, and this one has {len(names)}.")
    return names or _harmless_on_all(offers)


def _harmless_on_all(offers: list[MachineOffer]) -> list[str]:
    """Lists the settings that all machines offer and that change none. Only a named setting may change one."""
    offered = [
        [each.name for each in offer.catalogue.settings if not each.unavailable and not changes_machine(each.switches)]
        for offer in offers
    ]
    common = [name for name in offered[0] if all(name in names for names in offered)]
    if not common:
        raise UserError("These machines have no setting in common.")
    return common


def _require_available(name: str, switchings: Switchings) -> None:
    reason = switchings.unavailable.get(name)
    if reason:
        prefix = f"The setting {name} is unavailable on {switchings.own.offer.machine.name}. "
        raise UserError(reason if reason.startswith("Unknown") else prefix + reason)


def _lay_out(
    switchings: Switchings, request: NewRun, wanted: list[WorkloadRequest], rounds: range, seed: str
) -> MachinePlan:
    """Makes the trials. Each round visits every setting that applies to some workload, in a random order."""
    settings, machine = switchings.own.settings, switchings.own.offer.machine
    own = request.workloads if (request.suite or "").lower() in LENGTHS_ARE_CEILINGS else wanted
    workloads, offers, given = check_workloads(machine, switchings.own.offer.catalogue, wanted, own)
    adjustable = [
        adjustable_names(*each) for each in zip(offers, (one.params for one in workloads), given, strict=True)
    ]
    methods = [
        first_method(offer, workload, kept, request.interleave and can_take_turns(switchings, offer, workload.params))
        for offer, workload, kept in zip(offers, workloads, given, strict=True)
    ]
    positions = {
        setting.name: [position for position, offer in enumerate(offers) if applies(setting, offer)]
        for setting in settings
    }
    visited = [name for name in positions if positions[name]]
    if not visited:
        raise UserError(not_applicable(machine.name, settings, offers)[0].reason + " Nothing is left to run.")
    shuffler = random.Random(f"{seed} {machine.name}")
    trials = [
        PlannedTrial(str(uuid.uuid4()), round_number, name, positions[name])
        for round_number in rounds
        for name in shuffler.sample(visited, len(visited))
    ]
    return MachinePlan(switchings, workloads, offers, methods, adjustable, trials)
