"""Defines the option that declares the use of a machine or a label."""

from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.control.coverage.vectors import USES
from mitigauge_core.errors import unknown_name

DeclaredUse = Annotated[
    str | None, typer.Option("--use", help=f'Who runs code on it: {", ".join(USES)}, or "" for none declared.')
]


def declared(typed: str) -> str | None:
    use = typed.strip().lower()
    if use and use not in USES:
        raise UserError(unknown_name("use", typed, USES))
    return use or None
