"""Checks destinations' URLs, and sends to them without giving their secrets away. Only this module uses Apprise."""

import logging
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from apprise import Apprise, AppriseAsset, AppriseResultStatus, NotifyFormat, NotifyType
from apprise.plugins import url_to_dict

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import on_one_line
from mitigauge.store.models.alerts import AlertEvent

TIMEOUT_SECONDS = 30
_SLACK_HOOKS = ("https://hooks.slack.com/", "https://hooks.slack-gov.com/")
_KINDS = {"mailto": "mail", "mailtos": "mail", "slack": "Slack"}
# An ordinary web address is a webhook that takes JSON. These are Apprise's schemes for it.
_ORDINARY = {"https": "jsons", "http": "json"}
_KINDS |= dict.fromkeys((*_ORDINARY, "json", "jsons", "form", "forms"), "webhook")
# Apprise's other options read files (template, pgppub), turn text into markup, or hide a failure (optional).
_OPTIONS = {
    "mail": ("bcc", "cc", "from", "mode", "name", "pass", "reply", "smtp", "to", "user", "verify"),
    "Slack": ("mode", "to"),
    "webhook": ("method", "verify"),
}
# These start a webhook's headers, query parameters and fields. A + may have been read as a space.
_WEBHOOK_PREFIXES = ("+", " ", "-", ":")
_TYPES = {
    "run-failed": NotifyType.FAILURE,
    "machine-unrestored": NotifyType.FAILURE,
    "test": NotifyType.INFO,
}
_SHORTEST_SECRET = 4

# Both libraries quote URLs in their logs, so they are silenced. Apprise still hands its remarks back with each result.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Message:
    alert_id: int
    event: AlertEvent
    title: str
    body: str
    link: str
    # Whether it tells of a run that finished with a complete answer.
    is_success: bool = False


def address_of(url: str) -> str:
    """Returns the part of a URL that may be shown. It refuses an unusable URL without quoting it."""
    kind, plugin = _open(url)
    if kind == "Slack":
        return "slack://…"
    port = f":{plugin.port}" if plugin.port else ""
    return f"{_scheme(url)}://{plugin.smtp_host if kind == 'mail' else plugin.host}{port}/…"


def send(url: str, message: Message) -> str | None:
    """Sends one message. Returns what went wrong, or None if it was accepted."""
    kind, plugin = _open(url)
    if kind == "webhook":
        plugin.payload_extras |= {"id": message.alert_id, "event": message.event, "link": message.link}
    # With Apprise's default of 4 s, a message that a slow receiver has taken would count as failed, and be sent again.
    plugin.socket_connect_timeout, plugin.socket_read_timeout = 15.0, 25.0
    sender = Apprise(asset=plugin.asset)
    sender.add(plugin)
    result = sender.notify(
        f"{message.body}\n\n{message.link}",
        message.title,
        NotifyType.SUCCESS if message.is_success else _TYPES.get(message.event, NotifyType.WARNING),
        body_format=NotifyFormat.TEXT,
        timeout=TIMEOUT_SECONDS,
        log_level=logging.DEBUG,
    )
    if result:
        return None
    if result.status == AppriseResultStatus.TIMEOUT:
        return f"It did not answer in {TIMEOUT_SECONDS} s."
    # A mail server's reason, such as a wrong password, is only among the details.
    details = ("Socket Exception: ", "Reason: ") if kind == "mail" else ()
    remarks = (
        each.message.removeprefix("Socket Exception: ")
        for each in result.logs()
        if each.level in ("WARNING", "ERROR") or each.message.startswith(details)
    )
    return _without_secrets(" ".join(dict.fromkeys(remarks)), url, plugin) or "It was not accepted."


def _scheme(url: str) -> str:
    return "slack" if url.startswith(_SLACK_HOOKS) else url.partition("://")[0].lower()


def _open(url: str) -> tuple[str, Any]:
    """Checks a URL, and returns its kind of destination and the Apprise plugin that sends to it."""
    kind = _KINDS.get(_scheme(url))
    if kind is None:
        raise UserError(
            "A destination starts with https:// or http:// for a webhook, mailtos:// or mailto:// for mail, or "
            "https://hooks.slack.com/ or slack:// for Slack. A webhook with options starts with jsons://, json://, "
            "forms:// or form://."
        )
    if " " in url or not url.isprintable():
        raise UserError("A destination is one URL, without spaces. Write a space as %20.")
    malformed = UserError(f"This is not a complete {kind} URL. In a password, write @ as %40 and / as %2F.")
    try:
        parts = _parts_of(url)
    except (ValueError, TypeError, AttributeError):
        raise malformed from None
    if not parts:
        raise malformed
    for option in parts["qsd"]:
        if option not in _OPTIONS[kind] and not (kind == "webhook" and option.startswith(_WEBHOOK_PREFIXES)):
            more = ", +HEADER, -PARAMETER and :FIELD" if kind == "webhook" else ""
            raise UserError(f"A {kind} URL takes only the options {', '.join(_OPTIONS[kind])}{more}.")
    # Following a redirect would turn the POST into a GET, and its success would hide that nothing arrived.
    asset = AppriseAsset(app_id="mitigauge", app_desc="mitigauge", image_url_mask="", http_redirects=False)
    plugin: Any = Apprise.instantiate(parts, asset)
    if plugin is None or (kind != "Slack" and not (plugin.smtp_host if kind == "mail" else plugin.host)):
        raise malformed
    if kind == "mail" and not plugin.targets:
        raise UserError("This mail URL names no valid recipient. Add to=NAME@DOMAIN.")
    return kind, plugin


def _parts_of(url: str) -> Any:
    """Parses a URL. Apprise reads only the server of an ordinary address, so its query sets no option."""
    scheme = _ORDINARY.get(_scheme(url))
    if scheme is None:
        return url_to_dict(url)  # type: ignore[no-untyped-call]
    typed = urlsplit(url)
    parts = url_to_dict(f"{scheme}://{typed.netloc}")  # type: ignore[no-untyped-call]
    path = f"{typed.path or '/'}?{typed.query}" if typed.query else typed.path
    return parts and parts | {"port": typed.port, "fullpath": path}


def _without_secrets(text: str, url: str, plugin: Any) -> str:
    """Blanks each piece of the URL in `text`, since any but its scheme and server may be a secret."""
    pieces = re.split(r"[:/@?&=]", url.partition("://")[2])
    public = {plugin.host, getattr(plugin, "smtp_host", None)} if _scheme(url) != "slack" else set()
    secrets = {*pieces, *map(unquote, pieces)} - public
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text)
    return on_one_line(text)[:500]
