"""Routes for the settings that users save."""

from fastapi import APIRouter, Depends

from mitigauge.control.settings import service
from mitigauge.control.settings.schemas import SettingDefinition
from mitigauge.web.dependencies import Db, Operator, may_read

router = APIRouter(prefix="/settings", tags=["settings"], dependencies=[Depends(may_read)])


@router.get("")
def list_saved_settings(db: Db) -> list[SettingDefinition]:
    """Lists the settings that users have saved. The built-in ones are in each machine's catalogue."""
    return [service.definition_of(each) for each in service.saved_settings(db).values()]


@router.post("", status_code=201)
def save_setting(body: SettingDefinition, db: Db, user: Operator) -> SettingDefinition:
    return service.definition_of(service.save_setting(db, body, user))


@router.delete("/{name}", status_code=204)
def delete_setting(name: str, db: Db, user: Operator) -> None:
    """Deletes a saved setting. Runs that used it keep the definition that it had when they started."""
    service.delete_setting(db, name, user)
