"""Reads the definitions of the Rails apps that may be measured: our sample, and those that the host's owner names."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from mitigauge_agent.host.definitions import DefinitionError, as_record, definition_files, read_table
from mitigauge_core.errors import WorkloadError

SAMPLE = "sample"
_REQUEST = re.compile(r"(?:(?:GET|POST|PUT|PATCH|DELETE) )?/[!-~]*")
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HEADER = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_OUR_VARIABLES = re.compile(r"(?:\w+_)?DATABASE_URL|REDIS_(?:URL|PORT)|PG[A-Z]+|HOME|TMPDIR|RUBYLIB|MITIGAUGE_\w+")


@dataclass(frozen=True)
class App:
    """Describes an app. Its fields are the keys of rails/NAME.toml."""

    folder: str
    paths: list[str]
    # Shell commands, run in the copy of the folder.
    prepare: list[str] = field(default_factory=lambda: ["bin/rails db:schema:load db:seed"])
    environment: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    leave_out: list[str] = field(default_factory=list)
    other_databases: list[str] = field(default_factory=list)
    redis: bool = False


SAMPLE_APP = App(
    folder="",
    paths=[
        *(
            "/posts",
            "/posts/1",
            "/posts?page=2",
            "/posts/250",
            "/posts/777",
            "/authors/7",
            "/posts/1999",
            "/posts?page=9",
        ),
        *("POST /posts/1/comments?author_id=3&body=Well+put", "POST /posts/777/comments?author_id=5&body=I+doubt+it"),
    ],
    prepare=[],
)
SAMPLE_GEMS = ("railties", "activerecord", "pg", "puma")
SAMPLE_PACKAGES = {
    "apt": "ruby-railties ruby-activerecord ruby-pg puma",
    "dnf": "rubygem-railties rubygem-activerecord rubygem-pg rubygem-puma",
    "pkg": "rubygem-rails72 rubygem-pg rubygem-puma",
}


def app_names() -> list[str]:
    """Lists the apps, including those with faulty files, so that choosing one tells the user what to mend."""
    return list(dict.fromkeys([SAMPLE, *definition_files("rails")]))


def app_named(name: str) -> App:
    if name == SAMPLE:
        return SAMPLE_APP
    path = definition_files("rails").get(name)
    if path is None:
        raise WorkloadError(f"The app {name} is no longer defined here.")
    try:
        return _checked(as_record(App, read_table(path)))
    except DefinitionError as error:
        raise WorkloadError(f"{path}: {error}.") from None


def _checked(app: App) -> App:
    if not Path(app.folder).is_absolute():
        raise DefinitionError("folder must be an absolute path")
    if not app.paths:
        raise DefinitionError("paths must name at least one")
    for given, pattern, expected in (
        (app.paths, _REQUEST, 'a path, such as "/latest" or "POST /posts?title=A+title"'),
        (app.environment, _WORD, "the name of a variable"),
        (app.headers, _HEADER, "the name of a header"),
        (app.other_databases, _WORD, "the name of a database"),
    ):
        for each in given:
            if not pattern.fullmatch(each):
                raise DefinitionError(f"{each!r} is not {expected}")
    for name in app.environment:
        if _OUR_VARIABLES.fullmatch(name):
            raise DefinitionError(f"{name} is for the agent to set, so that the app reaches only the agent's servers")
    if "\0" in "".join([app.folder, *app.prepare, *app.leave_out, *app.environment.values()]):
        raise DefinitionError("it holds a NUL character")
    return app
