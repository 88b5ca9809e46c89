"""Opens the database for the commands that work on it directly, on the service's own host."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mitigauge.base.errors import UserError, first_line
from mitigauge.base.locations import default_data_dir

if TYPE_CHECKING:
    from sqlalchemy import Engine

DataDir = Annotated[
    Path | None,
    typer.Option(help="The data folder of a running `mitigauge serve`. Not needed with MITIGAUGE_DATABASE_URL."),
]


@contextmanager
def direct_database(data_dir: Path | None) -> Iterator["Engine"]:
    from sqlalchemy.exc import DBAPIError

    from mitigauge.store.database import connect

    engine = connect(_url_of(data_dir))
    try:
        yield engine
    except DBAPIError as error:
        raise UserError(f"The database cannot be used: {first_line(error)}") from None
    finally:
        engine.dispose()


def secret_keys(data_dir: Path | None) -> list[str]:
    """Returns the keys of the service whose database `direct_database` opens, as far as they are known here."""
    from mitigauge.base.config import checked_config
    from mitigauge.embedded.data_folder import DataFolder
    from mitigauge.embedded.secret_key import known_keys

    if data_dir is None and checked_config().database_url:
        return checked_config().secret_keys
    return known_keys(DataFolder(data_dir or default_data_dir()))


def _url_of(data_dir: Path | None) -> str:
    from mitigauge.base.config import checked_config
    from mitigauge.embedded.data_folder import DataFolder
    from mitigauge.embedded.external import check_database
    from mitigauge.embedded.postgres import database_url

    if data_dir is None and (url := checked_config().database_url):
        check_database(url)
        return url
    data = DataFolder(data_dir or default_data_dir())
    try:
        return database_url(data.sockets.readlink())
    except OSError:
        raise UserError(
            f"No `mitigauge serve` of yours runs a database in {data.root}. "
            "Start it, name its folder with --data-dir, or set MITIGAUGE_DATABASE_URL."
        ) from None
