"""Defines the requests and replies about users, sessions and tokens."""

import unicodedata
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from mitigauge.store.models.accounts import Role
from mitigauge_core.control_characters import has_controls

SHORTEST_PASSWORD = 12
MAX_TOKEN_DAYS = 3650


def canonical_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def _plain(text: str) -> str:
    if not text or has_controls(text):
        raise ValueError("it must be one line of plain text")
    return text


def _visible(name: str) -> str:
    """Refuses invisible characters too, since with them one user's name could pass for another's."""
    if not _plain(name).isprintable():
        raise ValueError("it must be one line of plain text, with no invisible character")
    return name


UserName = Annotated[str, StringConstraints(max_length=200), AfterValidator(canonical_name), AfterValidator(_visible)]
Password = Annotated[str, StringConstraints(max_length=1000)]
NewPassword = Annotated[str, StringConstraints(min_length=SHORTEST_PASSWORD, max_length=1000)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), AfterValidator(_plain)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SignIn(BaseModel):
    token: str


class PasswordSignIn(Body):
    name: UserName
    password: Password


class Acceptance(Body):
    token: str
    password: NewPassword


class PasswordChange(Body):
    current: Password | None = Field(default=None, description="Your current password. It is needed if you have one.")
    new: NewPassword


class Me(BaseModel):
    name: str
    role: Role = Field(description="The user's role, or the token's scope if that is lower.")
    token_id: int | None = Field(default=None, description="The id of the calling API token, or null for a session.")
    has_password: bool = False
    manages_credentials: bool = Field(
        default=True, description="Whether the caller may manage users and credentials. A personal API token may not."
    )


class SignInOptions(BaseModel):
    single_sign_on: bool
    public_read: bool


class Link(BaseModel):
    url: str


class NewUser(Body):
    name: UserName = Field(description="The user's name. For single sign-on, give their mail address at the provider.")
    role: Role


class UserChange(Body):
    role: Role | None = None
    disabled: bool | None = None


class UserView(BaseModel):
    id: int
    name: str
    role: Role
    has_password: bool
    single_sign_on: bool
    disabled: bool
    created_at: datetime


class Invitation(BaseModel):
    user: UserView
    url: str = Field(description="The link works once. Whoever opens it chooses this user's password.")
    expires_at: datetime


class NewApiToken(Body):
    name: Title
    scope: Role | None = Field(
        default=None, description="The highest role that the token acts with. By default, it is yours."
    )
    days: int = Field(default=90, ge=1, le=MAX_TOKEN_DAYS)


class ApiTokenView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str | None
    scope: Role | None
    created_at: datetime
    expires_at: datetime | None


class IssuedApiToken(ApiTokenView):
    token: str = Field(description="The secret itself, which is shown only this once.")


class AuditSearch(BaseModel):
    """Filters the audit log. Case and accents do not count."""

    user: str = Field(default="", description="A user's whole name, or else a part of the names to list.")
    action: str = Field(
        default="",
        max_length=200,
        description="Words that all occur in `action` or `in_words`, such as run. or delete.",
    )
    details: str = Field(default="", max_length=200, description="Words that all occur in the values of `details`.")
    before: int | None = Field(default=None, description="List only entries older than the one with this id.")
    limit: int = Field(default=100, ge=1, le=1000, description="The most entries to return.")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    user: str | None = Field(description="Who did it. It is null for an agent, or a command on the service's own host.")
    action: str
    in_words: str = Field(description="The action in plain words, such as Disabled a user.")
    details: dict[str, str]
