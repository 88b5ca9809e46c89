"""Reads the service's configuration from the MITIGAUGE_* variables."""

import ipaddress
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from mitigauge.base.errors import UserError
from mitigauge.base.validation import cause_of
from mitigauge_core.connection.addresses import is_loopback

_SHORTEST_KEY = 32


def _check_public_url(url: str) -> str:
    parts = urlsplit(url.strip().rstrip("/"))
    if parts.scheme not in ("http", "https") or not parts.hostname or any(parts[2:]) or parts.username:
        raise ValueError("it must be an address with no path, such as https://mitigauge.example.org")
    return parts.geturl()


def _check_issuer(url: str) -> str:
    if not (url.startswith("https://") or is_loopback(url)):
        raise ValueError("it must start with https://")
    return url.rstrip("/")


def _check_networks(text: str) -> str:
    try:
        return "" if text == "none" else ",".join(str(ipaddress.ip_network(each.strip())) for each in text.split(","))
    except ValueError:
        raise ValueError("it must be none, or addresses and networks such as 10.0.0.7,172.16.0.0/12") from None


def split_keys(text: str) -> list[str]:
    """Splits a list of secret keys at commas and blanks, and refuses any that is too short."""
    keys = text.replace(",", " ").split()
    if any(len(key) < _SHORTEST_KEY for key in keys):
        raise ValueError(f"a key has {_SHORTEST_KEY} characters or more. `openssl rand -hex 32` makes one")
    return keys


def _check_keys(given: SecretStr) -> SecretStr:
    split_keys(given.get_secret_value())
    return given


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MITIGAUGE_", env_ignore_empty=True, hide_input_in_errors=True)

    database_url: str | None = None
    redis_url: str | None = None
    # The key that encrypts the alert destinations. Earlier keys may follow it, after commas.
    secret_key: Annotated[SecretStr, AfterValidator(_check_keys)] | None = None
    # Where people reach the service. Without it, links are built on the address of the request.
    public_url: Annotated[str, AfterValidator(_check_public_url)] | None = None
    public_read: bool = False
    oidc_issuer: Annotated[str, AfterValidator(_check_issuer)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    # The role given to someone whom the provider knows but who has no account here. If unset, they are refused.
    oidc_role: Literal["viewer", "runner"] | None = None
    # A job is overdue once its agent has been silent this long, and lost once it has been overdue that long.
    lease_seconds: PositiveFloat = 60
    lost_after_seconds: PositiveFloat = 900
    # The lease of an agent that has said that it is rebooting.
    reboot_seconds: PositiveFloat = 900
    poll_seconds: PositiveFloat = 2
    tick_seconds: PositiveFloat = 10
    # The inventory calls the state from a state file stale once it is this old.
    stale_days: Annotated[float, Field(gt=0, le=36_500)] = 7
    # The limit for each valid token, or for each address without one, in each API process.
    requests_per_minute: PositiveInt = 12_000
    # Only these may say, in X-Forwarded-For and X-Forwarded-Proto, whom a request is from.
    trusted_proxies: Annotated[str, AfterValidator(_check_networks)] = "127.0.0.1,::1"
    # The private authority behind the proxy's certificate, which the joining command hands to agents.
    agent_ca_file: Path | None = None
    log_format: Literal["json", "text"] = "json"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    # Set by `serve`: /health waits until this machine's agent has polled.
    await_machine: str | None = None

    @property
    def secret_keys(self) -> list[str]:
        return split_keys(self.secret_key.get_secret_value()) if self.secret_key else []


def checked_config() -> Config:
    """Reads the configuration afresh, and names the variable at fault if it is not valid."""
    try:
        given = Config()
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"MITIGAUGE_{str(fault['loc'][0]).upper()}: {cause_of(fault)}.") from None
    if given.oidc_issuer and not (given.oidc_client_id and given.oidc_client_secret):
        raise UserError("MITIGAUGE_OIDC_ISSUER needs MITIGAUGE_OIDC_CLIENT_ID and MITIGAUGE_OIDC_CLIENT_SECRET.")
    return given


@cache
def config() -> Config:
    return Config()
