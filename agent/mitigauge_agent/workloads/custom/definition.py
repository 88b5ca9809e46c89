"""What a workload's file may say, and whether it makes sense."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional, Union

from mitigauge_agent.host.definitions import DefinitionError, as_record, read_table
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import CLASSES, Parameter, Scalar
from mitigauge_core.workloads.parameters import ParameterError, check_params, size_in_bytes

# A PostgreSQL socket's path holds it, and has little room.
_LONGEST_NAME = 40
_PARAMETER_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_TYPES: dict[str, Any] = {kind: kind for kind in ("integer", "number", "choice", "size")}
_SECTIONS = ("parameters", "metrics", "pgbench", "sql")


@dataclass(frozen=True)
class _Parameter:
    default: Scalar
    type: Optional[str] = None
    help: str = ""
    minimum: Union[float, str, None] = None
    maximum: Union[float, str, None] = None
    choices: list[Scalar] = field(default_factory=list)


@dataclass(frozen=True)
class Definition:
    """What every kind of file has. `rest` is for its kind to read."""

    path: Path
    description: str
    category: str | None
    parameters: list[Parameter]
    rest: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path.stem.lower()

    def beside(self, path: str) -> Path:
        if "\0" in path:
            raise DefinitionError(f"the path {path!r:.200} holds a control character")
        return self.path.parent / path

    def digest(self, *other_inputs: object) -> str:
        """Of all that decides what is measured."""
        return digest_of(self.rest, *other_inputs)

    def with_parameters(self, built_in: list[Parameter]) -> list[Parameter]:
        for name in {each.name for each in self.parameters} & {"definition", *(each.name for each in built_in)}:
            raise DefinitionError(f"the parameter name {name} is taken by the agent")
        return [*self.parameters, *built_in]


def digest_of(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]


def read_definition(path: Path) -> Definition:
    if len(path.stem) > _LONGEST_NAME:
        raise DefinitionError(f"its name is longer than {_LONGEST_NAME} characters")
    given = read_table(path)
    table = {key.lower().replace("-", "_"): value for key, value in given.items()}
    if len(table) < len(given):
        raise DefinitionError("a key is given twice, in two spellings")
    description, category = table.pop("description", f"Defined in {path.name}."), table.pop("class", None)
    if not isinstance(description, str) or not description.isprintable():
        raise DefinitionError("description must be one line of text")
    for section in _SECTIONS:
        if not isinstance(table.get(section, {}), dict):
            raise DefinitionError(f"{section} must be a table, such as [{section}{'.NAME' * section.endswith('s')}]")
    parameters = [_parameter(name, each) for name, each in table.pop("parameters", {}).items()]
    if len({each.name for each in parameters}) < len(parameters):
        raise DefinitionError("a parameter is given twice, in two spellings")
    return Definition(path, description, category and _category(str(category)), parameters, dict(sorted(table.items())))


def bytes_of(size: str, key: str) -> int:
    try:
        return size_in_bytes(size.strip())
    except ParameterError as error:
        raise DefinitionError(f"{key}: {str(error).rstrip('.')}") from None


def _category(text: str) -> str:
    def letters(name: str) -> str:
        return re.sub("[^a-z]", "", name.lower())

    known = {letters(name): name for name in CLASSES}
    if letters(text) not in known:
        raise DefinitionError(unknown_name("class", text, CLASSES).rstrip("."))
    return known[letters(text)]


def _parameter(name: str, table: object) -> Parameter:
    where, name = f"[parameters.{name}]", name.lower()
    if not _PARAMETER_NAME.fullmatch(name):
        raise DefinitionError(f"the name of {where} must be a letter, then letters, digits or underscores")
    given = as_record(_Parameter, table if isinstance(table, dict) else {"default": table}, where)
    kind = (given.type or _implied_type(given)).lower()
    if kind not in _TYPES:
        raise DefinitionError(unknown_name("type", kind, _TYPES, f" in {where}").rstrip("."))
    choices = [_spelled(each) for each in (given.choices or [True, False] * isinstance(given.default, bool))]
    if (kind == "choice") != bool(choices):
        raise DefinitionError(f"{where} must be a number, a size or have choices: free text could be made a command")
    if not all(each and each == each.strip() and each.isprintable() for each in choices):
        raise DefinitionError(f"a choice in {where} is empty, or has blanks at an end or a control character")
    low, high = (bytes_of(each, where) if isinstance(each, str) else each for each in (given.minimum, given.maximum))
    if not all(each is None or abs(each) < 1e300 for each in (low, high)) or not given.help.isprintable():
        raise DefinitionError(f"the limits in {where} must be finite, and its help one line of text")
    schema = Parameter(name, _TYPES[kind], given.help, None, low, high, choices)
    try:
        default = check_params(f"the default in {where}", [schema], {name: _spelled(given.default)})[name]
    except ParameterError as error:
        raise DefinitionError(str(error).rstrip(".")) from None
    return Parameter(name, _TYPES[kind], given.help, default, low, high, choices)


def _implied_type(given: _Parameter) -> str:
    if given.choices or isinstance(given.default, bool):
        return "choice"
    if isinstance(given.default, str):
        return "size" if given.default.strip()[:1].isdigit() else "choice"
    return "integer" if isinstance(given.default, int) else "number"


def _spelled(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
