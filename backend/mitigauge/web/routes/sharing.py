"""Routes for saved views and share links."""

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
    """Deletes a saved view, and ends its share links. Only an admin may delete someone else's."""
    saved_views.delete_saved_view(db, view_id, user, role)


@router.get("/shares")
def list_shares(db: Db, user: Person, role: ActingRole) -> list[ListedShare]:
    """Lists your share links that have not expired or been revoked. An admin sees everyone's.

    A link whose `ended` is set no longer works.
    """
    return service.shares_of(db, user, role)


@router.post("/shares", status_code=201)
def create_share(body: NewShare, db: Db, user: Runner, token: Credential, base_url: BaseUrl) -> IssuedShare:
    """Makes a link on which anyone can read one run or saved view.

    It ends with the API token that made it, and when you are disabled or made a viewer.
    """
    return service.create_share(db, body, user, token, base_url)


@router.delete("/shares/{share_id}", status_code=204)
def revoke_share(share_id: int, db: Db, user: Person, role: ActingRole) -> None:
    """Revokes a share link. Only an admin may revoke someone else's."""
    service.revoke_share(db, share_id, user, role)


@router.get("/shared/{secret}")
def read_shared(secret: str, db: Db, response: Response) -> Shared:
    """Returns the page that a share link shows. It needs no token."""
    response.headers["X-Robots-Tag"] = "noindex"
    return disclosure.shared_page(db, service.find_share(db, secret), secret)


@router.get("/shared/{secret}/outputs/{execution_id}", response_class=PlainTextResponse)
def read_shared_output(secret: str, execution_id: int, db: Db) -> str:
    """Returns what a tool printed in a shared run, if the link allows that. It needs no token."""
    return disclosure.shared_output(db, service.find_share(db, secret), execution_id)
