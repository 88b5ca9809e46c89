"""Joins names that differ only in letter case, which would otherwise split one series in two."""

from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.protocol import Caution

_NAMES = ("machine", "setting", "workload", "metric")
_ADVICE = "If they are not the same, give them names that differ in more than letter case."


class Spellings:
    def __init__(self) -> None:
        self._first: dict[tuple[str, str], str] = {}
        self._others: dict[tuple[str, str], str] = {}

    def unify(self, result: ParsedResult) -> None:
        """Gives every name its first spelling, in place."""
        for kind in _NAMES:
            name = getattr(result, kind)
            spelling = self._first.setdefault((kind, name.casefold()), name)
            if name != spelling:
                self._others[kind, name] = spelling
                setattr(result, kind, spelling)

    def cautions(self) -> list[Caution]:
        return [
            Caution("differing_case", f"The {kind} {name!r} is read as {spelling!r}.", _ADVICE)
            for (kind, name), spelling in self._others.items()
        ]
