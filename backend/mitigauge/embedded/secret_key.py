"""Provides the secret key of `mitigauge serve`. It is kept in the data folder unless MITIGAUGE_SECRET_KEY gives one."""

import os
import secrets

from mitigauge.base.config import checked_config, config, split_keys
from mitigauge.base.errors import UserError
from mitigauge.embedded.data_folder import DataFolder
from mitigauge_core.host.files import write_durably


def known_keys(data: DataFolder) -> list[str]:
    """Returns the keys in MITIGAUGE_SECRET_KEY, followed by those in the data folder."""
    try:
        kept = split_keys(data.secret_key.read_text(encoding="utf-8")) if data.secret_key.exists() else []
    except ValueError:
        raise UserError(f"{data.secret_key} must hold keys of 32 characters or more, one on each line.") from None
    return [*checked_config().secret_keys, *kept]


def provide_keys(data: DataFolder) -> None:
    """Makes a key if there is none, and puts all keys in the environment of this process and its children."""
    if not known_keys(data):
        write_durably(data.secret_key, secrets.token_hex(32) + "\n")
    os.environ["MITIGAUGE_SECRET_KEY"] = ",".join(known_keys(data))
    config.cache_clear()
