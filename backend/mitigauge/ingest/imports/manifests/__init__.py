"""Reads manifests, which keep the choices for a folder of results. Those in this package describe public studies."""

import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mitigauge.base.errors import UserError
from mitigauge.base.validation import cause_of
from mitigauge.ingest.imports.choices import FileChoice
from mitigauge.ingest.imports.report import LayoutRule
from mitigauge.ingest.readers.roles import ColumnChoice
from mitigauge_core.protocol import Better
from mitigauge_core.toml_tables import parse_toml

FILE_NAME = "mitigauge.toml"
MAX_BYTES = 2**20


def _level(given: object) -> object:
    return ("on" if given else "off") if isinstance(given, bool) else str(given).lower()


def _flattened(table: object) -> object:
    """Turns nested tables back into dotted keys, since TOML reads `factor.pti = "on"` as a table."""
    if not isinstance(table, dict):
        return table
    nested = {
        f"{key}.{name}": value
        for key, inner in table.items()
        if isinstance(inner, dict)
        for name, value in inner.items()
    }
    flat = {key: value for key, value in table.items() if not isinstance(value, dict)} | nested
    return {key: str(value).lower() if isinstance(value, bool) else value for key, value in flat.items()}


_OneOrMore = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
# A file or a column may be given just the name of its setting.
_OrSetting = BeforeValidator(lambda given: {"setting": given} if isinstance(given, str) else given)


class _Table(BaseModel):
    # Most files come with no manifest, so the validators are built when the first one is read.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class _Layout(_Table):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    pattern: str


class _Setting(_Table):
    factors: dict[str, Annotated[Literal["on", "off"], BeforeValidator(_level)]] = {}


class _MachineFacts(_Table):
    hostname: str | None = None
    system: str | None = None
    architecture: str | None = None
    cpus: int | None = Field(default=None, ge=1)
    memory_bytes: int | None = Field(default=None, ge=1)
    distribution: str | None = None
    cpu_vendor: str | None = None
    cpu_name: str | None = None
    cpu_family: str | None = None
    cpu_model: str | None = None
    cpu_stepping: str | None = None
    guest: bool | None = None


class Manifest(_Table):
    name: str | None = None
    baseline: str | None = None
    protected: _OneOrMore = []
    machine: str | None = None
    date: datetime.date | datetime.datetime | None = None
    credit: str | None = None
    ignore: _OneOrMore = []
    skip_failed: bool = False
    unit: str | None = None
    better: Better | None = None
    files: dict[str, Annotated[FileChoice, _OrSetting]] = {}
    columns: dict[str, Annotated[ColumnChoice, _OrSetting]] = {}
    # A shipped manifest applies by itself to files among which this pattern matches one.
    recognise: str | None = None
    layout: list[Annotated[_Layout, BeforeValidator(_flattened)]] = []
    settings: dict[str, _Setting] = {}
    rename: dict[str, dict[str, str]] = {}
    machines: dict[str, _MachineFacts] = {}

    def layouts(self) -> list[LayoutRule]:
        return [LayoutRule(each.pattern, dict(each.model_extra or {})) for each in self.layout]

    def measured_at(self) -> datetime.datetime | None:
        if self.date is None or isinstance(self.date, datetime.datetime):
            return self.date
        return datetime.datetime.combine(self.date, datetime.time(12))  # the same day in nearly every time zone


def too_large(shown: str) -> UserError:
    return UserError(f"{shown}: a manifest is at most {MAX_BYTES // 2**20} MiB.")


def parse_manifest(text: str, shown: str) -> Manifest:
    if len(text) > MAX_BYTES:
        raise too_large(shown)
    try:
        return Manifest.model_validate(parse_toml(text))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            "no such key is known"
            if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
            else cause_of(fault)
        )
        raise UserError(f"{shown}: {'.'.join(map(str, fault['loc']))}: {cause}.") from None
    except ValueError as error:
        raise UserError(f"{shown}: is not TOML: {error}.") from None


def empty_manifest() -> Manifest:
    return Manifest.model_construct()


@cache
def shipped_manifests() -> dict[str, Manifest]:
    return {name: parse_manifest(text, name) for name, text in _shipped_texts().items()}


@cache
def shipped_patterns() -> dict[str, str]:
    """Returns the `recognise` pattern of each shipped manifest, without the time that it takes to validate them."""
    return {name: parse_toml(text)["recognise"] for name, text in _shipped_texts().items()}


def _shipped_texts() -> dict[str, str]:
    return {file.stem: file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("*.toml"))}
