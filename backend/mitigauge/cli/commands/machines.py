"""Implements `mitigauge machine`, which shows one machine and changes its host, labels or use, or removes it."""

import json
from typing import Annotated

import typer

from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson
from mitigauge.cli.options.uses import DeclaredUse, declared


def machine(
    name: str,
    host: Annotated[str | None, typer.Option(help='The machine that this guest runs on; "" for none.')] = None,
    label: Annotated[
        list[str] | None, typer.Option(help='Replaces its labels; "" for none. Repeat for several.')
    ] = None,
    use: DeclaredUse = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take it out of the inventory, and revoke its agent. Its results stay.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a machine. --host, --label and --use change it first."""
    client = Client()
    if remove:
        client.delete(f"/machines/{client.find_machine(name)['id']}")
        print(printable(f"Removed {name}."))
        return
    change: Json = {} if host is None else {"host": host.strip() or None}
    change |= {"labels": [each for each in label if each.strip()]} if label else {}
    change |= {} if use is None else {"use": declared(use)}
    if change:
        client.patch(f"/machines/{client.find_machine(name)['id']}", change)
    found = client.find_machine(name)
    if as_json:
        print(json.dumps(found, indent=2))
        return
    catalogue = found["catalogue"] or {"mechanisms": [], "kernels": []}
    lines = [
        f"{found['name']}: {'online' if found['online'] else 'silent' if found['last_seen_at'] else 'no agent'}",
        *([found["upgrade"]["message"]] if found["upgrade"] else []),
        f"host: {found['host'] or 'none named'}",
        f"use: {found['use'] or 'none declared'}{', from its labels' if found['use'] != found['own_use'] else ''}",
        found["finding"],
        f"labels: {', '.join(found['labels']) or 'none'}",
        *(f"mechanism {each['name']}: {each['unavailable'] or 'ready'}" for each in catalogue["mechanisms"]),
        *(f"kernel {each['version']}: {each['unavailable'] or 'ready'}" for each in catalogue["kernels"]),
    ]
    print("\n".join(map(printable, lines)))
