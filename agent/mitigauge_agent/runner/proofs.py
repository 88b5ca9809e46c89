"""Remembers the mechanisms whose one-shot entry has been seen to clear on this machine."""

from __future__ import annotations

from pathlib import Path

from mitigauge_core.host.files import write_durably
from mitigauge_core.host.kernel import read_value

PROOFS_FILE = "proven-mechanisms"


def proven_mechanisms(data_dir: Path) -> set[str]:
    return set((read_value(data_dir / PROOFS_FILE) or "").split())


def record_proof(data_dir: Path, mechanism: str, holds: bool) -> None:
    others = proven_mechanisms(data_dir) - {mechanism}
    write_durably(data_dir / PROOFS_FILE, "\n".join(sorted({*others, mechanism} if holds else others)))
