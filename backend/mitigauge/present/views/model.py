"""Describes a view, which is all that one page of the dashboard says. Its report is made from the same document."""

import uuid
from dataclasses import dataclass, field

from mitigauge.insight.across_runs.fleet import Source
from mitigauge.insight.answers.model import Answer
from mitigauge.present.charts.model import Chart


@dataclass(frozen=True)
class Option:
    value: str
    label: str


@dataclass(frozen=True)
class OptionSearch:
    """Says that the options are the machines which `GET /machine-search` finds among `views`."""

    workload_class: str | None = None


@dataclass(frozen=True)
class Choice:
    """A filter or switch. `name` is its parameter in the address."""

    name: str
    label: str
    value: str
    options: list[Option]
    # The parameters that mean nothing once this one changes.
    resets: list[str]
    # Whether it is a number to type. Its one option is then its value.
    typed: bool = False
    # Whether it is seldom needed, so that the page folds it away.
    folded: bool = False
    # Whether its value is not the default.
    changed: bool = False
    # In a reply, it is set only if there are too many options to list. The one option is then its value.
    search: OptionSearch | None = None


@dataclass(frozen=True)
class Entry:
    text: str
    link: str | None = None
    # What opens under the text.
    folded: str | None = None


@dataclass(frozen=True)
class ExcludableTrial:
    run_id: uuid.UUID
    id: uuid.UUID
    name: str
    excluded: bool


@dataclass(frozen=True)
class ListingRow:
    entries: list[Entry]
    trial: ExcludableTrial | None = None


@dataclass(frozen=True)
class Listing:
    """A table or, with `text`, lines in a fixed-width font. With neither, the note says why."""

    title: str
    note: str = ""
    head: list[str] = field(default_factory=list)
    rows: list[ListingRow] = field(default_factory=list)
    text: str = ""
    folded: bool = False
    # How many of the last columns hold nothing but links. A report leaves those out.
    link_columns: int = 0
    # With a name, the page offers to copy `text` and to download it as this file.
    file_name: str | None = None


@dataclass(frozen=True)
class View:
    """All that one page says. Its texts are plain, and only the charts' figures hold markup."""

    title: str
    answer: Answer
    subtitle: str = ""
    choices: list[Choice] = field(default_factory=list)
    # How the page was made, which it folds away. Whatever casts doubt on a figure is among the answer's caveats.
    notes: list[str] = field(default_factory=list)
    # The charts and tables, in reading order.
    parts: list[Chart | Listing] = field(default_factory=list)
    links: list[Entry] = field(default_factory=list)
    # Where its figures come from, by the machines' own names.
    machines: list[str] = field(default_factory=list)
    run_ids: list[uuid.UUID] = field(default_factory=list)
    # Whether a reply has only the first of those two. `listed=all` asks for the whole lists.
    sources_cut: bool = False
    # Runs that the worker has yet to take in. Ask again until there are none.
    pending: int = 0
    # What the reader must see at once, such as that a choice could not be followed.
    notices: list[str] = field(default_factory=list)
    # Where its dearest figure comes from.
    dearest: Source | None = None
    # Whether all of its figures are from published examples.
    is_example: bool = False
    # Only for the Overview: no machine's own mitigations have been switched and measured yet.
    is_first_visit: bool = False


def row(*entries: str | Entry, trial: ExcludableTrial | None = None) -> ListingRow:
    return ListingRow([Entry(each) if isinstance(each, str) else each for each in entries], trial)
