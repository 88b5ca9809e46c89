"""Defines the requests and replies about saved views and share links."""

import uuid
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from mitigauge.present.views.model import View
from mitigauge.present.views.registry import ViewName
from mitigauge.web.accounts.schemas import Body, Title

_Short = Annotated[str, StringConstraints(max_length=2000)]


class NewSavedView(Body):
    name: Title
    view: ViewName
    choices: dict[_Short, _Short] = Field(default={}, max_length=100)


class ListedView(BaseModel):
    id: int
    name: str
    view: str
    address: str
    author: str
    created_at: datetime
    tells_all: bool = Field(description="Whether a link to it must show host names and states.")


class Disclosure(Body):
    host_names: bool = False
    states: bool = False
    raw_output: bool = Field(default=False, description="Whether to show what the tools printed. Only a run has this.")


class NewShare(Disclosure):
    run_id: uuid.UUID | None = None
    saved_view_id: int | None = None
    days: int = Field(default=30, ge=1, le=3650)


class ListedShare(Disclosure):
    id: int
    subject: str
    address: str = Field(description="The dashboard's address of the run or view, for users who are signed in.")
    author: str
    created_at: datetime
    expires_at: datetime = Field(description="The link expires no later than the API token that made it.")
    ended: str | None = Field(
        description="Why the link no longer works, if it ended with its token or its maker's rights."
    )


class IssuedShare(ListedShare):
    url: str = Field(description="The link itself, which is shown only this once.")


class Shared(BaseModel):
    view: View
    measured_from: datetime | None
    measured_until: datetime | None
    expires_at: datetime
