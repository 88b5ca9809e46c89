"""Prints comparisons for a terminal. Everything goes out as `Text`, so no name is ever read as markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from mitigauge.base.grouping import groups_of
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import spell_ratio
from mitigauge.cli.documents import Json
from mitigauge.cli.printing.answers import print_warnings
from mitigauge.cli.printing.blocks import Row, print_blocks

# The number of each distinct warning that holds for only some comparisons, by code and message.
Notes = dict[tuple[str, str], int]

VERDICT_STYLES = {"slower": "red", "faster": "green", "equivalent": "cyan", "inconclusive": ""}
_WIDTH_FOR_VALUES = 110
_SECONDARY = "*"
_UNVERIFIED = "?"


def print_comparisons(document: Json, console: Console, control: bool = True) -> None:
    """Prints a table for each machine and setting, then the legend and the warnings.

    `document` is what `--json` prints. Without `control`, the answer's line stands for the noise control's rows.
    """
    comparisons: list[Json] = [each for each in document["comparisons"] if control or not each.get("folded")]
    folded = [] if control else [each for each in document["comparisons"] if each.get("folded")]
    groups = _without_folded(document["warning_groups"], folded, comparisons)
    notes = _number_notes(comparisons, groups)
    for section in groups_of(comparisons, lambda each: (each["machine"], each["setting"])):
        _print_section(section, notes, console)
    legend = _legend(comparisons) if comparisons else []
    if folded:
        legend.append("`mitigauge show RUN --control` lists the noise control's rows.")
    for line in legend or ["No comparisons."]:
        console.print(Text(line, "dim"))
    print_warnings(groups, console, notes)


def _without_folded(groups: Sequence[Json], folded: Sequence[Json], shown: Sequence[Json]) -> list[Json]:
    """Leaves out the messages that concern only folded rows. A warning that has no others keeps its first."""
    hidden, visible = (
        {_identity(caution) for each in rows for caution in each["warnings"]} for rows in (folded, shown)
    )
    hidden -= visible
    kept = []
    for group in groups:
        messages = [each for each in group["messages"] if (group["code"], each["text"]) not in hidden]
        first = group["messages"][0]
        kept.append(group | {"messages": messages or [first | {"text": f"In the noise control: {first['text']}"}]})
    return kept


def _print_section(section: Sequence[Json], notes: Notes, console: Console) -> None:
    first = section[0]
    title = Text(printable(f"{first['setting']} against {first['baseline']} on {first['machine']}"), "bold")
    unverified = not any(each["verified"] for each in section)
    if unverified:
        title.append(" (unverified)", "not bold yellow")
    if all(each.get("changed_nothing") for each in section):
        title.append(" (changed nothing)", "not bold yellow")
    console.print(title)

    with_values = console.width >= _WIDTH_FOR_VALUES
    header = ["", *(("baseline", "setting") if with_values else ()), "ratio", "95% interval", "verdict"]
    if any(each["rounds_to_settle"] for each in section):
        header.append("rounds")
    blocks, ministat_blocks = [], []
    for members in groups_of(section, lambda each: each["workload"]):
        heading, cases = _name_cases(members)
        rows, ministat_rows = [], []
        for case, each in zip(cases, members, strict=True):
            label = Text(case).append(_marks(each, notes, mark_unverified=not unverified), "yellow")
            rows.append([label, *(_values(each) if with_values else ()), *_ratio_and_verdict(each)][: len(header)])
            if each.get("ministat"):
                ministat_rows.append([Text(case), *_ministat(each["ministat"])])
        blocks.append((heading, rows))
        if ministat_rows:
            ministat_blocks.append((heading, ministat_rows))
    print_blocks(header, blocks, console)
    if ministat_blocks:
        print_blocks(["", "difference", "percent", "pooled s"], ministat_blocks, console)


def _name_cases(members: Sequence[Json]) -> tuple[str, list[str]]:
    """Returns a heading with what one workload's comparisons share, and the rest of each comparison's name."""
    names = [[f"{name}={value}" for name, value in each["params"].items()] for each in members]
    metrics = [f"{each['metric']} ({each['unit']})" if each["unit"] else each["metric"] for each in members]
    shared = [part for part in names[0] if all(part in parts for parts in names)]
    cases = [[part for part in parts if part not in shared] for parts in names]
    heading = " ".join([members[0]["workload"], *shared])
    if len(set(metrics)) == 1 and all(cases):
        heading += f": {metrics[0]}"
    else:
        cases = [[*parts, metric] for parts, metric in zip(cases, metrics, strict=True)]
    return printable(heading), [printable(" ".join(parts)) for parts in cases]


def _marks(comparison: Json, notes: Notes, mark_unverified: bool) -> str:
    marks = "" if comparison["primary"] else _SECONDARY
    if mark_unverified and not comparison["verified"]:
        marks += _UNVERIFIED
    numbers = sorted({notes[key] for key in map(_identity, comparison["warnings"]) if key in notes})
    return f"{marks} [{','.join(map(str, numbers))}]" if numbers else marks


def _values(comparison: Json) -> Row:
    values = (comparison[side]["value"] for side in ("baseline_side", "setting_side"))
    return [Text(f"{value:,.0f}" if 1e4 <= value < 1e10 else f"{value:.4g}") for value in values]


def _ratio_and_verdict(comparison: Json) -> Row:
    low, high, rounds = comparison["ci_low"], comparison["ci_high"], comparison["rounds_to_settle"]
    verdict, changed_nothing = comparison["finding"], comparison["changed_nothing"]
    return [
        Text(spell_ratio(comparison["ratio"]), "dim" if changed_nothing else ""),
        Text("none" if low is None else f"{spell_ratio(low)}–{spell_ratio(high)}", "dim" if changed_nothing else ""),
        Text(printable(verdict), "yellow" if changed_nothing else VERDICT_STYLES[comparison["verdict"]]),
        Text(str(rounds or "")),
    ]


def _ministat(figures: Json) -> Row:
    return [
        Text(f"{figures['difference']:g} ± {figures['difference_margin']:g}"),
        Text(f"{figures['percent']:g}% ± {figures['percent_margin']:g}%"),
        Text(f"{figures['pooled_s']:g}"),
    ]


def _legend(comparisons: Sequence[Json]) -> list[str]:
    lines = ["ratio: performance against the baseline; below 1 is slower."]
    if any(each["rounds_to_settle"] for each in comparisons):
        lines.append("rounds: about how many in all would settle an inconclusive verdict.")
    if not all(each["primary"] for each in comparisons):
        lines.append(f"{_SECONDARY} secondary metric: judged with no correction for the other metrics.")
    if not all(each["verified"] for each in comparisons):
        mark = f"{_UNVERIFIED} " if any(each["verified"] for each in comparisons) else ""
        lines.append(f"{mark}unverified: no observed state shows that the settings were in force.")
    return lines


def _number_notes(comparisons: Sequence[Json], groups: Sequence[Json]) -> Notes:
    """Numbers the warnings in the order in which they are printed. One that every comparison has gets no number."""
    own = [{_identity(caution) for caution in each["warnings"]} for each in comparisons]
    everywhere = set.intersection(*own) if own else set()
    somewhere = set().union(*own) - everywhere
    keys = ((group["code"], each["text"]) for group in groups for each in group["messages"])
    return {key: number for number, key in enumerate((key for key in keys if key in somewhere), 1)}


def _identity(caution: Json) -> tuple[str, str]:
    return caution["code"], caution["message"]
