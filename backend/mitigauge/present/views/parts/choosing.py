"""Reads a view's choices from its address, and records them for the page to offer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mitigauge.base.errors import UserError
from mitigauge.present.views.model import Choice, Option, OptionSearch
from mitigauge_core.typed_numbers import AmbiguousNumber, read_number

ALL = "*"
Model = TypeVar("Model", bound=BaseModel)


class Chooser:
    def __init__(self, asked: Mapping[str, str]) -> None:
        self.asked = asked
        self.choices: list[Choice] = []
        self.notes: list[str] = []
        self.notices: list[str] = []

    def pick(
        self,
        name: str,
        label: str,
        options: Iterable[str] | Mapping[str, str],
        default: str | None = None,
        resets: Sequence[str] = (),
        folded: bool = False,
        search: OptionSearch | None = None,
    ) -> str:
        """Gives the option that the address asks for, and records the choice for the page.

        If the address names one that no longer exists, it gives the default and adds a notice. `options` may map values
        to labels. It must not be empty: a view with nothing to offer returns `nothing_yet` instead.
        """
        labels = _labels(options)
        usual = default if default is not None and default in labels else next(iter(labels))
        value = self.asked.get(name, usual)
        if value not in labels:
            if value != ALL:
                self.notices.append(f"{label}: “{value[:200]}” is not available here, so this shows {labels[usual]}.")
            value = usual
        offered = [Option(*each) for each in labels.items()]
        self.choices.append(Choice(name, label, value, offered, list(resets), False, folded, value != usual, search))
        return value

    def number(
        self,
        name: str,
        label: str,
        default: float,
        least: float,
        most: float,
        whole: bool = False,
        folded: bool = False,
    ) -> float:
        """Gives the number that the address asks for or, if that is out of range, the default with a notice."""
        asked = self.asked.get(name, f"{default:g}")
        why = ""
        try:
            value = read_number(asked.strip().removesuffix("%").strip(), whole)
        except AmbiguousNumber as error:
            value, why = math.nan, f" {str(error)[:200]}"
        if not least <= value <= most or (whole and not value.is_integer()):
            kind = f"a {'whole number' if whole else 'number'} from {least:g} to {most:,.0f}"
            self.notices.append(f"{label}: “{asked[:200]}” is not {kind}, so this shows {default:g}.{why}")
            asked, value = f"{default:g}", default
        self.choices.append(Choice(name, label, asked, [Option(asked, asked)], [], True, folded, value != default))
        return value

    def read(self, model: type[Model]) -> Model:
        """Reads the parameters of a view that is about one thing, and so has no defaults to fall back on."""
        try:
            return model.model_validate(self.asked)
        except ValidationError as error:
            fault = error.errors()[0]
            how = "lacks" if fault["type"] == "missing" else "has an unreadable"
            raise UserError(f"This address is incomplete or damaged: it {how} “{fault['loc'][0]}”.") from None

    def narrow(
        self, name: str, label: str, options: Iterable[str] | Mapping[str, str], everything: str = "all"
    ) -> str | None:
        """Offers the options and one more for all of them, for which it gives None."""
        labels = {ALL: everything} | {value: text for value, text in _labels(options).items() if value != ALL}
        value = self.pick(name, label, labels, folded=len(labels) <= 2)  # one option is all of them
        return None if value == ALL else value


def _labels(options: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {each: each for each in options}
