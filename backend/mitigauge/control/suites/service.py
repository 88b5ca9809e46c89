"""Finds suites by name, and saves and deletes those that users define."""

import re
from dataclasses import asdict

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound, UserError
from mitigauge.control.suites.built_in import BUILT_IN
from mitigauge.control.suites.schemas import SuiteDefinition, SuiteView
from mitigauge.store.accounts.audit import audit
from mitigauge.store.machines.service import catalogue_of
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.suites import SavedSuite
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import WorkloadRequest
from mitigauge_core.workloads.parameters import ParameterError, check_params

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


def all_suites(db: Session) -> dict[str, SuiteView]:
    """Returns every suite by its name. A saved one wins if a later release builds in another of the same name."""
    saved = db.scalars(select(SavedSuite).order_by(SavedSuite.name))
    return BUILT_IN | {each.name: _view(each) for each in saved}


def suite_named(db: Session, name: str) -> SuiteView:
    suites = all_suites(db)
    if name.lower() not in suites:
        raise UserError(unknown_name("suite", name, suites))
    return suites[name.lower()]


def save_suite(db: Session, definition: SuiteDefinition, user: User) -> SuiteView:
    name = definition.name.lower()
    if not _NAME.fullmatch(name):
        raise UserError("A suite's name is made of letters, digits, dots, hyphens and underscores.")
    if name in BUILT_IN:
        raise Conflict(f"{name} is a built-in suite. Choose another name.")
    for workload in definition.workloads:
        _require_some_machine_takes(db, workload)
    values = {"name": name, "description": definition.description, "workloads": list(map(asdict, definition.workloads))}
    saved = db.scalar(insert(SavedSuite).values(values).on_conflict_do_nothing().returning(SavedSuite))
    if saved is None:
        raise Conflict(f"There is a suite called {name} already. Delete it first, or choose another name.")
    audit(db, user, "suite.define", name=name)
    return _view(saved)


def delete_suite(db: Session, name: str, user: User) -> None:
    if db.scalar(delete(SavedSuite).filter_by(name=name.lower()).returning(SavedSuite.id)) is None:
        raise NotFound(unknown_name("saved suite", name, db.scalars(select(SavedSuite.name))))
    audit(db, user, "suite.delete", name=name)


def _view(saved: SavedSuite) -> SuiteView:
    workloads = [WorkloadRequest(**each) for each in saved.workloads]
    return SuiteView(name=saved.name, description=saved.description, workloads=workloads, saved=True)


def _require_some_machine_takes(db: Session, workload: WorkloadRequest) -> None:
    """Refuses a workload whose name or parameters no machine accepts. Each run checks again, on its own machines."""
    refusal = f"No machine offers a workload called {workload.name!r}."
    offering = Machine.catalogue.contains({"workloads": [{"name": workload.name}]})
    for catalogue in filter(None, map(catalogue_of, db.scalars(select(Machine).where(offering)))):
        offer = next(each for each in catalogue.workloads if each.name == workload.name)
        try:
            check_params(offer.name, offer.parameters, workload.params)
        except ParameterError as error:
            refusal = str(error)
        else:
            return
    raise UserError(refusal)
