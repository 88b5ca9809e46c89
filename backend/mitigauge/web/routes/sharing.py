from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from mitigauge.web.dependencies import ActingRole, BaseUrl, Credential, Db, Person, Runner, may_read
from mitigauge.web.sharing import disclosure, saved_views, service
from mitigauge.web.sharing.schemas import IssuedShare, ListedShare, ListedView, NewSavedView, NewShare, Shared

router = APIRouter(tags=["sharing"])


@router.get("/saved-views", dependencies=[Depends(may_read)])
def list_saved_views(db: Db) -> list[ListedView]:
    return saved_views.saved_views(db)


@router.post("/saved-views", status_code=201)
def save_view(body: NewSavedView, db: Db, user: Runner) -> ListedView:
    return saved_views.listed_view(saved_views.save_view(db, body, user))


@router.delete("/saved-views/{view_id}", status_code=204)
def delete_saved_view(view_id: int, db: Db, user: Runner, role: ActingRole) -> None:
    """Its links end with it. Another's takes an admin."""
    saved_views.delete_saved_view(db, view_id, user, role)


@router.get("/shares")
def list_shares(db: Db, user: Person, role: ActingRole) -> list[ListedShare]:
    """Your links that have not expired or been revoked; for an admin, everyone's. Those with `ended` work no more."""
    return service.shares_of(db, user, role)


@router.post("/shares", status_code=201)
def create_share(body: NewShare, db: Db, user: Runner, token: Credential, base_url: BaseUrl) -> IssuedShare:
    """It ends with the API token that makes it, and when you are disabled or made a viewer."""
    return service.create_share(db, body, user, token, base_url)


@router.delete("/shares/{share_id}", status_code=204)
def revoke_share(share_id: int, db: Db, user: Person, role: ActingRole) -> None:
    """Another's takes an admin."""
    service.revoke_share(db, share_id, user, role)


@router.get("/shared/{secret}")
def read_shared(secret: str, db: Db, response: Response) -> Shared:
    response.headers["X-Robots-Tag"] = "noindex"
    return disclosure.shared_page(db, service.find_share(db, secret), secret)


@router.get("/shared/{secret}/outputs/{execution_id}", response_class=PlainTextResponse)
def read_shared_output(secret: str, execution_id: int, db: Db) -> str:
    return disclosure.shared_output(db, service.find_share(db, secret), execution_id)
