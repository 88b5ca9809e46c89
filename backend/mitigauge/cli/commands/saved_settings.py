"""Implements `mitigauge define-setting` and `delete-setting`."""

from typing import Annotated
from urllib.parse import quote

import typer

from mitigauge.cli.connection.client import Client

SettingName = Annotated[str, typer.Argument(help="The setting's name.")]


def define_setting(
    name: SettingName,
    arguments: Annotated[list[str] | None, typer.Argument(help="Kernel arguments, such as pti=off nopcid.")] = None,
    kernel: Annotated[str | None, typer.Option(help="The kernel to boot: running, newest or a version.")] = None,
    description: Annotated[str, typer.Option(help="What the setting is for.")] = "",
) -> None:
    """Save a setting of your own, made of allowed kernel arguments."""
    definition = {"name": name, "arguments": " ".join(arguments or []), "kernel": kernel, "description": description}
    print(f"Saved. Use it with: mitigauge run --setting {Client().post('/settings', definition)['name']}")


def delete_setting(name: SettingName) -> None:
    """Delete a saved setting. Runs that used it keep the definition that it had."""
    Client().delete(f"/settings/{quote(name, safe='')}")
