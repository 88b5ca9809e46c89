"""Words why a study cannot be used as things stand."""

from mitigauge.base.spelling import list_briefly
from mitigauge.ingest.imports import remarks
from mitigauge.ingest.imports.faults import Problem, unknown_column
from mitigauge.ingest.imports.files import recognise
from mitigauge.ingest.imports.intake import Collided, Intake
from mitigauge.ingest.imports.mapping import Mapping, proposal_for
from mitigauge.ingest.imports.shelf import Shelf
from mitigauge.ingest.imports.sources import Source, Tree
from mitigauge_core.formats.base import FormatError


def why_collided(error: Collided, tree: Tree, mapping: Mapping, shelf: Shelf) -> Problem:
    return Problem("collision", str(error), [] if mapping.layouts else proposal_for(tree, mapping, shelf))


def why_incomplete(tree: Tree, mapping: Mapping) -> Problem | None:
    if not mapping.missing:
        return None
    given = list_briefly((source.shown for source in tree.sources), 6) or "none"
    others = f" It names {len(mapping.missing) - 1:,} more like that." if len(mapping.missing) > 1 else ""
    message = f"The manifest names the file {mapping.missing[0]!r}, which is not among those given: {given}.{others}"
    return Problem("missing_files", message)


def why_unusable(intake: Intake, tree: Tree, mapping: Mapping, shelf: Shelf) -> Problem | None:
    files = intake.files
    faults = [file.account for file in files if file.remark == "failed_files"]
    stops = not mapping.choices.skip_failed or not intake.has_results
    if stops and (asking := next((each for each in faults if each.readings), None)):
        return _unknown_column(intake, mapping) or Problem(
            "ambiguous_table", remarks.fault_of(asking), readings=asking.readings
        )
    if faults and not mapping.choices.skip_failed:
        others = f" {len(faults) - 1} more cannot be read." if len(faults) > 1 else ""
        return Problem("failed_files" if intake.has_results else "no_results", remarks.fault_of(faults[0]) + others)
    if intake.has_results:
        return _unknown_column(intake, mapping)
    where = ", ".join(root.given.shown for root in tree.roots[:3])
    if failed := [file for file in files if file.account.status == "failed"]:
        return Problem("no_results", f"No good result in {where}. {remarks.fault_of(failed[0].account)}")
    if unmatched := [file for file in files if file.remark == "unmatched_files"]:
        message = f"No layout matches a file of results, such as {unmatched[0].source.below}."
        return Problem("unmatched_files", message, proposal_for(tree, mapping, shelf))
    has_states = any(file.format is None and file.account.format for file in files)
    for_states = " `mitigauge import` puts state files alone into the inventory." if has_states else ""
    return Problem("no_files", f"No file of results in {where}.{for_states}")


def _unknown_column(intake: Intake, mapping: Mapping) -> Problem | None:
    columns = [column for file in intake.files for column in file.account.columns]
    problem = unknown_column(mapping.for_tables(), columns)
    # A table that was left out, or could not be read, may be the one with that column.
    failed = [file.source for file in intake.files if file.remark == "failed_files" and not file.account.columns]
    left_out = [source for source, each in mapping.chosen.items() if each.ignore]
    return problem if problem and not any(map(_is_table, (*failed, *left_out))) else None


def _is_table(source: Source) -> bool:
    try:
        found = recognise(source) if source.location else None
    except FormatError:
        return False
    return found is not None and found.is_table
