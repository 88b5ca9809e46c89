"""Routes with which admins manage alerts and their destinations."""

from typing import Annotated

from fastapi import APIRouter, Query

from mitigauge.present.alerts import service
from mitigauge.present.alerts.schemas import AlertView, DestinationChange, DestinationView, NewDestination
from mitigauge.web.dependencies import Admin, BaseUrl, Db
from mitigauge.web.parameters import Limit

router = APIRouter(tags=["alerts"])


@router.get("/alert-destinations")
def list_destinations(db: Db, _: Admin) -> list[DestinationView]:
    return service.destination_views(db)


@router.post("/alert-destinations", status_code=201)
def add_destination(body: NewDestination, db: Db, admin: Admin, base_url: BaseUrl) -> DestinationView:
    return service.destination_views(db, service.add_destination(db, body, admin, base_url))[0]


@router.patch("/alert-destinations/{destination_id}")
def change_destination(
    destination_id: int, body: DestinationChange, db: Db, admin: Admin, base_url: BaseUrl
) -> DestinationView:
    """Changes a destination. If its URL changes, deliveries that are still due go to the new one."""
    destination = service.get_destination(db, destination_id)
    service.change_destination(db, destination, body, admin, base_url)
    return service.destination_views(db, destination)[0]


@router.delete("/alert-destinations/{destination_id}", status_code=204)
def delete_destination(destination_id: int, db: Db, admin: Admin) -> None:
    """Deletes a destination and its deliveries. The alerts themselves stay."""
    service.delete_destination(db, service.get_destination(db, destination_id), admin)


@router.post("/alert-destinations/{destination_id}/test", status_code=202)
def send_test_alert(destination_id: int, db: Db, admin: Admin) -> AlertView:
    """Queues a test alert, which a worker tries to send once. The list of alerts shows whether it arrived."""
    return service.send_test(db, service.get_destination(db, destination_id), admin)


@router.get("/alerts")
def list_alerts(
    db: Db,
    _: Admin,
    undelivered: Annotated[
        bool, Query(description="List only alerts with a delivery whose last attempt failed.")
    ] = False,
    before: Annotated[int | None, Query(description="List only alerts older than the one with this id.")] = None,
    limit: Limit = 50,
) -> list[AlertView]:
    """Lists the alerts with their deliveries, the newest first."""
    return service.alert_views(db, undelivered, before, limit)


@router.post("/alert-deliveries/{delivery_id}/retry", status_code=204)
def retry_delivery(delivery_id: int, db: Db, admin: Admin) -> None:
    """Tries a failed delivery again now, even if its attempts are used up."""
    service.retry_delivery(db, delivery_id, admin)
