"""Saves, lists and deletes the settings that users define."""

import re

from sqlalchemy import delete, exists, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound, UserError
from mitigauge.control.settings.resolution import MachineOffer, resolve_parts
from mitigauge.control.settings.schemas import SettingDefinition
from mitigauge.store.accounts.audit import audit
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.settings import SavedSetting
from mitigauge_core.errors import SettingError, unknown_name
from mitigauge_core.protocol import Setting
from mitigauge_core.settings.arguments import parse_arguments, spell

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


def saved_settings(db: Session) -> dict[str, SavedSetting]:
    return {each.name: each for each in db.scalars(select(SavedSetting).order_by(SavedSetting.name))}


def saved_settings_on(db: Session, machine: Machine) -> list[Setting]:
    """Works out what each saved setting comes to on a machine, with the reason if it cannot be applied there."""
    offer, saved = MachineOffer.of(machine), saved_settings(db)

    def resolved(name: str) -> Setting:
        try:
            return resolve_parts(offer, name, [name], saved)
        except UserError as error:
            return Setting(name, unavailable=str(error))

    return list(map(resolved, saved))


def definition_of(saved: SavedSetting) -> SettingDefinition:
    arguments = spell(saved.arguments or {})
    return SettingDefinition(name=saved.name, arguments=arguments, kernel=saved.kernel, description=saved.description)


def save_setting(db: Session, definition: SettingDefinition, user: User) -> SavedSetting:
    name = definition.name.lower()
    if not _NAME.fullmatch(name):
        raise UserError("A setting's name is made of letters, digits, dots, hyphens and underscores.")
    try:
        arguments = parse_arguments(definition.arguments, _extras(db)) if definition.arguments.strip() else None
    except SettingError as error:
        raise UserError(str(error)) from None
    if not arguments and not definition.kernel:
        raise UserError("Give kernel arguments, a kernel, or both.")
    if db.scalar(select(exists().where(Machine.catalogue.contains({"settings": [{"name": name}]})))):
        raise Conflict(f"{name} is a built-in setting. Choose another name.")
    values = {"name": name, "description": definition.description, "arguments": arguments, "kernel": definition.kernel}
    adding = insert(SavedSetting).values(values).on_conflict_do_nothing().returning(SavedSetting)
    saved: SavedSetting | None = db.scalar(adding)
    if saved is None:
        raise Conflict(f"{name} is already defined. History follows a name, so give another meaning another name.")
    audit(db, user, "setting.define", name=name, arguments=spell(arguments or {}), kernel=definition.kernel or "")
    return saved


def _extras(db: Session) -> list[str]:
    """Lists the kernel arguments beyond the allow-list that some machine's policy allows."""
    policies = db.scalars(select(Machine.policy))
    return [word for policy in policies for word in (policy or {}).get("extra_arguments", [])]


def delete_setting(db: Session, name: str, user: User) -> None:
    if db.scalar(delete(SavedSetting).filter_by(name=name.lower()).returning(SavedSetting.id)) is None:
        raise NotFound(unknown_name("saved setting", name, saved_settings(db)))
    audit(db, user, "setting.delete", name=name)
