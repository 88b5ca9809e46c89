"""Keeps the URL and the token from `mitigauge login` in a file that only this user can read."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from mitigauge.base.errors import UserError
from mitigauge_core.host.files import write_durably


@dataclass(frozen=True)
class Login:
    url: str
    token: str


def remember(login: Login) -> None:
    try:
        _path().parent.mkdir(parents=True, exist_ok=True)
        write_durably(_path(), json.dumps(asdict(login)))
    except OSError as error:
        raise UserError(f"{_path()}: {error.strerror}.") from None


def remembered() -> Login | None:
    try:
        return Login(**json.loads(_path().read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError):
        raise UserError(f"{_path()} cannot be read. Run `mitigauge login` again.") from None


def forget() -> None:
    _path().unlink(missing_ok=True)


def _path() -> Path:
    return platformdirs.user_config_path("mitigauge") / "login.json"
