"""Implements `sign-in-link`, `enrolment-token`, `add-machine` and `download-agent`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mitigauge.base.errors import UserError
from mitigauge.cli.connection.client import Client

Labels = Annotated[list[str] | None, typer.Option(help="A label for each machine that joins. Repeat for several.")]


def sign_in_link() -> None:
    """Print a link that signs one browser in, once."""
    print(Client().post("/auth/links")["url"])


def enrolment_token(label: Labels = None) -> None:
    """Print a token with which any number of machines can join. It is valid for a day."""
    # Plain HTTP is allowed here, since only the token is printed and `mitigauge-agent enroll` refuses it by itself.
    print(Client().post("/enrolment-tokens", {"labels": label or [], "allow_http": True})["token"])


def add_machine(
    label: Labels = None,
    url: Annotated[
        str | None,
        typer.Option(help="The URL at which machines reach the service. Default: the one that this command uses."),
    ] = None,
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Accept plain HTTP to another host, on a network that you trust.")
    ] = False,
) -> None:
    """Print the command that installs the agent. Run it as root on any number of machines, within a day."""
    invitation = Client().post("/enrolment-tokens", {"labels": label or [], "url": url, "allow_http": allow_http})
    for caution in invitation["warnings"]:
        print(caution["message"], caution["advice"], file=sys.stderr)
    print(invitation["command"])


def download_agent(
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to save it.")] = Path("mitigauge-agent"),
) -> None:
    """Save the agent as one file, which needs only Python 3.9."""
    zipapp = Client().download("/agent/zipapp")
    try:
        output.write_bytes(zipapp)
        output.chmod(0o755)
    except OSError as error:
        raise UserError(f"{output}: {error.strerror}.") from None
    print(f"Saved {output}.")
