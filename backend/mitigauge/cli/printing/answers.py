"""Prints an answer and its warnings. The sentences come from `insight/answers`, and only gain their flags here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from mitigauge.base.plain_text import printable
from mitigauge.cli.documents import Json
from mitigauge.cli.printing.blocks import print_indented
from mitigauge.cli.printing.hints import FOR_WARNINGS, for_caveat
from mitigauge.insight.answers.model import Answer, Caveat
from mitigauge.insight.answers.warnings import grouped
from mitigauge_core.protocol import Caution

_INDENT = 2


def print_answer(answer: Json, console: Console, *, from_files: bool = False) -> None:
    """Prints the headline and the lines below it. None is wrapped, so that a script finds each sentence whole."""
    caveats = [
        Caveat(**each | {"message": each["message"] + for_caveat(each["code"], from_files)})
        for each in answer["caveats"]
    ]
    styles = {each.message: "red" if each.is_gap else "yellow" for each in caveats}
    headline, *others = Answer(answer["headline"], answer["complete"], caveats, answer["details"]).lines
    console.print(Text(printable(headline), "bold" if answer["complete"] else "bold red"), soft_wrap=True)
    for line in others:
        console.print(Text(" " * _INDENT + printable(line), styles.get(line, "")), soft_wrap=True)
    console.print()


def print_section(title: str, lines: Iterable[str], console: Console, style: str = "bold") -> None:
    console.print(Text(printable(title), style))
    for line in lines:
        console.print(Padding.indent(Text(printable(line)), _INDENT))
    console.print()


def print_warnings(
    groups: Sequence[Json], console: Console, numbers: Mapping[tuple[str, str], int] | None = None
) -> None:
    """Prints groups of warnings. `numbers` maps a warning's code and text to the number that tables cite it by."""
    for group in groups:
        console.print()
        console.print(Text(printable(f"Warning: {group['code']}"), "yellow"))
        lines = []
        for text in (each["text"] for each in group["messages"]):
            number = (numbers or {}).get((group["code"], text))
            lines.append(Text.assemble((f"[{number}] " if number else "", "yellow"), printable(text)))
        if advice := " ".join(filter(None, (group["advice"], FOR_WARNINGS.get(group["code"])))):
            lines.append(Text(printable(advice), "dim"))
        print_indented(lines, console)


def print_file_warnings(warnings: Sequence[Json], console: Console) -> None:
    """Prints the warnings that come from reading files, and so belong to no answer."""
    print_warnings([asdict(each) for each in grouped([Caution(**each) for each in warnings], ())], console)
