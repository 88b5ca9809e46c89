"""Saves and loads the service's address and the token that this machine has there."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import write_durably

CREDENTIALS_FILE = "credentials.json"


@dataclass(frozen=True)
class Credentials:
    url: str
    machine: str
    token: str
    # The certificates of a private authority, as PEM.
    authority: str | None = None


def save_credentials(data_dir: Path, credentials: Credentials) -> None:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_durably(data_dir / CREDENTIALS_FILE, json.dumps(asdict(credentials)))


def is_enrolled(data_dir: Path) -> bool:
    return (data_dir / CREDENTIALS_FILE).exists()


def load_credentials(data_dir: Path) -> Credentials:
    try:
        return Credentials(**json.loads((data_dir / CREDENTIALS_FILE).read_text(encoding="utf-8")))
    except FileNotFoundError:
        raise AgentError(
            f"This agent is not enrolled: {data_dir} holds no {CREDENTIALS_FILE}. Run `enroll` first."
        ) from None
    except (ValueError, TypeError, RecursionError):
        raise AgentError(f"{data_dir / CREDENTIALS_FILE} is damaged. Run `enroll` again.") from None
