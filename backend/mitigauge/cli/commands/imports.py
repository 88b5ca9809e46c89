"""Implements `mitigauge import` and `undo-import`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from mitigauge.base.errors import UserError
from mitigauge.base.plain_text import printable
from mitigauge.cli.commands.state_imports import StateOptions, import_states
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json
from mitigauge.cli.options.common import AsJson, Baseline, RunName, StatisticsOptions
from mitigauge.cli.options.groups import with_option_groups
from mitigauge.cli.options.study import Paths, StudyOptions
from mitigauge.cli.printing.answers import print_file_warnings
from mitigauge.cli.printing.run import print_run
from mitigauge.cli.printing.study import print_files, print_found, print_tally
from mitigauge.ingest.imports.choices import Choices
from mitigauge.stats.model import Options


@with_option_groups
def import_files(
    paths: Paths,
    *,
    baseline: Baseline = None,
    reading: StudyOptions,
    statistics: StatisticsOptions,
    states: StateOptions,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be stored, and every file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store the results in files as a run. Either all of them are stored, or none.

    The options for the statistics change only what is printed, not what is stored. State files alone make no run, but
    add their machines to the inventory.
    """
    from mitigauge.cli.connection.uploading import import_study
    from mitigauge.ingest.imports.archive.recognising import lone_archive
    from mitigauge.ingest.imports.sources import Given
    from mitigauge.ingest.imports.study import Study

    options = statistics.for_analysis()
    # The check loads numpy, which is not worth the wait for the defaults.
    if options != Options():
        from mitigauge.insight.answers.options import check_options

        check_options(options)
    choices = reading.choices(paths, baseline)
    progress = Console(stderr=True, soft_wrap=True)
    givens = [Given.on_disk(path) for path in paths]
    if archive := lone_archive(givens):
        if reading.save_manifest:
            raise UserError(f"{archive.shown}: is the archive of a whole run, which needs no manifest.")
        states.refuse_with_results()
        _import_archive(archive.location, archive.shown, choices, options, dry_run, as_json)
        return
    with Study(givens, choices) as study:
        if not study.intake.has_results and import_states(study, states, dry_run, as_json):
            return
        report = asdict(study.report())
        if dry_run:
            _print_dry_run(report, as_json)
        if study.problem:
            raise study.problem
        states.refuse_with_results()
        baseline, protected = study.baseline_to_store(), study.protected()
        reading.save(study)
        if dry_run:
            return
        client = Client()
        view = import_study(client, study, choices, progress)
    _print_imported(client, view, report, as_json, {**asdict(options), "baseline": baseline}, protected)


def undo_import(run_name: RunName) -> None:
    """Delete a run that you imported. An admin may delete anyone's, and can restore it for 30 days."""
    client = Client()
    run = client.find_run(run_name)
    if run["kind"] != "imported":
        raise UserError("This run was measured here, so it is not an import to undo. `delete-run` deletes any run.")
    client.delete(f"/runs/{run['id']}")
    print(printable(f"Deleted {run['name']}."))


def _import_archive(path: Path, shown: str, choices: Choices, options: Options, dry_run: bool, as_json: bool) -> None:
    from mitigauge.cli.connection.uploading import Parcel, import_parcels
    from mitigauge.ingest.imports.archive.reading import open_archive
    from mitigauge.ingest.imports.archive.survey import survey

    with open_archive(path, shown) as archive:
        report = asdict(survey(archive, choices))
    if dry_run:
        _print_dry_run(report, as_json)
    if report["problem"]:
        raise UserError(report["problem"])
    if not dry_run:
        client = Client()
        view = import_parcels(client, [Parcel(path, Path(shown).name)], choices, Console(stderr=True, soft_wrap=True))
        report["warnings"] = view["report"]["warnings"]
        _print_imported(
            client, view, report, as_json, {**asdict(options), "baseline": choices.baseline}, choices.protected
        )


def _print_dry_run(report: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"dry_run": True, **report}, indent=2))
        return
    console = Console()
    print_files(report["files"], console)
    console.print()
    print_tally(report, console)
    if not report["problem"]:
        console.print(Text(printable(f"Would store, as {report['name']}:"), "bold"))
        print_found(report, console)
    print_file_warnings(report["warnings"], console)


def _print_imported(
    client: Client, view: Json, report: Json, as_json: bool, options: Json, protected: list[str]
) -> None:
    from mitigauge.ingest.imports.archive.survey import ABOUT_THE_IMPORT
    from mitigauge.ingest.imports.remarks import PASSING

    progress = Console(stderr=True, soft_wrap=True)
    print_tally(report, progress)
    if view["already_imported"]:
        progress.print("These results were imported before, so nothing was added.")
        if protected:
            client.patch(f"/runs/{view['run_id']}", {"protected": protected})
    # The comparisons say better which results have no counterpart.
    codes = {*PASSING, *ABOUT_THE_IMPORT} - {"no_counterpart"}
    file_warnings = [each for each in report["warnings"] if each["code"] in codes]
    extra = {"already_imported": view["already_imported"], "files": report["files"]}
    print_run(client, client.get(f"/runs/{view['run_id']}"), as_json, options, extra=extra, file_warnings=file_warnings)
