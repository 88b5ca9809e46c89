"""Implements `mitigauge serve`."""

from pathlib import Path
from typing import Annotated

import typer

from mitigauge.base.locations import DEFAULT_HOST, DEFAULT_PORT, default_data_dir
from mitigauge.cli.options.common import ListenHost, ListenPort


def serve(
    data_dir: Annotated[
        Path | None,
        typer.Option(
            help="The folder for the database, the logs and the file admin-token.", show_default=str(default_data_dir())
        ),
    ] = None,
    host: ListenHost = DEFAULT_HOST,
    port: ListenPort = DEFAULT_PORT,
    no_local_agent: Annotated[bool, typer.Option("--no-local-agent", help="Start no agent for this machine.")] = False,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="On a first start, load no example studies.")
    ] = False,
    measure_now: Annotated[
        bool, typer.Option("--measure-now", help="Start a first run here, unless something was measured before.")
    ] = False,
    bin_dir: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Download nothing, and find PostgreSQL and Valkey or Redis in this folder or on PATH. "
            "Repeat for several.",
        ),
    ] = None,
) -> None:
    """Start the whole service: database, queue, API, dashboard and an agent for this machine.

    Set MITIGAUGE_DATABASE_URL or MITIGAUGE_REDIS_URL to use a PostgreSQL or a Redis of your own.
    """
    from mitigauge.embedded.service import ServeOptions, run_service

    run_service(
        ServeOptions(
            data_dir=(data_dir or default_data_dir()).resolve(),
            host=host,
            port=port,
            local_agent=not no_local_agent,
            measure_now=measure_now,
            examples=not no_examples,
            bin_dirs=[folder.resolve() for folder in bin_dir or []],
        )
    )
