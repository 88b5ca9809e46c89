"""Implements `mitigauge attribute`, which says what each factor costs, in files or in a run."""

import re
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from mitigauge.base.collector import collector_skipped
from mitigauge.base.errors import UserError
from mitigauge.cli.documents import Json, document_of, print_json
from mitigauge.cli.numerics import load_numpy_lightly
from mitigauge.cli.options.common import AsJson, Baseline, StatisticsOptions
from mitigauge.cli.options.groups import with_option_groups
from mitigauge.cli.options.study import StudyOptions, refuse_archive
from mitigauge.cli.printing.answers import print_answer, print_file_warnings
from mitigauge.cli.printing.attributions import print_attributions
from mitigauge.stats.model import Options

_RUN = re.compile(r"latest|[0-9a-f][0-9a-f-]*", re.IGNORECASE)
Sources = Annotated[
    list[Path],
    typer.Argument(metavar="PATH|RUN", help="Files as for `compare`, or a run: its id, the start of it, or latest."),
]


@with_option_groups
def attribute(
    sources: Sources,
    *,
    baseline: Baseline = None,
    reading: StudyOptions,
    statistics: StatisticsOptions,
    as_json: AsJson = False,
) -> None:
    """Say what each mitigation costs, in a run or in files. Files need no service."""
    options = statistics.for_analysis()
    if len(sources) == 1 and not sources[0].exists() and _RUN.fullmatch(str(sources[0])):
        if any(astuple(reading)):
            raise UserError(f"There is no file {sources[0]}, and some of these options are only for files.")
        from mitigauge.cli.connection.client import Client

        client = Client()
        run = client.find_run(str(sources[0]))
        file_warnings: list[Json] = []
        document = client.get(f"/runs/{run['id']}/attribution", baseline=baseline, **asdict(options))
    else:
        document, file_warnings = _attribute_files(sources, reading, baseline, options)
    if not document["attributions"]:
        causes = (
            f"{each['message']} {each['advice']}"
            for each in document["warnings"]
            if each["code"] not in ("staged", "extended")
        )
        gaps = (each["message"] for each in document["answer"]["caveats"] if each["is_gap"])
        raise UserError(" ".join(["Nothing can be attributed.", *gaps, *causes]))
    if as_json:
        print_json(document | {"warnings": [*file_warnings, *document["warnings"]]})
    else:
        print_answer(document["answer"], Console())
        print_attributions(document, Console())
        print_file_warnings(file_warnings, Console())


@collector_skipped()
def _attribute_files(
    paths: list[Path], reading: StudyOptions, baseline: str | None, options: Options
) -> tuple[Json, list[Json]]:
    """Attributes the costs in files. It returns the document, and the warnings that are only about reading them."""
    from mitigauge.ingest.imports.study import read_study
    from mitigauge.insight.analyses.asked_in_files import asked_in, passing_warnings

    load_numpy_lightly()
    refuse_archive(paths)
    with read_study(paths, choices=reading.choices(paths, baseline)) as study:
        baseline, observations, asked = study.report().baseline, study.observations(), asked_in(study)
        reading.save(study)

    from mitigauge.insight.answers.attribution import attribution_findings

    document = document_of(attribution_findings(observations, baseline, options, asked))
    return document, [asdict(each) for each in passing_warnings(study)]
