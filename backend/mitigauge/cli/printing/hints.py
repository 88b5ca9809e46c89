"""Names the flags that bear on a warning or a problem. Pages show the same texts, so those name no flag themselves."""

import shlex
from collections.abc import Iterator

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports.faults import NO_KNOWN_FORMAT, Problem
from mitigauge.ingest.readers.roles import Reading

_LIST = "`mitigauge import --dry-run` prints it."
_WHICH = "The option for that is --setting NAME=FILE, and FILE may hold wildcards."
_COLUMN = "The options for that are --column HEADING=ROLE and --setting NAME=COLUMN."
FOR_WARNINGS = {
    "assumed_direction": "The options for that are --better and --unit.",
    "cold_first_sample": "The option for that is --skip-first.",
    "derived_files": "For that, give it as a path of its own.",
    "doubtful_column": _COLUMN,
    "doubtful_parameter": "The option for that is --column HEADING=ignore.",
    "failed_files": _LIST,
    "grouped_files": _WHICH,
    "lost_files": "The option for that is --ignore.",
    "proposed_layout": "The options for that are --setting and --layout.",
    "read_as_wide": _COLUMN,
    "shared_cold_sample": "For that, give --skip-first 0.",
    "skipped_samples": "For that, give --skip-first 0.",
    "tests_apart": "The option for that is --workload NAME=FILE.",
    "unmatched_files": "The options for that are --setting, --layout and --ignore.",
    "unread_column": _COLUMN,
    "unread_files": _LIST,
    "unused_machine": "So --machine changes nothing here.",
    "which_is_which": _WHICH,
}
_FOR_PROBLEMS = {
    "collision": "The options for that are --setting, --round, --workload, --layout and --ignore.",
    "failed_files": "To go on without such files, give --skip-failed.",
    "missing_files": "To go on without the manifest, give --manifest none.",
    "no_baseline": "The option for that is --baseline.",
    "no_files": "`mitigauge parse FILE` says why a file is not read.",
    "one_setting": "The options for that are --setting NAME=FILE_OR_COLUMN and --column HEADING=setting.",
}


def for_caveat(code: str, from_files: bool) -> str:
    """Returns what to add to a caveat's sentence."""
    if code != "direction_unknown":
        return ""
    return " Say it with --protected." if from_files else " Say it on the run's page."


def with_hint(error: UserError) -> list[str]:
    """Returns the lines to print for an error: its message with the flags that help, and a table's readings."""
    message = f"{error} docs/formats.md lists the formats." if NO_KNOWN_FORMAT in str(error) else str(error)
    if not isinstance(error, Problem):
        return [message]
    layouts = " ".join(f"--layout {shlex.quote(rule.pattern)}" for rule in error.layouts)
    sentences = (
        message,
        None if error.readings else _FOR_PROBLEMS.get(error.code),
        layouts and f"This may fit: {layouts}",
    )
    readings = (f"  {each.description.rstrip('.')}: {shlex.join(_flags_for(each))}" for each in error.readings)
    return [" ".join(filter(None, sentences)), *readings]


def _flags_for(reading: Reading) -> Iterator[str]:
    for heading, choice in reading.columns.items():
        if choice.setting is None:
            yield from ("--column", f"{heading}={choice.role}")
        else:
            yield from ("--setting", f"{choice.setting}={heading}")
