"""Sets up the log of the API, the worker and the scheduler. By default each line is a JSON object, with no secrets."""

import logging
import re
import sys
from datetime import UTC, datetime
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from mitigauge.base.config import config

_TOKEN = re.compile(r"mg_[0-9A-Za-z_-]{8,}")
_URL = re.compile(r"""\b([a-z][a-z0-9+]{1,30})://([^\s"<>]*)""", re.IGNORECASE)
# In other schemes, such as an alert's slack://, the place of the host may hold a token.
_WITH_A_HOST = ("http", "https", "postgresql", "postgres", "redis", "rediss")
_HOST = re.compile(r"(?:[^/]*@)?(\[[0-9a-f:]+\]|[\w.-]+)(:\d+)?(?=[/?#]|[.,;:')]*$)", re.IGNORECASE)
# PostgreSQL quotes the row that it refuses.
_ROW = re.compile(r"^(DETAIL|CONTEXT): .*", re.MULTILINE)


def without_secrets(text: str) -> str:
    """Removes tokens, quoted database rows, and all of a URL but its scheme and host.

    Any other part of a URL may be a secret: a password, a webhook's path or a sign-in code.
    """
    return _ROW.sub(r"\1: …", _TOKEN.sub("mg_…", _URL.sub(_host_only, text)))


def _host_only(url: re.Match[str]) -> str:
    host = _HOST.match(url[2]) if url[1].lower() in _WITH_A_HOST else None
    # If an @ follows, what looked like the host was part of a password.
    if host is None or "@" in url[2][host.end() :]:
        return f"{url[1]}://…"
    return f"{url[1]}://{host[1]}{host[2] or ''}/…"


class _Json(JsonFormatter):
    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        log_data.update(time=time, level=record.levelname.lower(), logger=record.name)
        super().add_fields(log_data, record, message_dict)
        for name, value in log_data.items():
            if not isinstance(value, int | float | None):
                log_data[name] = without_secrets(str(value))


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


def set_up_logging(service: str) -> None:
    handler = logging.StreamHandler()
    if config().log_format == "json":
        handler.setFormatter(_Json(static_fields={"service": service}, json_ensure_ascii=False))
    else:
        handler.setFormatter(_Text(f"%(asctime)s {service} %(levelname)s %(message)s"))
    # Libraries log only warnings and errors. At lower levels they would print what they send, secrets included.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("mitigauge").setLevel(config().log_level.upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda *raised: logging.getLogger("mitigauge").critical("Crashed.", exc_info=raised)
