"""Reads a view's choices from its address, and records them for the page to offer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mitigauge.base.errors import UserError
from mitigauge.present.views.model import Choice, Option

ALL = "*"
Model = TypeVar("Model", bound=BaseModel)


class Chooser:
    def __init__(self, asked: Mapping[str, str]) -> None:
        self.asked = asked
        self.choices: list[Choice] = []
        self.notes: list[str] = []

    def pick(
        self,
        name: str,
        label: str,
        options: Iterable[str] | Mapping[str, str],
        default: str | None = None,
        resets: Sequence[str] = (),
    ) -> str:
        """Gives the option that the address asks for, and records the choice for the page.

        If the address names one that no longer exists, it gives the default and adds a note. `options` may map values
        to labels. It must not be empty: a view with nothing to offer returns `nothing_yet` instead.
        """
        labels = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
        value = self.asked.get(name)
        if value is None or value not in labels:
            fallback = default if default is not None and default in labels else next(iter(labels))
            if value is not None and value != ALL:
                self.notes.append(f"{label}: “{value[:200]}” is not available here, so this shows {labels[fallback]}.")
            value = fallback
        self.choices.append(Choice(name, label, value, [Option(*each) for each in labels.items()], list(resets)))
        return value

    def number(self, name: str, label: str, default: float, least: float, most: float, whole: bool = False) -> float:
        """Gives the number that the address asks for or, if that is out of range, the default with a note."""
        asked = self.asked.get(name, f"{default:g}")
        try:
            value = float(asked.strip().removesuffix("%"))
        except ValueError:
            value = math.nan
        if not least <= value <= most or (whole and not value.is_integer()):
            kind = f"a {'whole number' if whole else 'number'} from {least:g} to {most:,.0f}"
            self.notes.append(f"{label}: “{asked[:200]}” is not {kind}, so this shows {default:g}.")
            asked, value = f"{default:g}", default
        self.choices.append(Choice(name, label, asked, [Option(asked, asked)], [], typed=True))
        return value

    def read(self, model: type[Model]) -> Model:
        """Reads the parameters of a view that is about one thing, and so has no defaults to fall back on."""
        try:
            return model.model_validate(self.asked)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"This address is incomplete or damaged. {fault['loc'][0]}: {fault['msg']}.") from None

    def narrow(self, name: str, label: str, options: Iterable[str], everything: str = "all") -> str | None:
        """Offers the options and one more for all of them, for which it gives None."""
        value = self.pick(name, label, {ALL: everything} | {each: each for each in options if each != ALL})
        return None if value == ALL else value
