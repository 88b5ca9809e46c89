"""Numbers in place of machines' names."""

import re
from collections.abc import Collection, Sequence

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from mitigauge.machines.models import Alias, Machine, Snapshot


class Pseudonyms:
    def __init__(self, db: Session, shown: Sequence[str]) -> None:
        """Those that are shown come first, so that their numbers tell nothing of the others."""
        declared = (select(name).where(Alias.kind == "machine") for name in (Alias.name, Alias.same_as))
        names = dict.fromkeys([*shown, *sorted(db.scalars(union(select(Machine.name), *declared)))])
        self.by_name = {name: f"machine {number}" for number, name in enumerate(names, 1)}
        # A machine's own messages may leave its domain out. A number that is there already stays.
        full = {host: self.by_name[name] for name, host in _host_names(db, shown) if host} | self.by_name
        short = {name.partition(".")[0]: each for name, each in full.items() if not name[0].isdigit()}
        spellings = short | {each: each for each in self.by_name.values()} | full
        self._by_spelling = {name.lower(): each for name, each in spellings.items() if name}
        longest_first = sorted(self._by_spelling, key=len, reverse=True)
        self._pattern = re.compile(
            rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_])", re.IGNORECASE
        )

    def within(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._by_spelling.get(found[0].lower(), "a machine"), text)

    def beside_figures(self, text: str, meaningful: Collection[str]) -> str:
        """Spares what also means something else: a number, the word "a", or the name of a workload."""

        def hidden(found: re.Match[str]) -> str:
            spared = found[0].lower() in meaningful or found[0].lower() == "a" or not any(map(str.isalpha, found[0]))
            return found[0] if spared else self.within(found[0])

        return self._pattern.sub(hidden, text)


def _host_names(db: Session, machines: Sequence[str]) -> list[tuple[str, str | None]]:
    """Returns what each machine has called itself, which need not be its name here."""
    known = select(Machine.name, Snapshot.facts["hostname"].astext).join(Snapshot, Snapshot.machine_id == Machine.id)
    return [(name, host) for name, host in db.execute(known.where(Machine.name.in_(machines)).distinct())]
