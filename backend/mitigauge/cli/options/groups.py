"""Lets commands share options as one dataclass. Typer itself wants each as a parameter of the command."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter as options, and hands the command the filled dataclass."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    fields = {name: list(inspect.signature(group).parameters.values()) for name, group in groups.items()}
    spread = [option for each in own for option in fields.get(each.name, [each])]

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{each.name: given.pop(each.name) for each in fields[name]})
        command(**given)

    vars(gathering)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spread])
    gathering.__annotations__ = {each.name: each.annotation for each in spread}
    return gathering
